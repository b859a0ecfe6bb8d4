/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Nodes take their snapshots at different times, and a path is evidence only for its own window. */
#pragma once

#include "user/analysis/fleet/fleet.h"

/* A path's trouble lasted `length_ms` in all, somewhere between `from_ms` and `to_ms`. */
struct trouble_span {
	double from_ms, to_ms, length_ms;
	const struct reporter *reporter;
};

/* Snapshots that end within this of each other count as simultaneous. */
#define SIMULTANEOUS_MS 250

/* Returns the part of its snapshot's window in which the path was surely probed on its route. */
struct trouble_span covered_span(const struct fleet *fleet, uint32_t path);
/* Returns when a path that is down, or has had an outage, carried nothing. */
struct trouble_span outage_span(const struct fleet *fleet, uint32_t path);
/* Returns the time from a path's first loss to its last, as closely as is known. */
struct trouble_span loss_span(const struct fleet *fleet, uint32_t path);
/* Returns how many milliseconds of another path's trouble surely fell within this path's window. */
double span_seen_ms(const struct fleet *fleet, const struct trouble_span *span, uint32_t path);
/* Returns whether the path surely carried a probe while another path had its outage. */
bool carried_probes_during(const struct fleet *fleet, const struct trouble_span *outage,
			   uint32_t path);
