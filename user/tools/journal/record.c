// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/record.h"

#include "user/analysis/recovery.h"
#include "user/tools/journal/counters.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/incidents.h"

/* A fault that is back this soon after it was seen to be gone is still the same incident. */
#define RELAPSE_MS (5 * 60000ULL)
/* Evidence that is recorded late, and ends this shortly before an incident, is its beginning. */
#define PRELUDE_MS (60 * 60000ULL)
#define EARLIER_LISTED 5

/* The incident that was the latest of its key at some time. All zeros is none. */
struct earlier {
	uint64_t id, last_ms, closed_ms;
	bool failed_repair;
};

struct recorder {
	struct database *journal;
	const struct report *report;
	const struct topology *topology;
	struct arena arena;
};

/*
 * A link that is marginal, then lossy and then dead has one incident. Other kinds have their own.
 */
static const char *key_of(const struct finding *finding, struct arena *arena)
{
	const char *place = finding_where(finding, arena);

	if (finding_kinds[finding->kind].denies_paths ||
	    finding_kinds[finding->kind].action == ACTION_DRAIN)
		return place;
	return arena_printf(arena, "%s (%s)", place, kind_name(finding->kind));
}

static struct earlier find_earlier(struct database *journal, const char *key, uint64_t time_ms)
{
	struct earlier earlier = {};

	for_each_row(row, journal,
		     "SELECT id, last_ms, closed_ms, failed_repair FROM incidents "
		     "WHERE key = ?1 AND first_ms <= ?2 ORDER BY first_ms DESC LIMIT 1",
		     SQL_TEXT(key), SQL_COUNT(time_ms))
		earlier = (struct earlier){
			.id = row_count(row, 0),
			.last_ms = row_count(row, 1),
			.closed_ms = row_count(row, 2),
			.failed_repair = row_count(row, 3),
		};
	return earlier;
}

/* Whether a finding at that time belongs to the earlier incident. */
static bool continues(const struct earlier *earlier, uint64_t time_ms, uint64_t restored_ms)
{
	if (!earlier->id)
		return false;
	if (!earlier->closed_ms || time_ms <= earlier->closed_ms)
		return true;
	return time_ms <= earlier->closed_ms + RELAPSE_MS && restored_ms < earlier->last_ms;
}

/* An unlocated finding's node is only an end of the affected paths, and loses nothing itself. */
static double loss_of(const struct finding *finding)
{
	if (finding->has_loss)
		return finding->loss;
	return finding->unlocated && !finding->link_count ? 0 : finding->harm;
}

/*
 * The first of a report's findings to name a module need not be the one that opened the incident.
 */
static void add_hardware(struct recorder *self, uint64_t id, const struct finding *finding)
{
	incident_add_counted_ports(self->journal, id, finding);
	for (size_t end = 0; end < ARRAY_SIZE(finding->modules); end++) {
		const struct module_name *module = &finding->modules[end];

		if (module->serial)
			sql_run(self->journal,
				"INSERT INTO modules VALUES (?1, ?2, ?3, ?4, ?5) "
				"ON CONFLICT DO UPDATE SET first_ms = ?5 WHERE first_ms > ?5",
				SQL_COUNT(id), SQL_TEXT(module->serial), SQL_TEXT(module->port),
				SQL_TEXT(module->part), SQL_COUNT(self->report->time_ms));
	}
}

static void update(struct recorder *self, uint64_t id, const struct finding *finding)
{
	uint64_t time_ms = self->report->time_ms;

	/* A drained part's findings are info, which must not water down what is on record. */
	if (finding->level != LEVEL_INFO)
		sql_run(self->journal,
			"UPDATE incidents SET kind = ?3, level = ?4, action = ?5, message = ?6 "
			"WHERE id = ?1 AND last_ms < ?2 AND (?4 = 'fail' OR level != 'fail')",
			SQL_COUNT(id), SQL_COUNT(time_ms), SQL_TEXT(kind_name(finding->kind)),
			SQL_TEXT(level_name(finding->level)),
			SQL_TEXT(action_name(finding->action)), SQL_TEXT(finding->message));
	sql_run(self->journal,
		"UPDATE incidents SET last_ms = ?2, last_loss = ?3, fleet_size = ?4, "
		"closed_ms = iif(closed_ms >= ?2, closed_ms, NULL) WHERE id = ?1 AND last_ms < ?2",
		SQL_COUNT(id), SQL_COUNT(time_ms), SQL_NUMBER(loss_of(finding)),
		SQL_COUNT(self->report->nodes));
	sql_run(self->journal,
		"UPDATE incidents SET worst_loss = ?2 WHERE id = ?1 AND worst_loss < ?2",
		SQL_COUNT(id), SQL_NUMBER(loss_of(finding)));
	add_hardware(self, id, finding);
}

