/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Follows pauses to their roots. A paused port waits for some port of the switch that pauses it:
 * one that is paused in turn, or one that is full. The chain ends at a full port, at a host, or in
 * a cycle.
 */
#pragma once

#include "user/analysis/link/pause_share.h"

enum root_kind {
	ROOT_HOST,
	ROOT_FULL_PORT,
	ROOT_CYCLE,
	ROOT_SWITCH, /* it pauses, though none of its ports is paused or full on average */
	ROOT_UNSEEN, /* the pauses come from where no counters are known */
};

struct storm {
	enum root_kind kind;
	uint32_t port; /* of the host, the full one, or one of the cycle; else the pausing one */
	struct pause_share at_root; /* of the direction that the root holds up most */
	VEC(uint32_t) ports;	    /* those that wait, the nearest first */
	size_t cycle_len;	    /* the first so many of them wait for each other */
	bool deadlocked;
	bool recorded;	/* samples have shown an incast or a collision at the full port */
	size_t rivals;	/* other full ports of the switch, which would explain it as well */
	size_t guessed; /* ports whose pauses could not be followed all the way here */
	double peak;	/* the largest weight among them all */
};

struct storms {
	const struct link_graph *graph;
	struct pause_shares shares;
	VEC(struct storm) list; /* those whose peak is under STORM_SHARE are no finding */
	uint32_t *storm_of;	/* by port: its place in the list, or NONE */
	uint32_t *waits_on;	/* by port: the next one towards the root, or NONE */
};

/* `incasts` are those of the last moments. */
void storms_find(struct storms *storms, const struct link_graph *graph, const incasts_t *incasts);
void storms_free(struct storms *storms);

/* The storm that holds the port up or has it as its full root, if it is a finding; else NULL. */
const struct storm *storm_at(const struct storms *storms, uint32_t port);
void storm_findings(const struct storms *storms, findings_t *findings);
