// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/congestion.h"
#include "maps/path.h"

#include <string.h>

/* Incasts explain a link's loss if this share of it fell within them, while they covered at most
 * MOST_COVERED of the window.
 */
#define EXPLAINED_SHARE 0.9
#define MOST_COVERED 0.7

struct congested {
	uint32_t link;
	struct incast *incast;
};

typedef VEC(struct congested) congested_t;

static uint32_t link_at(const struct fleet *fleet, const struct incast *incast)
{
	AUTO_FREE char *name = incast->node && incast->port ?
				       xasprintf("%s:%s", incast->node, incast->port) :
				       NULL;
	uint32_t port = name ? names_find(&fleet->port_names, name, strlen(name)) : NONE;

	return port == NONE ? NONE : fleet->ports.items[port].link;
}

static bool is_during(const struct incast *incast, uint64_t from_ms, uint64_t len_ms)
{
	return (double)from_ms <=
		       (double)incast->time_ms + incast->duration_ms + incast->duration_error_ms &&
	       (double)(from_ms + len_ms) + incast->duration_error_ms >= (double)incast->time_ms;
}

static bool is_congested(const congested_t *all, uint32_t link, uint64_t from_ms, uint64_t len_ms)
{
	vec_for_each(each, all)
		if (each->link == link && is_during(each->incast, from_ms, len_ms))
			return true;
	return false;
}

static void add_probes(const struct fleet *fleet, const struct congested *congested)
{
	struct incast *incast = congested->incast;

	for_each_path_of(user, fleet, congested->link) {
		const struct path_detail *detail = path_detail(fleet, user->id);

		if (detail->rtt_floor_ns &&
		    (!incast->probe_floor_ns || detail->rtt_floor_ns < incast->probe_floor_ns))
			incast->probe_floor_ns = detail->rtt_floor_ns;
		for (size_t i = 0; i < detail->episode_count; i++) {
			const struct episode *episode =
				&fleet->episodes.items[detail->first_episode + i];

			/* A longer path has other links to lose probes on. */
			if (!is_during(incast, episode->time_ms, episode->len_ms) ||
			    (fleet->paths.items[user->id].link_weight > WEIGHT_WHOLE &&
			     part_touches_host(fleet, congested->link)))
				continue;
			incast->probes_lost += episode->lost;
			incast->probe_rtt_ns = MAX(incast->probe_rtt_ns, episode->rtt_max_ns);
		}
	}
}

/* The share of the window in which a loss would be put down to congestion. */
static double covered(const struct fleet *fleet, const congested_t *all, uint32_t link,
		      uint64_t len_ms)
{
	uint64_t steps = MIN(MAX(fleet->window_ms / len_ms, 1), FP_BUCKETS), hits = 0;

	for (uint64_t step = 1; step <= steps; step++)
		hits += is_congested(all, link, fleet->time_ms - MIN(step * len_ms, fleet->time_ms),
				     len_ms);
	return (double)hits / (double)steps;
}

static void explain(const struct fleet *fleet, const congested_t *all, struct finding *finding,
		    struct arena *arena)
{
	uint32_t link = fleet_find_link(fleet, finding->link.ends[0], finding->link.ends[1]);
	uint64_t lost = 0, during = 0, len_ms = 1;

	if (link == NONE)
		return;
	for_each_path_of(user, fleet, link) {
		const struct path_detail *detail = path_detail(fleet, user->id);

		/* Not every loss has an episode: a path that loses most has none. */
		if (fleet->paths.items[user->id].role != ROLE_LEG)
			lost += fleet->paths.items[user->id].lost;
		for (size_t i = 0; i < detail->episode_count; i++) {
			const struct episode *episode =
				&fleet->episodes.items[detail->first_episode + i];

			during += is_congested(all, link, episode->time_ms, episode->len_ms) ?
					  episode->lost :
					  0;
			len_ms = MAX(len_ms, episode->len_ms);
		}
	}
	if (!during || (double)during < EXPLAINED_SHARE * (double)lost)
		return;
	if (covered(fleet, all, link, len_ms) > MOST_COVERED) {
		finding->message = arena_printf(
			arena, "%s; it was congested nearly all that time, which may be the cause",
			finding->message);
		return;
	}
	finding->kind = KIND_link_congested;
	finding->action = finding_kinds[KIND_link_congested].action;
	finding->level = MAX(finding->level, LEVEL_WARN);
	finding->harm = 0;
	finding->message =
		arena_printf(arena, "%s, but only while it is congested", finding->message);
	finding->next_step = finding_kinds[KIND_link_congested].next_step;
}

void congestion_explain(const struct fleet *fleet, struct report *report)
{
	AUTO_VEC_FREE congested_t all = {};

	vec_for_each(incast, &report->incasts)
		if (link_at(fleet, incast) != NONE)
			add_probes(fleet, vec_push(&all, { link_at(fleet, incast), incast }));
	vec_for_each(finding, &report->findings)
		if (all.count && finding->kind == KIND_link_lossy)
			explain(fleet, &all, finding, &report->arena);
}
