// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/snapshot/snapshot.h"

#include <string.h>

void snapshot_reset(struct snapshot *snapshot)
{
	snapshot->paths.count = snapshot->ports.count = 0;
	snapshot->stalls.count = snapshot->incasts.count = 0;
	arena_reset(&snapshot->arena);
}

void snapshot_free(struct snapshot *snapshot)
{
	vec_free(&snapshot->paths);
	vec_free(&snapshot->ports);
	vec_free(&snapshot->stalls);
	vec_free(&snapshot->incasts);
	arena_free(&snapshot->arena);
}

void counts_add(struct probe_counts *sum, const struct probe_counts *more)
{
	sum->sent += more->sent;
	sum->lost += more->lost;
	sum->large_sent += more->large_sent;
	sum->large_lost += more->large_lost;
	sum->outage_lost += more->outage_lost;
	sum->outages += more->outages;
	sum->no_carrier += more->no_carrier;
}

void counts_make_consistent(struct probe_counts *counts)
{
	counts->sent = MIN(counts->sent, SNAPSHOT_MAX_PROBES);
	counts->lost = MIN(counts->lost, counts->sent);
	counts->large_sent = MIN(counts->large_sent, counts->sent);
	counts->large_lost = MIN(counts->large_lost, MIN(counts->large_sent, counts->lost));
	counts->outage_lost = MIN(counts->outage_lost, counts->lost);
}

void counts_excuse(struct probe_counts *counts, uint64_t *owed)
{
	uint64_t excused = MIN(*owed, counts->lost);

	if (!excused)
		return;
	*owed -= excused;
	counts->large_lost -=
		(uint64_t)((double)counts->large_lost * (double)excused / (double)counts->lost);
	counts->lost -= excused;
	counts->outage_lost =
		MIN(counts->outage_lost - MIN(counts->outage_lost, excused), counts->lost);
	if (!counts->outage_lost && !counts->no_carrier)
		counts->outages = 0;
}

bool is_port_name(const char *text)
{
	const char *colon = text ? strchr(text, ':') : NULL;

	return colon && colon > text && colon[1];
}

const char *path_state_name(enum path_state state)
{
	static const char *const names[PATH_STATES] = { NULL, "up", "lossy", "down",
							"never_answered" };

	return names[state];
}

const char *route_text(const char *const *route, size_t route_len, struct arena *arena)
{
	const char *text = route_len && route[0] ? route[0] : "?";
	bool comes_home = route_len && route[0] && route[route_len - 1] &&
			  !strcmp(route[0], route[route_len - 1]);
	size_t end = comes_home ? (route_len + 1) / 2 : route_len;

	for (size_t i = 1; i < end; i++)
		if (!route[i])
			text = arena_printf(arena, "%s > ?", text);
		else if (i % 2)
			text = arena_printf(arena, "%s > %.*s", text, (int)strcspn(route[i], ":"),
					    route[i]);
	return text;
}
