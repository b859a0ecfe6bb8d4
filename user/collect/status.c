// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/status.h"

#include <endian.h>

#include "loader/attach/orphan.h"
#include "user/collect/coverage.h"
#include "user/collect/host_loss.h"
#include "user/collect/snapshot.h"

/* Over fewer intervals, one tick more or less would change the rate visibly. */
#define MIN_RATE_INTERVALS 20

static size_t port_path_count(const struct fp_maps *maps, size_t index)
{
	size_t count = 0;

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++)
		count += maps->paths[slot].id && maps->paths[slot].port == index;
	return count;
}

static void collect_port(const struct instance *instance, size_t index, struct status *status)
{
	const struct fp_port *stored = &instance->maps.config->ports[index];
	const struct fp_hook *hook = hook_find(instance, stored->ifindex);
	struct port_status port = {
		.name = arena_strdup(&status->arena, stored->name),
		.mode = hook ? hook_mode_name(hook->mode) : "none",
		.missing = stored->ifindex == FP_MISSING_IFINDEX,
		.nic_clock = stored->clock != FP_CLOCK_SOFTWARE,
		.speed_bps = stored->metering.speed_bps,
		.incast_window_ns = stored->metering.window_ns,
		.has_gateway = stored->has_gateway,
		.paths = port_path_count(&instance->maps, index),
	};

	memcpy(port.gateway_mac, stored->gateway_mac, FP_MAC_LEN);
	memcpy(port.results, instance->maps.pacer->ports[index].results, sizeof(port.results));
	vec_push(&status->ports, port);
}

static void sum_lanes(const struct fp_config *config, struct status *status)
{
	struct pacer_status *pacer = &status->pacer;

	for (const struct fp_lane *lane = config->lanes; lane < config->lanes + FP_MAX_LANES;
	     lane++) {
		uint64_t period_ns = lane->period * config->interval_ns;

		if (!lane->count)
			continue;
		status->paths += lane->count;
		pacer->planned_probes_per_second +=
			(double)lane->count * FP_NS_PER_S / (double)period_ns;
		pacer->slowest_interval_ns = MAX(pacer->slowest_interval_ns, period_ns);
		pacer->rotating |= lane->period > lane->planned_period;
	}
}

static struct achieved_rate achieved_rate(const struct instance *instance)
{
	const struct fp_pacer *pacer = instance->maps.pacer;
	struct fp_rate_mark from = pacer->rate_marks[0], newer = pacer->rate_marks[1];
	uint64_t ticks = pacer->tick, probes = fp_probes_sent(pacer);
	uint64_t now_ns = instance_now_ns(instance),
		 interval_ns = instance->maps.config->interval_ns;
	double seconds;

	/* A pacer that has stopped makes no marks, and its rate must fall all the same. */
	if (now_ns > newer.time_ns + 2 * fp_rate_mark_spacing_ns(interval_ns))
		from = newer;
	if (!from.time_ns || now_ns < from.time_ns + MIN_RATE_INTERVALS * interval_ns)
		return (struct achieved_rate){};
	seconds = (double)(now_ns - from.time_ns) / FP_NS_PER_S;
	return (struct achieved_rate){
		.window_ns = now_ns - from.time_ns,
		.ticks_per_second = (double)(ticks - from.ticks) / seconds,
		.probes_per_second = (double)(probes - from.probes) / seconds,
	};
}

static struct tracer_status tracer_status_of(const struct fp_maps *maps)
{
	struct tracer_status tracer = {
		.paths = maps->tracer->path_count,
		.sweep_ns =
			FP_LAPS_PER_SWEEP * MAX(maps->tracer->lap_ns, maps->tracer->last_lap_ns),
		.queries = maps->tracer->queries,
	};

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++) {
		const struct fp_trace *trace = &maps->traces[slot];

		if (!maps->paths[slot].id || !maps->paths[slot].traced)
			continue;
		tracer.known += fp_legs_are_complete(
			trace->routes[(trace->route_count - 1) % FP_KEPT_ROUTES].legs);
		tracer.moves += trace->moves;
	}
	return tracer;
}

static void collect_pacer(const struct instance *instance, struct status *status)
{
	const struct fp_config *config = instance->maps.config;
	const struct fp_pacer *pacer = instance->maps.pacer;

	status->pacer = (struct pacer_status){
		.interval_ns = config->interval_ns,
		.timeout_ns = config->timeout_ticks * config->interval_ns,
		.budget = config->budget,
		.cpu = pacer->cpu,
		.cpu_pinned = config->pacer_cpu >= 0,
		.ticks = pacer->tick,
		.seeds = pacer->seeds,
		.early_tokens = pacer->early_tokens,
		.runaway_tokens = pacer->runaway_tokens,
	};
	status->tracer = tracer_status_of(&instance->maps);
	sum_lanes(config, status);
	if (!config->pacer_ifindex)
		return;
	status->pacer.interface =
		arena_strdup(&status->arena, instance->maps.manifest->pacer_ifname);
	status->pacer.achieved = achieved_rate(instance);
}

static void diagnose(const struct instance *instance, struct snapshot *diagnosis)
{
	struct span recent;

	snapshot_diagnose(instance, diagnosis);
	if (!span_choose(instance, &(struct period){}, &recent))
		host_loss_collect(instance, &recent, diagnosis);
}

int status_collect(const struct instance *instance, struct status *status)
{
	const struct fp_maps *maps = &instance->maps;
	const struct fp_config *config = maps->config;

	status->node = arena_strdup(&status->arena, config->node);
	status->pin_root = arena_strdup(&status->arena, instance->root);
	status->layout_version = maps->manifest->layout_version;
	status->attached_ms =
		(config->attached_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_MS;
	status->memory_bytes = instance_memory_bytes(instance);
	status->sample_rate = config->sample_rate;
	status->incast_threshold = config->incast_permille / 1000.0;
	status->max_paths = maps->path_capacity;
	status->max_flows = MAX(maps->flow_capacity, FP_LOCAL_FLOWS);
	status->collecting = maps->collector->sflow.count || maps->collector->mirror.count;
	status->events = maps->feed->events;
	status->incasts = maps->feed->incasts;
	status->reflector = (struct reflector_status){
		.replies_per_second =
			maps->reflector->window_limit * FP_NS_PER_S >> FP_REFLECT_WINDOW_SHIFT,
		.port = be16toh(config->stamp_port),
		.stateless = maps->reflector->stateless,
	};
	collect_pacer(instance, status);
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (config->ports[i].ifindex)
			collect_port(instance, i, status);
	return instance_counters(instance, &status->counters);
}

const char *status_orphans(const char *root, struct arena *arena)
{
	AUTO_ORPHANS struct orphan *orphans = orphans_find(root);
	AUTO_FREE char *parts = orphans_describe(orphans);

	return parts ? arena_printf(arena, ORPHANS_TEXT, parts) : NULL;
}

void status_diagnose(const struct instance *instance, struct status *status)
{
	const struct fp_port *stored = instance->maps.config->ports;
	struct port_status *port = status->ports.items;

	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (stored[i].ifindex)
			port++->hook = hook_state_name(
				hook_state(instance, hook_find(instance, stored[i].ifindex)));
	status->orphans = status_orphans(instance->root, &status->arena);
	diagnose(instance, &status->diagnosis);
	agents_collect(instance, &status->arena, &status->agents);
	sampling_coverage_collect(instance, &status->diagnosis.sampling);
}
