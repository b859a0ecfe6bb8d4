// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/status.h"

#include "user/model/traffic.h"
#include "user/render/json/traffic.h"

static void write_reflector(const struct reflector_status *reflector, struct json *json)
{
	if (!reflector->replies_per_second) {
		json_text(json, "reflector", NULL);
		return;
	}
	json_object(json, "reflector");
	json_count(json, "port", reflector->port);
	json_bool(json, "stateful", !reflector->stateless);
	json_count(json, "replies_per_second", reflector->replies_per_second);
	json_object_end(json);
}

static void write_port(const struct port_status *port, struct json *json)
{
	json_object(json, NULL);
	json_text(json, "name", port->name);
	json_text(json, "mode", port->mode);
	json_text(json, "hook", port->hook);
	json_text(json, "clock", port->nic_clock ? "nic" : "software");
	json_count(json, "speed_bps", port->speed_bps);
	json_count(json, "incast_window_ns", port->incast_window_ns);
	json_text(json, "gateway_mac",
		  port->has_gateway ? format_mac(port->gateway_mac).text : NULL);
	json_count(json, "paths", port->paths);
	json_object(json, "probes");
	for (enum fp_send_result result = 0; result < FP_SEND_RESULTS; result++)
		json_count(json, send_result_name(result), port->results[result]);
	json_object_end(json);
	json_object_end(json);
}

static void write_achieved_rate(const struct achieved_rate *rate, struct json *json)
{
	if (!rate->window_ns) {
		json_text(json, "achieved", NULL);
		return;
	}
	json_object(json, "achieved");
	json_count(json, "window_ns", rate->window_ns);
	json_number(json, "ticks_per_second", rate->ticks_per_second);
	json_number(json, "probes_per_second", rate->probes_per_second);
	json_object_end(json);
}

static void write_tracer(const struct tracer_status *tracer, struct json *json)
{
	if (!tracer->paths)
		return;
	json_object(json, "tracer");
	json_count(json, "paths", tracer->paths);
	json_count(json, "known", tracer->known);
	json_count(json, "sweep_ns", tracer->sweep_ns);
	json_count(json, "queries", tracer->queries);
	json_count(json, "moves", tracer->moves);
	json_object_end(json);
}

static void write_pacer(const struct pacer_status *pacer, struct json *json)
{
	if (!pacer->interface) {
		json_text(json, "pacer", NULL);
		return;
	}
	json_object(json, "pacer");
	json_text(json, "interface", pacer->interface);
	json_count(json, "interval_ns", pacer->interval_ns);
	json_count(json, "slowest_interval_ns", pacer->slowest_interval_ns);
	json_count(json, "timeout_ns", pacer->timeout_ns);
	json_count(json, "budget", pacer->budget);
	json_bool(json, "rotating", pacer->rotating);
	json_number(json, "probes_per_second", pacer->planned_probes_per_second);
	write_achieved_rate(&pacer->achieved, json);
	json_count(json, "cpu", pacer->cpu);
	json_bool(json, "cpu_pinned", pacer->cpu_pinned);
	json_count(json, "ticks", pacer->ticks);
	json_count(json, "seeds", pacer->seeds);
	json_count(json, "early_tokens", pacer->early_tokens);
	json_count(json, "runaway_tokens", pacer->runaway_tokens);
	json_object_end(json);
}

void status_write(const struct status *status)
{
	struct json json = json_begin(stdout);

	json_text(&json, "node", status->node);
	json_text(&json, "pin_root", status->pin_root);
	json_count(&json, "layout_version", status->layout_version);
	json_count(&json, "attached_ms", status->attached_ms);
	json_text(&json, "clock_source", status_clock_source(status));
	json_count(&json, "memory_bytes", status->memory_bytes);
	json_count(&json, "sample_rate", status->sample_rate);
	json_number(&json, "incast_threshold", status->incast_threshold);
	json_count(&json, "paths", status->paths);
	json_count(&json, "max_paths", status->max_paths);
	write_pacer(&status->pacer, &json);
	write_tracer(&status->tracer, &json);
	write_reflector(&status->reflector, &json);
	json_list(&json, "ports");
	vec_for_each(port, &status->ports)
		write_port(port, &json);
	json_list_end(&json);
	snapshot_write_stalls(&status->diagnosis, &json);
	counters_write(&status->counters, &json);
	sampling_coverage_write(&status->diagnosis.sampling, &json);
	agents_write(&status->agents, &json);
	json_text(&json, "orphans", status->orphans);
	json_count(&json, "max_flows", status->max_flows);
	json_count(&json, "nonlinear_packets", status->counters.copied);
	json_count(&json, "events", status->events);
	json_count(&json, "incasts", status->incasts);
	json_end(&json);
}
