// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/fabric/generate.h"
#include "user/fabric/import/import.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/tools/lab/lab.h"
#include <string.h>

static struct {
	const char *topology, *swap, *collector;
	uint64_t queues, leaves, spines, hosts, planes, speed_bps, mtu, interval_ns, sample_rate,
		mode, switches, cpu;
	bool no_attach, no_lldp;
} args = {
	.speed_bps = LAB_DEFAULT_SPEED_BPS,
	.mtu = LAB_DEFAULT_MTU,
	.interval_ns = DEFAULT_INTERVAL_NS,
	.sample_rate = 16,
	.cpu = ANY_CPU,
};

static int make_topology(struct topology **topology)
{
	if (args.topology && (args.leaves || args.spines || args.hosts || args.planes))
		return fail_input("give a topology or a size, not both");
	if (args.topology)
		return topology_load(args.topology, topology);
	return topology_generate(
		&(struct shape){
			.groups = args.planes ? args.planes : 1,
			.leaves = args.leaves ? args.leaves : 4,
			.spines = args.spines ? args.spines : 2,
			.hosts_per_leaf = args.hosts ? args.hosts : 2,
		},
		topology);
}

static void show(struct lab *lab, bool as_json)
{
	const struct topology *topology = lab->topology;
	size_t hosts = 0;
	struct json json;

	vec_for_each(node, &topology->nodes)
		hosts += node->role == ROLE_HOST;
	if (!as_json) {
		say("The lab is up: %zu hosts%s, %zu switches and %zu links, as in %s.", hosts,
		    args.no_attach ? "" : " (attached)", topology->nodes.count - hosts,
		    topology->links.count, topology->file);
		say("It runs until `fabprobe lab down`.");
		return;
	}
	json = json_begin(stdout);
	json_text(&json, "lab", lab->name);
	json_text(&json, "topology", topology->file);
	json_list(&json, "nodes");
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		json_object(&json, NULL);
		json_text(&json, "name", node_name(topology, node));
		json_text(&json, "role", role_name(topology->nodes.items[node].role));
		json_text(&json, "netns", lab_netns(lab, node));
		json_text(&json, "pin_root", lab_pin_root(lab, node));
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
}

static int run(const struct invocation *call)
{
	struct settings settings = settings_default();
	AUTO_LAB struct lab lab = {};
	char *second = arena_strdup(&lab.arena, args.swap), *first = strsep(&second, ",");
	int err = first && !second ? fail_input("--swap takes two ports, as in h1:eth1,h3:eth1") :
				     make_topology(&lab.topology);

	settings.interval_ns = args.interval_ns;
	settings.sample_rate = args.sample_rate;
	settings.mode = args.mode;
	if (!err)
		err = settings_choose_cpu(&settings, args.cpu);
	if (!err)
		err = lab_init(&lab, lab_name);
	if (err)
		return err;
	stop_catch();
	err = lab_up(&lab, &(struct lab_options){ args.speed_bps,
						  args.mtu,
						  settings,
						  args.no_attach,
						  args.switches,
						  args.no_lldp,
						  { first, second },
						  args.collector,
						  args.queues });
	if (err)
		stop_obey();
	else
		show(&lab, call->json);
	return err;
}

#define SIZE_OPTION(name, value, help)                                                  \
	{                                                                               \
		name, "N", OPTION_COUNT, value, help, .min = 1, .max = FP_LAB_MAX_NODES \
	}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric to build"),
	SIZE_OPTION("leaves", &args.leaves, "per plane (default 4)"),
	SIZE_OPTION("spines", &args.spines, "per plane (default 2)"),
	SIZE_OPTION("hosts", &args.hosts, "per leaf (default 2)"),
	SIZE_OPTION("planes", &args.planes, "each host has a port on each (default 1)"),
	OPTION("speed", OPTION_SPEED, &args.speed_bps, .argument = "SPEED",
	       .help = "that every link is taken to have (default 100M)"),
	OPTION("mtu", OPTION_COUNT, &args.mtu, .argument = "BYTES", .min = 1280, .max = 9216,
	       .help = "of every link (default 4200)"),
	OPTION("queues", OPTION_COUNT, &args.queues, .argument = "N", .min = 1, .max = 64,
	       .help = "of every port (default 1)"),
	INTERVAL_OPTION(&args.interval_ns),
	CPU_OPTION(&args.cpu, "keep every host's pacer on this CPU"),
	SAMPLE_OPTION(&args.sample_rate, "16"),
	MODE_OPTION(&args.mode),
	OPTION("switches", OPTION_CHOICE, &args.switches, .argument = "bpf|linux",
	       .help = "our program, which `lab fault` needs, or the kernel's seg6local"),
	OPTION("swap", OPTION_TEXT, &args.swap, .argument = "PORT,PORT",
	       .help = "plug these two ports' cables into each other's place"),
	OPTION("collector", OPTION_TEXT, &args.collector, .argument = "HOST",
	       .help = "where the switches send sFlow and mirrors of `lab traffic`"),
	OPTION("no-lldp", OPTION_FLAG, &args.no_lldp,
	       .help = "keep the switches from announcing themselves"),
	OPTION("no-attach", OPTION_FLAG, &args.no_attach,
	       .help = "leave the hosts for you to attach"),
	{},
};

const struct command lab_up_command = {
	.name = "up",
	.summary = "build a fabric, from a size or a topology, and attach on every host",
	.options = options,
	.more_options = lab_options,
	.examples = EXAMPLES("fabprobe lab up --leaves 4 --spines 2",
			     "fabprobe lab up -t fabric.yaml --interval 10ms"),
	.run = run,
};
