// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/sim/host.h"

#include "kern/env/env.h"

/* One thread plays every CPU, and atomic instructions would take a third of its time. */
#undef fp_claim
#undef fp_publish
#define fp_claim(word, from, to) (*(word) == (from) ? (*(word) = (to), true) : false)
#define fp_publish(word, value) ((void)(*(word) = (value)))

#include "kern/probe/arrival.h"
#include "kern/probe/job.h"
#include "selftests/sim/circuit.h"
#include "selftests/support/random.h"
#include "user/collect/snapshot.h"
#include "user/tools/attach/request.h"

/* CPU times and delays within a host, of the order measured on a virtual machine. */
#define SEND_NS 1400
#define RECEIVE_NS 600
#define STACK_NS 2500
#define STACK_JITTER_NS 1500
#define TICK_JITTER_NS 4000
/* One probe in so many waits for another interrupt to be served. */
#define HICCUP_ODDS 1024
#define HICCUP_NS (60 * US)
#define LONGEST_STALL_NS (300 * MS)
#define CLOCK_ERROR_NS (5 * MS)
#define RECEIVE_QUEUES 16
#define PORT_BPS 400e9
#define HOST_PREFIX 0x20010db800000000ULL

/* A probe on its way back. */
struct returning {
	uint64_t due_ns;
	uint32_t far_leaf_id;
	struct probe_arrival arrival;
};

/* Its times are on its own monotonic clock, which is `uptime_ns` ahead of the simulation's. */
struct host {
	struct fabric *fabric;
	const struct plan *plan;
	uint32_t node;
	struct host_traits traits;
	struct instance *instance;
	VEC(struct circuit) circuits; /* those of the paths by slot, and then the far leaves' */
	VEC(struct returning) returning;
	uint64_t uptime_ns;
	uint64_t recorded_from_ns; /* its first window begins then */
	uint64_t next_tick_ns;
	uint64_t random;
};

typedef struct host fp_sender;

static uint64_t draw(struct host *host)
{
	return fp_mix(host->random += 0x9e3779b97f4a7c15ULL, 0);
}

static enum fp_send_result probe_build(fp_sender *host, const struct fp_path *path,
				       const struct fp_port *port, struct probe_job *job)
{
	job->ip_len = MIN(MAX(job->ip_len, path_least_len(path)), SIM_MTU);
	return FP_SEND_OK;
}

static uint64_t stack_delay_ns(uint64_t random)
{
	uint64_t delay_ns = STACK_NS + exponential_ns(STACK_JITTER_NS, random >> 40);

	if ((random >> 48) % HICCUP_ODDS == 0)
		delay_ns += exponential_ns(HICCUP_NS, random >> 32);
	return delay_ns;
}

/* The NIC hashes each flow to a queue, where it waits while that queue's CPU does something else.
 */
static void enter_receive_queue(const struct host *host, uint64_t flow, struct returning *probe)
{
	struct bursts holds = host->traits.queue_holds;
	struct burst hold;

	probe->arrival.queue = fp_mix(flow, probe->arrival.slot) % RECEIVE_QUEUES;
	holds.key = fp_mix(holds.key, probe->arrival.queue);
	hold = burst_near(&holds, probe->due_ns);
	if (probe->due_ns >= hold.start_ns)
		probe->due_ns = MAX(probe->due_ns, hold.end_ns);
}

static enum fp_send_result probe_transmit(fp_sender *host, const struct fp_path *path,
					  const struct fp_port *port, const struct probe_job *job)
{
	struct passage passage = {
		.time_ns = job->sent_ns - host->uptime_ns,
		.flow = (uint64_t)job->flow_label << 16 | job->source_port,
		.random = draw(host),
		.large = job->ip_len == SIM_MTU,
		.recorded = job->sent_ns >= host->recorded_from_ns && !job->far_leaf_id,
	};
	size_t circuit =
		job->far_leaf_id ? host->plan->paths.count + job->far_leaf_id - 1 : job->slot;
	enum fate fate = circuit_carry(&host->circuits.items[circuit], host->fabric, &passage);
	struct returning *probe;

	fp_engine->now_ns += (uint64_t)SEND_NS * host->traits.slowness;
	if (fate == FATE_NO_CARRIER)
		return FP_SEND_NO_CARRIER;
	if (fate == FATE_LOST)
		return FP_SEND_OK;
	probe = vec_push(&host->returning, { .due_ns = job->sent_ns + passage.delay_ns +
						       stack_delay_ns(passage.random),
					     .far_leaf_id = job->far_leaf_id,
					     .arrival = { .sent_ns = job->sent_ns,
							  .slot = job->slot,
							  .seq = job->seq,
							  .reply_seq = passage.reply_seq,
							  .hops = passage.hops,
							  .reflected = path->turn != 0 } });
	if (host->traits.queue_holds.period_ns)
		enter_receive_queue(host, passage.flow, probe);
	return FP_SEND_OK;
}

