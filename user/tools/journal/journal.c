// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/journal.h"

#include <sys/stat.h>

#include "user/lib/state_file.h"
#include "user/lib/units.h"

/* "FPRB" */
#define APPLICATION_ID 0x46505242
/* Checking all of a larger file would take too long; there SQLite checks the pages that it uses. */
#define CHECK_WHOLE_BYTES (16 << 20)

/* Version 1. Times are Unix milliseconds. An incident's `key` says which findings belong to it. */
static const char schema[] =
	"CREATE TABLE incidents ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  key TEXT NOT NULL, place TEXT NOT NULL, node TEXT, port TEXT, far_port TEXT,"
	"  link_count INTEGER NOT NULL,"
	"  kind TEXT NOT NULL, level TEXT NOT NULL, action TEXT NOT NULL, message TEXT NOT NULL,"
	"  first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, closed_ms INTEGER,"
	"  worst_loss REAL NOT NULL, last_loss REAL NOT NULL, fleet_size INTEGER NOT NULL,"
	"  acknowledged INTEGER NOT NULL DEFAULT 0, failed_repair INTEGER NOT NULL);"
	"CREATE INDEX incidents_by_key ON incidents (key, first_ms);"
	"CREATE INDEX incidents_by_time ON incidents (last_ms, first_ms);"
	"CREATE INDEX incidents_open ON incidents (id) WHERE closed_ms IS NULL;"

	"CREATE TABLE incident_links ("
	"  incident INTEGER NOT NULL REFERENCES incidents,"
	"  port TEXT NOT NULL, far_port TEXT NOT NULL);"
	"CREATE INDEX links_by_incident ON incident_links (incident);"

	"CREATE TABLE entries ("
	"  incident INTEGER NOT NULL REFERENCES incidents,"
	"  time_ms INTEGER NOT NULL, event TEXT NOT NULL, text TEXT);"
	"CREATE INDEX entries_by_incident ON entries (incident);"

	"CREATE TABLE drains ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  place TEXT NOT NULL, node TEXT, port TEXT, far_port TEXT, reason TEXT,"
	"  from_ms INTEGER NOT NULL, until_ms INTEGER NOT NULL,"
	"  restored INTEGER NOT NULL DEFAULT 0);"
	"CREATE INDEX drains_by_place ON drains (place, until_ms);"
	"CREATE INDEX drains_by_end ON drains (until_ms);";

/*
 * What version 2 adds. A reader of version 1 gets the same as empty temporary tables, so that it
 * writes nothing to the file.
 */
#define VERSION_2(temporary)                                                         \
	"CREATE " temporary " TABLE modules ("                                       \
	"  incident INTEGER NOT NULL, serial TEXT NOT NULL, port TEXT NOT NULL,"     \
	"  part TEXT, first_ms INTEGER NOT NULL,"                                    \
	"  PRIMARY KEY (incident, serial, port)) WITHOUT ROWID;"                     \
	"CREATE INDEX modules_by_serial ON modules (serial, first_ms);"              \
	"CREATE " temporary " TABLE counted_ports ("                                 \
	"  incident INTEGER NOT NULL, port TEXT NOT NULL, or_peer INTEGER NOT NULL," \
	"  PRIMARY KEY (incident, port)) WITHOUT ROWID;"                             \
	"CREATE " temporary " TABLE proven_drains (drain INTEGER PRIMARY KEY);"

static void create_tables(struct database *journal)
{
	AUTO_FREE char *pragmas =
		xasprintf("PRAGMA application_id = %d; PRAGMA user_version = 1", APPLICATION_ID);

	database_script(journal, schema);
	database_script(journal, pragmas);
}

static int upgrade(struct database *journal, enum journal_access access)
{
	if (sql_run(journal, "PRAGMA user_version") == JOURNAL_VERSION)
		return 0;
	if (access == JOURNAL_WRITE)
		database_script(journal, VERSION_2("") "PRAGMA user_version = 2");
	else
		database_script(journal, "PRAGMA temp_store = MEMORY;" VERSION_2("TEMPORARY"));
	return database_status(journal);
}

static int check_identity(struct database *journal, const char *path)
{
	uint64_t application = sql_run(journal, "PRAGMA application_id");
	uint64_t version = sql_run(journal, "PRAGMA user_version");

	if (database_status(journal))
		return database_status(journal);
	if (application != APPLICATION_ID)
		return fail_input("%s is another program's database; name another with --db", path);
	if (!version || version > JOURNAL_VERSION)
		return fail_input("%s has version %s, and this fabprobe reads up to version %d",
				  path, format_count(version).text, JOURNAL_VERSION);
	return 0;
}

static int check_whole(struct database *journal, const char *path)
{
	if (sql_run(journal, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'"))
		return fail_input(
			"%s is damaged, and has been left as it is; restore it, or name another with --db",
			path);
	return database_status(journal);
}

static int open_file(const char *path, enum journal_access access, struct database **opened)
{
	AUTO_DATABASE struct database *journal = NULL;
	struct stat file = {};
	bool exists = !stat(path, &file), is_empty;
	int err;

	if (exists && !S_ISREG(file.st_mode))
		return fail_input("%s is not a regular file; name another with --db", path);
	if (!exists && access == JOURNAL_READ && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	err = database_open(path, &journal);
	if (err)
		return err;
	if (access == JOURNAL_WRITE)
		database_begin(journal);
	is_empty = !sql_run(journal, "SELECT count(*) FROM sqlite_master");
	if (is_empty && access == JOURNAL_READ)
		return database_status(journal);
	if (is_empty)
		create_tables(journal);
	err = check_identity(journal, path);
	if (!err && file.st_size <= CHECK_WHOLE_BYTES)
		err = check_whole(journal, path);
	if (!err)
		err = upgrade(journal, access);
	if (!err)
		*opened = TAKE(journal, NULL);
	return err;
}

int journal_open(const char *path, enum journal_access access, struct database **journal)
{
	AUTO_FREE char *file = path ? xstrdup(path) : state_path("fabprobe.db");

	if (!path && access == JOURNAL_WRITE)
		state_make_folders(file);
	return open_file(file, access, journal);
}
