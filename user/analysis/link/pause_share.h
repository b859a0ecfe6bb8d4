/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * For how much of the time each port is kept from sending. Agents disagree on whether a PFC request
 * is a frame sent or a frame received, so that is settled for each switch against its neighbours.
 */
#pragma once

#include "user/analysis/link/graph.h"

/* A storm holds some port for at least this share of the time. */
#define STORM_SHARE 0.1

enum convention {
	CONVENTION_UNSETTLED,
	CONVENTION_REQUESTS_SENT,
	CONVENTION_REQUESTS_RECEIVED,
};

/* One direction of a link, from the port that sends the data. */
struct pause_share {
	bool known;
	bool at_most; /* `share` is a bound from a count of frames */
	double share;
	double weight; /* the share, with a bound discounted to compare with measured ones */
	double frames_per_s;
	bool watchdog;	/* an end's watchdog found the port stopped */
	bool unsettled; /* many pauses cross the link, and no end says in which direction */
	double load;	/* the share of its speed that it sent at; NAN if that is not known */
	bool still;	/* it sent next to nothing, for two polls running */
};

struct pause_shares {
	struct pause_share *of; /* by port */
	uint8_t *conventions;	/* by node */
};

void pause_shares_find(struct pause_shares *shares, const struct link_graph *graph);
void pause_shares_free(struct pause_shares *shares);
/* The same for what a port receives, where its peer is not known. */
struct pause_share pause_share_into(const struct pause_shares *shares,
				    const struct link_graph *graph, uint32_t port);
