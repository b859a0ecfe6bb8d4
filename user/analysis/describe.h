/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Puts a cause into words: its kind, its level, what was seen and what to do next. */
#pragma once

#include "user/analysis/locate/cause.h"
#include "user/analysis/report.h"

/* Loss from here up is a failure, and below it a warning. */
#define FAILING_LOSS 0.05

struct finding describe_cause(const struct fleet *fleet, const struct cause *cause,
			      struct arena *arena);
/* The port that the bad direction leaves by, or NULL if both are bad. */
const char *cause_from(const struct fleet *fleet, const struct cause *cause);
/* A link's ports, the one nearer the hosts first; for an unknown segment, the nodes at its ends. */
struct link_name part_name(const struct fleet *fleet, uint32_t part);
