// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach.h"

#include <limits.h>
#include <string.h>

#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/output/status.h"
#include "user/plan/planner.h"

#define ANY_CPU UINT64_MAX
#define MAX_PROBE_SIZE 16000

static struct {
	const char *topology, *plan, *node, *sizes;
	texts_t devices;
	uint64_t interval_ns, timeout_ns, cpu, sample_rate, speed_bps, mode, budget, max_paths;
	double threshold;
} args = {
	.interval_ns = DEFAULT_INTERVAL_NS,
	.cpu = ANY_CPU,
	.sample_rate = DEFAULT_SAMPLE_RATE,
	.threshold = DEFAULT_INCAST_THRESHOLD,
};

static int read_sizes(const char *list, struct settings *settings)
{
	AUTO_FREE char *copy = xstrdup(list);

	memset(settings->sizes, 0, sizeof(settings->sizes));
	settings->size_count = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		uint64_t size = !strcasecmp(word, "mtu") ? FP_SIZE_MTU : 0;

		if (!size && strcasecmp(word, "min") != 0 &&
		    (parse_count(word, &size) || !size || size > MAX_PROBE_SIZE))
			return fail_input(
				"--size has \"%s\"; write bytes of IP packet up to %d, \"min\" or \"mtu\"",
				word, MAX_PROBE_SIZE);
		if (settings->size_count == FP_MAX_SIZES)
			return fail_input("--size has over %d sizes", FP_MAX_SIZES);
		settings->sizes[settings->size_count++] = size;
	}
	return 0;
}

static int read_settings(struct settings *settings)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	*settings = settings_default();
	settings->interval_ns = args.interval_ns;
	settings->timeout_ns = args.timeout_ns ? args.timeout_ns : DEFAULT_TIMEOUT_NS;
	settings->budget = args.budget;
	settings->max_paths = args.max_paths;
	settings->sample_rate = args.sample_rate;
	settings->incast_threshold = args.threshold;
	settings->cpu = args.cpu == ANY_CPU ? -1 : (int)args.cpu;
	settings->mode = args.mode;
	if (settings->cpu >= cpus)
		return fail_input("--cpu is %d; this machine's CPUs are 0 to %ld", settings->cpu,
				  cpus - 1);
	return args.sizes ? read_sizes(args.sizes, settings) : 0;
}

static int load_plan(struct topology **topology, struct plan *plan)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	uint32_t host;
	int err;

	if (args.plan) {
		err = plan_read(args.plan, plan);
		if (!err && args.node && strcmp(args.node, plan->node) != 0)
			return fail_input("%s is the plan of %s, not of %s", args.plan, plan->node,
					  args.node);
		return err;
	}
	err = topology_read(args.topology, topology);
	if (!err)
		err = planner_new(*topology, &planner);
	if (!err)
		err = planner_find_host(*topology, args.node, &host);
	if (!err)
		planner_plan(planner, host, plan);
	return err;
}

static int add_devices(struct request *request)
{
	vec_for_each(name, &args.devices) {
		int index = request_add_port(request, *name);

		if (index < 0)
			return index;
	}
	if (!request->port_count)
		return fail_input("%s has no cabled port; name interfaces with --dev",
				  request->node);
	for (size_t i = 0; args.speed_bps && i < request->port_count; i++)
		request->ports[i].speed_bps = args.speed_bps;
	return 0;
}

/* What works, but not as the user may expect. */
static void warn(const struct instance *instance)
{
	const struct fp_config *config = instance->maps.config;

	if (args.timeout_ns && config->pacer_ifindex &&
	    DIV_ROUND_UP(args.timeout_ns, config->interval_ns) != config->timeout_ticks)
		notice("the timeout is %s: it is held to between 2 and %d intervals",
		       format_duration(config->timeout_ticks * config->interval_ns).text,
		       FP_MAX_TIMEOUT_TICKS);
	for (const struct fp_port *port = config->ports; port < config->ports + FP_MAX_PORTS;
	     port++) {
		if (port->ifindex && !port->speed_bps)
			notice("%s does not tell its speed, so incasts on it are not detected; give --speed",
			       port->name);
		if (port->ifindex && !port->has_gateway && port_path_count(instance, port))
			notice("no router answered on %s, so it sends no probes; mend the link or give it a gateway_mac, and attach again",
			       port->name);
	}
}

