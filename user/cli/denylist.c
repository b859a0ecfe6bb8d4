// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/denylist.h"

#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/lib/hostlist.h"

static struct {
	const char *hosts, *state;
	uint64_t hold_ns;
	bool compact;
} args = { .hold_ns = 600 * FP_NS_PER_S };

/* Lists the hosts of --for as the topology spells them. */
static int list_hosts(const struct topology *topology, struct names *hosts)
{
	CLEANUP(names_free) struct names given = {};
	int err = hostlist_expand(args.hosts, &given);

	if (err)
		return err;
	vec_for_each(name, &given.texts) {
		uint32_t node = topology_match_node(topology, *name);

		if (node == NONE || topology->nodes.items[node].role != ROLE_HOST)
			return fail_input("--for names %s, which is not a host of %s", *name,
					  topology->file);
		names_add(hosts, node_name(topology, node), strlen(node_name(topology, node)));
	}
	return 0;
}

static void show_by_port(const struct invocation *call, struct denials *denials,
			 const struct names *hosts, uint64_t time_ms)
{
	CLEANUP(denylist_free) struct denylist list = {};

	denylist_make(denials, hosts, time_ms, &list);
	if (call->json)
		denylist_write(&list, stdout);
	else
		denylist_print(&list);
}

static int show(const struct invocation *call, const struct analysis *analysis,
		const struct names *hosts)
{
	CLEANUP(state_file_close) struct state_file state_file = {};
	CLEANUP(denials_free) struct denials denials = {};
	int err = args.hold_ns ? state_file_open(&state_file, args.state, "fabprobe-hold") : 0;

	if (err)
		return err;
	denials_make(analysis->topology, &analysis->report, args.hold_ns ? &state_file : NULL,
		     args.hold_ns / FP_NS_PER_MS, &denials);
	err = args.hold_ns ? state_file_save(&state_file) : 0;
	if (err)
		return err;
	if (args.compact)
		denylist_write_compact(&denials, analysis->report.time_ms, stdout);
	else
		show_by_port(call, &denials, hosts, analysis->report.time_ms);
	fflush(stdout);
	vec_for_each(warning, &denials.warnings)
		notice("%s", *warning);
	return report_status(&analysis->report);
}

static int run(const struct invocation *call)
{
	CLEANUP(names_free) struct names hosts = {};
	AUTO_ANALYSIS struct analysis analysis = {};
	int err;

	if (!analysis_has_topology())
		return fail_input("`fabprobe denylist` needs a topology, for the SIDs: -t FILE");
	if (args.compact && args.hosts)
		return fail_input(
			"--compact is one list for all hosts; give it or --for, not both");
	err = analysis_run(call, &analysis);
	if (!err && args.hosts)
		err = list_hosts(analysis.topology, &hosts);
	if (!err && analysis.own.node)
		notice("this is from one node's evidence, which covers few of its leaf's uplinks; give the fleet's snapshots, or --prometheus");
	if (err)
		return err;
	return show(call, &analysis, args.hosts ? &hosts : NULL);
}

static const struct option options[] = {
	OPTION("for", OPTION_TEXT, &args.hosts, .argument = "HOSTLIST",
	       .help = "list only these hosts' ports, and their leaves' weights"),
	OPTION("compact", OPTION_FLAG, &args.compact,
	       .help = "print JSON with only the denied parts and their SIDs, for a large fleet"),
	OPTION("hold-down", OPTION_DURATION, &args.hold_ns, .argument = "TIME",
	       .help = "keep a part denied this long after it was last faulty (default 10m; 0s: not at all)"),
	OPTION("state", OPTION_TEXT, &args.state, .argument = "FILE",
	       .help = "where that is remembered (default: see the manual)"),
	{},
};

const struct command denylist_command = {
	.name = "denylist",
	.summary = "list the uSID paths and planes to avoid, and weights for uplinks",
	.operands = "[SNAPSHOT]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.more_options = analysis_options,
	.examples = EXAMPLES(
		"fabprobe denylist -t fabric.yaml snapshots/ --json",
		"fabprobe denylist -t fabric.yaml --prometheus http://prometheus:9090 --for gpu017"),
	.run = run,
};
