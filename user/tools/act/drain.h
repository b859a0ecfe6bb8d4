/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Decides whether a part may be drained, and says what that would cost. */
#pragma once

#include "user/analysis/capacity.h"
#include "user/model/incident.h"

struct drain_assessment {
	const struct topology *topology;
	struct drain_effect effect;

	/* The running jobs that would lose capacity; known only where Slurm can be asked. */
	bool jobs_known;
	struct names jobs;
};

/* Sets the drain's node or link from a name that the user has given. */
int drain_find_part(const struct topology *topology, const char *name, struct drain *drain);
/* Fills in the assessment's jobs, once its effect is known. */
void drain_find_jobs(struct drain_assessment *assessment);
void drain_assessment_free(struct drain_assessment *assessment);

/* "leaf1 would be left with 50% of its paths", for an effect that has a loss. */
const char *drain_worst_text(const struct topology *topology, const struct drain_effect *effect,
			     struct arena *arena);
