/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Pass, fail or inconclusive for each link, from the results of an acceptance run. Does no I/O. */
#pragma once

#include "user/analysis/report.h"

enum outcome {
	OUTCOME_FAIL,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_PASS,
	OUTCOME_DRAINED,
	OUTCOMES,
};

struct link_verdict {
	struct link_name link;
	enum outcome outcome;
	double bound; /* the 95% upper bound of its loss; 1 if nothing is proven */
	uint64_t sent, lost;
	const char *kind; /* the kind of finding that failed the link */
	const char *reason;
};

struct acceptance {
	double max_loss;
	enum outcome outcome;
	size_t counts[OUTCOMES];
	VEC(struct link_verdict) links;	    /* worst first */
	VEC(const struct finding *) others; /* failures that are no single link's */
	struct report report;
};

/* How many probes prove a link, if it loses no more than two. */
uint64_t acceptance_probes(double max_loss);

/* With `whole_fabric`, each link of the topology gets a verdict; otherwise each probed link. */
void acceptance_make(struct fleet *fleet, const struct topology *topology, bool whole_fabric,
		     double max_loss, struct acceptance *acceptance);
void acceptance_free(struct acceptance *acceptance);

const char *outcome_name(enum outcome outcome);
