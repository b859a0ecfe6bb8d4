// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/import.h"

#include "maps/address.h"
#include "user/cli/commands.h"
#include "user/fabric/import/switch_config.h"
#include "user/fabric/plan/planner.h"

#define UNSET UINT64_MAX
#define REMARKS_SHOWN 8

enum output {
	OUTPUT_YAML,
	OUTPUT_DOT,
	OUTPUT_SFLOW_RT
};

static struct {
	uint64_t output, dialect, dscp;
	const char *block;
	bool assign, verbose;
} args = { .dialect = UNSET, .dscp = UNSET, .block = "fcbb:bbbb::" };

static void summarise(const struct survey *survey, const struct topology *topology,
		      const struct assignment *assignment)
{
	AUTO_FREE uint32_t *planes = topology_planes(topology, CABLES_ALL);
	size_t roles[ROLE_COUNT] = {}, plane_count = 0;

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		roles[topology->nodes.items[node].role]++;
		plane_count +=
			planes[node] == node && topology->nodes.items[node].role != ROLE_HOST;
	}
	for (enum remark_kind kind = REMARK_KINDS; kind--;)
		survey_print_remarks(survey, kind, args.verbose ? SIZE_MAX : REMARKS_SHOWN);
	notice("hosts: %zu; switches: %zu (leaves: %zu, spines: %zu); planes: %zu; links: %zu",
	       roles[ROLE_HOST], topology->nodes.count - roles[ROLE_HOST], roles[ROLE_LEAF],
	       roles[ROLE_SPINE], plane_count, topology->links.count);
	if (assignment->switches.count || assignment->switch_ports.count ||
	    assignment->host_ports.count)
		notice("assigned %zu uNs, %zu uAs and %zu host SIDs%s", assignment->switches.count,
		       assignment->switch_ports.count, assignment->host_ports.count,
		       args.dialect == UNSET ? "; the same command with --config " DIALECT_NAMES
					       " prints what to add to the switches" :
					       "");
	else if (survey->remarks[REMARK_MISSING].count >
			 (size_t)(topology->dscp < 0) + !roles[ROLE_HOST] &&
		 !args.assign)
		notice("--assign chooses the SIDs that are missing");
}

struct gap {
	const char *reason;
	const struct topo_link *example;
	size_t count;
};

/* Says how many links the plan will cover, and for each reason how many it will not. */
static void summarise_coverage(const struct topology *topology)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	size_t covered = topology->links.count;
	AUTO_VEC(struct gap) gaps = {};

	if (planner_new(topology, &planner)) {
		notice("there is no plan yet, so 0 of %zu links will be probed: %s",
		       topology->links.count, error_message());
		error_clear();
		return;
	}
	for (uint32_t link = 0; link < topology->links.count; link++) {
		const char *reason = planner_gap(planner, link);
		size_t i = 0;

		if (!reason || !strcmp(reason, GAP_ROUTED))
			continue;
		while (i < gaps.count && strcmp(gaps.items[i].reason, reason) != 0)
			i++;
		if (i == gaps.count)
			vec_push(&gaps, { reason, &topology->links.items[link] });
		gaps.items[i].count++;
		covered--;
	}
	notice("the plan will cover %zu of %zu links", covered, topology->links.count);
	vec_for_each(gap, &gaps)
		notice("not covered: %zu, such as %s - %s: %s", gap->count,
		       port_name(topology, gap->example->ends[0]),
		       port_name(topology, gap->example->ends[1]), gap->reason);
}

static void print_config(struct survey *survey, const struct topology *topology,
			 const struct assignment *assignment)
{
	size_t placeholders = switch_config_print(survey, topology, assignment, args.dialect);

	if (placeholders)
		survey_remark(
			survey, REMARK_WARNING,
			"NEXT_HOP stands %zu times for a neighbour's IPv6 address; fill it in, or import the ports' addresses too",
			placeholders);
}

static int read_block(struct sid *block)
{
	int len;

	if (parse_address(args.block, &block->addr, &len) || addr_is_ipv4(&block->addr) ||
	    (len >= 0 && (!len || len > 112 || len % 8)))
		return fail_input(
			"--block is \"%s\"; write an IPv6 prefix of whole bytes, such as fcbb:bbbb::/32",
			args.block);
	block->len = MAX(len, 0);
	return 0;
}

static int run(const struct invocation *call)
{
	CLEANUP(assignment_free) struct assignment assignment = {};
	CLEANUP(survey_free) struct survey survey = {};
	AUTO_TOPOLOGY struct topology *topology = NULL;
	struct sid block;
	int err = read_block(&block);

	if (err)
		return err;
	if (args.dialect != UNSET && (!args.assign || args.output || call->json))
		return fail_input(
			"--config goes with --assign, and is printed instead of the topology");
	if (args.output == OUTPUT_DOT && call->json)
		return fail_input("--format dot is not JSON; give it or --json");
	for (size_t i = 0; i < call->operand_count && !err; i++)
		err = import_path(&survey, call->operands[i]);
	if (!err)
		err = survey_build(&survey, call->operands[0], &topology);
	if (!err && args.assign)
		err = assign_sids(topology, &block, &assignment);
	if (err)
		return err;
	if (args.dscp != UNSET)
		topology->dscp = (int)args.dscp;
	list_missing(&survey, topology);
	if (args.dialect != UNSET)
		print_config(&survey, topology, &assignment);
	else if (args.output == OUTPUT_YAML)
		topology_write(topology, call->json, stdout);
	else
		(args.output == OUTPUT_DOT ? topology_write_dot : topology_write_sflow_rt)(topology,
											   stdout);
	fflush(stdout);
	summarise(&survey, topology, &assignment);
	summarise_coverage(topology);
	return survey.remarks[REMARK_CONFLICT].count ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const struct option options[] = {
	OPTION("format", OPTION_CHOICE, &args.output, .argument = "yaml|dot|sflow-rt",
	       .help = "what to print (default yaml, or with --json its JSON spelling)"),
	OPTION("dscp", OPTION_COUNT, &args.dscp, .argument = "N", .max = 63,
	       .help = "the class that RoCE uses"),
	OPTION("assign", OPTION_FLAG, &args.assign, .help = "choose the SIDs that are missing"),
	OPTION("block", OPTION_TEXT, &args.block, .argument = "PREFIX",
	       .help = "for the first plane that has none (default fcbb:bbbb::/32)"),
	OPTION("config", OPTION_CHOICE, &args.dialect, .argument = DIALECT_NAMES,
	       .help = "print what the switches need for those SIDs, instead"),
	OPTION("verbose", OPTION_FLAG, &args.verbose, .letter = 'v',
	       .help = "list all that is missing or left out"),
	{},
};

const struct command import_command = {
	.name = "import",
	.summary =
		"make a topology of `discover`'s output, or of containerlab, SONiC, FRR, sFlow-RT, DOT, NetBox, cable CSV, lldpctl or ibnetdiscover files",
	.operands = "FILE_OR_DIR...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = options,
	.examples = EXAMPLES("fabprobe import lab/ --dscp 26 > fabric.yaml",
			     "fabprobe import cables.csv lldp/ --assign --config frr",
			     "fabprobe import fabric.yaml --format dot"),
	.run = run,
};
