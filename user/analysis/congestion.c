// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/congestion.h"
#include "maps/path.h"

#include <string.h>

/*
 * Incasts explain a link's loss if this share of it fell within them, while they covered at most
 * MOST_COVERED of the window.
 */
#define EXPLAINED_SHARE 0.9
#define MOST_COVERED 0.7
/* Where the probes themselves leave doubt, this share is enough. */
#define TELLING_SHARE 0.5
/* A node that counts no loss events files a loss at its timeout, not when the probe was sent. */
#define TIMEOUT_MS 150
/* Loss that incasts cover throughout is put down to them up to here. */
#define MOST_CONGESTED_LOSS 0.05

struct congested {
	uint32_t link;
	const struct incast *incast;
};

typedef VEC(struct congested) congested_t;

uint32_t congested_link(const struct fleet *fleet, const struct incast *incast)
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

static void add_probes(const struct fleet *fleet, uint32_t link, struct incast *incast)
{
	for_each_path_of(user, fleet, link) {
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
			     part_touches_host(fleet, link)))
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

static void explain(const struct fleet *fleet, const congested_t *all, struct cause *cause)
{
	uint32_t link = part_base(fleet, cause->part);
	bool by_events = cause->evidence.counts.loss_events, sure = cause->reading == READING_FAULT;
	uint64_t lost = 0, during = 0, len_ms = 1, late_ms = by_events ? 0 : TIMEOUT_MS;

	for_each_path_of(user, fleet, link) {
		/* Not every loss has an episode: a path that loses most has none. */
		if (fleet->paths.items[user->id].role != ROLE_LEG)
			lost += fleet->paths.items[user->id].lost;
		for_each_episode(episode, fleet, user->id) {
			if (is_congested(all, link,
					 episode->time_ms - MIN(late_ms, episode->time_ms),
					 episode->len_ms + late_ms))
				during += episode->lost;
			len_ms = MAX(len_ms, episode->len_ms);
		}
	}
	if (!during || (double)during < (sure ? EXPLAINED_SHARE : TELLING_SHARE) * (double)lost)
		return;
	if ((double)during >= EXPLAINED_SHARE * (double)lost &&
	    covered(fleet, all, link, len_ms) <= MOST_COVERED)
		cause->reading = READING_CONGESTION;
	else if (!(sure && by_events) && cause->loss < MOST_CONGESTED_LOSS)
		cause->reading = MAX(cause->reading, READING_LIKELY_CONGESTION);
	else
		cause->reading = MAX(cause->reading, READING_SOME_QUEUES);
}

void congestion_add_probes(const struct fleet *fleet, incasts_t *incasts)
{
	vec_for_each(incast, incasts)
		if (congested_link(fleet, incast) != NONE)
			add_probes(fleet, congested_link(fleet, incast), incast);
}

void congestion_explain(const struct fleet *fleet, const incasts_t *incasts, causes_t *causes)
{
	AUTO_VEC_FREE congested_t all = {};

	vec_for_each(incast, incasts)
		if (congested_link(fleet, incast) != NONE)
			vec_push(&all, { congested_link(fleet, incast), incast });
	vec_for_each(cause, causes)
		if (all.count && cause->symptom == SYMPTOM_LOSS && cause->shape == CAUSE_PART &&
		    !cause->evidence.counts.corrupt)
			explain(fleet, &all, cause);
}
