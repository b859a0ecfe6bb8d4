/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Files a report's findings as incidents, by the evidence's own clock. Errors
 * stick to the database.
 */
#pragma once

#include "user/analysis/report.h"
#include "user/lib/database.h"

/*
 * Opens or updates an incident for each failure and warning, and closes those whose place the fleet
 * shows to be well. Recording the same evidence again changes nothing.
 */
void journal_record(struct database *journal, const struct fleet *fleet,
		    const struct topology *topology, const struct report *report,
		    const struct names *drained);
/* Tells each finding its incident, and what its place and its modules have had before. */
void journal_annotate(struct database *journal, struct report *report);
