/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Nodes that should have sent a snapshot, and did not. */
#pragma once

#include "user/analysis/locate/locate.h"
#include "user/analysis/report.h"

/*
 * Returns the reporter, or NONE, for each of the names. A node may call itself by another form of
 * its name, but no snapshot counts for two names. The caller frees the result.
 */
uint32_t *match_reporters(const struct fleet *fleet, const struct names *names);

/* The expected nodes are those listed; else the topology's hosts, and those that others probe. */
void silent_findings(const struct fleet *fleet, const struct report_options *options,
		     const struct located *located, struct arena *arena, findings_t *findings);