static int start(const struct invocation *call, struct request *request)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	int err = add_devices(request);

	if (!err)
		err = attach(call->pin_root, request);
	if (!err)
		err = instance_open(call->pin_root, &instance);
	if (err)
		return err;
	warn(instance);
	if (call->json)
		err = status_write(instance);
	else
		status_print_attached(instance);
	return MIN(err, 0);
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	char host_name[HOST_NAME_MAX + 1] = "";
	struct request request = { .node = args.node ? args.node : host_name };
	int err = read_settings(&request.settings);

	gethostname(host_name, sizeof(host_name) - 1);
	if (!args.topology && !args.plan && !args.devices.count)
		return fail_input(
			"`fabprobe attach` needs a topology (-t), a plan (--plan) or interfaces to sample (--dev)");
	if (args.topology && args.plan)
		return fail_input("give a topology or a plan, not both");
	if (!request.node[0] || strchr(request.node, ':') || !is_printable(request.node))
		return fail_input(
			"\"%s\" cannot name a node; give --node a printable name without a colon",
			request.node);
	if (!err && (args.topology || args.plan)) {
		err = load_plan(&topology, &plan);
		if (!err)
			err = plan_request(&plan, &request);
	}
	if (!err)
		err = start(call, &request);
	free(request.paths);
	return err;
}

const struct command attach_command = {
	.name = "attach",
	.summary = "start probing and sampling in the kernel, or change its settings, and exit",
	.options =
		(const struct option[]){
			TOPOLOGY_OPTION(&args.topology, "the fabric; without one, only sample"),
			{ "node", "NAME", OPTION_TEXT, &args.node,
			  "this host in it (default: the host name)" },
			{ "plan", "FILE", OPTION_TEXT, &args.plan,
			  "this host's file from `plan --out`, instead of a topology" },
			{ "dev", "IF", OPTION_TEXTS, &args.devices,
			  "sample this interface too; may be repeated" },
			INTERVAL_OPTION(&args.interval_ns),
			{ "timeout", "TIME", OPTION_DURATION, &args.timeout_ns,
			  "when a probe counts as lost (default 100ms; held to 2 to 120 intervals)",
			  .min = 100 * FP_NS_PER_US, .max = 120 * FP_NS_PER_S },
			{ "size", "BYTES,...", OPTION_TEXT, &args.sizes,
			  "IP packet sizes to cycle through, or \"min\" or \"mtu\" (default: seven min, one mtu)" },
			{ "cpu", "N", OPTION_COUNT, &args.cpu, "keep the pacer on this CPU",
			  .max = INT16_MAX },
			{ "budget", "N", OPTION_COUNT, &args.budget,
			  "probes per interval before paths take turns (default 256 per millisecond)",
			  .min = 1, .max = FP_MAX_BURST },
			{ "max-paths", "N", OPTION_COUNT, &args.max_paths,
			  "room to reserve at the first attach (default 4096, or what the plan needs)",
			  .min = 1, .max = FP_MAX_PATHS },
			SAMPLE_OPTION(&args.sample_rate, "1024"),
			{ "speed", "SPEED", OPTION_SPEED, &args.speed_bps,
			  "of every port (default: the topology's, or the driver's)" },
			THRESHOLD_OPTION(&args.threshold),
			MODE_OPTION(&args.mode),
			{},
		},
	.examples = EXAMPLES("fabprobe attach -t fabric.yaml --cpu 0",
			     "fabprobe attach --dev eth1 --sample 256"),
	.run = run,
};
