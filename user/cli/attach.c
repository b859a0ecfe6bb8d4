// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/attach.h"

#include <limits.h>
#include <string.h>
#include <sysexits.h>

#include "user/cli/collecting.h"
#include "user/cli/commands.h"
#include "user/cli/own_plan.h"
#include "user/cli/shared.h"
#include "user/collect/link/own.h"
#include "user/collect/nic.h"
#include "user/collect/port_readings.h"
#include "user/collect/status.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/planner.h"
#include "user/render/json/status.h"
#include "user/render/text/status.h"
#include "user/tools/attach/peer.h"
#include "user/tools/attach/request.h"
#include "user/tools/attach/switch_ports.h"

static struct {
	const char *topology, *plan, *node, *sizes, *priorities, *rdma_root;
	texts_t devices, prefixes, peers, sflow, mirror, spans;
	bool untraced;
	uint64_t sweep_ns, reflect_rate, stamp_port, clock;
	bool stateless, egress, allow_missing, tempfail;
	uint64_t interval_ns, timeout_ns, cpu, sample_rate, speed_bps, mode, budget, max_paths;
	double threshold;
} args = {
	.interval_ns = DEFAULT_INTERVAL_NS,
	.cpu = ANY_CPU,
	.reflect_rate = DEFAULT_REFLECT_RATE,
	.stamp_port = FP_UDP_STAMP,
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
		    (parse_count(word, &size) || !size || size > FP_PROBE_MAX_IP_LEN))
			return fail_input(
				"--size has \"%s\"; write bytes of IP packet up to %d, \"min\" or \"mtu\"",
				word, FP_PROBE_MAX_IP_LEN);
		if (settings->size_count == FP_MAX_SIZES)
			return fail_input("--size has over %d sizes", FP_MAX_SIZES);
		settings->sizes[settings->size_count++] = size;
	}
	return 0;
}

/* Reads "3", "26:3,48:6" or "3,48:6". A priority without a DSCP is that of all other classes. */
static int read_priorities(const char *list, struct given_priorities *given)
{
	AUTO_FREE char *copy = xstrdup(list);
	uint64_t named = 0;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		const char *class = strchr(word, ':') ? strsep(&word, ":") : NULL;
		uint64_t dscp = 0, priority, classes;

		if ((class && (parse_count(class, &dscp) || dscp >= FP_DSCPS)) ||
		    parse_count(word, &priority) || priority >= FP_PRIORITIES)
			return fail_input(
				"--priority is \"%s\"; write a priority from 0 to 7, or DSCP:PRIORITY with a DSCP up to 63, as in 3,48:6",
				list);
		classes = class ? 1ULL << dscp : ~named;
		named |= class ? classes : 0;
		given->dscps |= classes;
		for (dscp = 0; dscp < FP_DSCPS; dscp++)
			if (classes >> dscp & 1)
				given->of_dscp[dscp] = priority;
	}
	return 0;
}

static int read_settings(struct settings *settings)
{
	*settings = settings_default();
	settings->interval_ns = args.interval_ns;
	settings->timeout_ns = args.timeout_ns ? args.timeout_ns : DEFAULT_TIMEOUT_NS;
	settings->budget = args.budget;
	settings->sweep_ns = args.sweep_ns;
	settings->untraced = args.untraced;
	settings->max_paths = args.max_paths;
	settings->sample_rate = args.sample_rate;
	settings->incast_threshold = args.threshold;
	settings->mode = args.mode;
	settings->nic_clock = args.clock;
	settings->samples_sent = args.egress;
	settings->stamp_port = args.stamp_port;
	if (args.stamp_port == FP_UDP_ROCE || args.stamp_port == FP_UDP_MRC ||
	    args.stamp_port == PROBE_UDP_PORT)
		return fail_input("--stamp-port %u belongs to RoCE or to our own probes",
				  settings->stamp_port);
	if (settings_choose_cpu(settings, args.cpu))
		return -EINVAL;
	return args.sizes ? read_sizes(args.sizes, settings) : 0;
}

