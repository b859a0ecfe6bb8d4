/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the ends of links add to a report: findings of their own, and a second opinion on probes. */
#pragma once

#include "user/analysis/link/coverage.h"
#include "user/analysis/link/marginal.h"
#include "user/analysis/link/storm.h"

struct link_evidence {
	const struct fleet *fleet;
	const struct topology *topology;
	struct link_graph graph;
	struct link_verdicts verdicts;
	struct storms storms;
	bool *faulty; /* the report's, by part of the fleet */
};

/* The caller sets the fleet, the topology and `faulty`. The findings' texts go into `arena`. */
void link_evidence_judge(struct link_evidence *evidence, const incasts_t *incasts,
			 struct arena *arena);
void link_evidence_free(struct link_evidence *evidence);

/*
 * Holds a finding of the probes against the counters, and corrects it. Returns false if it only
 * blames the victims of a pause storm.
 */
bool link_evidence_review(struct link_evidence *evidence, struct finding *finding);
/* Adds the findings that are left to make, once all those of the probes have been reviewed. */
void link_evidence_findings(struct link_evidence *evidence, findings_t *findings);
struct counter_coverage link_evidence_coverage(const struct link_evidence *evidence);

/* Sets whether the report counts the link as faulty, if probes cross it. */
void link_evidence_blame(struct link_evidence *evidence, const struct link_name *link, bool faulty);
