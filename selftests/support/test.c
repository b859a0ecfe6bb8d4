// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/test.h"

#include <stdio.h>
#include <sys/mman.h>

int test_reset(void **state)
{
	static bool told;
	const char *given = getenv("FABPROBE_SEED");
	uint64_t seed = given ? strtoull(given, NULL, 10) : 1;

	if (!TAKE(told, true))
		printf("# seed %llu\n", (unsigned long long)seed);
	random_seed(seed);
	error_clear();
	return 0;
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	_fail(file, line);
	abort();
}

void require_root(void)
{
	if (!geteuid())
		return;
	check(!getenv("CI"), "this needs root, and CI must run it");
	skip();
}

const char *file_with(const void *data, size_t len)
{
	static char path[32];
	static int fd = -1;

	close_fd(&fd);
	fd = memfd_create("test", 0);
	check(fd >= 0 && write(fd, data, len) == (ssize_t)len, "cannot make a file");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

const char *file_with_text(const char *text)
{
	return file_with(text, strlen(text));
}

size_t from_hex(const char *hex, uint8_t *bytes)
{
	size_t len = 0;

	for (; *(hex += strspn(hex, " ")); hex += 2)
		bytes[len++] = strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
	return len;
}
