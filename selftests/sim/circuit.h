/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ports that one path's probes really cross, out and back, and what happens to them there. */
#pragma once

#include "selftests/sim/fabric.h"
#include "user/fabric/plan/plan.h"

#define SIM_MTU 9000

/* One impairment on the circuit. */
struct hazard {
	const struct impairment *impairment;
	bool returning; /* it lies beyond the reflector */
	bool at_sender; /* it is of the port that the probe is sent from */
	double loss[2]; /* at present, of a small probe and of a large one */
};

/* The sum of the hazards, which holds for probes sent before `until_ns`. */
struct conditions {
	uint64_t until_ns;
	uint64_t flow;
	uint64_t loss[2]; /* out of 2^32, of a small probe and of a large one */
	uint32_t delay_ns, jitter_ns;
	uint32_t extra_hops;
	uint32_t diverted_by; /* the cause of the extra hops, or of the loss of carrier */
	bool no_carrier;
};

struct circuit {
	struct conditions now;
	bool by_flow; /* some hazard picks flows */
	uint64_t identity;
	uint32_t switches;    /* crossed since the hop limit was set */
	uint32_t reflector;   /* a node, or NONE */
	uint32_t replies;     /* that the reflector has numbered */
	uint64_t renumber_ns; /* the reflector boots then, and starts again from 0 */
	uint64_t last_return_ns;
	VEC(struct hazard) hazards;
};

/* Where the planned route has an unknown segment, the switches choose by a hash of the flow. */
void circuit_trace(struct circuit *circuit, const struct fabric *fabric,
		   const struct plan_path *path);
void circuit_trace_far_leaf(struct circuit *circuit, const struct fabric *fabric,
			    const struct plan_path *path, const struct fp_far_leaf_route *far);
void circuit_free(struct circuit *circuit);

enum fate {
	FATE_RETURNS,
	FATE_LOST,
	FATE_NO_CARRIER,
};

struct passage {
	uint64_t time_ns;
	uint64_t flow; /* what the probe's variant changes of its headers */
	uint64_t random;
	bool large;
	bool recorded; /* it is sent within the window of a snapshot */
	/* Set if it returns. */
	uint32_t delay_ns;
	uint32_t hops;
	uint32_t reply_seq;
};

/* Carries one probe. Times never go back. */
enum fate circuit_carry(struct circuit *circuit, struct fabric *fabric, struct passage *passage);

/* An exponential variate of this mean, from eight random bits. */
uint32_t exponential_ns(uint32_t mean_ns, uint8_t random);
