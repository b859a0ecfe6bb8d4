// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/replay/replay.h"

#include "user/cli/collecting.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/record.h"
#include "user/fabric/import/import.h"
#include "user/lib/output/table.h"
#include "user/model/record.h"
#include "user/render/json/record.h"
#include "user/render/json/traffic.h"
#include "user/render/text/coverage.h"
#include "user/render/text/incast.h"
#include "user/render/text/record.h"
#include "user/render/text/report.h"
#include "user/render/text/traffic.h"
#include "user/tools/export/privacy.h"

static struct {
	const char *topology;
	uint64_t speed_bps, sample_rate, top;
	double threshold;
	bool samples, payload;
} args = { .sample_rate = 1, .top = DEFAULT_FLOWS_SHOWN, .threshold = DEFAULT_INCAST_THRESHOLD };

static void write_json(const struct replay *replay)
{
	struct json json = json_begin(stdout);

	json_count(&json, "frames", replay->frames);
	json_count(&json, "first_ms", replay->first_ns / FP_NS_PER_MS);
	json_count(&json, "last_ms", replay->last_ns / FP_NS_PER_MS);
	json_list(&json, "findings");
	vec_for_each(finding, &replay->findings) {
		json_object(&json, NULL);
		finding_write_fields(finding, &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	incasts_write(&replay->incasts, &json);
	sampling_coverage_write(&replay->sampling, &json);
	agents_write(&replay->agents, &json);
	flows_write(&replay->traffic, &json);
	counters_write(&replay->traffic.counters, &json);
	json_end(&json);
}

static void print_text(const struct replay *replay)
{
	const struct fp_counters *counters = &replay->traffic.counters;

	say("%s frame%s over %s.", format_count(replay->frames).text, plural(replay->frames),
	    format_duration(replay->last_ns - replay->first_ns).text);
	say_blank();
	if (!traffic_has_roce(&replay->traffic)) {
		say("No flows: no frame, sample or mirrored frame shows RoCEv2, which is UDP to port 4791 or 4971.");
		agents_print_advice(&replay->agents);
	} else {
		if (replay->incasts.count)
			incasts_print(&replay->incasts);
		else if (replay->sampling.by[SAMPLE_SOURCE_SFLOW].senders)
			say("No incast was seen.");
		else if (replay->engine_count > 1)
			say("No incast, at each destination's speed in the topology.");
		else
			say("No incast, at a port speed of %s (see --speed).",
			    format_speed((double)replay->engines[0].speed_bps).text);
		sampling_coverage_print(&replay->sampling);
		agents_print_advice(&replay->agents);
		say_blank();
		flows_print(&replay->traffic, args.top);
		say_blank();
		roce_counters_print(counters);
	}
	say_blank();
	reasons_print(counters);
}

static bool as_json;

static int show_sample(void *instance, const struct fp_record *record, size_t size)
{
	struct fp_sample sample = *(const struct fp_sample *)record;
	CLEANUP(arena_free) struct arena arena = {};
	struct record shown;

	if (!args.payload)
		sample_blank(&sample);
	shown = record_collect(instance, &sample.record, &arena);
	(as_json ? record_write : record_print)(&shown);
	return 0;
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(replay_free) struct replay replay = {};
	int err = args.topology ? topology_load(args.topology, &topology) : 0;
	struct replay_options options;

	if (err)
		return err;
	options = (struct replay_options){ .topology = topology,
					   .speed_bps = args.speed_bps,
					   .sample_rate = args.sample_rate,
					   .incast_threshold = args.threshold };
	collecting_read(&options.collection);
	replay_begin(&replay, &options);
	as_json = call->json;
	if (args.samples)
		instance_listen(replay.engines[0].instance,
				1 << FP_RECORD_SAMPLE | 1 << FP_RECORD_HEADER, show_sample,
				replay.engines[0].instance);
	err = replay_file(&replay, call->operands[0]);
	/* What came before the damage is still shown. */
	if (args.samples || (err && !replay.frames))
		return err;
	replay_end(&replay);
	if (replay.steps_back)
		notice("%s frames are dated before earlier ones, and were left out of incast detection; sort the capture with reordercap",
		       format_count(replay.steps_back).text);
	if (call->json)
		write_json(&replay);
	else
		print_text(&replay);
	return err;
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric: gives hosts their names and speeds"),
	OPTION("speed", OPTION_SPEED, &args.speed_bps, .argument = "SPEED",
	       .help = "of each destination's port (default: the topology's, or 400G)"),
	SAMPLE_OPTION(&args.sample_rate, "1"),
	THRESHOLD_OPTION(&args.threshold),
	TOP_OPTION(&args.top),
	OPTION("samples", OPTION_FLAG, &args.samples,
	       .help = "list each sample instead, RoCE or not, as `tail` would"),
	PAYLOAD_OPTION(&args.payload),
	{},
};

const struct command replay_command = {
	.name = "replay",
	.summary =
		"find flows and incasts in a pcap or pcapng, with the kernel's own code; needs no root",
	.operands = "CAPTURE",
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.more_options = collecting_options,
	.examples = EXAMPLES("fabprobe replay mirror.pcap --speed 100G",
			     "tcpdump -i mlx5_0 -s 192 -c 1000000 -w - | fabprobe replay -"),
	.run = run,
};