static int read_reflection(struct reflection *reflection)
{
	reflection->rate = args.reflect_rate;
	reflection->stateless = args.stateless;
	reflection->prefix_count = args.prefixes.count;
	return prefixes_read("reflect", &args.prefixes, reflection->prefixes, FP_REFLECT_PREFIXES);
}

static int read_collection(const struct topology *topology, struct collection *collection)
{
	int err = prefixes_read("sflow", &args.sflow, collection->sflow.prefixes,
				FP_COLLECTOR_PREFIXES);

	collecting_read(collection);
	collection->sflow.count = args.sflow.count;
	collection->mirror.count = args.mirror.count;
	collection->speed_bps = args.speed_bps;
	if (topology && (args.sflow.count || args.mirror.count))
		collection_declare(topology, collection);
	return err ? err :
		     prefixes_read("mirror", &args.mirror, collection->mirror.prefixes,
				   FP_COLLECTOR_PREFIXES);
}

/*
 * A collector need not be one of the fabric's hosts. It then takes only names and
 * speeds from the topology.
 */
static int read_plan(struct topology **topology, struct plan *plan)
{
	bool may_be_outside = args.topology && !args.plan && !args.node &&
			      (args.sflow.count || args.mirror.count || args.spans.count);
	int err = own_plan(args.topology, args.plan, args.node, topology, plan);
	uint32_t host;

	if (!err || !may_be_outside || !*topology || !planner_find_host(*topology, NULL, &host))
		return err;
	error_clear();
	return 0;
}

static int add_span(struct request *request, const struct topology *topology, const char *span)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(span, "="), span);
	const char *mirrors = strchr(span, '=') ? strchr(span, '=') + 1 : NULL;
	uint32_t port = mirrors && topology ? topology_find_port(topology, mirrors) : NONE;
	int index;

	if (mirrors && (!is_port_name(mirrors) || strlen(mirrors) >= FP_AGENT_NAME_LEN ||
			(topology && port == NONE)))
		return fail_input(
			"--span is \"%s\"; write IF, or IF=NODE:PORT with a switch port%s", span,
			topology ? " of the topology" : "");
	index = request_add_port(request, name);
	if (index < 0)
		return index;
	request->ports[index].promiscuous = true;
	request->ports[index].mirrors = mirrors;
	if (port != NONE && port_link(topology, port) && port_link(topology, port)->speed_bps)
		request->ports[index].speed_bps = port_link(topology, port)->speed_bps;
	return 0;
}

/* So that the first snapshot has something to compare the NICs' counters with. */
static void take_first_reading(const struct instance *instance)
{
	CLEANUP(arena_free) struct arena arena = {};
	nics_t nics = {};

	port_readings_take(instance);
	own_links_begin(instance);
	nics_collect(instance, 0, &arena, &nics);
	vec_free(&nics);
}

static void allow_missing(const struct plan *plan, struct request *request)
{
	vec_for_each(port, &plan->ports)
		request_allow_missing(request, port->name);
	vec_for_each(name, &args.devices)
		request_allow_missing(request, *name);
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

/* Mentions what works, but not as the user may expect. */
static void warn(const struct status *status)
{
	const struct pacer_status *pacer = &status->pacer;

	if (args.timeout_ns && pacer->interface &&
	    DIV_ROUND_UP(args.timeout_ns, pacer->interval_ns) !=
		    pacer->timeout_ns / pacer->interval_ns)
		notice("the timeout is %s: it is held to between 2 and %d intervals",
		       format_duration(pacer->timeout_ns).text, FP_MAX_TIMEOUT_TICKS);
	vec_for_each(port, &status->ports) {
		if (port->missing) {
			notice("there is no interface %s, so it is reported as stalled until the next `attach`",
			       port->name);
			continue;
		}
		if (!port->speed_bps)
			notice("%s does not tell its speed, so incasts on it are not detected; give --speed",
			       port->name);
		if (!port->has_gateway && port->paths)
			notice("no router answered on %s, so it sends no probes until one does; mend the link, or give it a gateway_mac",
			       port->name);
	}
}

static int start(const struct invocation *call, struct request *request)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	AUTO_STATUS struct status status = {};
	int err = add_devices(request);

	if (!err)
		err = attach(call->pin_root, request);
	if (err)
		return err;
	err = instance_open(call->pin_root, &instance);
	if (err == -ENOENT) {
		error_clear();
		notice("attached, but a `detach` that was waiting has since had its turn");
		return 0;
	}
	if (!err)
		err = status_collect(instance, &status);
	if (err)
		return err;
	take_first_reading(instance);
	if (call->json)
		status_diagnose(instance, &status);
	instance_close(&instance);
	warn(&status);
	if (call->json)
		status_write(&status);
	else
		status_print_summary(&status);
	return 0;
}

