/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* cmocka, and what most tests need besides. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "loader/base/base.h"
#include "selftests/support/random.h"

/* Clears the recorded error and reseeds, so that a test does not depend on those before it. */
int test_reset(void **state);
#define TEST(function) cmocka_unit_test_setup(function, test_reset)
#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
                                                                   \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

void test_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4)
	__attribute__((noreturn));
#define check(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))

#define assert_ok(call) check(!(call), "%s", error_message() ? error_message() : #call " failed")
#define assert_contains(text, part) check(strstr(text, part), "no \"%s\" in \"%s\"", part, text)
#define assert_between(value, low, high)                                                           \
	do {                                                                                       \
		double value_ = (value), low_ = (low), high_ = (high);                             \
                                                                                                   \
		check(value_ >= low_ && value_ <= high_, "%s is %g, not %g to %g", #value, value_, \
		      low_, high_);                                                                \
	} while (0)

/* The call is refused as bad input, with `part` in the message. */
#define assert_refused(call, part)                                    \
	do {                                                          \
		error_clear();                                        \
		check((call) < 0 && error_status() == EXIT_BAD_INPUT, \
		      "not refused: wanted \"%s\"", part);            \
		assert_contains(error_message(), part);               \
	} while (0)

/* Skips without root; in CI that is a failure. */
void require_root(void);

/* The path of a file with these contents, good until the next call. */
const char *file_with(const void *data, size_t len);
const char *file_with_text(const char *text);
/* Decodes hex digits, ignoring blanks, and returns how many bytes they made. */
size_t from_hex(const char *hex, uint8_t *bytes);
