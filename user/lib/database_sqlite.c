// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <sqlite3.h>

#include "user/lib/database.h"
#include "user/lib/vec.h"

#define BUSY_TIMEOUT_MS 60000

struct database {
	sqlite3 *connection;
	char *path;
	VEC(sqlite3_stmt *) idle; /* statements that have been prepared, and are not in use */
	int err;
};

struct row {
	struct database *database;
	sqlite3_stmt *statement;
};

/* Records the first failure. Returns whether all is well so far. */
static bool check(struct database *database, int result)
{
	const char *why = sqlite3_errmsg(database->connection);

	if (database->err || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return !database->err;
	/*
	 * Our statements are right, so a generic error means that a table or a column is missing.
	 */
	if (result == SQLITE_NOTADB || result == SQLITE_CORRUPT || result == SQLITE_ERROR)
		database->err = fail_input(
			"%s is damaged or is no database (%s), and has been left as it is; restore it, or name another with --db",
			database->path, why);
	else
		database->err = fail_system(-EIO, "cannot use %s: %s", database->path, why);
	return false;
}

int database_open(const char *path, struct database **opened)
{
	AUTO_DATABASE struct database *database = xcalloc(1, sizeof(*database));
	/* SQLite gives names such as ":memory:" and "file:x" meanings of their own. */
	AUTO_FREE char *file = xasprintf("%s%s", path[0] == '/' ? "" : "./", path);

	database->path = xstrdup(path);
	if (!check(database,
		   sqlite3_open_v2(file, &database->connection,
				   SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
				   NULL)))
		return database->err;
	sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
	*opened = TAKE(database, NULL);
	return 0;
}

void database_close(struct database **closed)
{
	struct database *database = TAKE(*closed, NULL);

	if (!database)
		return;
	vec_for_each(statement, &database->idle)
		sqlite3_finalize(*statement);
	vec_free(&database->idle);
	sqlite3_close(database->connection);
	free(database->path);
	free(database);
}

void database_script(struct database *database, const char *sql)
{
	if (!database->err)
		check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

void database_begin(struct database *database)
{
	database_script(database, "BEGIN IMMEDIATE");
}

int database_commit(struct database *database)
{
	database_script(database, "COMMIT");
	return database->err;
}

int database_status(const struct database *database)
{
	return database->err;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	switch (value->type) {
	case SQL_TYPE_TEXT:
		return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_TRANSIENT);
	case SQL_TYPE_COUNT:
		return sqlite3_bind_int64(statement, index,
					  (sqlite3_int64)MIN(value->count, INT64_MAX));
	default:
		return sqlite3_bind_double(statement, index, value->number);
	}
}

/* Preparing a statement takes several times as long as running it. */
static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	for (size_t i = database->idle.count; i--;) {
		if (strcmp(sqlite3_sql(database->idle.items[i]), sql) != 0)
			continue;
		statement = database->idle.items[i];
		database->idle.items[i] = database->idle.items[--database->idle.count];
		return statement;
	}
	check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
	return statement;
}

struct row *database_query(struct database *database, const char *sql,
			   const struct sql_value *values)
{
	struct row *row = xcalloc(1, sizeof(*row));

	row->database = database;
	if (!database->err)
		row->statement = prepare(database, sql);
	for (int i = 0; values[i].type != SQL_TYPE_END && !database->err; i++)
		check(database, bind_value(row->statement, i + 1, &values[i]));
	return row;
}

bool row_next(struct row *row)
{
	int result;

	if (row->database->err)
		return false;
	result = sqlite3_step(row->statement);
	return check(row->database, result) && result == SQLITE_ROW;
}

void row_finish(struct row **row)
{
	if ((*row)->statement) {
		sqlite3_reset((*row)->statement);
		vec_push(&(*row)->database->idle, (*row)->statement);
	}
	free(TAKE(*row, NULL));
}

uint64_t database_run(struct database *database, const char *sql, const struct sql_value *values)
{
	CLEANUP(row_finish) struct row *row = database_query(database, sql, values);

	return row_next(row) ? row_count(row, 0) : 0;
}

const char *row_text(const struct row *row, int column, struct arena *arena)
{
	return arena_strdup(arena, (const char *)sqlite3_column_text(row->statement, column));
}

uint64_t row_count(const struct row *row, int column)
{
	return sqlite3_column_int64(row->statement, column);
}

double row_number(const struct row *row, int column)
{
	return sqlite3_column_double(row->statement, column);
}
