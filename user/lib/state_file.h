/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a command remembers from one run to the next: a small JSON file, locked while in use. */
#pragma once

#include "user/lib/names.h"

struct recollection {
	uint64_t time_ms;
	double value;
	bool forgotten;
};

struct memory {
	char *path;
	const char *format;
	int lock;
	struct names keys;
	VEC(struct recollection) entries; /* by key */
};

/*
 * `path` may be NULL, for FORMAT.json in $FABPROBE_STATE_DIR or the user's folder for state. A file
 * that is not there yet is an empty memory; a damaged one is an error, and is left alone.
 */
int memory_open(struct memory *memory, const char *path, const char *format);
int memory_save(const struct memory *memory);
/* Also of one that is all zeros. */
void memory_close(struct memory *memory);

/* NULL if there is none. Both are good until the next memory_put(). */
struct recollection *memory_get(const struct memory *memory, const char *key);
struct recollection *memory_put(struct memory *memory, const char *key, uint64_t time_ms,
				double value);
void memory_forget_before(struct memory *memory, uint64_t time_ms);