static int attach_as_asked(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	AUTO_FREE char *rdma_root = NULL;
	char host_name[HOST_NAME_MAX + 1] = "";
	struct request request = { .node = args.node ? args.node : host_name };
	int err = read_settings(&request.settings);

	gethostname(host_name, sizeof(host_name) - 1);
	if (!args.topology && !args.plan && !args.devices.count && !args.peers.count &&
	    !args.spans.count)
		return fail_input(
			"`fabprobe attach` needs a topology (-t), a plan (--plan), a reflector to probe (--peer) or interfaces to sample (--dev)");
	if (!request.node[0] || strchr(request.node, ':') || !is_printable(request.node))
		return fail_input(
			"\"%s\" cannot name a node; give --node a printable name without a colon",
			request.node);
	request.rdma_root = rdma_root = args.rdma_root ? realpath(args.rdma_root, NULL) : NULL;
	if (args.rdma_root && !rdma_root)
		return fail_input("cannot read %s: %m", args.rdma_root);
	plan.node = request.node;
	if (!err && args.priorities)
		err = read_priorities(args.priorities, &request.settings.priorities);
	if (!err)
		err = read_reflection(&request.reflection);
	if (!err && (args.topology || args.plan))
		err = read_plan(&topology, &plan);
	if (!err)
		err = read_collection(topology, &request.collection);
	vec_for_each(peer, &args.peers)
		err = err ? err : plan_add_peer(topology, *peer, &plan);
	if (args.allow_missing)
		allow_missing(&plan, &request);
	if (!err)
		err = plan_request(&plan, &request);
	vec_for_each(span, &args.spans)
		err = err ? err : add_span(&request, topology, *span);
	if (!err)
		err = start(call, &request);
	free(request.paths);
	collection_free(&request.collection);
	return err;
}

/*
 * An interface may appear, a lock be released, and a CPU become free. Other
 * causes need an operator.
 */
static bool may_mend_itself(int err)
{
	return err == -ENODEV || err == -EAGAIN || err == -ETIMEDOUT;
}

