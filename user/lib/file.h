/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Files that readers never see half written. */
#pragma once

#include <stdio.h>

#include "loader/base/base.h"

struct new_file {
	FILE *stream;
	char *path;
	char *temporary;
};

/*
 * "-" is stdout, and a pipe or a device is written as it is. A file that is replaced keeps its
 * permissions, and the symbolic links to it.
 */
int new_file_open(struct new_file *file, const char *path);
/* Closes it and renames it into place. On failure the old file, if any, is untouched. */
int new_file_commit(struct new_file *file);
/* Removes it unless it was committed. */
void new_file_discard(struct new_file *file);
