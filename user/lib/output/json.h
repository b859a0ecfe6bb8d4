/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All JSON goes out through here. `key` is NULL inside a list and at the top. */
#pragma once

#include <stdio.h>

#include "user/lib/units.h"

struct json {
	struct yajl_gen_t *generator;
	FILE *out;
};

/* Opens the top-level object; json_end() closes it and ends the line. */
struct json json_begin(FILE *out);
void json_end(struct json *json);

void json_object(struct json *json, const char *key);
void json_object_end(struct json *json);
void json_list(struct json *json, const char *key);
void json_list_end(struct json *json);

/* NULL is null. Bytes that are not UTF-8, or steer a terminal, are written as \xNN. */
void json_text(struct json *json, const char *key, const char *text);
void json_texts(struct json *json, const char *key, const char *const *texts, size_t count);
void json_count(struct json *json, const char *key, uint64_t count);
void json_signed(struct json *json, const char *key, int64_t value);
void json_number(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_address(struct json *json, const char *key, const union fp_addr *addr);

/* These leave the key out for NULL or 0. */
void json_text_if(struct json *json, const char *key, const char *text);
void json_count_if(struct json *json, const char *key, uint64_t count);
