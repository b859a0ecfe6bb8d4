// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/status.h"

#include <string.h>

#include "loader/attach/hook.h"
#include "user/collect/snapshot.h"
#include "user/collect/traffic.h"
#include "user/lib/output/table.h"

static const char *const send_results[FP_SEND_RESULTS] = {
	"sent", "no_gateway", "no_device", "no_carrier", "queue_full", "too_big", "no_memory",
};

const char *send_result_name(enum fp_send_result result)
{
	return send_results[result];
}

/* The schedule, summed up. */
struct load {
	size_t ports, paths;
	double probes_per_second;
	uint64_t slowest_ns; /* the longest that a path waits for its turn */
	bool rotating;
};

static struct load load_of(const struct fp_config *config)
{
	struct load load = {};

	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		load.ports += config->ports[i].ifindex != 0;
	for (const struct fp_lane *lane = config->lanes; lane < config->lanes + FP_MAX_LANES;
	     lane++) {
		if (!lane->count)
			continue;
		load.paths += lane->count;
		load.probes_per_second += (double)lane->count * FP_NS_PER_S /
					  (double)(lane->period * config->interval_ns);
		load.slowest_ns = MAX(load.slowest_ns, lane->period * config->interval_ns);
		load.rotating |= lane->period > lane->planned_period;
	}
	return load;
}

size_t port_path_count(const struct instance *instance, const struct fp_port *port)
{
	size_t count = 0;

	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		count += instance->maps.paths[slot].id &&
			 instance->maps.paths[slot].port == port - instance->maps.config->ports;
	return count;
}

static const char *clock_source(const struct fp_config *config)
{
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (config->ports[i].ifindex && config->ports[i].clock)
			return "the NIC's on receipt where it can, else software, CLOCK_MONOTONIC";
	return "software, CLOCK_MONOTONIC";
}

static uint64_t reflect_rate(const struct fp_reflector *reflector)
{
	return reflector->window_limit * FP_NS_PER_S >> FP_REFLECT_WINDOW_SHIFT;
}

static void write_reflector(const struct instance *instance, struct json *json)
{
	if (!instance->maps.reflector->window_limit) {
		json_text(json, "reflector", NULL);
		return;
	}
	json_object(json, "reflector");
	json_count(json, "port", be16toh(instance->maps.config->stamp_port));
	json_bool(json, "stateful", !instance->maps.reflector->stateless);
	json_count(json, "replies_per_second", reflect_rate(instance->maps.reflector));
	json_object_end(json);
}

static const char *mode_of(const struct instance *instance, const struct fp_port *port)
{
	const struct fp_hook *hook = hook_find(instance, port->ifindex);

	return hook ? hook_mode_name(hook->mode) : "none";
}

static const char *hook_text(const struct instance *instance, const struct fp_port *port)
{
	static const char *const names[] = { "missing", "exclusive", "shared", "unknown" };

	return names[hook_state(instance, hook_find(instance, port->ifindex))];
}

static void write_port(const struct instance *instance, size_t index, struct json *json)
{
	const struct fp_port *port = &instance->maps.config->ports[index];

	json_object(json, NULL);
	json_text(json, "name", port->name);
	json_text(json, "mode", mode_of(instance, port));
	json_text(json, "hook", hook_text(instance, port));
	json_text(json, "clock", port->clock ? "nic" : "software");
	json_count(json, "speed_bps", port->metering.speed_bps);
	json_count(json, "incast_window_ns", port->metering.window_ns);
	json_text(json, "gateway_mac",
		  port->has_gateway ? format_mac(port->gateway_mac).text : NULL);
	json_count(json, "paths", port_path_count(instance, port));
	json_object(json, "probes");
	for (size_t result = 0; result < FP_SEND_RESULTS; result++)
		json_count(json, send_results[result],
			   instance->maps.pacer->ports[index].results[result]);
	json_object_end(json);
	json_object_end(json);
}

