/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the stages of locate() share. */
#pragma once

#include "user/analysis/locate/assess.h"
#include "user/analysis/locate/locate.h"

struct stages {
	const struct fleet *fleet;
	struct located *found;
	uint8_t *verdicts; /* by path, on the symptom at hand */
	bool *hidden;	   /* by path: untrusted, or behind a part already found dead */
	bool *interrupted; /* by path: it crosses a part that had an outage */
	bool *recovered;   /* by path: it is down, but a later snapshot shows its part up again */
	/*
	 * Paths that are down or had an outage, though other probes crossed all their parts. An
	 * entry becomes NONE once a lossy part explains it.
	 */
	VEC(uint32_t) unexplained;
	struct queueing usual_queueing;
};

bool path_is_dead(const struct fleet_path *path);
/* Returns whether most of the path's losses were in runs too long for an overflowing queue. */
bool had_outage(const struct fleet *fleet, uint32_t path);
/* Gives the verdict to every path across the part. */
void set_verdicts(struct stages *stages, uint32_t part, enum verdict verdict);

/* These find the parts that are dead or were, and the parts that lose some of their probes. */
void locate_dead_parts(struct stages *stages);
void locate_lossy_parts(struct stages *stages, double min_loss);
/* Finds the parts that duplicate or reorder probes. */
void locate_odd_returns(struct stages *stages);
/* Adds a cause for each switch at which unexplained paths turn round. */
void blame_unexplained_paths(struct stages *stages);
/* Takes a cause off its part, and leaves it as trouble of the paths that turn where `path` does. */
void blame_path_for_cause(struct stages *stages, uint32_t path, struct cause *cause);
