// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From the kernel's records of shares to rates and wall-clock times. */
#include <math.h>
#include <string.h>

#include "loader/instance/collector_table.h"
#include "maps/address.h"
#include "user/analysis/incast.h"
#include "user/collect/flow_hops.h"
#include "user/collect/incast.h"

/* The kernel has seen other senders carry a tenth, but theirs may go to other destinations. */
#define LEAST_OTHER_SENDERS 0.05
/* Older incasts keep fewer flows, or a snapshot could run to hundreds of megabytes. */
#define RECENT_INCASTS 32
#define OLDER_FLOWS 8

struct reading {
	const struct fp_maps *maps;
	const struct fp_incast *record;
	struct arena *arena;
	double bps_per_byte; /* turns the bytes of a share into its rate */
};

/* The kernel zeroes the id while it begins a record in that slot. */
static bool read_record(const struct fp_maps *maps, uint64_t id, struct fp_incast *record)
{
	const struct fp_incast *entry = &maps->incasts[id % fp_entries(maps, incasts)];

	if (__atomic_load_n(&entry->id, __ATOMIC_ACQUIRE) != id)
		return false;
	*record = *entry;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&entry->id, __ATOMIC_ACQUIRE) == id && record->hot_ns &&
	       record->bytes;
}

#define for_each_pair(pair, record)                               \
	for (const struct fp_incast_pair *pair = (record)->pairs; \
	     pair < (record)->pairs + FP_INCAST_PAIRS; pair++)    \
		if (pair->bytes)

/* It is an incast if most of the port's load is for one destination, and not from one source. */
static void classify(const struct fp_incast *record, struct incast *incast)
{
	uint64_t listed = 0, most = 0, largest = 0;

	for_each_pair(pair, record) {
		uint64_t bytes = 0, heaviest = 0;

		for_each_pair(other, record)
			if (addr_equal(&other->dst, &pair->dst)) {
				bytes += other->bytes;
				heaviest = MAX(heaviest, other->bytes);
			}
		listed += pair->bytes;
		if (bytes > most) {
			most = bytes;
			largest = heaviest;
			incast->destination = pair->dst;
		}
	}
	incast->collision =
		(record->key.kind == FP_EGRESS_SFLOW || record->key.kind == FP_EGRESS_TRUNK) &&
		(2 * most <= listed ||
		 (double)(most - largest) < LEAST_OTHER_SENDERS * (double)listed);
}

/* The 95% bound of a share that is made of random samples. A meter does at least as well. */
static double error_of(const struct reading *self, double bytes)
{
	double quantum = (double)self->record->quantum_bytes;

	return (1.96 * sqrt(bytes * quantum) + quantum) * self->bps_per_byte;
}

static int by_rate(const void *first, const void *second)
{
	const struct incast_source *a = first, *b = second;

	return a->bps != b->bps ? COMPARE(b->bps, a->bps) :
				  memcmp(&a->address, &b->address, sizeof(a->address));
}

static void take_sources(const struct reading *self, struct incast *incast)
{
	double listed_bps = 0;
	size_t present = 0;

	for_each_pair(pair, self->record)
		present++;
	incast->sources = arena_alloc(self->arena, present * sizeof(*incast->sources));
	for_each_pair(pair, self->record) {
		double bps = (double)pair->bytes * self->bps_per_byte;
		/* Counters give the load an error of its own, beside that of the share. */
		double load_error = incast->by_counters ? incast->error_bps / incast->bps : 0;

		/* A trickle beside the others, such as acknowledgements, is no part of it. */
		if (10 * bps * (double)present < incast->bps && 100 * bps < incast->bps)
			continue;
		listed_bps += bps;
		if (!incast->collision && !addr_equal(&pair->dst, &incast->destination))
			incast->bystander_bps += bps;
		else
			incast->sources[incast->source_count++] = (struct incast_source){
				.address = pair->src,
				.vni = pair->vni,
				.bps = bps,
				.error_bps = hypot(error_of(self, (double)pair->bytes),
						   bps * load_error),
			};
	}
	incast->pairs_in_all = incast->source_count;
	incast->other_bps = MAX(incast->bps - listed_bps - incast->not_roce_bps, 0);
	qsort(incast->sources, incast->source_count, sizeof(*incast->sources), by_rate);
}