static void write_pacer(const struct instance *instance, struct json *json)
{
	const struct fp_config *config = instance->maps.config;
	const struct fp_pacer *pacer = instance->maps.pacer;
	struct load load = load_of(config);

	json_count(json, "paths", load.paths);
	json_count(json, "max_paths", instance->maps.path_capacity);
	if (!config->pacer_ifindex) {
		json_text(json, "pacer", NULL);
		return;
	}
	json_object(json, "pacer");
	json_text(json, "interface", instance->maps.manifest->pacer_ifname);
	json_count(json, "interval_ns", config->interval_ns);
	json_count(json, "slowest_interval_ns", load.slowest_ns);
	json_count(json, "timeout_ns", config->timeout_ticks * config->interval_ns);
	json_count(json, "budget", config->budget);
	json_bool(json, "rotating", load.rotating);
	json_number(json, "probes_per_second", load.probes_per_second);
	json_count(json, "cpu", pacer->cpu);
	json_bool(json, "cpu_pinned", config->pacer_cpu >= 0);
	json_count(json, "ticks", pacer->tick);
	json_count(json, "seeds", pacer->seeds);
	json_count(json, "early_tokens", pacer->early_tokens);
	json_count(json, "runaway_tokens", pacer->runaway_tokens);
	json_object_end(json);
}

uint64_t attached_ms(const struct instance *instance)
{
	return (instance->maps.config->attached_ns + instance_wall_offset_ns(instance)) /
	       FP_NS_PER_MS;
}