static int run(const struct invocation *call)
{
	int err = attach_as_asked(call);

	if (!args.tempfail || !may_mend_itself(err) || !error_message())
		return err;
	notice("%s", error_message());
	return EX_TEMPFAIL;
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric; without one, only sample"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "this host in it (default: the host name)"),
	OPTION("plan", OPTION_TEXT, &args.plan, .argument = "FILE",
	       .help = "this host's file from `plan --out`, instead of a topology"),
	OPTION("dev", OPTION_TEXTS, &args.devices, .argument = "IF",
	       .help = "sample this interface too; may be repeated"),
	INTERVAL_OPTION(&args.interval_ns),
	OPTION("timeout", OPTION_DURATION, &args.timeout_ns, .argument = "TIME",
	       .min = 100 * FP_NS_PER_US, .max = 120 * FP_NS_PER_S,
	       .help = "when a probe counts as lost (default 100ms; held to 2 to 120 intervals)"),
	OPTION("size", OPTION_TEXT, &args.sizes, .argument = "BYTES,...",
	       .help = "IP packet sizes to cycle through, or \"min\" or \"mtu\" (default: seven min, one mtu)"),
	OPTION("priority", OPTION_TEXT, &args.priorities, .argument = "[DSCP:]N,...",
	       .help = "the probes' 802.1p priority (default: from the NIC's DCB APP table)"),
	CPU_OPTION(&args.cpu, "keep the pacer on this CPU"),
	OPTION("budget", OPTION_COUNT, &args.budget, .argument = "N", .min = 1, .max = FP_MAX_BURST,
	       .help = "probes per interval before paths take turns (default 256 per millisecond)"),
	OPTION("sweep", OPTION_DURATION, &args.sweep_ns, .argument = "TIME", .min = FP_NS_PER_S,
	       .max = 86400 * FP_NS_PER_S,
	       .help = "trace every route in this time (default: as the plan allows the switches' ICMP)"),
	OPTION("no-trace", OPTION_FLAG, &args.untraced,
	       .help = "do not trace the routes that the switches choose"),
	OPTION("max-paths", OPTION_COUNT, &args.max_paths, .argument = "N", .min = 1,
	       .max = FP_MAX_PATHS,
	       .help = "room to reserve (default 4096, or what the plan needs)"),
	SAMPLE_OPTION(&args.sample_rate, "1024"),
	OPTION("speed", OPTION_SPEED, &args.speed_bps, .argument = "SPEED",
	       .help = "of every port (default: the topology's, or the driver's)"),
	THRESHOLD_OPTION(&args.threshold),
	MODE_OPTION(&args.mode),
	OPTION("allow-missing", OPTION_FLAG, &args.allow_missing,
	       .help = "probe from the ports that exist, and report the others as stalled"),
	OPTION("tempfail", OPTION_FLAG, &args.tempfail,
	       .help = "exit with 75, not 3, if a later try may succeed, as when a NIC is missing"),
	OPTION("clock", OPTION_CHOICE, &args.clock, .argument = "software|nic",
	       .help = "nic: time returns by the NIC where its clock follows the system's"),
	OPTION("peer", OPTION_TEXTS, &args.peers, .argument = "ADDRESS",
	       .help = "probe this STAMP reflector too; may be repeated"),
	OPTION("reflect", OPTION_TEXTS, &args.prefixes, .argument = "PREFIX",
	       .help = "answer STAMP and TWAMP Light from there; may be repeated"),
	OPTION("reflect-rate", OPTION_COUNT, &args.reflect_rate, .argument = "N", .min = 1,
	       .max = 1000000000, .help = "at most so many replies a second (default 200,000)"),
	OPTION("stateless", OPTION_FLAG, &args.stateless,
	       .help = "copy the sender's sequence numbers into replies"),
	STAMP_PORT_OPTION(&args.stamp_port),
	OPTION("sflow", OPTION_TEXTS, &args.sflow, .argument = "PREFIX",
	       .help = "decode sFlow from there; may be repeated"),
	OPTION("mirror", OPTION_TEXTS, &args.mirror, .argument = "PREFIX",
	       .help = "decode ERSPAN and other GRE mirrors from there; may be repeated"),
	OPTION("span", OPTION_TEXTS, &args.spans, .argument = "IF[=NODE:PORT]",
	       .help = "sample this interface promiscuously, as a mirror of that switch port; may be repeated"),
	OPTION("egress", OPTION_FLAG, &args.egress,
	       .help = "sample what this host sends too, which only Soft-RoCE shows"),
	RDMA_ROOT_OPTION(&args.rdma_root),
	{},
};

const struct command attach_command = {
	.name = "attach",
	.summary = "start probing and sampling in the kernel, or change its settings, and exit",
	.options = options,
	.more_options = collecting_options,
	.examples = EXAMPLES("fabprobe attach -t fabric.yaml --cpu 0",
			     "fabprobe attach --dev eth0 --sflow 172.16.0.0/16 -t fabric.yaml",
			     "fabprobe attach --dev eth1 --reflect 10.0.0.0/8 --peer 10.0.9.1"),
	.run = run,
};
