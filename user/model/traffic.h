/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an instance has received: its RoCE flows and its counters. */
#pragma once
#include "maps/counters.h"
#include "user/lib/units.h"
#include "user/lib/vec.h"
#include "user/model/queue_pair.h"

#define DEFAULT_FLOWS_SHOWN 30
/* The 32 NAK codes of an AETH, and then the 32 reasons of an MRC NACK. */
#define NAK_REASONS 64

struct traffic {
	/* Largest first, each counted once however many switches saw it. Times are wall-clock. */
	VEC(struct fp_flow) flows;
	struct fp_counters counters;
	uint32_t sample_rate;
	uint64_t speed_bps;	    /* of the fastest port */
	queue_pair_owners_t owners; /* of this machine's queue pairs, where they were asked for */
};

void traffic_free(struct traffic *traffic);
/* Whether any sample source has seen RoCE. */
bool traffic_has_roce(const struct traffic *traffic);

/* The process on this machine that the flow goes to, or NULL. */
const struct queue_pair_owner *flow_owner(const struct traffic *traffic,
					  const struct fp_flow *flow);
/* The flow's mean rate between its first and last sample, or 0 if they coincide. */
double flow_bps(const struct fp_flow *flow);
/* Whether the flow has carried a tenth of the fastest port for at least 100 ms. */
bool flow_is_elephant(const struct traffic *traffic, const struct fp_flow *flow);
/* Estimates how many entropy values the flow has used. */
uint64_t flow_entropies(const struct fp_flow *flow);

/* Sums the RoCE that came whole or mirrored over all DSCPs. */
struct fp_class_counters roce_totals(const struct fp_counters *counters);
/* The count and the name of a NAK reason below NAK_REASONS. */
uint64_t naks_for(const struct fp_counters *counters, size_t reason);
struct short_text nak_name(size_t reason);
/* The name under which received packets are counted, and what that name means. */
const char *reason_name(enum fp_reason reason);
const char *reason_meaning(enum fp_reason reason);
/* Where a packet was seen, as JSON says it. */
const char *vantage_name(enum fp_vantage vantage);
