/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Once loss is located: whether it is damage, congestion or a passing burst, and when it began. */
#pragma once

#include "user/analysis/locate/cause.h"

/* Queues seldom add up to more loss than this. */
#define LOSS_BEYOND_QUEUES 0.01

/* A path across a lossy part, and the share of its losses that the model lays on that part. */
struct loss_share {
	uint32_t path;
	double share;
	double weight; /* how many times it crosses the part, out and back */
};

typedef VEC(struct loss_share) loss_shares_t;

struct queueing {
	double buckets; /* the share of time buckets whose highest RTT shows a queue */
	double probes;	/* the share of probes that came back delayed */
};

/* Returns whether the path lost follow-up probes in runs, which steady loss does not do. */
bool followups_met_bursts(const struct probe_counts *counts);
/* Returns how often the paths that lost nothing met a queue. */
struct queueing queueing_of_fleet(const struct fleet *fleet);
/* Sets the reading of a cause of loss. `usual` is queueing_of_fleet(). */
void loss_assess(const struct fleet *fleet, const loss_shares_t *paths,
		 const struct queueing *usual, struct cause *cause);
/* If the loss began within the window, dates it and gives the cause its loss since then. */
bool loss_find_onset(const struct fleet *fleet, const loss_shares_t *paths, struct cause *cause);
/* Follow-up probes are sent after losses, so they overstate loss that comes and goes. */
void loss_remove_followup_bias(const struct fleet *fleet, const loss_shares_t *paths,
			       struct cause *cause);
