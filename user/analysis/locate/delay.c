// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Slow parts. A path's RTT floor is compared with the median of paths as long as it. Most of a
 * round trip is spent in the host, and hosts differ, so where a port also has a path over its own
 * link alone, longer paths are judged by what they add to that.
 */
#include "user/analysis/locate/cause.h"

#include <math.h>

#define MIN_PEERS 4
#define MAX_WEIGHT 64
/* More slow links than this are queues or hosts, not faults, but for those that stand far out. */
#define MOST_SLOW_LINKS 3
#define OUTSTANDING 4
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

/* Returns how much longer than usual the host takes to time a probe of this link alone, or 0. */
static double host_excess(const struct delays *delays, uint32_t link)
{
	const struct fleet *fleet = delays->fleet;
	const uint32_t *ends = fleet->parts.items[link].ends;
	uint32_t own = MAX(delays->own_path[ends[0]], delays->own_path[ends[1]]);

	if (!own)
		return 0;
	return MAX(path_detail(fleet, own - 1)->rtt_floor_ns -
			   delays->peers[0][WEIGHT_WHOLE].median,
		   0);
}

/* A reflector that wakes late delays its own probes as much as those of its callers. */
static double reflector_excess(const struct delays *delays, uint32_t id)
{
	const struct fleet *fleet = delays->fleet;
	uint32_t port = fleet->paths.items[id].port;

	for_each_crossing(crossing, fleet, id)
		if (fleet->parts.items[crossing->id].kind == PART_LINK &&
		    crossing->id != fleet->ports.items[port].link &&
		    part_touches_host(fleet, crossing->id))
			return host_excess(delays, crossing->id);
	return 0;
}

static double value_of(const struct delays *delays, uint32_t id)
{
	uint32_t base = base_of(delays, id);
	double floor_ns = path_detail(delays->fleet, id)->rtt_floor_ns;

	if (base == NONE)
		return floor_ns;
	return floor_ns - path_detail(delays->fleet, base)->rtt_floor_ns -
	       reflector_excess(delays, id);
}

static struct peers *peers_of(struct delays *delays, uint32_t id)
{
	return &delays->peers[base_of(delays, id) != NONE]
			     [delays->fleet->paths.items[id].link_weight % MAX_WEIGHT];
}

static void find_own_paths(struct delays *delays, uint8_t *verdicts)
{
	const struct fleet *fleet = delays->fleet;

	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		const struct fleet_path *path = &fleet->paths.items[id];

		if (!path_detail(fleet, id)->rtt_floor_ns)
			verdicts[id] = VERDICT_SILENT;
		if (verdicts[id] && path->port != NONE && path->link_weight == WEIGHT_WHOLE)
			delays->own_path[path->port] = id + 1;
	}
}

static void find_medians(struct delays *delays, const uint8_t *verdicts, bool relative)
{
	for (uint32_t id = 0; id < delays->fleet->paths.count; id++)
		if (verdicts[id] && (base_of(delays, id) != NONE) == relative)
			vec_push(&peers_of(delays, id)->values, value_of(delays, id));
	for (size_t weight = 0; weight < MAX_WEIGHT; weight++) {
		struct peers *peers = &delays->peers[relative][weight];

		vec_sort(&peers->values, compare_double);
		if (peers->values.count)
			peers->median = MAX(peers->values.items[(peers->values.count - 1) / 2], 0);
		free(TAKE(peers->values.items, NULL));
	}
}

/*
 * Where many links are slow, most long paths cross one, and their median is slow too. This returns
 * what the path would add to its base if each of its links were as those of shorter paths.
 */
static double expected_from_shorter(const struct delays *delays, uint32_t id)
{
	uint32_t weight = delays->fleet->paths.items[id].link_weight % MAX_WEIGHT;

	for (uint32_t shorter = WEIGHT_WHOLE + 1; shorter < weight; shorter++)
		if (delays->peers[1][shorter].values.count >= MIN_PEERS)
			return delays->peers[1][shorter].median * (weight - WEIGHT_WHOLE) /
			       (shorter - WEIGHT_WHOLE);
	return INFINITY;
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
	if (base_of(delays, id) != NONE &&
	    value_of(delays, id) > 2 * expected_from_shorter(delays, id) + FABRIC_SLACK_NS)
		return VERDICT_SILENT;
	return excess < slack / 2 ? VERDICT_GOOD : VERDICT_SILENT;
}

