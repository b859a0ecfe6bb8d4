/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a switch's sFlow can show, going by what really arrives, and what to set
 * if that is too little.
 */
#pragma once
#include "maps/collector.h"
#include "user/model/coverage.h"
#include "user/model/finding.h"

/* What the collector's tables hold on one sFlow agent. */
struct sflow_evidence {
	const struct fp_agent *agent;
	const struct fp_switch *state;
	uint64_t now_ns;
	uint64_t wanted_ns; /* the shortest incast that the operator wants to see */
	double threshold;
	bool port_lacks_speed; /* state->unjudged_ifindex has none yet */
};

/* Fills in the agent's coverage, shortfalls and advice. The advice is allocated in `arena`. */
void sflow_assess(const struct sflow_evidence *evidence, struct agent *agent, struct arena *arena);
/* By how much a switch's flows must be scaled for the samples that it loses; 1 if it loses none. */
double sflow_missing_factor(const struct fp_agent *agent, const struct fp_switch *state);
/* Adds a finding for each piece of the agents' advice. Its texts are allocated in `arena`. */
void agents_add_findings(const agents_t *agents, struct arena *arena, findings_t *findings);
