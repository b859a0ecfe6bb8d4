/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A simulated fabric: a topology, and impairments that each have a place and a time. Its state is
 * a pure function of the time, so hosts can be run one after another and still meet the same
 * bursts.
 */
#pragma once

#include "user/fabric/topology.h"

#define US FP_NS_PER_US
#define MS FP_NS_PER_MS
#define SECONDS FP_NS_PER_S
#define NEVER UINT64_MAX

/* The wall clock at simulated time 0. */
#define EPOCH_NS (1798000000 * SECONDS)

/* Which of the packets that cross a switch an impairment applies to. */
enum selector {
	SELECT_ALL,
	SELECT_FLOWS,	   /* by addresses, flow label and source port */
	SELECT_PORT_PAIRS, /* by ingress and egress port */
	SELECT_TENANTS,	   /* what passes between a switch of even number and one of odd number */
};

/* Bursts start at random, one in each period, and last from half to 1.5 times `length_ns`. */
struct bursts {
	uint64_t period_ns; /* 0: the impairment is steady */
	uint64_t length_ns;
	uint64_t ramp_ns; /* the queue takes up to this long to fill, and as long to drain */
	uint64_t key;	  /* impairments with one key burst together; 0 draws a new key */
};

struct impairment {
	uint64_t from_ns;
	uint64_t until_ns; /* 0: it never ends */
	struct bursts bursts;
	double loss; /* of each packet that crosses */
	double bit_error_rate;
	uint64_t delay_ns;
	uint64_t jitter_ns; /* the mean of a further, exponential delay */
	uint32_t extra_hops;
	bool no_carrier; /* of a host's port: it cannot send */
	bool recorded;	 /* of a leaf's port to a host: the host records each burst as an incast */
	enum selector selector;
	double share; /* that the selector picks */

	uint32_t cause; /* set by fabric_impair_*() */
	uint32_t next;	/* at the same place */
};

/* The first cause of every fabric: cables, and the faintest background loss. */
#define CAUSE_ORDINARY_LIFE 0

/* What a report is judged against. The impairments added after a cause belong to it. */
struct cause {
	const char *what;  /* for people */
	const char *kinds; /* the finding kinds that name it, space-separated; NULL if none need */
	bool hardware;	   /* draining it is right */
	bool has_node;
	uint32_t node;
	VEC(uint32_t) links;
	double loss;	     /* out and back, where a finding's estimate can be checked; else 0 */
	uint64_t probes_hit; /* lost or rerouted by it, within the window of a snapshot */
};

struct host_traits {
	bool off;		/* it takes no snapshot */
	uint64_t boot_ns;	/* it attaches then */
	double missed_ticks;	/* a share */
	double stalls_per_tick; /* of its whole CPU, for up to 300 ms */
	uint32_t slowness;	/* multiplies its CPU time per probe; 0 is 1 */
	/* When each of its receive queues goes unserved. With no period, it has only one. */
	struct bursts queue_holds;
};

struct fabric {
	struct topology *topology;
	VEC(struct impairment) impairments;
	VEC(struct cause) causes;
	uint32_t *at_port;	   /* the first impairment of what leaves by each port, or NONE */
	uint32_t *at_node;	   /* likewise of what each switch forwards or host receives */
	struct host_traits *hosts; /* by node */
	uint64_t key;
};

/* Takes over the topology. */
void fabric_init(struct fabric *fabric, struct topology *topology);
void fabric_free(struct fabric *fabric);

/* The result is good until the next call. */
struct cause *fabric_add_cause(struct fabric *fabric, struct cause cause);
void fabric_impair_port(struct fabric *fabric, uint32_t port, struct impairment impairment);
void fabric_impair_node(struct fabric *fabric, uint32_t node, struct impairment impairment);
/* Both directions, with common bursts. `impairment.loss` is that of a probe out and back. */
void fabric_impair_link(struct fabric *fabric, uint32_t link, struct impairment impairment);

struct burst {
	uint64_t start_ns, end_ns; /* of the loss, during which the queue is full */
	uint64_t ramp_ns;
	uint64_t period_end_ns;
};

/* The burst of the period that holds `time_ns`. */
struct burst burst_near(const struct bursts *bursts, uint64_t time_ns);

struct activity {
	bool dropping;
	double queue;	   /* the share of the impairment's delay that applies, from 0 to 1 */
	uint64_t until_ns; /* it stays like this at least until then */
};

struct activity impairment_at(const struct impairment *impairment, uint64_t time_ns);

/* Whether it does anything at all before `time_ns`. */
bool impairment_acts_before(const struct impairment *impairment, uint64_t time_ns);

/* A hash as a number in [0, 1). */
static inline double hash_unit(uint64_t hash)
{
	return (double)(hash >> 11) * 0x1p-53;
}
