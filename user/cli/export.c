// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <netinet/in.h>
#include <string.h>

#include "loader/base/clock.h"
#include "loader/instance/feed.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/tools/export/ipfix.h"
#include "user/tools/export/privacy.h"
#include "user/tools/export/sflow.h"
#include "user/tools/replay/capture.h"
#include "user/tools/replay/replay.h"

/* A capture is read far faster than a collector's socket is drained. */
#define CAPTURE_DATAGRAM_GAP_NS (100 * FP_NS_PER_US)

static struct {
	const char *sflow, *ipfix, *agent;
	uint64_t duration_ns, interval_ns, sample_rate;
	bool payload;
} args = { .interval_ns = 10 * FP_NS_PER_S, .sample_rate = 1 };

struct job {
	const struct instance *instance;
	struct sflow_agent sflow;
	struct ipfix ipfix;
	uint64_t samples, packets, bytes;
};

static void job_close(struct job *job)
{
	sflow_close(&job->sflow);
	ipfix_close(&job->ipfix);
}

/* sFlow samples are left out: their switches can send them to the collector themselves. */
static int on_sample(void *context, const struct fp_record *record, size_t size)
{
	struct fp_sample sample = *(const struct fp_sample *)record;
	struct job *job = context;
	uint32_t ifindex = record->port < FP_MAX_PORTS ?
				   job->instance->maps.config->ports[record->port].ifindex :
				   0;
	uint64_t sent = job->sflow.out.sent;

	if (sample.vantage == FP_SEEN_BY_SFLOW)
		return 0;
	sample.point = sample.vantage == FP_SEEN_LEAVING ?
			       (struct fp_point){ .output = ifindex, .leaving = true } :
			       (struct fp_point){ .input = ifindex };
	if (!args.payload)
		sample_blank(&sample);
	if (args.sflow)
		sflow_add(&job->sflow, &sample);
	if (args.ipfix)
		ipfix_add(&job->ipfix, &sample,
			  (record->time_ns + instance_wall_offset_ns(job->instance)) /
				  FP_NS_PER_MS);
	if (job->instance->native && sent != job->sflow.out.sent)
		sleep_ns(CAPTURE_DATAGRAM_GAP_NS);
	job->samples++;
	job->packets += sample.rate;
	job->bytes += (uint64_t)sample.rate * sample.frame_len;
	return 0;
}

static int export_live(const char *pin_root, struct job *job)
{
	uint64_t deadline_ns = args.duration_ns ? monotonic_ns() + args.duration_ns : UINT64_MAX,
		 flushed_ns = monotonic_ns();
	AUTO_INSTANCE struct instance *instance = NULL;
	CLEANUP(feed_close) struct feed *feed = NULL;
	int err = instance_open(pin_root, &instance);

	stop_catch();
	job->instance = instance;
	if (!err)
		err = feed_open(instance, 1 << FP_RECORD_SAMPLE, on_sample, job, &feed);
	if (err)
		return err;
	instance_unlock(instance);
	notice("listening to %s", instance->maps.config->node);
	for (bool last = false; !err && !last;) {
		last = stop_requested() || monotonic_ns() >= deadline_ns;
		err = feed_poll(feed);
		sflow_flush(&job->sflow);
		if (args.ipfix && monotonic_ns() >= flushed_ns + args.interval_ns) {
			flushed_ns = monotonic_ns();
			ipfix_flush(&job->ipfix);
		}
	}
	feed_tell_losses(feed);
	return err;
}

static int export_capture(const char *path, struct job *job)
{
	CLEANUP(replay_free) struct replay replay = {};

	replay_begin(&replay,
		     &(struct replay_options){ .sample_rate = args.sample_rate,
					       .incast_threshold = DEFAULT_INCAST_THRESHOLD });
	job->instance = replay.engines[0].instance;
	instance_listen(replay.engines[0].instance, 1 << FP_RECORD_SAMPLE, on_sample, job);
	return replay_file(&replay, path);
}

