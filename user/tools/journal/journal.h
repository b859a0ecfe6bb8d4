/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The journal: the SQLite database that holds incidents and drains. This opens it. */
#pragma once

#include "user/lib/database.h"

#define JOURNAL_VERSION 2

enum journal_access {
	JOURNAL_READ,  /* where there is no journal yet, the database comes back NULL */
	JOURNAL_WRITE, /* makes the journal if need be, and begins a transaction */
};

/*
 * `path` may be NULL, for fabprobe.db in the folder for state. A file that is damaged, is another
 * program's, or has a later version is refused and left as it is. An earlier version is
 * upgraded only when it is opened to write.
 */
int journal_open(const char *path, enum journal_access access, struct database **journal);
