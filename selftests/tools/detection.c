// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * How often incasts are found at a 400G port, and how often a busy port raises one, for switches as
 * they ship. Usage: detection [RUNS]. Exits with 1 if any run misses an incast or raises a false
 * one.
 */
#include <math.h>
#include <stdio.h>

#include "selftests/support/random.h"
#include "selftests/support/switch_model.h"
#include "user/tools/replay/replay.h"

#define EPOCH_NS 1798000000000000000ULL
#define TARGET 200
#define PORT 9
#define BUSY 0.6
#define FULL 0.95

static const struct setting {
	const char *name;
	double seconds; /* of the incast */
	double policer, poll_s;
	uint32_t rate;
	uint32_t other_ports; /* they are busy too, each with two senders, and share the policer */
	bool real_pool, no_output_port;
} settings[] = {
	{ "1 in 400,000", 20, .rate = 400000 },
	{ "1 in 400,000, no output port", 20, .rate = 400000, .no_output_port = true },
	{ "1 in 400,000, polls every 20 s", 20, .rate = 400000, .poll_s = 20 },
	{ "1 in 1,048,576", 60, .rate = 1 << 20 },
	{ "1 in 1,048,576, real pool", 60, .rate = 1 << 20, .real_pool = true, .poll_s = 2 },
	{ "1 in 4,096, policer, polls every 5 s", 11, .rate = 4096, .policer = 1000, .poll_s = 5 },
	{ "1 in 50,000, policer, 20 busy ports, polls every 20 s", 41, .rate = 50000,
	  .policer = 1000, .poll_s = 20, .other_ports = 20 },
	{ "1 in 4,096, policer, real pool", 5, .rate = 4096, .policer = 1000, .real_pool = true },
};

struct result {
	unsigned int found, split, false_alarms;
	unsigned int sources, sources_in_bounds, durations_in_bounds;
};

static struct switch_model model;
static struct replay replay;
/* The latest run. */
static struct {
	double start_s, background;
} truth;

static void deliver(const struct bytes *frame, double time_s)
{
	replay_frame(&replay, frame->data, frame->len, EPOCH_NS + (uint64_t)(time_s * 1e9));
}

/* The port carries `background` before and after `load`. Returns the number of senders. */
static uint32_t play(const struct setting *setting, double background, double load)
{
	struct replay_options options = {
		.speed_bps = MODEL_PORT_BPS,
		.sample_rate = 1,
		.incast_threshold = DEFAULT_INCAST_THRESHOLD,
		.collection.max_flows = FP_LOCAL_FLOWS,
	};
	uint32_t senders = 3 + random_below(5);

	replay_free(&replay);
	replay_begin(&replay, &options);
	model = (struct switch_model){
		.agent = 1,
		.rate = setting->rate,
		.policer = setting->policer,
		.poll_s = setting->poll_s,
		/* hsflowd flushes four times a second at most. */
		.flush_s = 0.25,
		.real_pool = setting->real_pool,
		.no_output_port = setting->no_output_port,
		.deliver = deliver,
	};
	model_add_senders(&model, senders, TARGET, PORT, background);
	for (uint32_t port = PORT + 1; port <= PORT + setting->other_ports; port++)
		model_add_senders(&model, 2, TARGET + port, port, BUSY);
	model_run(&model, setting->seconds * (0.5 + random_unit() / 2));
	truth.start_s = model.now_s;
	truth.background = background;
	model_set_load(&model, PORT, load);
	model_run(&model, setting->seconds);
	model_set_load(&model, PORT, background);
	model_run(&model, setting->seconds / 2);
	replay_end(&replay);
	return senders;
}

/* The port's true mean rate over the time that the record gives. */
static double true_bps(const struct setting *setting, const struct incast *incast)
{
	double from_s = (double)incast->time_ms / 1e3 - EPOCH_NS / 1e9,
	       seconds = incast->duration_ms / 1e3;
	double full_s = fmin(from_s + seconds, truth.start_s + setting->seconds) -
			fmax(from_s, truth.start_s);

	return MODEL_PORT_BPS * (truth.background + (FULL - truth.background) * full_s / seconds);
}

static void judge_incast(const struct setting *setting, uint32_t senders, struct result *result)
{
	unsigned int hits = 0;

	vec_for_each(incast, &replay.incasts) {
		if (incast->collision || incast->destination.bytes[15] != TARGET) {
			result->false_alarms++;
			continue;
		}
		if (hits++)
			continue;
		result->durations_in_bounds +=
			fabs(incast->duration_ms - 1000 * setting->seconds) <=
			incast->duration_error_ms;
		for (size_t i = 0; i < incast->source_count; i++, result->sources++)
			result->sources_in_bounds += fabs(incast->sources[i].bps -
							  true_bps(setting, incast) / senders) <=
						     incast->sources[i].error_bps;
	}
	result->found += hits > 0;
	result->split += hits > 1;
}

int main(int argc, char **argv)
{
	unsigned int runs = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
	bool failed = false;

	printf("Seeds 1 to %u. Odd runs are idle around the incast, and even ones at 60%%.\n",
	       runs);
	for (const struct setting *setting = settings; setting < settings + ARRAY_SIZE(settings);
	     setting++) {
		struct result result = {};

		for (unsigned int run = 1; run <= runs; run++) {
			random_seed(run);
			judge_incast(setting, play(setting, run % 2 ? 0 : BUSY, FULL), &result);
			play(setting, BUSY, BUSY);
			result.false_alarms += replay.incasts.count;
		}
		printf("%s: %.0f s found in %u (%u split), %u false alarms; within bounds: %u durations, %.0f%% of sources' rates\n",
		       setting->name, setting->seconds, result.found, result.split,
		       result.false_alarms, result.durations_in_bounds,
		       100.0 * result.sources_in_bounds / MAX(result.sources, 1));
		fflush(stdout);
		failed |= result.found < runs || result.false_alarms;
	}
	replay_free(&replay);
	return failed;
}
