// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/drains.h"

#include "user/tools/journal/incidents.h"

void drains_load(struct database *journal, uint64_t end_after_ms, uint64_t begun_by_ms,
		 struct drains *drains)
{
	struct arena *arena = &drains->arena;

	for_each_row(row, journal,
		     "SELECT id, node, port, far_port, reason, from_ms, until_ms, "
		     "id IN (SELECT drain FROM proven_drains) FROM drains "
		     "WHERE until_ms > ?1 AND from_ms <= ?2",
		     SQL_COUNT(end_after_ms), SQL_COUNT(begun_by_ms)) {
		struct drain drain = {
			.id = row_count(row, 0),
			.node = row_text(row, 1, arena),
			.link = { { row_text(row, 2, arena), row_text(row, 3, arena) } },
			.reason = row_text(row, 4, arena),
			.from_ms = row_count(row, 5),
			.until_ms = row_count(row, 6),
			.proven = row_count(row, 7),
		};

		drains_add(drains, &drain);
	}
}

/* Loads the open incidents, and gives those that this drain covers as drained. */
static void load_incidents(struct database *journal, const struct drain *drain,
			   struct incidents *incidents)
{
	CLEANUP(drains_free) struct drains alone = {};

	drains_add(&alone, drain);
	incidents_load(journal, &(struct incident_filter){ .only_open = true }, &alone.names,
		       incidents);
}

void drain_begin(struct database *journal, const struct drain *drain)
{
	CLEANUP(incidents_free) struct incidents open = {};
	const char *place = drain_place(drain, &open.arena);
	const struct incident_entry entry = {
		.time_ms = drain->from_ms,
		.event = "drained",
		.text = drain->reason,
	};

	sql_run(journal,
		"UPDATE drains SET until_ms = ?2 WHERE place = ?1 AND until_ms > ?2 AND from_ms <= ?2",
		SQL_TEXT(place), SQL_COUNT(drain->from_ms));
	sql_run(journal,
		"INSERT INTO drains (place, node, port, far_port, reason, from_ms, until_ms) "
		"VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
		SQL_TEXT(place), SQL_TEXT(drain->node), SQL_TEXT(drain->link.ends[0]),
		SQL_TEXT(drain->link.ends[1]), SQL_TEXT(drain->reason), SQL_COUNT(drain->from_ms),
		SQL_COUNT(drain->until_ms));
	load_incidents(journal, drain, &open);
	vec_for_each(incident, &open.list)
		if (incident->state == INCIDENT_DRAINED)
			incident_add_entry(journal, incident->id, &entry);
}

const char *drain_unread_port(struct database *journal, const struct drain *drain,
			      struct counter_check *check)
{
	CLEANUP(incidents_free) struct incidents open = {};
	const char *port = NULL;

	load_incidents(journal, drain, &open);
	vec_for_each(incident, &open.list)
		if (!port && incident->state == INCIDENT_DRAINED)
			port = incident_unread_port(journal, incident->id, check);
	return port;
}

void drain_end(struct database *journal, const struct drain *drain, uint64_t time_ms,
	       enum restoration restoration, const char *how)
{
	const struct incident_entry entry = { .time_ms = time_ms,
					      .event = "undrained",
					      .text = how };
	CLEANUP(incidents_free) struct incidents open = {};

	sql_run(journal, "UPDATE drains SET until_ms = ?2, restored = 1 WHERE id = ?1",
		SQL_COUNT(drain->id), SQL_COUNT(time_ms));
	if (restoration == RESTORED_PROVEN)
		sql_run(journal, "INSERT OR IGNORE INTO proven_drains VALUES (?1)",
			SQL_COUNT(drain->id));
	load_incidents(journal, drain, &open);
	vec_for_each(incident, &open.list) {
		if (incident->state != INCIDENT_DRAINED)
			continue;
		incident_add_entry(journal, incident->id, &entry);
		if (restoration == RESTORED_PROVEN)
			incident_close(journal, incident->id, time_ms);
	}
}

uint64_t drain_last_restored_ms(struct database *journal, const char *place, uint64_t time_ms)
{
	return sql_run(
		journal,
		"SELECT max(until_ms) FROM drains WHERE place = ?1 AND restored AND until_ms <= ?2",
		SQL_TEXT(place), SQL_COUNT(time_ms));
}
