// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "loader/base/clock.h"
#include "loader/instance/feed.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/record.h"
#include "user/lib/output/pcapng.h"
#include "user/lib/stop.h"
#include "user/lib/units.h"
#include "user/model/record.h"
#include "user/render/json/record.h"
#include "user/render/text/record.h"
#include "user/tools/export/privacy.h"

#define ALL_KINDS ((1U << FP_RECORD_KINDS) - 1)
#define SAMPLES (1U << FP_RECORD_SAMPLE)
#define FRAMES (SAMPLES | 1U << FP_RECORD_HEADER)
#define ENOUGH (-ECANCELED)

static struct {
	const char *only, *file;
	uint64_t count, duration_ns, recent;
	bool payload;
} args;

struct tail {
	struct instance *instance;
	struct pcapng capture;
	uint32_t kinds;
	bool json;
	uint64_t seen;
	uint64_t last_recalled; /* an event's id */
};

static int read_kinds(const char *list, uint32_t *kinds)
{
	AUTO_FREE char *copy = xstrdup(list);

	*kinds = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		uint32_t named = 0;

		if (!strcmp(word, "events"))
			named = ALL_KINDS & ~FRAMES;
		else if (!strcmp(word, "samples"))
			named = SAMPLES;

		for (enum fp_record_kind kind = 0; kind < FP_RECORD_KINDS; kind++)
			named |= !strcmp(word, record_kind_name(kind)) << kind;
		if (!named)
			return fail_input(
				"--only has \"%s\"; choose from events, sample, header, path_down, path_lossy, path_recovered and incast",
				word);
		*kinds |= named;
	}
	return 0;
}

static void show(struct tail *tail, const struct fp_record *record)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct fp_sample sample;
	struct record shown;

	if (record_has_frame(record)) {
		sample = *(const struct fp_sample *)record;
		record = &sample.record;
		if (!args.payload)
			sample_blank(&sample);
	}
	if (record_has_frame(record) && args.file) {
		pcapng_add(&tail->capture, &sample, record_port_name(tail->instance, record),
			   record->time_ns + instance_wall_offset_ns(tail->instance));
		return;
	}
	shown = record_collect(tail->instance, record, &arena);
	(tail->json ? record_write : record_print)(&shown);
}

static int on_record(void *context, const struct fp_record *record, size_t size)
{
	struct tail *tail = context;

	if (!record_has_frame(record) &&
	    ((const struct fp_event *)record)->id <= tail->last_recalled)
		return 0;
	show(tail, record);
	return ++tail->seen == args.count ? ENOUGH : 0;
}

/* After subscribing, so that no event falls between the recorder and the feed. */
static void recall(struct tail *tail)
{
	const struct fp_event *log = tail->instance->maps.events;
	uint64_t last = tail->instance->maps.feed->events, first = last + 1;

	for (uint64_t wanted = args.recent; wanted && first > 1 && last + 1 - first < FP_EVENT_LOG;)
		wanted -= tail->kinds >> log[--first % FP_EVENT_LOG].record.kind & 1;
	for (uint64_t id = first; id <= last; id++) {
		struct fp_event event = log[id % FP_EVENT_LOG];

		if (event.id != id)
			continue;
		if (tail->kinds >> event.record.kind & 1)
			show(tail, &event.record);
		tail->last_recalled = id;
	}
}

static int flush(struct tail *tail)
{
	if (fflush(stdout))
		return fail_errno("cannot write to stdout");
	return args.file ? pcapng_flush(&tail->capture) : 0;
}

static int follow(struct tail *tail, struct feed *feed)
{
	uint64_t deadline_ns = args.duration_ns ? monotonic_ns() + args.duration_ns : UINT64_MAX;
	int err = flush(tail);

	/* The last round collects what arrived before the signal or the deadline. */
	for (bool last = false; !err && !last;) {
		last = stop_requested() || monotonic_ns() >= deadline_ns;
		err = feed_poll(feed);
		last |= err == ENOUGH;
		if (!err || err == ENOUGH)
			err = flush(tail);
	}
	feed_tell_losses(feed);
	return err;
}

static int open_capture(struct tail *tail)
{
	const struct fp_port *ports = tail->instance->maps.config->ports;
	int err = pcapng_open(&tail->capture, args.file);

	/* libpcap refuses a file without an interface, which a quiet capture would be. */
	for (uint32_t i = 0; i < FP_MAX_PORTS && !err; i++)
		if (ports[i].ifindex)
			pcapng_interface(&tail->capture, i, ports[i].name);
	return err;
}

static int listen_to(struct tail *tail)
{
	CLEANUP(feed_close) struct feed *feed = NULL;
	int err;

	stop_catch();
	err = feed_open(tail->instance, tail->kinds, on_record, tail, &feed);
	instance_unlock(tail->instance);
	/* Only now, so that a tail that cannot start does not empty an earlier capture. */
	if (!err && args.file)
		err = open_capture(tail);
	if (err)
		return err;
	notice("listening to %s", tail->instance->maps.config->node);
	recall(tail);
	return follow(tail, feed);
}

static int run(const struct invocation *call)
{
	bool to_stdout = args.file && !strcmp(args.file, "-");
	struct tail tail = { .kinds = to_stdout ? SAMPLES : ALL_KINDS & ~(1U << FP_RECORD_HEADER),
			     .json = call->json };
	int err = args.only ? read_kinds(args.only, &tail.kinds) : 0;

	if (err)
		return err;
	if (args.file && !(tail.kinds & FRAMES))
		return fail_input("-w writes samples, which --only leaves out");
	if (to_stdout && (tail.kinds & ~FRAMES || isatty(STDOUT_FILENO)))
		return fail_input(
			"-w - puts the capture on stdout, which must be a pipe or file and can carry no events");
	err = instance_open(call->pin_root, &tail.instance);
	if (!err)
		err = listen_to(&tail);
	pcapng_close(&tail.capture);
	instance_close(&tail.instance);
	return err;
}

static const struct option options[] = {
	OPTION("only", OPTION_TEXT, &args.only, .argument = "KIND,...",
	       .help = "events, or any of sample, header, path_down, path_lossy, path_recovered, incast"),
	OPTION("write", OPTION_TEXT, &args.file, .letter = 'w', .argument = "FILE",
	       .help = "write the samples there as pcapng"),
	PAYLOAD_OPTION(&args.payload),
	OPTION("recent", OPTION_COUNT, &args.recent, .letter = 'n', .argument = "N",
	       .help = "first show the last N events on record"),
	OPTION("count", OPTION_COUNT, &args.count, .letter = 'c', .argument = "N",
	       .help = "stop after N new records"),
	OPTION("duration", OPTION_DURATION, &args.duration_ns, .argument = "TIME",
	       .help = "stop after this long"),
	{},
};

const struct command tail_command = {
	.name = "tail",
	.summary = "follow path events, incasts and sampled RoCE headers as they happen",
	.options = options,
	.examples = EXAMPLES("fabprobe tail --only events -n 20",
			     "fabprobe tail -w roce.pcapng --duration 10s"),
	.run = run,
};
