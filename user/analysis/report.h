/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Findings from a fleet's snapshots. Making them does no I/O. */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/analysis/infiniband/fabric.h"
#include "user/analysis/link/coverage.h"
#include "user/analysis/nic.h"
#include "user/model/finding.h"
#include "user/model/gap.h"

#define DEFAULT_MIN_LOSS 1e-4

struct unknown_link {
	struct link_name link;
	bool unprobed; /* no path crosses it; otherwise none that does got through */
};

struct report_options {
	const struct topology *topology;  /* or NULL */
	const struct names *nodes;	  /* the only nodes expected to report, or NULL for all */
	const struct evidence_gaps *gaps; /* or NULL; they must outlive the report */
	const struct names *drained;	  /* nodes and ports, besides the topology's; or NULL */
	double min_loss;
	bool host_scope; /* only the reporting nodes' own links can fail */
	bool one_node;	 /* nobody else was asked, so nobody else is silent */
};

/* Names belong to the fleet and the topology. */
struct report {
	findings_t findings; /* worst first */
	incasts_t incasts;   /* collisions follow the incasts */
	struct sampling_coverage sampling;
	struct nic_roles nic_roles;
	struct counter_coverage counters;
	struct ib_fabrics ib_fabrics;
	VEC(struct unknown_link) unknown;
	size_t nodes, paths, healthy_links, faulty_links;
	uint64_t sent, lost;
	uint64_t time_ms, window_ms;
	double background;
	const char *const *notes;
	size_t note_count;
	struct arena arena;
};

void report_make(const struct fleet *fleet, const struct report_options *options,
		 struct report *report);
void report_free(struct report *report);
#define AUTO_REPORT CLEANUP(report_free)

/* EXIT_FINDINGS if any finding is a failure or a warning. */
enum exit_status report_status(const struct report *report);
