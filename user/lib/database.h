/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An SQLite database. The first error sticks: later statements do nothing, and the error is
 * returned by database_commit() or database_status(). So a transaction is written as plain steps.
 */
#pragma once

#include "user/lib/arena.h"

struct database;
struct row;

struct sql_value {
	enum {
		SQL_TYPE_END,
		SQL_TYPE_TEXT,
		SQL_TYPE_COUNT,
		SQL_TYPE_NUMBER,
	} type;
	const char *text; /* may be NULL */
	uint64_t count;
	double number;
};

/* The values of a statement's parameters ?1, ?2 and so on. */
#define SQL_TEXT(value) ((struct sql_value){ .type = SQL_TYPE_TEXT, .text = (value) })
#define SQL_COUNT(value) ((struct sql_value){ .type = SQL_TYPE_COUNT, .count = (value) })
#define SQL_NUMBER(value) ((struct sql_value){ .type = SQL_TYPE_NUMBER, .number = (value) })
#define SQL_VALUES(...) ((const struct sql_value[]){ __VA_ARGS__ __VA_OPT__(, ){} })

/* Opens the file, which is made if it is missing. Nothing is read from it yet. */
int database_open(const char *path, struct database **database);
/* Rolls back whatever has not been committed. */
void database_close(struct database **database);
#define AUTO_DATABASE CLEANUP(database_close)

/* Waits for other writers, and keeps them out until the commit. */
void database_begin(struct database *database);
int database_commit(struct database *database);
int database_status(const struct database *database);

/* Runs statements that have no parameters. */
void database_script(struct database *database, const char *sql);

struct row *database_query(struct database *database, const char *sql,
			   const struct sql_value *values);
/* Steps to the first or next row. Returns false after the last, or on an error. */
bool row_next(struct row *row);
void row_finish(struct row **row);

#define for_each_row(row_name, database, sql, ...)                           \
	for (CLEANUP(row_finish) struct row *row_name =                      \
		     database_query(database, sql, SQL_VALUES(__VA_ARGS__)); \
	     row_next(row_name);)

/* Runs one statement. Returns the first column of its first row, or 0 if it has none. */
uint64_t database_run(struct database *database, const char *sql, const struct sql_value *values);
#define sql_run(database, sql, ...) database_run(database, sql, SQL_VALUES(__VA_ARGS__))

/* These read a column of the present row. SQL's NULL gives NULL or 0. */
const char *row_text(const struct row *row, int column, struct arena *arena);
uint64_t row_count(const struct row *row, int column);
double row_number(const struct row *row, int column);
