// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Slow parts. A path's RTT floor is compared with the median of paths as long as it. Most of a
 * round trip is spent in the host, and hosts differ, so where a port also has a path over its own
 * link alone, longer paths are judged by what they add to that.
 */
#include "user/analysis/locate/cause.h"

#define MIN_PEERS 4
#define MAX_WEIGHT 64
/* Over twice the peers', and more than waking from a deep sleep state adds. */
#define HOST_SLACK_NS 150000
/* Over twice the peers', and more than two kilometres of fibre add. */
#define FABRIC_SLACK_NS 25000

struct peers {
	VEC(double) values;
	double median;
};

struct delays {
	const struct fleet *fleet;
	uint32_t *own_path;		   /* by port: the path over its link alone, plus one */
	struct peers peers[2][MAX_WEIGHT]; /* absolute, then relative; by length */
};

/* The path that this one is measured against, or NONE. */
static uint32_t base_of(const struct delays *delays, uint32_t id)
{
	const struct fleet_path *path = &delays->fleet->paths.items[id];

	return path->port == NONE || path->link_weight <= WEIGHT_WHOLE ?
		       NONE :
		       delays->own_path[path->port] - 1;
}

static double value_of(const struct delays *delays, uint32_t id)
{
	uint32_t base = base_of(delays, id);

	return (double)path_detail(delays->fleet, id)->rtt_floor_ns -
	       (base == NONE ? 0 : path_detail(delays->fleet, base)->rtt_floor_ns);
}

static struct peers *peers_of(struct delays *delays, uint32_t id)
{
	return &delays->peers[base_of(delays, id) != NONE]
			     [delays->fleet->paths.items[id].link_weight % MAX_WEIGHT];
}

static void find_medians(struct delays *delays, uint8_t *verdicts)
{
	const struct fleet *fleet = delays->fleet;

	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		const struct fleet_path *path = &fleet->paths.items[id];

		if (!path_detail(fleet, id)->rtt_floor_ns)
			verdicts[id] = VERDICT_SILENT;
		if (verdicts[id] && path->port != NONE && path->link_weight == WEIGHT_WHOLE)
			delays->own_path[path->port] = id + 1;
	}
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (verdicts[id])
			vec_push(&peers_of(delays, id)->values, value_of(delays, id));
	for (size_t i = 0; i < 2UL * MAX_WEIGHT; i++) {
		struct peers *peers = &delays->peers[i % 2][i / 2];

		vec_sort(&peers->values, compare_double);
		if (peers->values.count)
			peers->median = MAX(peers->values.items[(peers->values.count - 1) / 2], 0);
		free(TAKE(peers->values.items, NULL));
	}
}

static enum verdict judge(struct delays *delays, uint32_t id)
{
	const struct peers *peers = peers_of(delays, id);
	double slack =
		peers->median + (base_of(delays, id) == NONE ? HOST_SLACK_NS : FABRIC_SLACK_NS);
	double excess = value_of(delays, id) - peers->median;

	if (peers->values.count < MIN_PEERS)
		return VERDICT_SILENT;
	if (excess > slack)
		return VERDICT_BAD;
	return excess < slack / 2 ? VERDICT_GOOD : VERDICT_SILENT;
}

static void measure(struct delays *delays, struct cause *cause)
{
	uint32_t id = cause->evidence.example;

	cause->extra_ns = value_of(delays, id) - peers_of(delays, id)->median;
}

void delay_locate(const struct fleet *fleet, uint8_t *verdicts, causes_t *causes)
{
	struct delays delays = { .fleet = fleet,
				 .own_path = xcalloc(fleet->ports.count, sizeof(uint32_t)) };
	size_t first = causes->count;

	find_medians(&delays, verdicts);
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (verdicts[id])
			verdicts[id] = judge(&delays, id);
	/* Adding little to a slow base does not clear the link that the base crosses. */
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (verdicts[id] && base_of(&delays, id) != NONE &&
		    peers_of(&delays, base_of(&delays, id))->values.count >= MIN_PEERS &&
		    verdicts[base_of(&delays, id)] != VERDICT_GOOD)
			verdicts[id] = VERDICT_SILENT;

	cover_bad_paths(fleet, verdicts, SYMPTOM_DELAY, causes);
	for (size_t i = first; i < causes->count; i++)
		measure(&delays, &causes->items[i]);
	free(delays.own_path);
}