int status_write(const struct instance *instance)
{
	const struct fp_config *config = instance->maps.config;
	AUTO_SNAPSHOT struct snapshot own = {};
	struct fp_counters counters;
	int err = instance_counters(instance, &counters);
	struct json json;

	if (err)
		return err;
	snapshot_diagnose(instance, &own);
	json = json_begin(stdout);
	json_text(&json, "node", config->node);
	json_text(&json, "pin_root", instance->root);
	json_count(&json, "layout_version", instance->maps.manifest->layout_version);
	json_count(&json, "attached_ms", attached_ms(instance));
	json_text(&json, "clock_source", clock_source(config));
	json_count(&json, "memory_bytes", instance_memory_bytes(instance));
	json_count(&json, "sample_rate", config->sample_rate);
	json_number(&json, "incast_threshold", config->incast_permille / 1000.0);
	write_pacer(instance, &json);
	write_reflector(instance, &json);
	json_list(&json, "ports");
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (config->ports[i].ifindex)
			write_port(instance, i, &json);
	json_list_end(&json);
	snapshot_write_stalls(&own, &json);
	counters_write(&counters, &json);
	sights_collect(instance, &own.sights);
	sights_write(&own.sights, &json);
	agents_write(instance, &json);
	json_count(&json, "max_flows", MAX(instance->maps.flow_capacity, FP_LOCAL_FLOWS));
	json_count(&json, "nonlinear_packets", counters.copied);
	json_count(&json, "events", instance->maps.feed->events);
	json_count(&json, "incasts", instance->maps.feed->incasts);
	json_end(&json);
	return own.stalls.count ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const char *probing_text(const struct fp_config *config, struct arena *arena)
{
	struct load load = load_of(config);

	if (!load.paths)
		return "no paths";
	return arena_printf(
		arena, "%s path%s at %s probes/s%s", format_count(load.paths).text,
		plural(load.paths), format_count((uint64_t)(load.probes_per_second + 0.5)).text,
		!load.rotating ?
			"" :
			arena_printf(
				arena,
				" (over the budget of %u a tick, so some wait %s for their turn)",
				config->budget, format_duration(load.slowest_ns).text));
}

static const char *sampling_text(const struct fp_config *config, struct arena *arena)
{
	return config->sample_rate ? arena_printf(arena, "1 in %s RoCE packets",
						  format_count(config->sample_rate).text) :
				     "nothing";
}

void status_print_attached(const struct instance *instance)
{
	const struct fp_config *config = instance->maps.config;
	CLEANUP(arena_free) struct arena arena = {};
	size_t ports = load_of(config).ports;

	say("%s is attached on %zu port%s: probing %s, sampling %s%s.", config->node, ports,
	    plural(ports), probing_text(config, &arena), sampling_text(config, &arena),
	    instance->maps.reflector->window_limit ? ", and reflecting" : "");
}

static void print_settings(const struct instance *instance)
{
	const struct fp_config *config = instance->maps.config;
	struct table table = TABLE("", "");

	table_text(&table, "Node");
	table_printf(&table, "%s, attached since %s at %s", config->node,
		     format_time(attached_ms(instance)).text, instance->root);
	table_text(&table, "Probing");
	table_text(&table, probing_text(config, &table.arena));
	if (config->pacer_ifindex) {
		table_text(&table, "Pacer");
		table_printf(&table,
			     "every %s on CPU %u%s, %s ticks so far; a probe is lost after %s",
			     format_duration(config->interval_ns).text, instance->maps.pacer->cpu,
			     config->pacer_cpu >= 0 ? " (pinned)" : "",
			     format_count(instance->maps.pacer->tick).text,
			     format_duration(config->timeout_ticks * config->interval_ns).text);
		table_text(&table, "Clock");
		table_text(&table, clock_source(config));
	}
	if (instance->maps.reflector->window_limit) {
		table_text(&table, "Reflector");
		table_printf(&table, "%s, on UDP port %u, up to %s replies a second",
			     instance->maps.reflector->stateless ? "stateless" : "stateful",
			     be16toh(config->stamp_port),
			     format_count(reflect_rate(instance->maps.reflector)).text);
	}
	table_text(&table, "Sampling");
	table_printf(&table, "%s; an incast exceeds %s of a port",
		     sampling_text(config, &table.arena),
		     format_percent(config->incast_permille / 1000.0).text);
	table_text(&table, "Memory");
	table_printf(&table, "%s of maps, with room for %s paths",
		     format_bytes((double)instance_memory_bytes(instance)).text,
		     format_count(instance->maps.path_capacity).text);
	table_print(&table);
}

static const char *unsent_text(const struct fp_port_state *state, struct arena *arena)
{
	const char *text = NULL;

	for (size_t result = FP_SEND_OK + 1; result < FP_SEND_RESULTS; result++)
		if (state->results[result])
			text = arena_printf(arena, "%s%s%s %s", text ? text : "", text ? ", " : "",
					    format_count(state->results[result]).text,
					    send_results[result]);
	return text ? text : "0";
}

static void print_ports(const struct instance *instance)
{
	struct table table = TABLE("PORT", "MODE", "HOOK", ">SPEED", "LEAF MAC", ">PATHS",
				   ">PROBES SENT", "NOT SENT");

	for (size_t i = 0; i < FP_MAX_PORTS; i++) {
		const struct fp_port_state *state = &instance->maps.pacer->ports[i];
		const struct fp_port *port = &instance->maps.config->ports[i];

		if (!port->ifindex)
			continue;
		table_text(&table, port->name);
		table_text(&table, mode_of(instance, port));
		table_text(&table, hook_text(instance, port));
		table_text(&table, port->metering.speed_bps ?
					   format_speed((double)port->metering.speed_bps).text :
					   "unknown");
		table_text(&table, port->has_gateway ? format_mac(port->gateway_mac).text : "-");
		table_text(&table, format_count(port_path_count(instance, port)).text);
		table_text(&table, format_count(state->results[FP_SEND_OK]).text);
		table_text(&table, unsent_text(state, &table.arena));
	}
	table_print(&table);
}

int status_print(const struct instance *instance)
{
	AUTO_SNAPSHOT struct snapshot own = {};
	struct fp_counters counters;
	int err = instance_counters(instance, &counters);

	if (err)
		return err;
	snapshot_diagnose(instance, &own);
	vec_for_each(stall, &own.stalls)
		say_in(COLOUR_RED, "probing_stalled: %s; %s.", stall->message, stall->cure);
	if (own.stalls.count)
		say_blank();
	print_settings(instance);
	say_blank();
	print_ports(instance);
	say_blank();
	sights_collect(instance, &own.sights);
	sights_print(&own.sights);
	if ((instance->maps.collector->sflow.count || instance->maps.collector->mirror.count) &&
	    !own.sights.by[WITNESS_SFLOW].senders && !own.sights.by[WITNESS_MIRROR].senders)
		say("No allowed switch has sent sFlow or a mirror yet.");
	say_blank();
	reasons_print(&counters);
	return own.stalls.count ? EXIT_FINDINGS : EXIT_CLEAN;
}
