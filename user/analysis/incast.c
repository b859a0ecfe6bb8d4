// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/incast.h"

#include <string.h>

static int compare_destinations(const struct incast *a, const struct incast *b)
{
	if (a->collision || b->collision)
		return COMPARE(a->collision, b->collision);
	return memcmp(&a->destination, &b->destination, sizeof(a->destination));
}

static int compare_places(const struct incast *a, const struct incast *b)
{
	int order = memcmp(&a->agent, &b->agent, sizeof(a->agent));

	order = order ? order :
			COMPARE(a->ifindex * SAMPLE_SOURCES + a->seen_by,
				b->ifindex * SAMPLE_SOURCES + b->seen_by);
	order = order ? order : strcmp(a->node ? a->node : "", b->node ? b->node : "");
	return order ? order : strcmp(a->port ? a->port : "", b->port ? b->port : "");
}

static int by_place_then_time(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;
	int order = compare_destinations(a, b);

	order = order ? order : compare_places(a, b);
	return order ? order : COMPARE(a->time_ms, b->time_ms);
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

/* Of one destination's, the one to keep comes first: by the best sample source, nearest to the
 * destination. */
static int by_destination_then_worth(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;
	int order = compare_destinations(a, b);

	order = order ? order : COMPARE(b->seen_by, a->seen_by);
	order = order ? order : COMPARE(a->ttl, b->ttl);
	return order ? order : COMPARE(b->bps, a->bps);
}

static bool overlap(const struct incast *a, const struct incast *b, double slack_ms)
{
	return (double)a->time_ms <= (double)b->time_ms + b->duration_ms + slack_ms &&
	       (double)b->time_ms <= (double)a->time_ms + a->duration_ms + slack_ms;
}

/* At one port they are one only if two collectors heard of it; otherwise it has recurred. */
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

/* Returns the port, or NONE. */
static uint32_t name_by_agent(const struct topology *topology, const union fp_addr *agent,
			      uint64_t ifindex, const char **node, const char **port)
{
	uint32_t id = topology_find_agent(topology, agent);

	if (id == NONE)
		return NONE;
	*node = node_name(topology, id);
	for_each_cabled_port(each, topology, id)
		if (ifindex && port_detail(topology, each)->ifindex ?
			    port_detail(topology, each)->ifindex == ifindex :
			    *port && !strcmp(*port, port_short_name(topology, each))) {
			*port = port_short_name(topology, each);
			return each;
		}
	return NONE;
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
	for (size_t i = 0; i < incast->source_count; i++)
		if (owner_of(topology, &incast->sources[i].address))
			incast->sources[i].node = owner_of(topology, &incast->sources[i].address);
	for (size_t i = 0; i < incast->flow_count; i++)
		for (size_t j = 0; j < incast->flows[i].hop_count; j++)
			name_hop(&incast->flows[i].hops[j], topology);
}
