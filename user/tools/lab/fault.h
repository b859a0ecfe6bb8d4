/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Faults in a lab. They are silent: every link keeps its carrier. */
#pragma once

#include "user/tools/lab/counters.h"

struct fault_target {
	uint32_t link; /* or NONE, and then `node` is a switch */
	uint32_t node;
	uint32_t from; /* the link's port that was named first */
};

/* "node:port" is that port's link; two nodes are the link between them; one node is a switch. */
int fault_find_target(const struct lab *lab, const char *first, const char *second,
		      struct fault_target *target);
const char *fault_target_name(struct lab *lab, const struct fault_target *target);

/*
 * Loss and corruption are shares of what goes out and back over a link, or of what a switch should
 * forward. A fault that is all zeros heals its target.
 */
struct fault {
	double loss;
	double corruption;
	double bit_error_rate; /* a frame with an error is dropped */
	uint32_t mtu;
	bool one_class;
	uint8_t dscp;
	bool one_way;
	bool transit;
	double flows;	   /* the share of flows that suffer; 0 is all */
	double port_pairs; /* likewise of a switch's pairs of ports */
	uint64_t burst_ns, period_ns;
	/* The link's switch ports are shaped to its speed, with this buffer. */
	uint32_t queue_bytes;
	bool detour; /* the routes to other switches' SIDs go round the link */
	enum counter_fault counters;
};

int fault_set(struct lab *lab, const struct fault_target *target, const struct fault *fault);
int faults_clear(struct lab *lab);
