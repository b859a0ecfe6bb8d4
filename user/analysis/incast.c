// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/incast.h"

#include <string.h>

static int compare_destinations(const struct incast *a, const struct incast *b)
{
	if (a->collision || b->collision)
		return COMPARE(a->collision, b->collision);
	return memcmp(&a->destination, &b->destination, sizeof(a->destination));
}

static int compare_names(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int compare_places(const struct incast *a, const struct incast *b)
{
	int order = memcmp(&a->agent, &b->agent, sizeof(a->agent));

	if (order)
		return order;
	if (a->ifindex != b->ifindex)
		return COMPARE(a->ifindex, b->ifindex);
	if (a->seen_by != b->seen_by)
		return COMPARE(a->seen_by, b->seen_by);
	order = compare_names(a->node, b->node);
	return order ? order : compare_names(a->port, b->port);
}

static int by_place_then_time(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;
	int order = compare_destinations(a, b);

	order = order ? order : compare_places(a, b);
	return order ? order : COMPARE(a->time_ms, b->time_ms);
}

static bool overlap(const struct incast *a, const struct incast *b, double slack_ms)
{
	return (double)a->time_ms <= (double)b->time_ms + b->duration_ms + slack_ms &&
	       (double)b->time_ms <= (double)a->time_ms + a->duration_ms + slack_ms;
}

/*
 * Of two records of one incast, counters know the load better than samples. But short polls of
 * stale counters show a long incast only in pieces, and then the samples' record is the whole one.
 */
static bool is_better_record(const struct incast *one, const struct incast *other)
{
	if (one->by_counters == other->by_counters)
		return one->duration_ms > other->duration_ms;
	if (one->by_counters)
		return other->duration_ms <= one->duration_ms + one->duration_error_ms;
	return one->duration_ms > other->duration_ms + other->duration_error_ms;
}

/* Makes `kept` the better record, stretched over the other unless that is timed worse. */
static void join(struct incast *kept, const struct incast *more)
{
	double end_ms = MAX((double)kept->time_ms + kept->duration_ms,
			    (double)more->time_ms + more->duration_ms);
	uint64_t start_ms = MIN(kept->time_ms, more->time_ms);
	struct incast lesser = *more;

	if (is_better_record(more, kept)) {
		lesser = *kept;
		*kept = *more;
	}
	if (lesser.duration_error_ms <= kept->duration_error_ms) {
		kept->hot_ms += end_ms - (double)start_ms - kept->duration_ms;
		kept->time_ms = start_ms;
		kept->duration_ms = end_ms - (double)start_ms;
	}
	kept->ongoing |= lesser.ongoing;
	kept->drops += lesser.drops;
	kept->discards = MAX(kept->discards, lesser.discards);
	kept->cnps_per_second = MAX(kept->cnps_per_second, lesser.cnps_per_second);
}

/* Whether `earlier` and `later` are records of one incast. */
static bool are_two_judgements(const struct incast *earlier, const struct incast *later)
{
	if (compare_destinations(earlier, later) || compare_places(earlier, later))
		return false;
	if (earlier->by_counters && later->by_counters)
		return overlap(earlier, later, 0);
	/*
	 * Counters miss part of an interval at either end, such as the burst that a policer passed.
	 */
	if (earlier->by_counters || later->by_counters)
		return overlap(earlier, later,
			       (earlier->by_counters ? earlier : later)->duration_error_ms / 2);
	/* When a policer sets in, the port's window grows and must fill again. */
	return earlier->seen_by == SAMPLE_SOURCE_SFLOW &&
	       later->duration_error_ms > 1.5 * earlier->duration_error_ms &&
	       overlap(earlier, later, 2 * later->duration_error_ms);
}

void incasts_join_judgements(incasts_t *incasts)
{
	size_t kept = 0;

	vec_sort(incasts, by_place_then_time);
	vec_for_each(incast, incasts) {
		incasts->items[kept++] = *incast;
		for (; kept > 1 &&
		       are_two_judgements(&incasts->items[kept - 2], &incasts->items[kept - 1]);
		     kept--)
			join(&incasts->items[kept - 2], &incasts->items[kept - 1]);
	}
	incasts->count = kept;
}

void incasts_count_recurrence(incasts_t *incasts)
{
	AUTO_VEC(uint64_t) gaps_ms = {};

	vec_sort(incasts, by_place_then_time);
	for (size_t first = 0, end; first < incasts->count; first = end) {
		struct incast *items = incasts->items;

		gaps_ms.count = 0;
		for (end = first + 1;
		     end < incasts->count && !compare_destinations(&items[first], &items[end]) &&
		     !compare_places(&items[first], &items[end]);
		     end++)
			vec_push(&gaps_ms, items[end].time_ms - items[end - 1].time_ms);
		vec_sort(&gaps_ms, compare_u64);
		for (size_t i = first; i < end; i++) {
			size_t middle = gaps_ms.count / 2;

			items[i].occurrences = end - first;
			items[i].period_ms = gaps_ms.count ? (double)gaps_ms.items[middle] : 0;
		}
	}
}

/* A destination's incasts are ordered by the best sample source, then nearest the destination. */
static int by_destination_then_worth(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;
	int order = compare_destinations(a, b);

	order = order ? order : COMPARE(b->seen_by, a->seen_by);
	order = order ? order : COMPARE(a->ttl, b->ttl);
	return order ? order : COMPARE(b->bps, a->bps);
}

/*
 * Two at the same port are one only if they overlap, as from two collectors; else it has recurred.
 */
static bool are_one(const struct incast *a, const struct incast *b)
{
	if (!compare_places(a, b))
		return overlap(a, b, 0);
	return !a->collision && overlap(a, b, a->duration_error_ms + b->duration_error_ms);
}

static bool is_listed(const char *list, const char *item)
{
	AUTO_FREE char *all = xasprintf(", %s, ", list ? list : ""),
		       *one = xasprintf(", %s, ", item);

	return strstr(all, one);
}

static void absorb(struct incast *kept, const struct incast *more, struct arena *arena)
{
	const char *place = more->seen_by == SAMPLE_SOURCE_TRIMMING ?
				    "trimming" :
				    incast_place_text(more, arena);

	if (place && compare_places(kept, more) && !is_listed(kept->also_seen, place))
		kept->also_seen = kept->also_seen ?
					  arena_printf(arena, "%s, %s", kept->also_seen, place) :
					  place;
	kept->marked = MAX(kept->marked, more->marked);
}

void incasts_merge(incasts_t *incasts, struct arena *arena)
{
	size_t kept = 0, first = 0;

	vec_sort(incasts, by_destination_then_worth);
	vec_for_each(incast, incasts) {
		size_t like;

		if (kept && compare_destinations(&incasts->items[first], incast))
			first = kept;
		for (like = first; like < kept && !are_one(&incasts->items[like], incast);)
			like++;
		if (like < kept)
			absorb(&incasts->items[like], incast, arena);
		else
			incasts->items[kept++] = *incast;
	}
	incasts->count = kept;
}

static int worst_first(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;

	if (a->collision != b->collision)
		return COMPARE(a->collision, b->collision);
	if (a->ongoing != b->ongoing)
		return b->ongoing - a->ongoing;
	if (a->duration_ms != b->duration_ms)
		return COMPARE(b->duration_ms, a->duration_ms);
	return COMPARE(a->time_ms, b->time_ms);
}

void incasts_sort(incasts_t *incasts)
{
	vec_sort(incasts, worst_first);
}

static const char *owner_of(const struct topology *topology, const union fp_addr *address)
{
	uint32_t port = topology_find_address(topology, address);

	return port == NONE ? NULL : node_name(topology, topology->ports.items[port].node);
}

static bool is_port(const struct topology *topology, uint32_t port, uint64_t ifindex,
		    const char *name)
{
	if (ifindex && port_detail(topology, port)->ifindex)
		return port_detail(topology, port)->ifindex == ifindex;
	return name && !strcmp(name, port_short_name(topology, port));
}

/* The switch with that agent address, or else with the name that it gives itself; or NONE. */
static uint32_t switch_of(const struct topology *topology, const union fp_addr *agent,
			  const char *name)
{
	uint32_t id = topology_find_agent(topology, agent);

	if (id != NONE || !name || addr_is_zero(agent))
		return id;
	return topology_match_node(topology, name);
}

/* Replaces the names of a switch and its port by the topology's. Returns the port, or NONE. */
static uint32_t name_by_agent(const struct topology *topology, const union fp_addr *agent,
			      uint64_t ifindex, const char **node, const char **port)
{
	uint32_t id = switch_of(topology, agent, *node);

	if (id == NONE)
		return NONE;
	*node = node_name(topology, id);
	for_each_cabled_port(each, topology, id) {
		if (!is_port(topology, each, ifindex, *port))
			continue;
		*port = port_short_name(topology, each);
		return each;
	}
	return NONE;
}

/*
 * Samples that name no output port show only that the destination is overloaded, so the incast is
 * put at the port that leads to it.
 */
static void place_at_destination(struct incast *incast, const struct topology *topology,
				 uint32_t host_port)
{
	uint32_t leaf;

	if (!port_link(topology, host_port))
		return;
	leaf = port_peer_node(topology, host_port);
	if (switch_of(topology, &incast->agent, incast->node) != leaf) {
		incast->node = incast->destination_node;
		incast->port = port_short_name(topology, host_port);
		return;
	}
	incast->port = port_short_name(topology, port_peer(topology, host_port));
	incast->ifindex = port_detail(topology, port_peer(topology, host_port))->ifindex;
}

static void name_hop(struct incast_hop *hop, const struct topology *topology)
{
	uint32_t port = name_by_agent(topology, &hop->agent, hop->ifindex, &hop->node, &hop->port);

	if (port == NONE)
		return;
	hop->from_node = node_name(topology, port_peer_node(topology, port));
	hop->from_port = port_short_name(topology, port_peer(topology, port));
}

void incast_name(struct incast *incast, const struct topology *topology)
{
	uint32_t port = topology_find_address(topology, &incast->destination);

	name_by_agent(topology, &incast->agent, incast->ifindex, &incast->node, &incast->port);
	if (port != NONE)
		incast->destination_node = owner_of(topology, &incast->destination);
	if (port != NONE && !incast->port && !incast->collision &&
	    incast->seen_by != SAMPLE_SOURCE_SFLOW) {
		incast->node = incast->destination_node;
		incast->port = port_short_name(topology, port);
	}
	if (port != NONE && !incast->port && !incast->ifindex &&
	    incast->seen_by == SAMPLE_SOURCE_SFLOW)
		place_at_destination(incast, topology, port);
	for (size_t i = 0; i < incast->source_count; i++)
		if (owner_of(topology, &incast->sources[i].address))
			incast->sources[i].node = owner_of(topology, &incast->sources[i].address);
	for (size_t i = 0; i < incast->flow_count; i++)
		for (size_t j = 0; j < incast->flows[i].hop_count; j++)
			name_hop(&incast->flows[i].hops[j], topology);
}
