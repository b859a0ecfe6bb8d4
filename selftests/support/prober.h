/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One node's pacer, receive side and snapshot on a simulated clock. A test gives a function that
 * decides each probe's journey. Include this in one file only: it holds the kernel's logic.
 */
#pragma once

#include "kern/probe/arrival.h"
#include "kern/probe/job.h"
#include "loader/instance/configure.h"
#include "selftests/support/test.h"
#include "user/collect/snapshot.h"

#define PROBER_RTT_NS 6000
#define PROBER_START_MS 1798000020000ULL
#define PROBER_MTU 9000
#define PROBER_MAX_PATHS 16

/* All zeros is a probe that comes straight back on the first receive queue. */
struct journey {
	bool lost;
	uint64_t delay_ns;
	uint16_t queue;
	uint8_t hops;
	enum fp_send_result result;
};

struct in_flight {
	uint64_t due_ns;
	uint32_t far_leaf_id;
	struct probe_arrival arrival;
};

typedef struct prober {
	struct instance *instance;
	struct journey (*carry)(const struct probe_job *job);
	VEC(struct in_flight) flights; /* in the order of their return */
	struct snapshot snapshot;
	uint64_t probes, bytes; /* all that it has sent */
} fp_sender;

static struct prober prober;

static enum fp_send_result probe_build(fp_sender *self, const struct fp_path *path,
				       const struct fp_port *port, struct probe_job *job)
{
	job->ip_len = MIN(MAX(job->ip_len, path_least_len(path)), PROBER_MTU);
	return FP_SEND_OK;
}

static enum fp_send_result probe_transmit(fp_sender *self, const struct fp_path *path,
					  const struct fp_port *port, const struct probe_job *job)
{
	struct journey journey = self->carry ? self->carry(job) : (struct journey){};
	struct in_flight flight = {
		.due_ns = job->sent_ns + PROBER_RTT_NS + journey.delay_ns,
		.far_leaf_id = job->far_leaf_id,
		.arrival = { .sent_ns = job->sent_ns,
			     .slot = job->slot,
			     .seq = job->seq,
			     .queue = journey.queue,
			     .hops = journey.hops },
	};
	size_t at = self->flights.count;

	self->probes++;
	self->bytes += job->ip_len + sizeof(struct fp_eth);
	if (journey.lost || journey.result)
		return journey.result;
	vec_push(&self->flights, flight);
	for (; at && self->flights.items[at - 1].due_ns > flight.due_ns; at--)
		self->flights.items[at] = self->flights.items[at - 1];
	self->flights.items[at] = flight;
	return FP_SEND_OK;
}

#include "kern/probe/tick.h"

/* Paths of one port. Those that have no route get a leaf path's. */
static inline void prober_start_paths(struct path_request *paths, size_t count,
				      struct settings settings)
{
	static const char *const route[] = { "h1:eth1", "leaf1:swp1", "leaf1:swp1", "h1:eth1" };
	struct request request = { .node = "h1",
				   .settings = settings,
				   .port_count = 1,
				   .paths = paths,
				   .path_count = count };

	for (struct path_request *path = paths; path < paths + count; path++) {
		if (!path->route) {
			path->route = route;
			path->route_len = ARRAY_SIZE(route);
		}
		path->header_len = 88;
		path->period = MAX(path->period, 1);
	}
	request.ports[0] = (struct port_request){ .link = { "eth1", 1 }, .has_gateway = true };
	prober.instance = instance_new_native(count, 0);
	fp_engine = prober.instance->native;
	fp_engine->now_ns = PROBER_START_MS * FP_NS_PER_MS;
	fp_engine->random = random_below(UINT64_MAX);
	configure(prober.instance, &request);
}

static inline void prober_start(size_t count, struct path_request model, struct settings settings)
{
	struct path_request paths[PROBER_MAX_PATHS];

	for (size_t i = 0; i < count; i++)
		paths[i] = model;
	prober_start_paths(paths, count, settings);
}

static inline int prober_stop(void **state)
{
	instance_close(&prober.instance);
	snapshot_free(&prober.snapshot);
	vec_free(&prober.flights);
	prober = (struct prober){};
	return 0;
}

/* Milliseconds since the start. */
static inline uint64_t prober_ms(void)
{
	return fp_engine->now_ns / FP_NS_PER_MS - PROBER_START_MS;
}

static inline void prober_receive_until(uint64_t time_ns)
{
	struct in_flight *flights = prober.flights.items;
	size_t done = 0;

	for (; done < prober.flights.count && flights[done].due_ns <= time_ns; done++) {
		fp_engine->now_ns = flights[done].due_ns;
		flights[done].arrival.rtt_ns = flights[done].due_ns - flights[done].arrival.sent_ns;
		if (flights[done].far_leaf_id)
			far_leaf_arrive(flights[done].far_leaf_id, flights[done].arrival.seq);
		else
			probe_arrive(&flights[done].arrival);
	}
	prober.flights.count -= done;
	if (done)
		memmove(flights, flights + done, prober.flights.count * sizeof(*flights));
	fp_engine->now_ns = time_ns;
}

/* Runs a tick for each millisecond. With no `carry`, every probe comes straight back. */
static inline void prober_run(size_t ticks, struct journey (*carry)(const struct probe_job *job))
{
	prober.carry = carry;
	while (ticks--) {
		uint64_t start_ns = fp_engine->now_ns;

		if (pacer_begin_tick())
			pacer_finish_tick(&prober);
		prober_receive_until(start_ns + FP_NS_PER_MS * FP_TOKEN_SHORT_LEN / FP_TOKEN_LEN);
		pacer_send_timed(&prober);
		prober_receive_until(start_ns + FP_NS_PER_MS);
	}
}

/* Takes a snapshot between two times since the start; 0 leaves one open. Returns its paths. */
static inline const struct snapshot_path *prober_look(uint64_t since_ms, uint64_t until_ms)
{
	struct period period = { .since_ms = PROBER_START_MS + since_ms,
				 .until_ms = until_ms ? PROBER_START_MS + until_ms : 0 };

	snapshot_reset(&prober.snapshot);
	assert_ok(snapshot_collect(prober.instance, &period, &prober.snapshot));
	return prober.snapshot.paths.items;
}

/* How many events of this kind the kernel has raised. */
static inline size_t prober_events(enum fp_record_kind kind)
{
	size_t count = 0;

	for (size_t i = 0; i < FP_EVENT_LOG; i++)
		count += prober.instance->maps.events[i].id &&
			 prober.instance->maps.events[i].record.kind == kind;
	return count;
}

#define PROBER_TEST(function) cmocka_unit_test_setup_teardown(function, test_reset, prober_stop)
