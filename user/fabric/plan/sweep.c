// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * How often routes may be traced. Each trace has every switch on the way send an ICMP error from
 * its CPU, and a spine is traced by every host below it, so only the plan can set the pace.
 */
#include <math.h>

#include "maps/trace.h"
#include "user/fabric/plan/roster.h"
#include "user/fabric/tiers.h"

/* The limit is 100 in any one second. Hosts do not take turns, so the mean must be well below. */
#define ERRORS_PER_SECOND 55
/* By default Linux sends any one address an error a second (icmp_ratelimit). */
#define ERRORS_PER_SECOND_TO_A_HOST 1

struct load {
	const struct topology *topology;
	struct tiers tiers;
	double *legs;	   /* by switch: ways out and back that come up to it, in one lap */
	double *host_legs; /* by host port: those that start there */
	double all_legs;
	double errors;	    /* of the busiest switch */
	double host_errors; /* the most that one switch sends one host port */
};

static uint32_t class_count(const struct topology *topology)
{
	return __builtin_popcountll(topology->probes.classes | 1ULL << MAX(topology->dscp, 0));
}

static void count_legs(struct load *self, const struct planner *planner)
{
	const struct topology *topology = self->topology;

	vec_for_each(duty, &planner->duties) {
		const uint32_t ends[] = { duty->outbound.ports[0], duty->peer };
		double paths = (double)duty->variants * class_count(topology);

		if (duty->peer == NONE ||
		    port_peer_node(topology, ends[0]) == port_peer_node(topology, ends[1]))
			continue;
		for (size_t end = 0; end < ARRAY_SIZE(ends); end++) {
			self->legs[port_peer_node(topology, ends[end])] += paths;
			self->host_legs[ends[end]] += paths;
		}
		self->all_legs += 2 * paths;
		/* The far leaf answers every one of them. */
		self->host_errors = MAX(self->host_errors, paths);
	}
}

static bool leads_up(const struct load *self, uint32_t node, uint32_t port)
{
	return self->tiers.tier[port_peer_node(self->topology, port)] > self->tiers.tier[node] &&
	       !link_is_drained(self->topology, port_link(self->topology, port));
}

static bool has_sideways_link(const struct load *self, uint32_t node)
{
	for_each_cabled_port(port, self->topology, node)
		if (self->tiers.tier[port_peer_node(self->topology, port)] ==
		    self->tiers.tier[node])
			return true;
	return false;
}

/* The greatest share of a switch's legs that goes up to one other switch; 0 if none goes up. */
static double pass_upwards(struct load *self, uint32_t node, uint32_t *links_to)
{
	const struct topology *topology = self->topology;
	uint32_t uplinks = 0, most = 0;

	for_each_cabled_port(port, topology, node)
		if (leads_up(self, node, port)) {
			uplinks++;
			links_to[port_peer_node(topology, port)]++;
			most = MAX(most, links_to[port_peer_node(topology, port)]);
		}
	for_each_cabled_port(port, topology, node)
		if (leads_up(self, node, port)) {
			self->legs[port_peer_node(topology, port)] += self->legs[node] / uplinks;
			links_to[port_peer_node(topology, port)] = 0;
		}
	return uplinks ? (double)most / uplinks : 0;
}

static void load_switch(struct load *self, uint32_t node, uint32_t *links_to)
{
	const struct topology *topology = self->topology;
	double share = pass_upwards(self, node, links_to), errors = self->legs[node];
	bool is_leaf = self->tiers.tier[node] == LEAF_TIER;

	/* As many legs come down through a middle tier as go up. A leaf answers only the former. */
	if (!is_leaf && share)
		errors *= 2;
	/* Without tiers, or without the switches above, only a bound is known. */
	if (errors && !share && is_leaf) {
		share = 1.0 / ASSUMED_SPINES;
		errors = MAX(errors, leaf_uplink_count(topology, node) ? self->all_legs :
									 self->all_legs * share);
	} else if (errors && !share && has_sideways_link(self, node)) {
		errors *= 2;
	}
	self->errors = MAX(self->errors, errors);
	for_each_cabled_port(port, topology, node)
		self->host_errors =
			MAX(self->host_errors, self->host_legs[port_peer(topology, port)] * share);
}

/* Rounds up to three significant bits, so that a fabric can grow a little and keep its sweep. */
static uint64_t round_seconds(double seconds)
{
	uint64_t whole = MAX((uint64_t)ceil(seconds), 1), step = 1;

	while (whole > 8 * step)
		step *= 2;
	return DIV_ROUND_UP(whole, step) * step;
}

void plan_sweep(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_FREE double *legs = xcalloc(topology->nodes.count, sizeof(*legs));
	AUTO_FREE double *host_legs = xcalloc(topology->ports.count, sizeof(*host_legs));
	AUTO_FREE uint32_t *links_to = xcalloc(topology->nodes.count, sizeof(*links_to));
	struct load self = { .topology = topology, .legs = legs, .host_legs = host_legs };
	uint64_t lap_s;

	count_legs(&self, planner);
	if (!self.all_legs)
		return;
	tiers_find(&self.tiers, topology);
	vec_for_each(node, &self.tiers.order)
		if (self.tiers.tier[*node] != HOST_TIER)
			load_switch(&self, *node, links_to);
	tiers_free(&self.tiers);
	lap_s = round_seconds(MAX(self.errors / ERRORS_PER_SECOND,
				  self.host_errors / ERRORS_PER_SECOND_TO_A_HOST));
	planner->sweep = (struct planned_sweep){
		.duration_ns = FP_LAPS_PER_SWEEP * lap_s * FP_NS_PER_S,
		.errors_per_second = self.errors / (double)lap_s,
	};
}
