/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One host's real tracer and collector on a simulated clock. Its probes are not sent one by one:
 * their counts are drawn, and written into the time buckets. Include this in one file only.
 */
#pragma once

#include "kern/trace/answer.h"
#include "selftests/support/random.h"
#include "user/collect/snapshot.h"
#include "user/tools/attach/request.h"

#define TRACED_TICK_NS (25 * FP_NS_PER_MS)
#define TRACED_COUNT_NS (500 * FP_NS_PER_MS)
#define TRACED_EPOCH_NS (1798000000 * FP_NS_PER_S)

/* One direction of a path, as the fabric routes it at some moment. */
struct true_leg {
	union fp_addr answers[FP_TRACED_HOPS + 1]; /* from the host's own leaf on; zero: silent */
	uint32_t switches[FP_TRACED_HOPS + 1];
	double reach[FP_TRACED_HOPS + 2]; /* the chance of getting to each, and then to the host */
	uint32_t count;
};

typedef struct traced_host {
	struct instance *instance;
	/* The result is good until the next call for the same path and direction. */
	const struct true_leg *(*leg)(struct traced_host *host, uint32_t slot,
				      enum fp_direction way);
	void (*on_error)(struct traced_host *host, uint32_t responder); /* or NULL */
	void *context;
	bool old_reflectors; /* the peers do not know the query's TLV */
	uint64_t uptime_ns;  /* its clock is so far ahead of the simulation's */
	uint64_t time_ns;
	uint64_t probes, trace_packets; /* the latter with what its queries make the peers send */
} fp_sender;

static void expire_on(struct traced_host *host, const struct true_leg *leg, uint32_t hop_limit,
		      uint64_t ticket, bool relayed)
{
	const union fp_addr *responder = &leg->answers[hop_limit - 1];

	if (!random_chance(leg->reach[hop_limit - 1]) || addr_is_zero(responder))
		return;
	if (host->on_error)
		host->on_error(host, leg->switches[hop_limit - 1]);
	host->trace_packets += relayed;
	trace_answer(ticket, FP_ANSWER_EXPIRED, responder, 0);
}

static int trace_transmit(fp_sender *host, __u32 slot, __u32 hop_limit,
			  const struct fp_trace_request *request)
{
	const struct true_leg *leg = host->leg(host, slot, FP_OUT);
	const union fp_addr nobody = {};

	host->trace_packets++;
	if (hop_limit && hop_limit <= leg->count) {
		expire_on(host, leg, hop_limit, request->ticket, false);
		return true;
	}
	if (!random_chance(leg->reach[leg->count]))
		return true;
	host->trace_packets++;
	if (hop_limit) {
		trace_answer(request->ticket, FP_ANSWER_ARRIVED, &nobody, hop_limit - leg->count);
		return true;
	}
	leg = host->leg(host, slot, FP_BACK);
	hop_limit = request->reply_hop_limit;
	if (!host->old_reflectors && hop_limit <= leg->count)
		expire_on(host, leg, hop_limit, request->ticket, true);
	else if (random_chance(leg->reach[leg->count]))
		trace_answer(request->ticket,
			     host->old_reflectors ? FP_ANSWER_UNSUPPORTED : FP_ANSWER_ARRIVED,
			     &nobody, hop_limit - leg->count);
	return true;
}

#include "kern/trace/tracer.h"

/* Attaches at the host's present time. A new instance gives slots in the order of the plan. */
static inline void traced_host_attach(struct traced_host *host, const struct plan *plan)
{
	AUTO_FREE struct request *request = xcalloc(1, sizeof(*request));
	int index_of[FP_MAX_PORTS];

	request->settings = settings_default();
	vec_for_each(port, &plan->ports) {
		struct port_request *added = &request->ports[request->port_count];

		index_of[request->port_count] = (int)request->port_count;
		*added = (struct port_request){ .link.ifindex = ++request->port_count,
						.has_gateway = true };
		COPY_TEXT(added->link.name, port->name);
	}
	plan_request_paths(plan, index_of, request);
	if (!host->instance) {
		host->instance = instance_new_native(plan->paths.count + 1, 0);
		host->uptime_ns = 100 * FP_NS_PER_S + random_below(10000 * FP_NS_PER_S);
		host->instance->maps.config->key[0] = random_below(UINT64_MAX);
	}
	fp_engine = host->instance->native;
	fp_engine->now_ns = host->uptime_ns + host->time_ns;
	fp_engine->wall_offset_ns = TRACED_EPOCH_NS - host->uptime_ns;
	configure(host->instance, request);
	free(request->paths);
}

static inline void count_in(struct fp_bucket *buckets, uint64_t width_ns, uint32_t sent,
			    uint32_t lost, uint32_t lost_back)
{
	uint32_t epoch = fp_engine->now_ns / width_ns;
	struct fp_bucket *bucket = &buckets[epoch % FP_BUCKETS];

	if (bucket->epoch != epoch)
		*bucket = (struct fp_bucket){ .epoch = epoch, .counts_events = true };
	bucket->sent += sent;
	if (!lost)
		return;
	bucket->lost += lost;
	bucket->lost_back += lost_back;
	if (lost == sent)
		bucket->outage_lost += lost;
	else
		bucket->loss_events += lost;
}

/* Draws the fates of a path's probes since the last call. Returns how many it sent. */
static inline uint32_t draw_counts(struct traced_host *host, uint32_t slot)
{
	const struct fp_maps *maps = &host->instance->maps;
	const struct true_leg *out = host->leg(host, slot, FP_OUT);
	const struct true_leg *back = host->leg(host, slot, FP_BACK);
	struct fp_path_state *state = &maps->states[slot];
	uint32_t sent = TRACED_COUNT_NS / maps->config->interval_ns /
			maps->config->lanes[maps->paths[slot].lane].period;
	uint32_t lost_out = random_binomial(sent, 1 - out->reach[out->count]);
	uint32_t lost_back = random_binomial(sent - lost_out, 1 - back->reach[back->count]);
	uint32_t lost = lost_out + lost_back;

	state->sent += sent;
	state->lost += lost;
	state->answered = state->directed = true;
	state->health = lost == sent ? FP_HEALTH_DOWN : FP_HEALTH_UP;
	state->lost_run = lost == sent ? state->lost_run + lost : 0;
	count_in(maps->history[slot].fine, FP_FINE_NS, sent, lost, lost_back);
	count_in(maps->history[slot].coarse, FP_COARSE_NS, sent, lost, lost_back);
	return sent;
}

static inline void traced_host_run_until(struct traced_host *host, uint64_t time_ns)
{
	const struct fp_maps *maps = &host->instance->maps;

	fp_engine = host->instance->native;
	while (host->time_ns + TRACED_COUNT_NS <= time_ns) {
		uint32_t ticks = TRACED_COUNT_NS / TRACED_TICK_NS, sent = 0;

		for (uint32_t slot = 0; slot < maps->path_capacity && maps->paths[slot].id; slot++)
			sent += draw_counts(host, slot);
		host->probes += sent;
		for (uint32_t tick = 0; tick < ticks; tick++) {
			host->time_ns += TRACED_TICK_NS;
			fp_engine->now_ns = host->uptime_ns + host->time_ns;
			tracer_tick(host, sent / ticks, fp_engine->now_ns);
		}
	}
}
