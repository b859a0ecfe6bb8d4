// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Incasts in the plural: copying, ordering, and what several say together. */
#include <string.h>

#include "maps/address.h"
#include "user/model/incast.h"

static void *duplicate(const void *items, size_t count, size_t size, struct arena *arena)
{
	return count ? memcpy(arena_alloc(arena, count * size), items, count * size) : NULL;
}

static void keep(const char **text, struct arena *arena)
{
	*text = arena_strdup(arena, *text);
}

struct incast incast_copy(const struct incast *incast, struct arena *arena)
{
	struct incast copy = *incast;

	keep(&copy.node, arena);
	keep(&copy.port, arena);
	keep(&copy.destination_node, arena);
	keep(&copy.also_seen, arena);
	copy.sources = duplicate(copy.sources, copy.source_count, sizeof(*copy.sources), arena);
	for (size_t i = 0; i < copy.source_count; i++)
		keep(&copy.sources[i].node, arena);
	copy.flows = duplicate(copy.flows, copy.flow_count, sizeof(*copy.flows), arena);
	for (size_t i = 0; i < copy.flow_count; i++) {
		struct incast_flow *flow = &copy.flows[i];

		flow->hops = duplicate(flow->hops, flow->hop_count, sizeof(*flow->hops), arena);
		for (size_t j = 0; j < flow->hop_count; j++) {
			keep(&flow->hops[j].node, arena);
			keep(&flow->hops[j].port, arena);
			keep(&flow->hops[j].from_node, arena);
			keep(&flow->hops[j].from_port, arena);
		}
	}
	return copy;
}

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
			COMPARE(a->ifindex * WITNESSES + a->witness,
				b->ifindex * WITNESSES + b->witness);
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

/* Of one destination's, the one to keep comes first: by the best witness, nearest to the
 * destination. */
static int by_destination_then_worth(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;
	int order = compare_destinations(a, b);

	order = order ? order : COMPARE(b->witness, a->witness);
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
	const char *place =
		more->witness == WITNESS_TRIMMING ? "trimming" : incast_place_text(more, arena);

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
