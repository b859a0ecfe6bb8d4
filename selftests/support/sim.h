/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A simulated fabric. It knows the truth by the topology's numbering, draws each path's losses
 * from that, and scores what the real analysis makes of them.
 */
#pragma once

#include "user/analysis/report.h"

struct sim {
	struct topology *topology;
	struct fleet fleet;
	/* The truth: each link's loss out and back, then each node's per pass. */
	double *loss;
	bool *faulty;
	size_t part_count;
	/* Path i crosses steps[starts[i] .. starts[i + 1]), once for each time. */
	VEC(uint32_t) steps;
	VEC(size_t) starts;
};

/* Takes over the topology. */
void sim_begin(struct sim *sim, struct topology *topology);
void sim_free(struct sim *sim);

static inline uint32_t sim_node_part(const struct sim *sim, uint32_t node)
{
	return sim->topology->links.count + node;
}

/* Each of these gives every host its paths and finishes the fleet. */
void sim_use_plans(struct sim *sim);
/* From each host port to every top switch and back, as NetBouncer probes. */
void sim_use_tops(struct sim *sim, enum role top);
/* From each host port over every link that is a step further from it, and back; `share` of them. */
void sim_use_trees(struct sim *sim, double share);

/* Makes every part healthy, each link losing between `least` and `most`. */
void sim_heal(struct sim *sim, double least, double most);
void sim_break(struct sim *sim, uint32_t part, double loss);
/* These pick a healthy part and return it. */
uint32_t sim_break_link(struct sim *sim, double loss);
uint32_t sim_break_switch(struct sim *sim, double loss);

/* Appends the parts that a route crosses to `steps`. */
void sim_add_steps(struct sim *sim, const char *const *route, size_t len);
double sim_route_loss(struct sim *sim, const char *const *route, size_t len);
/* Draws every path's counts into the fleet. */
void sim_draw(struct sim *sim, uint64_t probes);

/* By part: no probe that crosses it could have got through but for it. The caller frees this. */
bool *sim_hidden(const struct sim *sim);
/* The part that a finding names, or NONE. */
uint32_t sim_part_named(const struct sim *sim, const struct finding *finding);

struct score {
	size_t named, missed; /* of the faults that are not hidden */
	size_t wrong;	      /* findings that name no fault, even as a candidate */
	size_t intervals, covered;
};

/* `named` is by part, and may be NULL. */
void sim_score(const struct sim *sim, const struct report *report, struct score *score,
	       bool *named);