#include "kern/probe/tick.h"

static void request_ports(const struct plan *plan, struct request *request, int *index_of)
{
	vec_for_each(port, &plan->ports) {
		struct port_request *added = &request->ports[request->port_count];

		index_of[request->port_count] = (int)request->port_count;
		*added = (struct port_request){
			.link = { .ifindex = ++request->port_count, .mtu = SIM_MTU },
			.has_gateway = true,
		};
		COPY_TEXT(added->link.name, port->name);
	}
}

static void attach(struct host *host)
{
	AUTO_FREE struct request *request = xcalloc(1, sizeof(*request));
	int index_of[FP_MAX_PORTS];
	struct fp_native *native;

	request->settings = settings_default();
	request_ports(host->plan, request, index_of);
	plan_request_paths(host->plan, index_of, request);
	host->instance = instance_new_native(host->plan->paths.count + 1, 0);
	native = host->instance->native;
	native->now_ns = host->next_tick_ns;
	native->wall_offset_ns =
		EPOCH_NS - host->uptime_ns + random_below(2 * CLOCK_ERROR_NS) - CLOCK_ERROR_NS;
	native->random = random_below(UINT64_MAX);
	native->maps.config->key[0] = random_below(UINT64_MAX);
	configure(host->instance, request);
	free(request->paths);
}

struct host *host_new(struct fabric *fabric, uint32_t node, const struct plan *plan)
{
	struct host *host = xcalloc(1, sizeof(*host));

	*host = (struct host){
		.fabric = fabric,
		.plan = plan,
		.node = node,
		.traits = fabric->hosts[node],
		.uptime_ns = 100 * SECONDS + random_below(10000 * SECONDS),
		.random = random_below(UINT64_MAX),
	};
	host->traits.slowness = MAX(host->traits.slowness, 1);
	host->next_tick_ns = host->uptime_ns + host->traits.boot_ns;
	attach(host);
	/* A new instance gives its paths slots in the order of the plan. */
	vec_for_each(path, &plan->paths)
		circuit_trace(vec_push(&host->circuits, {}), fabric, path);
	vec_for_each(path, &plan->paths)
		for (size_t i = 0; i < path->far_leaf_count; i++)
			circuit_trace_far_leaf(vec_push(&host->circuits, {}), fabric, path,
					       &path->far_leaves[i]);
	return host;
}

void host_free(struct host **pointer)
{
	struct host *host = TAKE(*pointer, NULL);

	if (!host)
		return;
	vec_for_each(circuit, &host->circuits)
		circuit_free(circuit);
	vec_free(&host->returning);
	instance_close(&host->instance);
	vec_free(&host->circuits);
	free(host);
}

bool host_is_disturbed(const struct host *host, uint64_t time_ns)
{
	const struct host_traits *traits = &host->traits;

	vec_for_each(circuit, &host->circuits)
		vec_for_each(hazard, &circuit->hazards)
			if (hazard->impairment->cause != CAUSE_ORDINARY_LIFE &&
			    impairment_acts_before(hazard->impairment, time_ns))
				return true;
	return traits->boot_ns || traits->missed_ticks || traits->stalls_per_tick ||
	       traits->slowness > 1 || traits->queue_holds.period_ns;
}

/* One CPU sends and receives, so a probe that is back waits until that has finished. */
static void receive_until(struct host *host, uint64_t time_ns)
{
	size_t kept = 0;

	vec_for_each(probe, &host->returning) {
		uint64_t free_ns = fp_engine->now_ns;

		if (probe->due_ns > time_ns) {
			host->returning.items[kept++] = *probe;
			continue;
		}
		fp_engine->now_ns = MAX(probe->due_ns, free_ns);
		probe->arrival.rtt_ns = fp_engine->now_ns - probe->arrival.sent_ns;
		if (probe->far_leaf_id)
			far_leaf_arrive(probe->far_leaf_id, probe->arrival.seq);
		else
			probe_arrive(&probe->arrival);
		/* They are listed as sent, so one that is late must not hold up the next. */
		fp_engine->now_ns = free_ns + (uint64_t)RECEIVE_NS * host->traits.slowness;
	}
	host->returning.count = kept;
	fp_engine->now_ns = MAX(fp_engine->now_ns, time_ns);
}

