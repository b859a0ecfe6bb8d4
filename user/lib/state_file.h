/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* State that a command keeps from one run to the next: a small JSON file, locked while in use. */
#pragma once

#include "user/lib/names.h"

struct state_entry {
	uint64_t time_ms;
	double value;
	bool removed; /* the entry is neither found nor saved */
};

struct state_file {
	char *path;
	const char *format;
	int lock;
	struct names keys;
	VEC(struct state_entry) entries; /* indexed by the key's number */
};

/*
 * Locks and reads the file. `path` may be NULL, for FORMAT.json in $FABPROBE_STATE_DIR or the
 * user's folder for state. A missing file has no entries; a damaged one is an error, and is left
 * as it is.
 */
int state_file_open(struct state_file *state, const char *path, const char *format);
/* Replaces the file atomically. */
int state_file_save(const struct state_file *state);
/* Releases the lock and the entries. A zeroed state_file may be closed too. */
void state_file_close(struct state_file *state);

/* The path of a file in the folder for state, which the caller frees. */
char *state_path(const char *name);
/* Makes the folders on the way to a file. If that fails, opening the file reports why. */
void state_make_folders(const char *path);

/* Finds a key's entry, or returns NULL. The pointer is valid until the next state_file_put(). */
struct state_entry *state_file_get(const struct state_file *state, const char *key);
/* Adds or replaces a key's entry. The pointer is valid until the next state_file_put(). */
struct state_entry *state_file_put(struct state_file *state, const char *key, uint64_t time_ms,
				   double value);
/* Removes the entries that are older than `time_ms`. */
void state_file_expire_before(struct state_file *state, uint64_t time_ms);
