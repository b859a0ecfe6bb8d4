// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/status.h"

#include <math.h>

#include "user/lib/output/table.h"
#include "user/model/traffic.h"
#include "user/render/text/coverage.h"
#include "user/render/text/traffic.h"

static struct short_text format_rate(double per_second)
{
	return format_count(llround(per_second));
}

static const char *probing_text(const struct status *status, struct arena *arena)
{
	const struct pacer_status *pacer = &status->pacer;
	const char *text;

	if (!status->paths)
		return "no paths";
	text = arena_printf(arena, "%s path%s at %s probes/s", format_count(status->paths).text,
			    plural(status->paths),
			    format_rate(pacer->planned_probes_per_second).text);
	if (!pacer->rotating)
		return text;
	return arena_printf(arena,
			    "%s (over the budget of %u a tick, so some wait %s for their turn)",
			    text, pacer->budget, format_duration(pacer->slowest_interval_ns).text);
}

static const char *sampling_text(const struct status *status, struct arena *arena)
{
	if (!status->sample_rate)
		return "nothing";
	return arena_printf(arena, "1 in %s RoCE packets", format_count(status->sample_rate).text);
}

void status_print_summary(const struct status *status)
{
	CLEANUP(arena_free) struct arena arena = {};

	say("%s is attached on %zu port%s: probing %s, sampling %s%s.", status->node,
	    status->ports.count, plural(status->ports.count), probing_text(status, &arena),
	    sampling_text(status, &arena),
	    status->reflector.replies_per_second ? ", and reflecting" : "");
}

static void add_pacer_rows(const struct status *status, struct table *table)
{
	const struct pacer_status *pacer = &status->pacer;
	const struct achieved_rate *achieved = &pacer->achieved;

	if (achieved->window_ns) {
		table_text(table, "Achieved");
		table_printf(
			table, "%s probes/s and %s of the planned ticks, over the last %s",
			format_rate(achieved->probes_per_second).text,
			format_percent(MIN(1, achieved->ticks_per_second *
						      (double)pacer->interval_ns / FP_NS_PER_S))
				.text,
			format_duration(achieved->window_ns).text);
	}
	table_text(table, "Pacer");
	table_printf(table, "every %s on CPU %u%s, %s ticks so far; a probe is lost after %s",
		     format_duration(pacer->interval_ns).text, pacer->cpu,
		     pacer->cpu_pinned ? " (pinned)" : "", format_count(pacer->ticks).text,
		     format_duration(pacer->timeout_ns).text);
	table_text(table, "Clock");
	table_text(table, status_clock_source(status));
}

static void print_settings(const struct status *status)
{
	const struct reflector_status *reflector = &status->reflector;
	struct table table = TABLE("", "");

	table_text(&table, "Node");
	table_printf(&table, "%s, attached since %s at %s", status->node,
		     format_time(status->attached_ms).text, status->pin_root);
	table_text(&table, "Probing");
	table_text(&table, probing_text(status, &table.arena));
	if (status->pacer.interface)
		add_pacer_rows(status, &table);
	if (status->tracer.paths) {
		table_text(&table, "Routes");
		table_printf(&table, "%s of %s known, and traced every %s; %s changes so far",
			     format_count(status->tracer.known).text,
			     format_count(status->tracer.paths).text,
			     format_duration(status->tracer.sweep_ns).text,
			     format_count(status->tracer.moves).text);
	}
	if (reflector->replies_per_second) {
		table_text(&table, "Reflector");
		table_printf(&table, "%s, on UDP port %u, up to %s replies a second",
			     reflector->stateless ? "stateless" : "stateful", reflector->port,
			     format_count(reflector->replies_per_second).text);
	}
	table_text(&table, "Sampling");
	table_printf(&table, "%s; an incast exceeds %s of a port",
		     sampling_text(status, &table.arena),
		     format_percent(status->incast_threshold).text);
	table_text(&table, "Memory");
	table_printf(&table, "%s of maps, with room for %s paths",
		     format_bytes((double)status->memory_bytes).text,
		     format_count(status->max_paths).text);
	table_print(&table);
}

static const char *unsent_text(const struct port_status *port, struct arena *arena)
{
	const char *text = "";

	for (enum fp_send_result result = FP_SEND_OK + 1; result < FP_SEND_RESULTS; result++)
		if (port->results[result])
			text = arena_printf(arena, "%s%s%s %s", text, text[0] ? ", " : "",
					    format_count(port->results[result]).text,
					    send_result_name(result));
	return text[0] ? text : "0";
}

static void print_ports(const struct status *status)
{
	struct table table = TABLE("PORT", "MODE", "HOOK", ">SPEED", "LEAF MAC", ">PATHS",
				   ">PROBES SENT", "NOT SENT");

	vec_for_each(port, &status->ports) {
		table_text(&table, port->name);
		table_text(&table, port->mode);
		table_text(&table, port->hook);
		table_text(&table, port->speed_bps ? format_speed((double)port->speed_bps).text :
						     "unknown");
		table_text(&table, port->has_gateway ? format_mac(port->gateway_mac).text : "-");
		table_text(&table, format_count(port->paths).text);
		table_text(&table, format_count(port->results[FP_SEND_OK]).text);
		table_text(&table, unsent_text(port, &table.arena));
	}
	table_print(&table);
}

void status_print(const struct status *status)
{
	const struct snapshot *diagnosis = &status->diagnosis;

	vec_for_each(stall, &diagnosis->stalls)
		say_in(COLOUR_RED, "probing_stalled: %s; %s.", stall->message, stall->cure);
	if (status->orphans)
		say_in(COLOUR_YELLOW, "orphaned: %s.", status->orphans);
	if (diagnosis->stalls.count || status->orphans)
		say_blank();
	print_settings(status);
	say_blank();
	print_ports(status);
	say_blank();
	sampling_coverage_print(&diagnosis->sampling);
	agents_print_advice(&status->agents);
	if (status->collecting && !status->agents.count)
		say("No allowed switch has sent sFlow or a mirror yet.");
	say_blank();
	reasons_print(&status->counters);
}
