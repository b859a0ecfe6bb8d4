// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/drain_guard.h"

#include "user/lib/moment.h"
#include "user/tools/act/drain.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/incidents.h"
#include "user/tools/journal/journal.h"

/*
 * By default the breaker allows a tenth as many findings as there are links, within these limits.
 */
#define BREAKER_LEAST 3
#define BREAKER_MOST 10

static void list_parts(const struct finding *finding, uint64_t time_ms, struct drains *parts)
{
	drains_add_blamed(parts, finding,
			  (struct drain){ .reason = finding->message,
					  .from_ms = time_ms,
					  .until_ms = MAX_TIME_MS });
}

static void check_breaker(struct drain_guard *guard, const struct report *report)
{
	uint64_t limit = MIN(MAX(guard->topology->links.count / 10, BREAKER_LEAST), BREAKER_MOST);
	size_t count = 0;

	if (guard->most_at_once)
		limit = guard->most_at_once;
	vec_for_each(finding, &report->findings)
		count += finding->action == ACTION_DRAIN;
	if (count > limit)
		guard->breaker = arena_printf(
			&guard->out.arena,
			"%zu parts call for a drain at once, which suggests a common cause; --exec-breaker allows %s",
			count, format_count(limit).text);
}

int drain_guard_begin(struct drain_guard *guard, const struct report *report)
{
	AUTO_DATABASE struct database *journal = NULL;
	/*
	 * Opening it to write shows now, before any command has run, that drains can be recorded.
	 */
	int err = journal_open(guard->journal_path, guard->dry_run ? JOURNAL_READ : JOURNAL_WRITE,
			       &journal);

	guard->time_ms = report->time_ms;
	check_breaker(guard, report);
	vec_for_each(finding, &report->findings)
		if (finding->harm == 1 && (finding->link_count || !finding->unlocated))
			list_parts(finding, guard->time_ms, &guard->out);
	if (!journal)
		return err;
	drains_load(journal, guard->time_ms, MAX_TIME_MS, &guard->out);
	incidents_list_down(journal, &guard->out.names);
	return database_status(journal);
}

static bool is_in_topology(const struct topology *topology, const char *name)
{
	uint32_t port = topology_find_port(topology, name);

	return topology_find_node(topology, name) != NONE ||
	       (port != NONE && port_link(topology, port));
}

const char *drain_guard_objection(struct drain_guard *guard, const struct finding *finding)
{
	CLEANUP(drain_effect_free) struct drain_effect effect = {};
	CLEANUP(drains_free) struct drains parts = {};
	struct arena *arena = &guard->out.arena;

	if (guard->breaker)
		return guard->breaker;
	list_parts(finding, guard->time_ms, &parts);
	vec_for_each(name, &parts.names.texts)
		if (!is_in_topology(guard->topology, *name))
			return arena_printf(arena,
					    "the topology lacks %s, so its drain cannot be checked",
					    *name);
	capacity_assess(guard->topology, &guard->out.names, &parts.names, guard->min_share,
			&effect);
	if (effect.safe)
		return NULL;
	return arena_printf(arena, "%s, and must keep %s",
			    drain_worst_text(guard->topology, &effect, arena),
			    format_percent(guard->min_share).text);
}

int drain_guard_record(struct drain_guard *guard, const struct finding *finding)
{
	AUTO_DATABASE struct database *journal = NULL;
	CLEANUP(drains_free) struct drains known = {};
	CLEANUP(drains_free) struct drains parts = {};
	int err;

	list_parts(finding, guard->time_ms, &guard->out);
	if (guard->dry_run)
		return 0;
	err = journal_open(guard->journal_path, JOURNAL_WRITE, &journal);
	if (err)
		return err;
	/* The command may have run `fabprobe drain` itself, and then its terms stand. */
	drains_load(journal, guard->time_ms, MAX_TIME_MS, &known);
	list_parts(finding, guard->time_ms, &parts);
	vec_for_each(part, &parts.list)
		if (!name_is_drained(&known.names, part->node ? part->node : part->link.ends[0]))
			drain_begin(journal, part);
	return database_commit(journal);
}

void drain_guard_end(struct drain_guard *guard)
{
	drains_free(&guard->out);
}
