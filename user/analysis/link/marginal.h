/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One verdict for each link, from the errors and the light at both its ends. */
#pragma once

#include "user/analysis/link/repair.h"

struct link_verdicts {
	const struct link_graph *graph;
	struct reception *receptions; /* by port */
	bool *told; /* by port: a finding of the probes carries its link's verdict */
};

/* What the two ends of a link show together. */
struct link_state {
	enum grade grade;
	double errors_per_s;
	const char *text; /* NULL if the link is clean */
};

void link_verdicts_make(struct link_verdicts *verdicts, const struct link_graph *graph,
			uint64_t window_ms);
void link_verdicts_free(struct link_verdicts *verdicts);

/* `port` is either end. */
struct link_state link_state_of(const struct link_verdicts *verdicts, uint32_t port);
/* Gives a finding the ends and modules of its link, whose first end is `port`. */
void finding_add_ends(const struct link_graph *graph, uint32_t port, struct finding *finding);
/* Marks the finding as marginal, and gives it the repair as its next step. Set its action first. */
void finding_add_repair(const struct link_verdicts *verdicts, uint32_t port,
			struct finding *finding);
/* Adds a finding for each link that is not clean, unless another has told of it. */
void marginal_findings(const struct link_verdicts *verdicts, findings_t *findings);
