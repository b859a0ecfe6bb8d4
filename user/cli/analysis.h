/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gathers the evidence and makes a report of it, for `report` and the commands that act on one. */
#pragma once

#include "user/analysis/report.h"
#include "user/cli/command.h"
#include "user/model/incident.h"

struct analysis {
	struct topology *topology;
	struct host_index node_index; /* of `nodes`, made when it is first needed */
	struct names nodes;	      /* those that --nodes names */
	struct fleet fleet;
	struct evidence_gaps gaps;
	struct snapshot own;  /* if the evidence is this node's maps */
	struct drains drains; /* those in force at the time of the evidence */
	struct report report;
	uint64_t overshoot_ms; /* how long after the period's end Prometheus is read; may be set */
	size_t skipped;
	bool prepared;
};

extern const struct option analysis_options[];

bool analysis_has_topology(void);
bool analysis_has_host_scope(void);
/* The file that --db names, or NULL. */
const char *analysis_journal_path(void);
/* Whether the evidence is this node's maps, for want of any other source. */
bool analysis_reads_own_maps(const struct invocation *call);
/* Reads the topology and --nodes, for a caller that needs them before analysis_run(). */
int analysis_prepare(struct analysis *analysis);
/* Takes the period's ends for those that the options leave open, and returns the result. */
struct period analysis_default_period(const struct period *period);
/*
 * Takes the evidence from Prometheus, from --gather or the operands as snapshots, or else from this
 * node's maps. Returns -ENODATA if none of it is of the nodes and the period that were asked about.
 */
int analysis_run(const struct invocation *call, struct analysis *analysis);
void analysis_free(struct analysis *analysis);
#define AUTO_ANALYSIS CLEANUP(analysis_free)
