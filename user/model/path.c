// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/path.h"

#include <math.h>

#include "maps/path.h"

void counts_add(struct probe_counts *sum, const struct probe_counts *more)
{
#define X(name, help) sum->name += more->name;
	PROBE_COUNTS(X)
#undef X
	sum->variants += more->variants;
	sum->host_lost += more->host_lost;
}

void counts_make_consistent(struct probe_counts *counts)
{
	counts->sent = MIN(counts->sent, SNAPSHOT_MAX_PROBES);
	counts->lost = MIN(counts->lost, counts->sent);
	counts->large_sent = MIN(counts->large_sent, counts->sent);
	counts->large_lost = MIN(counts->large_lost, MIN(counts->large_sent, counts->lost));
	counts->outage_lost = MIN(counts->outage_lost, counts->lost);
	counts->lost_back = MIN(counts->lost_back, counts->lost);
	counts->corrupt = MIN(counts->corrupt, counts->sent - counts->lost);
	counts->delayed = MIN(counts->delayed, counts->sent - counts->lost);
	counts->detoured = MIN(counts->detoured, counts->sent - counts->lost);
	counts->loss_events = MIN(counts->loss_events, counts->lost);
	counts->delayed_events = MIN(counts->delayed_events, counts->loss_events);
	counts->dead_variants =
		MIN(counts->dead_variants, DIV_ROUND_UP(counts->lost, FP_VARIANT_PROBES));
	counts->variants = MAX(MIN(counts->variants, counts->sent), counts->dead_variants);

	counts->followup_sent = MIN(counts->followup_sent, SNAPSHOT_MAX_PROBES);
	counts->followup_lost = MIN(counts->followup_lost, counts->followup_sent);
	counts->followup_large_sent = MIN(counts->followup_large_sent, counts->followup_sent);
	counts->followup_large_lost = MIN(counts->followup_large_lost,
					  MIN(counts->followup_large_sent, counts->followup_lost));
	counts->followup_events = MIN(counts->followup_events, counts->followup_lost);
}

bool loss_grows_with_size(const struct probe_counts *counts)
{
	double share = (double)counts->large_sent / (double)MAX(counts->sent, 1),
	       expected = share * (double)counts->lost;

	/* They must be lost at over three times the rate of the others, and beyond chance. */
	return (double)counts->large_lost * (1 - share) >
		       3 * share * (double)(counts->lost - counts->large_lost) &&
	       (double)counts->large_lost >= expected + 4 * sqrt(expected * (1 - share)) + 1;
}

/* What is left of `count`, a part of the losses, when `excused` of those go. Rounds up. */
static uint64_t share_left(uint64_t count, uint64_t excused, uint64_t lost)
{
	return excused < lost ? count - (uint64_t)((double)count * (double)excused / (double)lost) :
				0;
}

void counts_excuse(struct probe_counts *counts, uint64_t *owed)
{
	uint64_t excused = MIN(*owed, counts->lost);

	if (!excused)
		return;
	*owed -= excused;
	counts->large_lost = share_left(counts->large_lost, excused, counts->lost);
	counts->loss_events = share_left(counts->loss_events, excused, counts->lost);
	counts->delayed_events = share_left(counts->delayed_events, excused, counts->lost);
	counts->dead_variants = share_left(counts->dead_variants, excused, counts->lost);
	counts->lost -= excused;
	/* Follow-up probes of that time met the same trouble, and are not excused one by one. */
	counts->followup_sent = counts->followup_lost = counts->followup_events = 0;
	counts->followup_large_sent = counts->followup_large_lost = 0;
	counts->lost_back = MIN(counts->lost_back, counts->lost);
	counts->outage_lost =
		MIN(counts->outage_lost - MIN(counts->outage_lost, excused), counts->lost);
	if (!counts->outage_lost && !counts->no_carrier)
		counts->outages = 0;
}

void path_apply_excuses(struct snapshot_path *path)
{
	if (path->kept_carrier) {
		path->counts.no_carrier = 0;
		if (!path->counts.outage_lost)
			path->counts.outages = 0;
	}
	counts_make_consistent(&path->counts);
	counts_excuse(&path->counts, &path->excused);
}

const char *route_text(const char *const *route, size_t route_len, size_t turn, const char *via,
		       struct arena *arena)
{
	const char *text = route_len && route[0] ? route[0] : "?";
	bool returns = route_len && route[0] && route[route_len - 1] &&
		       !strcmp(route[0], route[route_len - 1]);
	size_t end = returns ? (route_len + 1) / 2 : route_len;

	if (turn)
		end = turn;
	for (size_t i = 1; i < end; i++) {
		size_t len = route[i] ? strcspn(route[i], ":") : 0;

		if (!route[i])
			text = arena_printf(arena, "%s > %s", text,
					    via && i + 1 == end ? via : "?");
		else if (!route[i - 1] || strncmp(route[i], route[i - 1], len + 1) != 0)
			text = arena_printf(arena, "%s > %.*s", text, (int)len, route[i]);
	}
	return text;
}
