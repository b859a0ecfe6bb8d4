// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/fabric/import/import.h"
#include "user/tools/bmp/fill.h"
#include "user/tools/bmp/report.h"
#include "user/tools/bmp/source.h"

#define DEFAULT_LISTEN_NS (60 * FP_NS_PER_S)

static struct {
	const char *listen, *topology;
	uint64_t duration_ns;
	texts_t reports, addresses;
	bool fill, all;
} args;

static int check_usage(const struct invocation *call)
{
	if (!call->operand_count == !args.listen)
		return fail_input("give either a capture or file of BMP, or --listen PORT");
	if (args.duration_ns && !args.listen)
		return fail_input("--duration goes with --listen");
	if (args.fill && !args.topology)
		return fail_input("--fill needs the topology to fill (-t)");
	if (args.fill && (args.addresses.count || args.reports.count))
		return fail_input(
			"--fill prints only the topology; leave out --locate and --report");
	return 0;
}

static int parse_asked(struct bgp_report *report)
{
	vec_for_each(text, &args.addresses) {
		const char *expected = parse_address(*text, vec_push(&report->asked, {}), NULL);

		if (expected)
			return fail_input("--locate is \"%s\"; write %s", *text, expected);
	}
	return 0;
}

static int read_reports(struct context *context)
{
	int err = 0;

	vec_for_each(path, &args.reports)
		err = err ? err : context_read(context, *path);
	return err;
}

static int read_bmp(const struct invocation *call, struct rib *rib)
{
	if (!args.listen)
		return routes_read_file(rib, call->operands[0]);
	return routes_listen(rib, args.listen,
			     args.duration_ns ? args.duration_ns : DEFAULT_LISTEN_NS);
}

static void print_filled(const struct bgp_report *report, struct topology *topology, bool json)
{
	struct filled filled = topology_fill(topology, report->placement);

	topology_write(topology, json, stdout);
	vec_for_each(note, &report->placement->rib->notes)
		notice("%s", *note);
	for (size_t i = 0; i < MIN(report->findings.count, 10); i++)
		notice("%s", report->findings.items[i].finding.message);
	if (report->findings.count > 10)
		notice("and more findings; run without --fill to see them");
	notice("addresses filled in: %s on hosts' ports, %s on leaves",
	       format_count(filled.on_hosts).text, format_count(filled.on_leaves).text);
	if (filled.no_leaf)
		notice("left out %s behind next hops that name no node; give each leaf its loopback as `agent`",
		       format_count(filled.no_leaf).text);
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	AUTO_RIB struct rib rib = {};
	CLEANUP(context_free) struct context context = {};
	CLEANUP(placement_free) struct placement placement = {};
	CLEANUP(bgp_report_free) struct bgp_report report = { &placement, &context };
	int err = check_usage(call);

	if (!err)
		err = parse_asked(&report);
	if (!err && args.topology)
		err = topology_load(args.topology, &topology);
	if (!err)
		err = read_reports(&context);
	if (err)
		return err;
	err = read_bmp(call, &rib);
	/* What came before any damage is still shown, but no topology is made from it. */
	if (err && (!rib.peers.count || args.fill))
		return err;
	rib_finish(&rib);
	placement_make(&rib, topology, &placement);
	bgp_report_make(&report);
	if (report.unmatched)
		notice("the last %s resets were not compared with the reports; give shorter ones",
		       format_count(report.unmatched).text);
	if (args.fill)
		print_filled(&report, topology, call->json);
	else if (call->json)
		bgp_report_write(&report, stdout);
	else
		bgp_report_print(&report, args.all);
	return err ? err : (int)bgp_report_status(&report);
}

static const struct option options[] = {
	OPTION("listen", OPTION_TEXT, &args.listen, .argument = "[ADDRESS:]PORT",
	       .help = "take routers' connections there; the address is 127.0.0.1 unless given"),
	OPTION("duration", OPTION_DURATION, &args.duration_ns, .argument = "TIME",
	       .min = FP_NS_PER_MS, .max = 86400 * FP_NS_PER_S,
	       .help = "how long to listen (default 1m); Ctrl-C ends it early"),
	TOPOLOGY_OPTION(&args.topology,
			"the fabric: names leaves, and shows addresses that are elsewhere"),
	OPTION("locate", OPTION_TEXTS, &args.addresses, .argument = "ADDRESS",
	       .help = "show the leaf that this is behind"),
	OPTION("report", OPTION_TEXTS, &args.reports, .argument = "FILE",
	       .help = "from `report --json`: list its findings beside resets, and place its incasts"),
	OPTION("fill", OPTION_FLAG, &args.fill,
	       .help = "print the topology instead, with the addresses that BGP places"),
	OPTION("all", OPTION_FLAG, &args.all, .help = "do not cut long tables short"),
	{},
};

const struct command routes_command = {
	.name = "routes",
	.summary = "show BGP sessions, resets and each GPU address's leaf, from BMP",
	.operands = "[CAPTURE]",
	.max_operands = 1,
	.options = options,
	.examples = EXAMPLES("fabprobe routes bmp.pcap --report report.json",
			     "fabprobe routes --listen 192.0.2.1:1790 --locate 10.1.0.7",
			     "fabprobe routes bmp.pcap -t fabric.yaml --fill >filled.yaml"),
	.run = run,
};
