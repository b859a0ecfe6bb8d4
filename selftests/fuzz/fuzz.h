/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the fuzzers share. Each runs with its output closed, so that printing is fuzzed too. */
#pragma once
#include <sys/mman.h>

#include "loader/base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

/* The path of a file with these contents, good until the next call. */
static inline const char *fuzz_file(const uint8_t *data, size_t len)
{
	static char *path;
	static int fd;

	if (!path)
		path = xasprintf("/proc/self/fd/%d", fd = memfd_create("input", 0));
	if (ftruncate(fd, 0) || pwrite(fd, data, len, 0) < 0)
		abort();
	error_clear();
	return path;
}
