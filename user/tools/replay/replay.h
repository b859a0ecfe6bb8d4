/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs frames through the kernel's receive path, compiled natively, on their own timestamps. */
#pragma once

#include "loader/instance/configure.h"
#include "user/collect/traffic.h"
#include "user/fabric/topology.h"
#include "user/model/coverage.h"
#include "user/model/finding.h"
#include "user/model/incast.h"

#define REPLAY_MAX_SPEEDS 8
#define REPLAY_DEFAULT_SPEED_BPS 400000000000ULL

struct replay_options {
	const struct topology *topology; /* or NULL */
	uint64_t speed_bps;		 /* 0: each destination's by the topology, or the default */
	uint32_t sample_rate;
	double incast_threshold;
	struct collection collection; /* but for its senders, speed and ports */
};

/* Thresholds belong to a port, so there is an engine for each speed that a destination may have. */
struct replay_engine {
	struct instance *instance;
	uint64_t speed_bps;
	uint64_t harvested; /* incasts */
};

struct replay {
	struct replay_options options;
	struct replay_engine engines[REPLAY_MAX_SPEEDS];
	size_t engine_count;
	uint64_t frames, first_ns, last_ns;
	uint64_t steps_back; /* frames dated well before an earlier one */
	incasts_t incasts;
	struct traffic traffic;
	struct sampling_coverage sampling;
	agents_t agents;
	findings_t findings;
	struct arena arena;
};

void replay_begin(struct replay *replay, const struct replay_options *options);
/* A frame_handler. */
void replay_frame(void *replay, const uint8_t *frame, uint32_t len, uint64_t wall_ns);
/* A capture, or a file that is one bare sFlow datagram. */
int replay_file(struct replay *replay, const char *path);
/* Fills in the incasts and the traffic. */
void replay_end(struct replay *replay);
void replay_free(struct replay *replay);
