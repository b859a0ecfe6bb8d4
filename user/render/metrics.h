/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node's counters, and a report's findings, as metrics. */
#pragma once

#include "user/analysis/report.h"
#include "user/lib/output/exposition.h"
#include "user/model/status.h"

/* The status and the snapshot are of one instance, and the snapshot ends now. */
void metrics_of_node(const struct status *status, const struct snapshot *snapshot,
		     struct exposition *out);
void metrics_of_report(const struct report *report, struct exposition *out);
