/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All that `top` shows at one moment. It is a copy, so no lock is held between refreshes. */
#pragma once

#include "maps/feed.h"
#include "maps/flow.h"
#include "maps/path.h"
#include "user/analysis/report.h"

#define HISTORY_SECONDS (FP_BUCKETS - 1)

struct second {
	uint32_t sent, lost;
	uint32_t rtt_ns; /* the least RTT; 0 if no probe was timed */
	bool no_carrier;
};

struct top_path {
	const struct snapshot_path *path;
	const char *name;
	const char *port;
	/*
	 * The switch where the path turns, less its plane's prefix, so that planes share columns.
	 */
	const char *column;
	bool own_link;
	enum path_state state;
	double loss;
	struct second history[HISTORY_SECONDS]; /* the oldest first */
};

struct top_flow {
	struct fp_flow flow;
	double bps; /* since the frame before; negative in the first */
};

struct top_event {
	enum fp_record_kind kind;
	uint64_t time_us;
	const char *text;
};

struct frame {
	struct snapshot snapshot;
	struct fleet fleet;
	struct report report;
	VEC(struct top_path) paths;
	VEC(struct top_flow) flows;
	VEC(struct top_event) events; /* the latest first */
	uint64_t taken_ns;
	struct arena arena;
};
