/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node's counters, and a report's findings, as metrics. */
#pragma once

#include "user/analysis/report.h"
#include "user/lib/output/exposition.h"

/* The snapshot is the instance's, up to now. */
void metrics_of_node(const struct instance *instance, const struct snapshot *snapshot,
		     const struct fp_counters *counters, struct exposition *out);
/* Of a node that has nothing attached. */
void metrics_of_infiniband(const struct snapshot *snapshot, struct exposition *out);
void metrics_of_report(const struct report *report, struct exposition *out);
