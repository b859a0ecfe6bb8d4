/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a file or stdin, gzipped or not. Text arrives as UTF-8 however it was saved. */
#pragma once

#include <stdio.h>

#include "loader/base/base.h"

struct input;

/* Opens a file for its bytes as they are. "-" is stdin. */
int input_open_binary(const char *path, struct input **input);
/* Opens UTF-8 or UTF-16 text, drops its byte-order mark, and refuses to read past `max_bytes`. */
int input_open_text(const char *path, uint64_t max_bytes, struct input **input);
void input_close(struct input **input);
#define AUTO_INPUT CLEANUP(input_close)

/* The path, or "stdin", for messages. */
const char *input_name(const struct input *input);

/* Returns the number of bytes read, which is 0 only at the end; -EILSEQ if UTF-16 is broken. */
ssize_t input_read(struct input *input, void *buffer, size_t size);
/* Copies the first few bytes of a binary input, as many as it has, and leaves them unread. */
int input_peek(struct input *input, void *buffer, size_t size);

/*
 * Returns 1 and the next line without its ending, valid until the next call; 0 at the end. Do not
 * mix with input_read().
 */
int input_line(struct input *input, size_t max_len, char **line, size_t *len);

/* A stream over the input, for libraries that want one. Closing it leaves the input open. */
FILE *input_stream(struct input *input);
