// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "maps/address.h"
#include "user/cli/commands.h"
#include "user/cli/target.h"
#include "user/fabric/import/import.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/tools/ping/retrace.h"

#define INTERVAL_NS (10 * FP_NS_PER_MS)
#define MAX_HOPS 32
/* A switch that sends no ICMP errors is not the end. */
#define SILENT_HOPS 3

static struct {
	uint64_t count;
	bool learn;
} args = { .count = 5 };

struct hop {
	const char *node; /* or an address; NULL if nothing is known of it */
	const char *port; /* the port that the probe entered by, if known */
	struct run_statistics statistics;
	bool refuses; /* the hop is the destination, and answers with an error */
};

struct trace {
	VEC(struct hop) hops;
	bool arrived;
	bool at_host; /* the last hop is a host, which should have reflected */
};

static void trace_free(struct trace *trace)
{
	vec_free(&trace->hops);
}

static bool is_good(const struct hop *hop)
{
	return hop->statistics.returned || hop->refuses ||
	       (hop->statistics.errors && hop->statistics.last.expired);
}

/* Each switch in turn is where a probe turns round, so none has to send ICMP. */
static int trace_by_turning(struct target *target, struct trace *trace)
{
	const struct topology *topology = target->topology;
	struct outbound outbound = target->outbound;
	int err = 0;

	trace->arrived = true;
	for (outbound.count = 1; outbound.count <= target->outbound.count && trace->arrived &&
				 !err && !stop_requested();
	     outbound.count++) {
		uint32_t entered = port_peer(topology, outbound.ports[outbound.count - 1]);
		struct hop *hop = vec_push(
			&trace->hops, { node_name(topology, topology->ports.items[entered].node),
					port_name(topology, entered) });
		struct path_request request;
		struct probe_run run = target->run;
		struct plan_path path;
		const char *problem = path_along(topology, &outbound, &path);

		if (problem)
			return fail_input("no probe can turn round at %s: %s", hop->node, problem);
		target_request(&path, &request);
		run.path = &request;
		err = probe_run_perform(target->sock, &run, &hop->statistics);
		trace->arrived = hop->statistics.returned;
		trace->at_host = path.turn;
	}
	return err;
}

static void name_hop(struct target *target, uint32_t *at, struct hop *hop)
{
	const struct topology *topology = target->topology;
	const union fp_addr *from = &hop->statistics.last.from;
	uint32_t port = topology && *at != NONE ? port_toward(topology, *at, from) : NONE;

	*at = topology ? node_with_address(topology, from) : NONE;
	hop->node = *at != NONE ? node_name(topology, *at) :
				  arena_strdup(&target->plan.arena, format_address(from).text);
	hop->port = port == NONE ? NULL : port_name(topology, port_peer(topology, port));
}

static int trace_by_hop_limit(struct target *target, struct trace *trace)
{
	uint32_t at =
		target->topology ? topology_find_node(target->topology, target->plan.node) : NONE;
	struct probe_run run = target->run;
	struct path_request request;
	int err = 0, silent = 0;

	target_request(&target->path, &request);
	run.path = &request;
	while (++run.hop_limit <= MAX_HOPS && silent < SILENT_HOPS && !trace->arrived && !err &&
	       !stop_requested()) {
		struct hop *hop = vec_push(&trace->hops, {});

		err = probe_run_perform(target->sock, &run, &hop->statistics);
		trace->arrived = hop->statistics.returned;
		if (is_good(hop))
			silent = 0;
		else if (hop->statistics.errors)
			silent = SILENT_HOPS; /* Any error but an expiry ends the trace. */
		else
			silent++;
		hop->refuses = trace->at_host =
			hop->statistics.errors && addr_equal(&hop->statistics.last.from,
							     &target->path.addressing.destination);
		if (hop->statistics.returned || hop->statistics.errors)
			name_hop(target, &at, hop);
		else
			at = NONE;
	}
	return err;
}

static const struct hop *last_good(const struct trace *trace)
{
	const struct hop *last = NULL;

	vec_for_each(hop, &trace->hops)
		if (is_good(hop))
			last = hop;
	return last;
}

static uint64_t unanswered(const struct hop *hop)
{
	return statistics_lost(&hop->statistics) - hop->statistics.errors;
}

