// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From the kernel's records of bytes to rates and wall-clock times. */
#include <math.h>
#include <string.h>

#include "user/incast/incast.h"

#define READ_ATTEMPTS 1000

/* The kernel zeroes the id while it rewrites a record, and counts a window each time. */
static bool read_record(const struct instance *instance, uint64_t id, struct fp_incast *record)
{
	const struct fp_incast *entry = &instance->maps.incasts[id % FP_INCAST_LOG];

	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		uint64_t found = __atomic_load_n(&entry->id, __ATOMIC_ACQUIRE);

		if (found && found != id)
			return false;
		*record = *entry;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (found && __atomic_load_n(&entry->id, __ATOMIC_ACQUIRE) == id &&
		    __atomic_load_n(&entry->windows, __ATOMIC_RELAXED) == record->windows)
			return record->windows;
	}
	return false;
}

static int by_rate(const void *first, const void *second)
{
	const struct incast_source *a = first, *b = second;

	return a->bps != b->bps ? COMPARE(b->bps, a->bps) :
				  memcmp(&a->address, &b->address, sizeof(a->address));
}

static void take_sources(const struct fp_incast *record, double bits_per_byte_second,
			 struct arena *arena, struct incast *incast)
{
	uint64_t listed = 0;
	size_t present = 0;

	for (size_t i = 0; i < FP_INCAST_SOURCES; i++)
		present += record->sources[i].bytes > 0;
	incast->sources = arena_alloc(arena, present * sizeof(*incast->sources));
	for (size_t i = 0; i < FP_INCAST_SOURCES; i++) {
		double bytes = (double)record->sources[i].bytes, quantum = record->quantum_bytes;
		double bps = bytes * bits_per_byte_second;

		/* A trickle beside the others, such as acknowledgements, is no part of it. */
		if (!bytes || (10 * bytes * (double)present < (double)record->bytes &&
			       100 * bps < incast->speed_bps))
			continue;
		listed += record->sources[i].bytes;
		/* The bound for a source that shared its meter, and so was sampled rather than
		 * counted. */
		incast->sources[incast->source_count++] = (struct incast_source){
			.address = record->sources[i].addr,
			.bps = bps,
			.error_bps =
				(1.96 * sqrt(bytes * quantum) + quantum) * bits_per_byte_second,
		};
	}
	incast->other_bps =
		(double)(record->bytes - MIN(listed, record->bytes)) * bits_per_byte_second;
	qsort(incast->sources, incast->source_count, sizeof(*incast->sources), by_rate);
}

static struct incast convert(const struct instance *instance, const struct fp_incast *record,
			     struct arena *arena)
{
	const struct fp_config *config = instance->maps.config;
	double bits_per_byte_second = 8.0 * FP_NS_PER_S / record->windows / record->window_ns;
	struct incast incast = {
		.destination = record->dst,
		.time_ms = (record->start_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_MS,
		.duration_ms = (double)(record->end_ns - record->start_ns) / FP_NS_PER_MS,
		/* The first window may have been partly full, and the last is never judged. */
		.duration_error_ms = 2.0 * record->window_ns / FP_NS_PER_MS,
		.hot_ms = (double)record->windows * record->window_ns / FP_NS_PER_MS,
		.bps = (double)record->bytes * bits_per_byte_second,
		.speed_bps = (double)record->speed_bps,
		.ongoing = instance_now_ns(instance) < record->end_ns + 3ULL * record->window_ns,
	};

	if (config->node[0]) {
		incast.node = arena_strdup(arena, config->node);
		incast.port = arena_strdup(arena, config->ports[record->port % FP_MAX_PORTS].name);
	}
	take_sources(record, bits_per_byte_second, arena, &incast);
	return incast;
}

bool incast_fetch(const struct instance *instance, uint64_t id, struct arena *arena,
		  struct incast *incast)
{
	struct fp_incast record;

	if (!read_record(instance, id, &record))
		return false;
	*incast = convert(instance, &record, arena);
	return true;
}

void incasts_collect(const struct instance *instance, uint64_t from_ns, uint64_t to_ns,
		     struct arena *arena, incasts_t *incasts)
{
	uint64_t last = instance->maps.feed->incasts;
	struct fp_incast record;

	for (uint64_t id = last - MIN(last, FP_INCAST_LOG) + 1; id <= last; id++)
		if (read_record(instance, id, &record) && record.end_ns >= from_ns &&
		    record.start_ns <= to_ns)
			vec_push(incasts, convert(instance, &record, arena));
}

struct incast incast_copy(const struct incast *incast, struct arena *arena)
{
	struct incast copy = *incast;

	copy.node = arena_strdup(arena, incast->node);
	copy.port = arena_strdup(arena, incast->port);
	copy.sources = arena_alloc(arena, incast->source_count * sizeof(*copy.sources));
	for (size_t i = 0; i < incast->source_count; i++) {
		copy.sources[i] = incast->sources[i];
		copy.sources[i].node = arena_strdup(arena, incast->sources[i].node);
	}
	return copy;
}

void incast_name(struct incast *incast, const struct topology *topology)
{
	uint32_t port = incast->node ? NONE : topology_find_address(topology, &incast->destination);

	if (port != NONE) {
		incast->node = node_name(topology, topology->ports.items[port].node);
		incast->port = port_short_name(topology, port);
	}
	for (size_t i = 0; i < incast->source_count; i++) {
		port = topology_find_address(topology, &incast->sources[i].address);
		if (port != NONE)
			incast->sources[i].node =
				node_name(topology, topology->ports.items[port].node);
	}
}

static int worst_first(const void *first, const void *second)
{
	const struct incast *a = first, *b = second;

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
