// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/counters.h"

static bool is_recent(const struct link_end *end)
{
	return end && end->recent_ms;
}

static void add_port(struct database *journal, uint64_t id, const char *port, bool or_peer)
{
	sql_run(journal, "INSERT OR IGNORE INTO counted_ports VALUES (?1, ?2, ?3)", SQL_COUNT(id),
		SQL_TEXT(port), SQL_COUNT(or_peer));
}

void incident_add_counted_ports(struct database *journal, uint64_t id,
				const struct finding *finding)
{
	for (size_t end = 0; finding->marginal && end < ARRAY_SIZE(finding->ends); end++)
		if (is_recent(finding->ends[end]) && finding->link.ends[end])
			add_port(journal, id, finding->link.ends[end], false);
	/* Either end of a link counts the pauses that cross it. */
	if (finding->port &&
	    (finding->kind == KIND_pause_storm || finding->kind == KIND_pause_deadlock))
		add_port(journal, id, finding->port, true);
}

static bool is_read(struct counter_check *check, const char *name, bool or_peer)
{
	uint32_t port;

	if (!TAKE(check->has_graph, true))
		link_graph_make(&check->graph, check->fleet, check->topology, &check->arena);
	port = graph_find_port(&check->graph, name);
	return port != NONE && (is_recent(graph_end(&check->graph, port)) ||
				(or_peer && is_recent(graph_far_end(&check->graph, port))));
}

const char *incident_unread_port(struct database *journal, uint64_t id, struct counter_check *check)
{
	for_each_row(row, journal, "SELECT port, or_peer FROM counted_ports WHERE incident = ?1",
		     SQL_COUNT(id)) {
		const char *port = row_text(row, 0, &check->arena);

		if (!is_read(check, port, row_count(row, 1)))
			return port;
	}
	return NULL;
}

void counter_check_free(struct counter_check *check)
{
	link_graph_free(&check->graph);
	arena_free(&check->arena);
}