static uint64_t insert(struct recorder *self, const struct finding *finding, uint64_t first_ms,
		       bool failed_repair)
{
	uint64_t id = sql_run(
		self->journal,
		"INSERT INTO incidents (key, place, node, port, far_port, link_count, kind, level, "
		"action, message, first_ms, last_ms, worst_loss, last_loss, fleet_size, failed_repair) "
		"VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?13, ?14, ?15) "
		"RETURNING id",
		SQL_TEXT(key_of(finding, &self->arena)),
		SQL_TEXT(finding_where(finding, &self->arena)), SQL_TEXT(finding->node),
		SQL_TEXT(finding->link.ends[0]), SQL_TEXT(finding->link.ends[1]),
		SQL_COUNT(finding->link_count), SQL_TEXT(kind_name(finding->kind)),
		SQL_TEXT(level_name(finding->level)), SQL_TEXT(action_name(finding->action)),
		SQL_TEXT(finding->message), SQL_COUNT(first_ms), SQL_COUNT(self->report->time_ms),
		SQL_NUMBER(loss_of(finding)), SQL_COUNT(self->report->nodes),
		SQL_COUNT(failed_repair));

	for (size_t i = 0; i < finding->link_count; i++)
		sql_run(self->journal, "INSERT INTO incident_links VALUES (?1, ?2, ?3)",
			SQL_COUNT(id), SQL_TEXT(finding->links[i].ends[0]),
			SQL_TEXT(finding->links[i].ends[1]));
	add_hardware(self, id, finding);
	return id;
}

/* Evidence may be recorded out of order, so the place may have a later incident already. */
static void open_incident(struct recorder *self, const struct finding *finding, const char *key,
			  uint64_t first_ms, bool failed_repair)
{
	uint64_t time_ms = self->report->time_ms, id;
	uint64_t later = sql_run(
		self->journal,
		"SELECT id FROM incidents WHERE key = ?1 AND first_ms > ?2 ORDER BY first_ms LIMIT 1",
		SQL_TEXT(key), SQL_COUNT(time_ms));

	if (sql_run(self->journal,
		    "UPDATE incidents SET first_ms = ?2 WHERE id = ?1 AND first_ms <= ?3 RETURNING id",
		    SQL_COUNT(later), SQL_COUNT(first_ms), SQL_COUNT(time_ms + PRELUDE_MS))) {
		update(self, later, finding);
		return;
	}
	id = insert(self, finding, first_ms, failed_repair);
	if (later)
		incident_close(self->journal, id, time_ms);
}

static void record_finding(struct recorder *self, const struct finding *finding)
{
	uint64_t time_ms = self->report->time_ms, first_ms = time_ms;
	const char *key = key_of(finding, &self->arena);
	struct earlier earlier = find_earlier(self->journal, key, time_ms);
	uint64_t restored_ms = drain_last_restored_ms(self->journal, key, time_ms);

	if (continues(&earlier, time_ms, restored_ms)) {
		update(self, earlier.id, finding);
		return;
	}
	if (finding->level == LEVEL_INFO)
		return;
	if (finding->since_ms > earlier.closed_ms)
		first_ms = MIN(finding->since_ms, time_ms);
	open_incident(self, finding, key, first_ms,
		      restored_ms && restored_ms >= earlier.last_ms &&
			      time_ms <= restored_ms + REPEAT_MS);
}

/* A drained part's incident stays open until `undrain` has proven it, or the drain has expired. */
static void close_recovered(struct recorder *self, const struct fleet *fleet,
			    const struct names *drained)
{
	CLEANUP(incidents_free) struct incidents open = {};
	CLEANUP(counter_check_free)
	struct counter_check counters = { .fleet = fleet, .topology = self->topology };
	AUTO_PROOF struct proof proof = {};

	incidents_load(self->journal, &(struct incident_filter){ .only_open = true }, drained,
		       &open);
	proof_begin(&proof, fleet, &self->report->findings);
	vec_for_each(incident, &open.list)
		if (incident->state == INCIDENT_OPEN && incident->last_ms < self->report->time_ms &&
		    incident_has_recovered(incident, &proof, self->report->nodes) &&
		    !incident_unread_port(self->journal, incident->id, &counters))
			incident_close(self->journal, incident->id, self->report->time_ms);
}