static void write_json(const struct trace *trace)
{
	struct json json = json_begin(stdout);

	json_list(&json, "hops");
	vec_for_each(hop, &trace->hops) {
		json_object(&json, NULL);
		json_text(&json, "node", hop->node);
		json_text(&json, "port", hop->port);
		json_count(&json, "sent", hop->statistics.sent);
		json_count(&json, "lost", unanswered(hop));
		statistics_write_rtt(&hop->statistics, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_bool(&json, "arrived", trace->arrived);
	json_text(&json, "last_good", last_good(trace) ? last_good(trace)->node : NULL);
	json_end(&json);
}

static void print_text(const struct trace *trace)
{
	struct table table = TABLE(">HOP", "NODE", ">SENT", ">LOST", ">RTT (SOFTWARE)");

	vec_for_each(hop, &trace->hops) {
		const char *node = hop->node ? hop->node : "?";

		table_printf(&table, "%td", hop - trace->hops.items + 1);
		table_text(&table, hop->port ? hop->port : node);
		table_text(&table, format_count(hop->statistics.sent).text);
		table_text(&table, format_count(unanswered(hop)).text);
		table_text(&table, hop->statistics.returned || hop->statistics.errors ?
					   format_duration(hop->statistics.median_ns).text :
					   "-");
	}
	table_print(&table);
	if (trace->arrived)
		say_in(COLOUR_GREEN, "The path works to its end.");
	else if (last_good(trace) && last_good(trace)->refuses)
		say_in(COLOUR_YELLOW, "%s is reached, but does not reflect.",
		       last_good(trace)->node);
	else if (last_good(trace))
		say_in(COLOUR_RED, "The last good hop is %s.", last_good(trace)->node);
	else
		say_in(COLOUR_RED, "Not even the first hop answers.");
}

static int show_learnt(const struct learnt_routes *learnt, bool as_json)
{
	struct json json;

	if (!addr_is_zero(&learnt->unknown_responder))
		notice("%s answered, and the topology does not say over which link; give each switch port its addresses",
		       format_address(&learnt->unknown_responder).text);
	if (as_json) {
		json = json_begin(stdout);
		json_count(&json, "paths", learnt->paths);
		json_count(&json, "learnt", learnt->complete);
		json_count(&json, "changed", learnt->changed);
		json_end(&json);
	} else if (learnt->paths) {
		say("Learnt the outbound routes of %zu of %zu routed paths; %zu had changed.",
		    learnt->complete, learnt->paths, learnt->changed);
	} else {
		say("There is nothing to learn: the switches choose the route of none of this node's paths.");
	}
	return learnt->complete < learnt->paths ? EXIT_FINDINGS : EXIT_CLEAN;
}

static int learn(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	AUTO_INSTANCE struct instance *instance = NULL;
	struct learnt_routes learnt;
	int err;

	if (call->operand_count)
		return fail_input("--learn takes a topology (-t), and no path");
	err = target_topology_file() ? topology_load(target_topology_file(), &topology) : 0;
	if (!err)
		err = instance_open(call->pin_root, &instance);
	if (!err && !instance_is_local(instance))
		err = fail_system(-EXDEV,
				  "%s was attached in another network namespace; run this there",
				  call->pin_root);
	stop_catch();
	if (!err)
		err = routes_retrace(instance, topology, &learnt);
	return err ? err : show_learnt(&learnt, call->json);
}

static int run(const struct invocation *call)
{
	CLEANUP(target_close) struct target target = {};
	CLEANUP(trace_free) struct trace trace = {};
	int err;

	if (args.learn)
		return learn(call);
	err = target_open(call, &target);
	target.run.count = args.count;
	target.run.interval_ns = INTERVAL_NS;
	stop_catch();
	if (!err)
		err = (target.outbound.count ? trace_by_turning : trace_by_hop_limit)(&target,
										      &trace);
	if (err)
		return err;
	stop_obey();
	target_check_missed(&target);
	if (trace.at_host && !trace.arrived)
		target_hint_at_reflector();
	(call->json ? write_json : print_text)(&trace);
	return trace.arrived ? EXIT_CLEAN : EXIT_FINDINGS;
}

static const struct option options[] = {
	OPTION("count", OPTION_COUNT, &args.count, .letter = 'c', .argument = "N", .min = 1,
	       .max = 100000, .help = "probes for each hop (default 5)"),
	OPTION("learn", OPTION_FLAG, &args.learn,
	       .help = "have the kernel trace every attached path that the switches route, now and not in its turn"),
	{},
};

const struct command trace_command = {
	.name = "trace",
	.summary = "find the last good hop of a path, or learn the routes of the attached ones",
	.operands = "[NODE]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.more_options = target_options,
	.examples = EXAMPLES("fabprobe trace -t fabric.yaml leaf1 spine2 leaf4",
			     "fabprobe trace -t fabric.yaml --to gpu017 --entropy 49153",
			     "fabprobe trace -t fabric.yaml --learn"),
	.run = run,
};
