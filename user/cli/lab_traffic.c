// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/lib/hostlist.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/tools/lab/roce_frame.h"
#include "user/tools/lab/traffic.h"

#define UNSET UINT64_MAX

static struct {
	const char *from, *to, *mirrored, *vendor;
	bool ring, ipv6;
	double load;
	uint64_t rate_bps, duration_ns, qps, payload_len, sflow_rate;
} args = { .load = 0.95,
	   .duration_ns = 2 * FP_NS_PER_S,
	   .qps = 1,
	   .payload_len = ROCE_MAX_PAYLOAD,
	   .sflow_rate = UNSET };

static int list_senders(const struct topology *topology, struct names *senders)
{
	if (args.from)
		return hostlist_expand(args.from, senders);
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		const char *name = node_name(topology, node);

		if (topology->nodes.items[node].role == ROLE_HOST &&
		    (!args.to || strcmp(name, args.to) != 0))
			names_add(senders, name, strlen(name));
	}
	return senders->texts.count && topology->links.count ?
		       0 :
		       fail_input("the lab has no host to send from");
}

static double sender_bps(const struct topology *topology, size_t senders)
{
	if (args.rate_bps || !topology->links.count)
		return (double)args.rate_bps;
	/* All of a lab's links have one speed. */
	return args.load * (double)topology->links.items[0].speed_bps /
	       (double)(args.ring ? 1 : senders);
}

static int plan_flows(const struct lab *lab, struct traffic_job *job)
{
	CLEANUP(names_free) struct names senders = {};
	int err = list_senders(lab->topology, &senders);
	size_t count = senders.texts.count;

	for (size_t i = 0; i < count && !err; i++) {
		err = traffic_add(lab, job, names_text(&senders, i),
				  args.ring ? names_text(&senders, (i + 1) % count) : args.to,
				  args.qps, sender_bps(lab->topology, count));
	}
	return err;
}

static void write_json(const struct topology *topology, const struct traffic_job *job)
{
	struct json json = json_begin(stdout);

	json_list(&json, "flows");
	vec_for_each(flow, &job->flows) {
		json_object(&json, NULL);
		json_address(&json, "source", port_address(topology, flow->from, !job->ipv6));
		json_address(&json, "destination", port_address(topology, flow->to, !job->ipv6));
		json_count(&json, "qp", flow->qp);
		json_count(&json, "packets", flow->packets);
		json_count(&json, "bytes", flow->bytes);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
}

static void print_text(const struct topology *topology, const struct traffic_job *job)
{
	struct table table = TABLE("FROM", "TO", "QP", ">PACKETS", ">BYTES");

	vec_for_each(flow, &job->flows) {
		table_text(&table, port_name(topology, flow->from));
		table_text(&table, port_name(topology, flow->to));
		table_printf(&table, "0x%06x", flow->qp);
		table_text(&table, format_count(flow->packets).text);
		table_text(&table, format_bytes((double)flow->bytes).text);
	}
	table_print(&table);
}

static void warn_if_behind(const struct traffic_job *job)
{
	double asked_bps = 0, sent_bps = 0;

	vec_for_each(flow, &job->flows) {
		asked_bps += flow->bps;
		sent_bps += 8.0 * (double)flow->bytes * FP_NS_PER_S / (double)job->duration_ns;
	}
	if (sent_bps < 0.9 * asked_bps && !stop_requested())
		notice("this machine sent %s of the %s asked for; bring the lab up with a lower --speed",
		       format_speed(sent_bps).text, format_speed(asked_bps).text);
}

static int choose_sflow(const struct topology *topology, struct traffic_job *job)
{
	int err = args.vendor ? vendor_find(args.vendor, &job->vendor) : 0;

	if (err)
		return err;
	if (args.sflow_rate != UNSET)
		job->sflow_rate = args.sflow_rate;
	else if (job->vendor && topology->links.count)
		job->sflow_rate = vendor_rate(job->vendor, topology->links.items[0].speed_bps);
	else
		job->sflow_rate = LAB_SFLOW_RATE;
	return 0;
}

static int run(const struct invocation *call)
{
	struct traffic_job job = { .duration_ns = args.duration_ns,
				   .payload_len = args.payload_len,
				   .ipv6 = args.ipv6,
				   .mirrored = args.mirrored };
	AUTO_LAB struct lab lab = {};
	int err;

	if (args.ring == !!args.to)
		return fail_input("give either --to HOST or --ring");
	if (args.payload_len & (args.payload_len - 1))
		return fail_input("--size must be a RoCE path MTU: 256, 512, 1024, 2048 or 4096");
	err = lab_open(&lab, lab_name);
	if (!err)
		err = choose_sflow(lab.topology, &job);
	if (!err)
		err = plan_flows(&lab, &job);
	stop_catch();
	if (!err)
		err = traffic_run(&lab, &job);
	if (!err) {
		warn_if_behind(&job);
		(call->json ? write_json : print_text)(lab.topology, &job);
	}
	vec_free(&job.flows);
	stop_obey();
	return err;
}

static const struct option options[] = {
	OPTION("from", OPTION_TEXT, &args.from, .argument = "HOSTLIST",
	       .help = "the senders, as hosts or host:port (default: all)"),
	OPTION("to", OPTION_TEXT, &args.to, .argument = "HOST", .help = "the one receiver"),
	OPTION("ring", OPTION_FLAG, &args.ring, .help = "instead, each sends to the next"),
	OPTION("load", OPTION_FRACTION, &args.load, .argument = "LOAD",
	       .help = "of a receiver's port, shared evenly (default 95%)"),
	OPTION("rate", OPTION_SPEED, &args.rate_bps, .argument = "SPEED",
	       .help = "of each sender, instead"),
	OPTION("duration", OPTION_DURATION, &args.duration_ns, .argument = "TIME",
	       .min = FP_NS_PER_MS, .max = 600 * FP_NS_PER_S, .help = "(default 2s)"),
	OPTION("qps", OPTION_COUNT, &args.qps, .argument = "N", .min = 1, .max = 4096,
	       .help = "queue pairs per sender (default 1)"),
	OPTION("size", OPTION_COUNT, &args.payload_len, .argument = "BYTES", .min = 256,
	       .max = ROCE_MAX_PAYLOAD, .help = "payload per packet (default 4096)"),
	{ "ipv6", NULL, OPTION_FLAG, &args.ipv6, "over IPv6, not IPv4", '6' },
	OPTION("sflow", OPTION_COUNT, &args.sflow_rate, .argument = "N", .max = MAX_SAMPLE_RATE,
	       .help = "if the lab has a collector, switches sample 1 in N, or none for 0 (default 4)"),
	OPTION("vendor", OPTION_TEXT, &args.vendor, .argument = "NAME",
	       .help = "switches send sFlow as sonic, cumulus, eos, nxos or junos does by default"),
	OPTION("mirror", OPTION_TEXT, &args.mirrored, .argument = "NODE:PORT",
	       .help = "send the collector what leaves by this switch port, as ERSPAN"),
	{},
};

const struct command lab_traffic_command = {
	.name = "traffic",
	.summary = "send RoCEv2 writes and their acknowledgements between hosts",
	.options = options,
	.more_options = lab_options,
	.examples = EXAMPLES("fabprobe lab traffic --from h1,h3,h5 --to h8",
			     "fabprobe lab traffic --ring --load 100% --ipv6"),
	.run = run,
};
