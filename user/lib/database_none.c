// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of database_sqlite.c in a build without SQLite. No database ever opens. */
#include "user/lib/database.h"

int database_open(const char *path, struct database **database)
{
	return fail_system(
		-EOPNOTSUPP,
		"this fabprobe was built with SQLITE=no, so it cannot use %s; use a full build",
		path);
}

void database_close(struct database **database)
{
}

void database_begin(struct database *database)
{
}

int database_commit(struct database *database)
{
	return -EOPNOTSUPP;
}

int database_status(const struct database *database)
{
	return -EOPNOTSUPP;
}

void database_script(struct database *database, const char *sql)
{
}

struct row *database_query(struct database *database, const char *sql,
			   const struct sql_value *values)
{
	return NULL;
}

bool row_next(struct row *row)
{
	return false;
}

void row_finish(struct row **row)
{
}

uint64_t database_run(struct database *database, const char *sql, const struct sql_value *values)
{
	return 0;
}

const char *row_text(const struct row *row, int column, struct arena *arena)
{
	return NULL;
}

uint64_t row_count(const struct row *row, int column)
{
	return 0;
}

double row_number(const struct row *row, int column)
{
	return 0;
}
