/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the few host ports whose settings differ from those of their peers. */
#pragma once

#include "user/analysis/link/graph.h"

/* Adds one finding for each host that has such ports. `topology` may be NULL. */
void drift_findings(const struct link_graph *graph, const struct topology *topology,
		    findings_t *findings);