static void measure(struct delays *delays, struct cause *cause)
{
	uint32_t id = cause->evidence.example;

	cause->extra_ns = value_of(delays, id) - peers_of(delays, id)->median;
}

/* Returns the host whose own link the cause blames, or NONE. */
static uint32_t host_of(const struct fleet *fleet, const struct cause *cause)
{
	if (cause->shape != CAUSE_PART ||
	    fleet->parts.items[part_base(fleet, cause->part)].kind != PART_LINK ||
	    !part_touches_host(fleet, cause->part))
		return NONE;
	return part_node(fleet, cause->part,
			 fleet->nodes.items[part_node(fleet, cause->part, 0)].tier > 0);
}

static bool is_slow_on_all_ports(const struct delays *delays, uint32_t host, double extra_ns)
{
	size_t ports = 0;

	for_each_link_of(link, delays->fleet, host) {
		if (host_excess(delays, *link) < extra_ns / 2)
			return false;
		ports++;
	}
	return ports > 1;
}

static void reassign(struct cause *cause, uint32_t node, enum cause_shape shape)
{
	cause->shape = shape;
	cause->node = node;
	cause->part = NONE;
	vec_free(&cause->parts);
}

/* With one port there is no telling a host from its link, except that many hosts are slow. */
static void blame_hosts(const struct delays *delays, struct cause *causes, size_t count)
{
	const struct fleet *fleet = delays->fleet;
	AUTO_FREE bool *blamed = xcalloc(fleet->nodes.count, sizeof(*blamed));
	size_t host_links = 0;

	for (size_t i = 0; i < count; i++)
		host_links += host_of(fleet, &causes[i]) != NONE;
	for (struct cause *cause = causes; cause < causes + count; cause++) {
		uint32_t host = host_of(fleet, cause);
		bool one_port;

		if (host == NONE)
			continue;
		one_port = fleet->node_starts[host + 1] - fleet->node_starts[host] == 1;
		if (blamed[host])
			reassign(cause, host, CAUSE_ABSORBED);
		else if (one_port ? host_links > MOST_SLOW_LINKS :
				    is_slow_on_all_ports(delays, host, cause->extra_ns))
			reassign(cause, host, CAUSE_HOST);
		blamed[host] |= cause->shape == CAUSE_HOST;
	}
}

void delay_locate(const struct fleet *fleet, uint8_t *verdicts, causes_t *causes)
{
	struct delays delays = { .fleet = fleet,
				 .own_path = xcalloc(fleet->ports.count, sizeof(uint32_t)) };
	size_t first = causes->count;

	find_own_paths(&delays, verdicts);
	find_medians(&delays, verdicts, false);
	find_medians(&delays, verdicts, true);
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
	if (causes->count > first)
		blame_hosts(&delays, causes->items + first, causes->count - first);
	free(delays.own_path);
}

static bool is_slow_part(const struct cause *cause)
{
	return cause->symptom == SYMPTOM_DELAY && cause->part != NONE &&
	       cause->shape != CAUSE_ABSORBED;
}

void causes_group_slow(causes_t *causes)
{
	struct cause tier = {
		.symptom = SYMPTOM_DELAY, .shape = CAUSE_TIER, .part = NONE, .node = NONE
	};
	AUTO_VEC(double) extras_ns = {};

	vec_for_each(cause, causes)
		if (is_slow_part(cause))
			vec_push(&extras_ns, cause->extra_ns);
	if (extras_ns.count <= MOST_SLOW_LINKS)
		return;
	vec_sort(&extras_ns, compare_double);
	tier.extra_ns = extras_ns.items[extras_ns.count / 2];
	vec_for_each(cause, causes) {
		if (!is_slow_part(cause) || cause->extra_ns > OUTSTANDING * tier.extra_ns)
			continue;
		vec_push(&tier.parts, cause->part);
		evidence_add(&tier.evidence, &cause->evidence);
		reassign(cause, NONE, CAUSE_ABSORBED);
	}
	vec_push(causes, tier);
}
