/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Visits a file, or the files in a folder and its subfolders. */
#pragma once

#include "loader/base/base.h"

struct folder_visitor {
	/* Takes the path that was named, or a regular file that was found `in_folder`. */
	int (*file)(void *context, const char *path, bool in_folder);
	/* Hears of an entry that is not visited. `reason` continues "PATH is ...". */
	void (*skip)(void *context, const char *path, const char *reason);
	/* Whether a subfolder that cannot be listed is skipped, and does not end the walk. */
	bool skip_unreadable;
	void *context;
};

/*
 * Goes in the natural order of names, leaves out hidden entries, and stops at the first error.
 * Symbolic links are followed, but no folder is entered twice. "-" counts as a file.
 */
int folder_walk(const char *path, const struct folder_visitor *visitor);
bool is_folder(const char *path);