/* The agent address defaults to the one that the datagrams leave from. */
static int choose_agent(struct sflow_agent *agent)
{
	struct sockaddr_in6 own = {};
	socklen_t len = sizeof(own);

	if (args.agent)
		return parse_address(args.agent, &agent->address, NULL) ?
			       fail_input("--agent is \"%s\"; write an IP address", args.agent) :
			       0;
	if (getsockname(agent->out.fd, (void *)&own, &len))
		return fail_errno("cannot find this host's address");
	agent->address = (union fp_addr)FP_ADDR_IPV4(0, 0, 0, 0);
	if (own.sin6_family == AF_INET6)
		memcpy(&agent->address, &own.sin6_addr, sizeof(own.sin6_addr));
	else
		memcpy(agent->address.bytes + 12,
		       (char *)&own + offsetof(struct sockaddr_in, sin_addr), 4);
	return 0;
}

static int fail_to_send(uint64_t datagrams, const char *collector, int error)
{
	return fail_system(-EIO, "%s datagrams could not be sent to %s: %s",
			   format_count(datagrams).text, collector, strerror(error));
}

static int show(const struct job *job, bool as_json)
{
	uint64_t failed = job->sflow.out.failed + job->ipfix.out.failed;
	struct json json;

	if (as_json) {
		json = json_begin(stdout);
		json_count(&json, "samples", job->samples);
		json_count(&json, "packets", job->packets);
		json_count(&json, "bytes", job->bytes);
		json_count(&json, "sflow_datagrams", job->sflow.out.sent);
		json_count(&json, "ipfix_records", job->ipfix.sequence);
		json_end(&json);
	} else {
		say("Exported %s samples, which stand for %s packets and %s.",
		    format_count(job->samples).text, format_count(job->packets).text,
		    format_bytes((double)job->bytes).text);
	}
	if (!failed)
		return 0;
	if (job->sflow.out.failed)
		return fail_to_send(failed, args.sflow, job->sflow.out.error);
	return fail_to_send(failed, args.ipfix, job->ipfix.out.error);
}

static int run(const struct invocation *call)
{
	CLEANUP(job_close) struct job job = { .sflow.out.fd = -1, .ipfix.out.fd = -1 };
	int err =
		args.sflow || args.ipfix ?
			0 :
			fail_input(
				"give a collector: --sflow HOST[:PORT], --ipfix HOST[:PORT] or both");

	if (!err && args.sflow)
		err = datagram_connect(&job.sflow.out, args.sflow, FP_UDP_SFLOW);
	if (!err && args.sflow)
		err = choose_agent(&job.sflow);
	if (!err && args.ipfix)
		err = datagram_connect(&job.ipfix.out, args.ipfix, IPFIX_PORT);
	if (err)
		return err;
	err = call->operand_count ? export_capture(call->operands[0], &job) :
				    export_live(call->pin_root, &job);
	sflow_flush(&job.sflow);
	if (args.ipfix && job.ipfix.flows.count)
		ipfix_flush(&job.ipfix);
	return err ? err : show(&job, call->json);
}

static const struct option options[] = {
	OPTION("sflow", OPTION_TEXT, &args.sflow, .argument = "HOST[:PORT]",
	       .help = "an sFlow collector (port 6343)"),
	OPTION("ipfix", OPTION_TEXT, &args.ipfix, .argument = "HOST[:PORT]",
	       .help = "an IPFIX collector, over UDP (port 4739)"),
	OPTION("agent", OPTION_TEXT, &args.agent, .argument = "ADDRESS",
	       .help = "to give in sFlow (default: the one that it is sent from)"),
	OPTION("duration", OPTION_DURATION, &args.duration_ns, .argument = "TIME",
	       .help = "stop after this long"),
	OPTION("interval", OPTION_DURATION, &args.interval_ns, .argument = "TIME",
	       .min = FP_NS_PER_S, .max = 3600 * FP_NS_PER_S,
	       .help = "between IPFIX records of a flow (default 10s)"),
	OPTION("sample", OPTION_COUNT, &args.sample_rate, .argument = "N", .min = 1,
	       .max = MAX_SAMPLE_RATE, .help = "of a capture, export 1 in N packets (default 1)"),
	PAYLOAD_OPTION(&args.payload),
	{},
};

const struct command export_command = {
	.name = "export",
	.summary = "send sampled headers as sFlow, and their flows as IPFIX, to other collectors",
	.operands = "[CAPTURE]",
	.max_operands = 1,
	.options = options,
	.examples = EXAMPLES("fabprobe export --sflow collector --duration 1m",
			     "fabprobe export mirror.pcap --ipfix collector:4739"),
	.run = run,
};
