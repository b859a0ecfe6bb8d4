/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What has been read of one node over the window, and what the sink is told of it. */
#pragma once

#include "user/collect/prometheus/reading.h"
#include "user/collect/sink.h"

struct node_history {
	const char *name;
	bool listed_at_start;
	VEC(readings_t) answers;     /* owns every reading */
	struct reading *start, *end; /* NULL where the node had no metrics */
	VEC(struct reading *) steps; /* those to be summed, in order of time */
	const char *namesake;	     /* the source of another machine with the same name */
	bool doubled;		     /* another source agrees with ours, and may be either */
};

/* The doubts that are said once for all the nodes that share them. */
enum doubt {
	DOUBT_RESTARTED,
	DOUBT_FELL,
	DOUBT_LATE,
	DOUBT_FROZEN,
	DOUBT_DOUBLED,
	DOUBTS,
};

struct doubts {
	struct {
		size_t nodes;
		const char *first;
	} of[DOUBTS];
};

/*
 * Takes over a moment's readings, and returns the one to go by, or NULL. The window's end must come
 * first, since later choices keep to its source.
 */
struct reading *history_choose(struct node_history *history, readings_t *readings);
/* Sums the steps, and gives the sink the snapshot and its gaps. */
int history_hand_over(struct node_history *history, uint64_t from_ms,
		      const struct snapshot_sink *sink, struct doubts *doubts);
void history_free(struct node_history *history);
void doubts_remark(const struct doubts *doubts, const struct snapshot_sink *sink);
