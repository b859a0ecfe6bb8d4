/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stands between `--exec-for drain` and the fabric, and lets only safe drains through. */
#pragma once

#include "user/analysis/report.h"
#include "user/model/incident.h"

struct drain_guard {
	const struct topology *topology;
	const char *journal_path; /* or NULL */
	double min_share;
	uint64_t most_at_once; /* 0 for a limit that follows from the fabric's size */
	bool dry_run;

	/* drain_guard_begin() sets the rest. */
	uint64_t time_ms;
	struct drains out;   /* what is drained or down, or has been let through */
	const char *breaker; /* why nothing may be drained, or NULL */
};

int drain_guard_begin(struct drain_guard *guard, const struct report *report);
/* Returns NULL if the finding's parts may be drained, or else why not. */
const char *drain_guard_objection(struct drain_guard *guard, const struct finding *finding);
/* Records the finding's parts as drained, so that later checks count them. */
int drain_guard_record(struct drain_guard *guard, const struct finding *finding);
void drain_guard_end(struct drain_guard *guard);