void journal_record(struct database *journal, const struct fleet *fleet,
		    const struct topology *topology, const struct report *report,
		    const struct names *drained)
{
	struct recorder self = { .journal = journal, .report = report, .topology = topology };

	vec_for_each(finding, &report->findings)
		record_finding(&self, finding);
	close_recovered(&self, fleet, drained);
	arena_free(&self.arena);
}

static const char *ordinal(uint32_t number, struct arena *arena)
{
	static const char *const words[] = { [2] = "second", "third",	"fourth", "fifth",
					     "sixth",	     "seventh", "eighth", "ninth" };
	static const char *const suffixes[] = { "th", "st", "nd", "rd" };
	uint32_t last = number % 100 / 10 == 1 ? 0 : number % 10;

	if (number < ARRAY_SIZE(words))
		return words[number];
	return arena_printf(arena, "%u%s", number,
			    suffixes[last < ARRAY_SIZE(suffixes) ? last : 0]);
}

#define SELECT_EARLIER \
	"SELECT id, kind, place, incidents.first_ms, last_ms, worst_loss FROM incidents "

static struct earlier_incident earlier_of(const struct row *row, struct arena *arena)
{
	return (struct earlier_incident){
		.id = row_count(row, 0),
		.kind = row_text(row, 1, arena),
		.place = row_text(row, 2, arena),
		.first_ms = row_count(row, 3),
		.last_ms = row_count(row, 4),
		.worst_loss = row_number(row, 5),
	};
}

/* Lists the place's earlier incidents, however old, and each module's last one at another place. */
static void list_earlier(struct database *journal, struct report *report, const char *key,
			 struct finding *finding)
{
	struct arena *arena = &report->arena;
	struct earlier_incident *list =
		arena_alloc(arena, (EARLIER_LISTED + ARRAY_SIZE(finding->modules)) * sizeof(*list));
	const struct module_name *modules = finding->modules;
	size_t count = 0;

	for_each_row(row, journal,
		     SELECT_EARLIER "WHERE key = ?1 AND first_ms <= ?2 AND id != ?3 "
				    "ORDER BY first_ms DESC LIMIT ?4",
		     SQL_TEXT(key), SQL_COUNT(report->time_ms), SQL_COUNT(finding->incident),
		     SQL_COUNT(EARLIER_LISTED))
		list[count++] = earlier_of(row, arena);
	for (size_t end = 0; end < ARRAY_SIZE(finding->modules); end++) {
		const char *serial = modules[end].serial;

		if (!serial || (end && modules[0].serial && !strcmp(modules[0].serial, serial)))
			continue;
		for_each_row(row, journal,
			     SELECT_EARLIER
			     "JOIN modules ON incident = id "
			     "WHERE serial = ?1 AND modules.first_ms < ?2 AND place != ?3 "
			     "ORDER BY modules.first_ms DESC LIMIT 1",
			     SQL_TEXT(serial), SQL_COUNT(report->time_ms),
			     SQL_TEXT(finding_where(finding, arena))) {
			list[count] = earlier_of(row, arena);
			list[count].serial = serial;
			finding->message = arena_printf(
				arena, "%s; its module %s was in an incident at %s too",
				finding->message, serial, list[count++].place);
		}
	}
	finding->earlier = list;
	finding->earlier_count = count;
}

static void annotate(struct database *journal, struct report *report, struct finding *finding)
{
	const char *key = key_of(finding, &report->arena);
	struct earlier earlier = find_earlier(journal, key, report->time_ms);
	uint64_t restored_ms = drain_last_restored_ms(journal, key, report->time_ms);
	bool on_record = continues(&earlier, report->time_ms, restored_ms);

	finding->incident = on_record ? earlier.id : 0;
	finding->occurrences =
		1 + sql_run(journal,
			    "SELECT count(*) FROM incidents "
			    "WHERE key = ?1 AND first_ms <= ?2 AND last_ms + ?3 >= ?2 AND id != ?4",
			    SQL_TEXT(key), SQL_COUNT(report->time_ms), SQL_COUNT(REPEAT_MS),
			    SQL_COUNT(finding->incident));
	if (finding->occurrences > 1)
		finding->message =
			arena_printf(&report->arena, "%s; %s time in %d days", finding->message,
				     ordinal(finding->occurrences, &report->arena), REPEAT_DAYS);
	if (on_record && earlier.failed_repair)
		finding->message = arena_printf(&report->arena, "%s; its last repair has failed",
						finding->message);
	list_earlier(journal, report, key, finding);
}

void journal_annotate(struct database *journal, struct report *report)
{
	vec_for_each(finding, &report->findings)
		annotate(journal, report, finding);
}
