/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What every host-side file needs: errors, allocation and cleanup attributes. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_fd)

/* Hands a variable's value on, so that its cleanup does nothing. */
#define TAKE(variable, nothing)                       \
	({                                            \
		typeof(variable) taken_ = (variable); \
		(variable) = (nothing);               \
		taken_;                               \
	})

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* The documented exit statuses. */
enum exit_status {
	EXIT_CLEAN,
	EXIT_FINDINGS,
	EXIT_BAD_INPUT,
	EXIT_REFUSED,
};

/*
 * Functions return a negative errno, and the one that knows the cause records it for the user.
 * The first record stands, so that errors while cleaning up do not hide it. Each thread has its
 * own.
 */
void error_record(enum exit_status status, const char *format, ...) PRINTF_LIKE(2, 3);
#define fail_input(...) (error_record(EXIT_BAD_INPUT, __VA_ARGS__), -EINVAL)
#define fail_system(err, ...)                            \
	({                                               \
		int failure_ = (err);                    \
		error_record(EXIT_REFUSED, __VA_ARGS__); \
		failure_ < 0 ? failure_ : -EIO;          \
	})
/* Appends ": " and errno's text. */
#define fail_errno(format, ...) fail_system(-errno, format ": %m", ##__VA_ARGS__)

/* NULL if nothing is recorded. */
const char *error_message(void);
enum exit_status error_status(void);
void error_clear(void);

/* Tells the user, on stderr, with control characters made harmless. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* Queues notices until notices_flush(), so that a blocked stderr cannot keep a lock held. */
void notices_defer(void);
void notices_flush(void);

/*
 * Decodes the first character of `text`, and returns how many bytes it took. A byte that starts no
 * character gives UTF8_INVALID, and counts as one.
 */
size_t utf8_decode(const char *text, wchar_t *character);
#define UTF8_INVALID 0xffff

/* A copy of `text` that is valid UTF-8 and has nothing that a terminal would obey. */
char *printable(const char *text);
bool is_printable(const char *text);

/* These exit when memory runs out; a short-lived command has nothing better to do. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Copies as much as fits into a character array. */
#define COPY_TEXT(array, text) copy_text(array, sizeof(array), text)
void copy_text(char *to, size_t size, const char *text);
