/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gathers the evidence and makes a report of it, for `report` and the commands that act on one. */
#pragma once

#include "user/analysis/report.h"
#include "user/cli/command.h"
#include "user/model/incident.h"

struct analysis {
	struct topology *topology;
	struct names nodes;
	struct fleet fleet;
	struct evidence_gaps gaps;
	struct snapshot own;  /* if the evidence is this node's maps */
	struct drains drains; /* those in force at the time of the evidence */
	struct report report;
	size_t skipped;
};

extern const struct option analysis_options[];

bool analysis_has_topology(void);
/* The file that --db names, or NULL. */
const char *analysis_journal_path(void);
/* Whether the evidence is this node's maps, for want of snapshots and of --prometheus. */
bool analysis_reads_own_maps(const struct invocation *call);
/* From Prometheus, from the operands as snapshots, or else from this node's maps. */
int analysis_run(const struct invocation *call, struct analysis *analysis);
void analysis_free(struct analysis *analysis);
#define AUTO_ANALYSIS CLEANUP(analysis_free)
