// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/incidents.h"

#include "user/lib/moment.h"

/* clang-format off */
#define COLUMNS(X) \
	X(id) X(place) X(node) X(port) X(far_port) X(link_count) X(kind) X(level) X(action) X(message) \
	X(first_ms) X(last_ms) X(closed_ms) X(worst_loss) X(last_loss) X(fleet_size) X(acknowledged) X(failed_repair)
/* clang-format on */

#define AS_NUMBER(name) COLUMN_##name,
#define AS_SQL(name) #name ", "

enum column {
	COLUMNS(AS_NUMBER)
};

#define SELECT_INCIDENTS "SELECT " COLUMNS(AS_SQL) "NULL FROM incidents "

static void load_links(struct database *journal, struct incident *incident, struct arena *arena)
{
	for_each_row(row, journal, "SELECT port, far_port FROM incident_links WHERE incident = ?1",
		     SQL_COUNT(incident->id))
		vec_push(&incident->links,
			 { { row_text(row, 0, arena), row_text(row, 1, arena) } });
}

static void load_modules(struct database *journal, struct incident *incident, struct arena *arena)
{
	for_each_row(row, journal,
		     "SELECT port, serial, part, first_ms FROM modules WHERE incident = ?1 "
		     "ORDER BY serial, port",
		     SQL_COUNT(incident->id))
		vec_push(&incident->modules, { .name = { .port = row_text(row, 0, arena),
							 .serial = row_text(row, 1, arena),
							 .part = row_text(row, 2, arena) },
					       .first_ms = row_count(row, 3) });
}

static void load_entries(struct database *journal, struct incident *incident, struct arena *arena)
{
	for_each_row(row, journal,
		     "SELECT time_ms, event, text FROM entries WHERE incident = ?1 ORDER BY rowid",
		     SQL_COUNT(incident->id))
		vec_push(&incident->entries, { .time_ms = row_count(row, 0),
					       .event = row_text(row, 1, arena),
					       .text = row_text(row, 2, arena) });
}

static void add_incident(struct database *journal, const struct row *row,
			 struct incidents *incidents)
{
	struct arena *arena = &incidents->arena;
	struct incident incident = {
		.id = row_count(row, COLUMN_id),
		.kind = row_text(row, COLUMN_kind, arena),
		.level = row_text(row, COLUMN_level, arena),
		.action = row_text(row, COLUMN_action, arena),
		.message = row_text(row, COLUMN_message, arena),
		.place = row_text(row, COLUMN_place, arena),
		.node = row_text(row, COLUMN_node, arena),
		.link = { { row_text(row, COLUMN_port, arena),
			    row_text(row, COLUMN_far_port, arena) } },
		.first_ms = row_count(row, COLUMN_first_ms),
		.last_ms = row_count(row, COLUMN_last_ms),
		.closed_ms = row_count(row, COLUMN_closed_ms),
		.worst_loss = row_number(row, COLUMN_worst_loss),
		.last_loss = row_number(row, COLUMN_last_loss),
		.fleet_size = row_count(row, COLUMN_fleet_size),
		.acknowledged = row_count(row, COLUMN_acknowledged),
		.failed_repair = row_count(row, COLUMN_failed_repair),
	};

	if (row_count(row, COLUMN_link_count))
		load_links(journal, &incident, arena);
	load_modules(journal, &incident, arena);
	vec_push(&incidents->list, incident);
}

static int latest_first(const void *first, const void *second)
{
	const struct incident *a = first, *b = second;

	return a->first_ms != b->first_ms ? COMPARE(b->first_ms, a->first_ms) :
					    COMPARE(b->id, a->id);
}

static void load_period(struct database *journal, const struct incident_filter *filter,
			struct incidents *incidents)
{
	uint64_t until_ms = filter->until_ms ? filter->until_ms : MAX_TIME_MS;

	/* An open incident is still going on, however long ago it was last seen. */
	for_each_row(row, journal,
		     SELECT_INCIDENTS
		     "INDEXED BY incidents_open WHERE closed_ms IS NULL AND first_ms <= ?1",
		     SQL_COUNT(until_ms))
		add_incident(journal, row, incidents);
	if (filter->only_open)
		return;
	for_each_row(row, journal,
		     SELECT_INCIDENTS
		     "WHERE last_ms >= ?1 AND first_ms <= ?2 AND closed_ms IS NOT NULL",
		     SQL_COUNT(filter->since_ms), SQL_COUNT(until_ms))
		add_incident(journal, row, incidents);
}

void incidents_load(struct database *journal, const struct incident_filter *filter,
		    const struct names *drained, struct incidents *incidents)
{
	if (filter->id) {
		for_each_row(row, journal, SELECT_INCIDENTS "WHERE id = ?1", SQL_COUNT(filter->id))
			add_incident(journal, row, incidents);
	} else {
		load_period(journal, filter, incidents);
	}
	vec_for_each(incident, &incidents->list) {
		if (incident->closed_ms)
			incident->state = INCIDENT_CLOSED;
		else if (incident_is_drained(incident, drained))
			incident->state = INCIDENT_DRAINED;
		if (filter->id)
			load_entries(journal, incident, &incidents->arena);
	}
	vec_sort(&incidents->list, latest_first);
}

void incidents_list_down(struct database *journal, struct names *down)
{
	CLEANUP(incidents_free) struct incidents open = {};

	load_period(journal, &(struct incident_filter){ .only_open = true }, &open);
	vec_for_each(incident, &open.list) {
		const char *name = incident->link.ends[0] ? incident->link.ends[0] : incident->node;

		if (incident->last_loss < 1)
			continue;
		/* Every candidate of an ambiguous finding counts, to be on the safe side. */
		vec_for_each(link, &incident->links)
			names_add(down, link->ends[0], strlen(link->ends[0]));
		if (name && !incident->links.count)
			names_add(down, name, strlen(name));
	}
}

void incident_add_entry(struct database *journal, uint64_t id, const struct incident_entry *entry)
{
	sql_run(journal, "INSERT INTO entries VALUES (?1, ?2, ?3, ?4)", SQL_COUNT(id),
		SQL_COUNT(entry->time_ms), SQL_TEXT(entry->event), SQL_TEXT(entry->text));
}

void incident_acknowledge(struct database *journal, uint64_t id, uint64_t time_ms)
{
	if (sql_run(journal,
		    "UPDATE incidents SET acknowledged = 1 WHERE id = ?1 AND NOT acknowledged RETURNING id",
		    SQL_COUNT(id)))
		incident_add_entry(
			journal, id,
			&(struct incident_entry){ .time_ms = time_ms, .event = "acknowledged" });
}

void incident_close(struct database *journal, uint64_t id, uint64_t time_ms)
{
	sql_run(journal, "UPDATE incidents SET closed_ms = max(?2, last_ms) WHERE id = ?1",
		SQL_COUNT(id), SQL_COUNT(time_ms));
}
