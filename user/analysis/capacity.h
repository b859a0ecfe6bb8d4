/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Whether a drain leaves enough capacity. As in CorrOpt (SIGCOMM 2017), a leaf's capacity is the
 * number of its paths up to the top tier, which are counted tier by tier in one pass over the
 * links.
 */
#pragma once

#include "user/fabric/topology.h"

#define DEFAULT_MIN_SHARE 0.75

/* A node that a drain takes capacity from. Shares are of what it has with everything in service. */
struct capacity_loss {
	uint32_t node;
	double share_before, share;
	bool too_low;
};

struct drain_effect {
	VEC(struct capacity_loss) losses; /* the lowest share first */
	bool safe;			  /* no share is too low */
};

/*
 * Works out the effect of draining `parts`, with `down` and what the topology has drained already
 * out of service. Each name is a node's, or a port's that stands for its link.
 */
void capacity_assess(const struct topology *topology, const struct names *down,
		     const struct names *parts, double min_share, struct drain_effect *effect);
void drain_effect_free(struct drain_effect *effect);
