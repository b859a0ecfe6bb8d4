/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ends of links, for people. */
#pragma once

#include "user/analysis/link/coverage.h"
#include "user/model/finding.h"

/* A reading in dBm or mA, with ! if it is out of line; or "-" if the lane is dark. */
struct short_text lane_text(const struct fp_light *light, enum fp_gauge gauge, size_t lane);
/* "receives -1.2 -9.8! -1.0 dBm, sends ...", with ! on what is out of line; NULL without lanes. */
const char *light_text(const struct link_end *end, struct arena *arena);
/* The recent errors, margin and pauses; or that the end has no counters. */
const char *counters_text(const struct link_end *end, struct arena *arena);
/* The first victims of a storm, hosts before switches; NULL if it has none. */
const char *victims_text(const struct finding *finding, struct arena *arena);
/* Whole sentences on what has been read; NULL if there is nothing to tell. */
const char *counter_coverage_text(const struct counter_coverage *coverage, struct arena *arena);

/* Prints each end's module and lanes, and a table of their totals. */
void link_ends_print(const link_ends_t *ends);