static int flows_by_rate(const void *first, const void *second)
{
	const struct incast_flow *a = first, *b = second;

	return a->bps != b->bps ? COMPARE(b->bps, a->bps) : COMPARE(a->qp, b->qp);
}

static void take_flows(const struct reading *self, size_t most, struct incast *incast)
{
	struct incast_flow flows[FP_INCAST_FLOWS];
	size_t count = 0;

	for (const struct fp_incast_flow *flow = self->record->flows;
	     flow < self->record->flows + FP_INCAST_FLOWS; flow++) {
		const struct fp_incast_pair *pair = &self->record->pairs[flow->pair];

		if (!flow->bytes || fp_pair_hash(&pair->src, &pair->dst) >> 16 != flow->pair_check)
			continue;
		flows[count] = (struct incast_flow){
			.source = pair->src,
			.destination = pair->dst,
			.qp = flow->qp,
			.source_port = flow->source_port,
			.destination_port = flow->mrc_port ? FP_UDP_MRC : FP_UDP_ROCE,
			.vni = pair->vni,
			.bps = (double)flow->bytes * self->bps_per_byte,
		};
		incast->flows_in_all += !flow_is_bystander(incast, &flows[count++]);
	}
	qsort(flows, count, sizeof(*flows), flows_by_rate);
	incast->flow_count = MIN(count, most);
	incast->flows = memcpy(arena_alloc(self->arena, incast->flow_count * sizeof(*flows)), flows,
			       incast->flow_count * sizeof(*flows));
	for (size_t i = 0; incast->seen_by == SAMPLE_SOURCE_SFLOW && i < incast->flow_count; i++)
		incast_trace(self->maps, &incast->flows[i], self->arena);
}

static const char *text_or_null(const char *array, size_t size, struct arena *arena)
{
	return array[0] ? arena_text(arena, array, strnlen(array, size)) : NULL;
}

static void place_at_own_port(const struct reading *self, struct incast *incast)
{
	const struct fp_config *config = self->maps->config;
	const struct fp_port *port = &config->ports[self->record->key.index % FP_MAX_PORTS];
	char *mirrored = port->mirrors[0] ? arena_strdup(self->arena, port->mirrors) : NULL;

	if (mirrored) {
		incast->seen_by = SAMPLE_SOURCE_MIRROR;
		incast->node = strsep(&mirrored, ":");
	} else {
		incast->seen_by = SAMPLE_SOURCE_PORT;
		incast->node = text_or_null(config->node, sizeof(config->node), self->arena);
	}
	if (mirrored)
		incast->port = mirrored;
	else if (incast->node)
		incast->port = arena_strdup(self->arena, port->name);
}

static void place(const struct reading *self, struct incast *incast)
{
	const struct fp_egress_key *key = &self->record->key;
	const struct fp_agent *agent = collector_agent_at(self->maps, key->index);

	if (key->kind == FP_EGRESS_LOCAL) {
		place_at_own_port(self, incast);
	} else if (key->kind == FP_EGRESS_SFLOW) {
		incast->seen_by = SAMPLE_SOURCE_SFLOW;
		incast->agent = key->addr;
		incast->ifindex = key->index;
		incast->node = agent_node_name(self->maps, &key->addr, self->arena);
		incast->port = agent_port_name(self->maps, &key->addr, key->index, self->arena);
	} else if (key->kind == FP_EGRESS_PORTLESS && agent) {
		incast->seen_by = SAMPLE_SOURCE_SFLOW;
		incast->agent = agent->key.addr;
		incast->node = agent_node_name(self->maps, &incast->agent, self->arena);
	} else if (key->kind != FP_EGRESS_TRIMMING && agent) {
		incast->seen_by = SAMPLE_SOURCE_MIRROR;
		incast->agent = agent->key.addr;
		incast->ifindex = agent->ifindex;
		incast->node = text_or_null(agent->node, sizeof(agent->node), self->arena);
		incast->port = text_or_null(agent->port, sizeof(agent->port), self->arena);
	}
}