static void tick(struct host *host)
{
	uint64_t interval_ns = host->instance->maps.config->interval_ns;
	uint64_t random = draw(host);
	uint64_t start_ns = host->next_tick_ns + exponential_ns(TICK_JITTER_NS, random);

	host->next_tick_ns += interval_ns;
	if (hash_unit(random) < host->traits.missed_ticks)
		return;
	receive_until(host, start_ns);
	if (pacer_begin_tick())
		pacer_finish_tick(host);
	if (hash_unit(~random) < host->traits.stalls_per_tick) {
		fp_engine->now_ns += draw(host) % LONGEST_STALL_NS;
		host->next_tick_ns = fp_engine->now_ns + interval_ns;
	}
	if (host->instance->maps.pacer->timed_id) {
		receive_until(host, start_ns + interval_ns * FP_TOKEN_SHORT_LEN / FP_TOKEN_LEN);
		pacer_send_timed(host);
	}
}

void host_record_from(struct host *host, uint64_t time_ns)
{
	/* A snapshot leaves out the time bucket in which its window would begin. */
	host->recorded_from_ns = DIV_ROUND_UP(host->uptime_ns + time_ns, FP_FINE_NS) * FP_FINE_NS;
}

void host_run_until(struct host *host, uint64_t time_ns)
{
	fp_engine = host->instance->native;
	while (host->next_tick_ns < host->uptime_ns + time_ns)
		tick(host);
	receive_until(host, host->uptime_ns + time_ns);
}

/* No RoCE is simulated, so this stands in for the incast detector. */
static void add_incasts(const struct host *host, const struct impairment *impairment, uint32_t port,
			struct snapshot *snapshot)
{
	uint64_t now_ns = fp_engine->now_ns - host->uptime_ns;
	uint64_t from_ns = now_ns - MIN(now_ns, snapshot->window_ms * MS);
	uint64_t offset_ns = host->uptime_ns + fp_engine->wall_offset_ns;
	struct burst burst;

	for (uint64_t time_ns = from_ns; time_ns < now_ns; time_ns = burst.period_end_ns) {
		double duration_ms;

		burst = burst_near(&impairment->bursts, time_ns);
		duration_ms = (double)(burst.end_ns - burst.start_ns + 2 * burst.ramp_ns) / MS;
		if (burst.end_ns >= from_ns && burst.end_ns < now_ns)
			vec_push(&snapshot->incasts,
				 { .node = snapshot->node,
				   .port = port_short_name(host->fabric->topology, port),
				   .destination.words = { htobe64(HOST_PREFIX), htobe64(port) },
				   .seen_by = SAMPLE_SOURCE_PORT,
				   .time_ms = (burst.start_ns - burst.ramp_ns + offset_ns) / MS,
				   .duration_ms = duration_ms,
				   .duration_error_ms = 0.25,
				   .hot_ms = duration_ms,
				   .bps = PORT_BPS,
				   .other_bps = PORT_BPS,
				   .speed_bps = PORT_BPS });
	}
}

/* What the collector asks of real interfaces. Each port is an adapter of its own. */
static void add_port(const struct host *host, uint32_t port, struct snapshot *snapshot)
{
	const struct fabric *fabric = host->fabric;
	const char *name = port_short_name(fabric->topology, port);
	struct snapshot_port *added = vec_push(
		&snapshot->ports, { .name = port_name(fabric->topology, port), .nic = name });
	const struct impairment *impairment;

	for (uint32_t i = fabric->at_port[port_peer(fabric->topology, port)]; i != NONE;
	     i = impairment->next) {
		impairment = &fabric->impairments.items[i];
		if (impairment->recorded)
			add_incasts(host, impairment, port, snapshot);
		if (impairment->no_carrier &&
		    impairment_at(impairment, fp_engine->now_ns - host->uptime_ns).dropping)
			added->no_carrier = true;
	}
}

int host_write_snapshot(struct host *host, uint64_t window_ns, FILE *out)
{
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	int err = snapshot_collect(host->instance, &(struct period){ .window_ns = window_ns },
				   &snapshot);

	if (err)
		return err;
	fp_engine = host->instance->native;
	for_each_cabled_port(port, host->fabric->topology, host->node)
		add_port(host, port, &snapshot);
	snapshot_write(&snapshot, out);
	return 0;
}
