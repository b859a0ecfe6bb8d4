/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Runs a fabric's hosts one after another. A host that meets nothing but ordinary life does exactly
 * the same in every scenario of one seed, so its snapshots are kept and it is run only once.
 */
#pragma once

#include "selftests/sim/scenario.h"

#define MAX_ROUNDS 3

/* One host's snapshots, as lines of JSON. */
struct host_output {
	char *rounds[MAX_ROUNDS];
};

/* The undisturbed hosts of all scenarios that are shaped and timed like one. */
struct baseline {
	const struct scenario *like;
	struct host_output *hosts; /* by node */
	size_t node_count;
};

struct runner {
	uint64_t seed;
	VEC(struct baseline) baselines;
};

/* Writes each round's snapshots to its file. */
int runner_run(struct runner *runner, const struct scenario *scenario, struct fabric *fabric,
	       FILE *const *rounds);
void runner_free(struct runner *runner);

static inline uint32_t scenario_rounds(const struct scenario *scenario)
{
	return MAX(scenario->rounds, 1);
}