static void take_error_bounds(const struct reading *self, struct incast *incast)
{
	const struct fp_incast *record = self->record;
	double window_ms = (double)record->window_ns / FP_NS_PER_MS;

	if (record->by_counters) {
		/* It may have begun just after one poll, and ended just before another. */
		incast->duration_error_ms = 2 * window_ms;
		incast->error_bps = incast->bps * FP_COUNTER_AGE_NS / (double)record->hot_ns;
		return;
	}
	/*
	 * A metered window stays hot for a while after the load has fallen; a sampled one is noisy.
	 */
	incast->duration_error_ms =
		incast->seen_by == SAMPLE_SOURCE_SFLOW ? window_ms : window_ms / 2;
	incast->error_bps = error_of(self, (double)record->bytes);
}

static struct incast convert(const struct instance *instance, const struct fp_incast *record,
			     size_t most_flows, struct arena *arena)
{
	/*
	 * Counters cannot show more than the port sends, whereas ingress samples
	 * show what is offered.
	 */
	uint64_t busy_ns =
		record->by_counters ? MIN(record->busy_ns, record->hot_ns) : record->busy_ns;
	double bps = (double)record->speed_bps * (double)busy_ns / (double)record->hot_ns;
	struct reading self = { .maps = &instance->maps,
				.record = record,
				.arena = arena,
				.bps_per_byte = bps / (double)record->bytes };
	struct incast incast = {
		.id = record->id,
		.ttl = record->ttl,
		.time_ms = (record->start_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_MS,
		.duration_ms = (double)(record->end_ns - record->start_ns) / FP_NS_PER_MS,
		.hot_ms = (double)record->hot_ns / FP_NS_PER_MS,
		.bps = bps,
		.not_roce_bps = (double)record->not_roce_bytes * self.bps_per_byte,
		.speed_assumed = record->speed_assumed,
		.by_counters = record->by_counters,
		.arrived = record->arrived_permille / 1000.0,
		.speed_bps = (double)record->speed_bps *
			     (record->key.kind == FP_EGRESS_TRIMMING ? FP_TRIMMING_SLOWDOWN : 1),
		.ongoing = instance_now_ns(instance) <
			   record->end_ns + record->window_ns +
				   (record->by_counters ? FP_COUNTER_AGE_NS : 0),
		.marked = (double)record->marked_bytes / (double)record->bytes,
		.cnps_per_second = (double)record->cnps * FP_NS_PER_S / (double)record->hot_ns,
		.drops = record->drops,
		.discards = record->discards,
		.queue_bytes = record->queue_bytes,
		.delay_ns = record->delay_ns,
		.queue = record->queue,
	};

	place(&self, &incast);
	take_error_bounds(&self, &incast);
	classify(record, &incast);
	take_sources(&self, &incast);
	take_flows(&self, most_flows, &incast);
	return incast;
}

bool incast_fetch(const struct instance *instance, uint64_t id, struct arena *arena,
		  struct incast *incast)
{
	struct fp_incast record;

	if (!read_record(&instance->maps, id, &record))
		return false;
	*incast = convert(instance, &record, FP_INCAST_FLOWS, arena);
	return true;
}

void incasts_collect(const struct instance *instance, uint64_t from_ns, uint64_t to_ns,
		     struct arena *arena, incasts_t *incasts)
{
	uint64_t last = instance->maps.feed->incasts, offset_ns = instance_wall_offset_ns(instance);
	AUTO_VEC_FREE incasts_t all = {};
	struct fp_incast record;

	for (uint64_t id = last - MIN(last, fp_entries(&instance->maps, incasts)) + 1; id <= last;
	     id++)
		if (read_record(&instance->maps, id, &record))
			vec_push(&all,
				 convert(instance, &record,
					 id + RECENT_INCASTS > last ? FP_INCAST_FLOWS : OLDER_FLOWS,
					 arena));
	incasts_join_judgements(&all);
	incasts_count_recurrence(&all);
	vec_for_each(incast, &all)
		if ((double)incast->time_ms + incast->duration_ms + 1 >=
			    (double)(from_ns + offset_ns) / FP_NS_PER_MS &&
		    (to_ns == UINT64_MAX || incast->time_ms <= (to_ns + offset_ns) / FP_NS_PER_MS))
			vec_push(incasts, *incast);
}
