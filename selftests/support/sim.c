// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/sim.h"

#include <math.h>
#include <string.h>

#include "selftests/support/random.h"

#define DEAD_LOSS 0.995

void sim_begin(struct sim *sim, struct topology *topology)
{
	*sim = (struct sim){ topology,
			     .part_count = topology->links.count + topology->nodes.count };
	sim->loss = xcalloc(sim->part_count, sizeof(*sim->loss));
	sim->faulty = xcalloc(sim->part_count, sizeof(*sim->faulty));
	vec_push(&sim->starts, 0);
}

void sim_free(struct sim *sim)
{
	fleet_free(&sim->fleet);
	topology_free(&sim->topology);
	vec_free(&sim->steps);
	vec_free(&sim->starts);
	free(TAKE(sim->loss, NULL));
	free(TAKE(sim->faulty, NULL));
}

void sim_heal(struct sim *sim, double least, double most)
{
	for (size_t part = 0; part < sim->part_count; part++) {
		sim->loss[part] = part < sim->topology->links.count ?
					  least + (most - least) * random_unit() :
					  0;
		sim->faulty[part] = false;
	}
}

void sim_break(struct sim *sim, uint32_t part, double loss)
{
	sim->loss[part] = loss;
	sim->faulty[part] = true;
}

uint32_t sim_break_link(struct sim *sim, double loss)
{
	uint32_t link;

	do
		link = random_below(sim->topology->links.count);
	while (sim->faulty[link]);
	sim_break(sim, link, loss);
	return link;
}

uint32_t sim_break_switch(struct sim *sim, double loss)
{
	uint32_t node;

	do
		node = random_below(sim->topology->nodes.count);
	while (sim->topology->nodes.items[node].role == ROLE_HOST ||
	       sim->faulty[sim_node_part(sim, node)]);
	sim_break(sim, sim_node_part(sim, node), loss);
	return sim_node_part(sim, node);
}

void sim_add_steps(struct sim *sim, const char *const *route, size_t len)
{
	for (size_t hop = 1; hop < len; hop += 2) {
		uint32_t port = route[hop] ? topology_find_port(sim->topology, route[hop]) : NONE;

		if (port == NONE)
			continue;
		vec_push(&sim->steps, sim->topology->ports.items[port].link);
		if (hop + 1 < len)
			vec_push(&sim->steps,
				 sim_node_part(sim, sim->topology->ports.items[port].node));
	}
}

static double pass_once(const struct sim *sim, uint32_t part)
{
	return part < sim->topology->links.count ? sqrt(1 - sim->loss[part]) : 1 - sim->loss[part];
}

double sim_route_loss(struct sim *sim, const char *const *route, size_t len)
{
	size_t before = sim->steps.count;
	double pass = 1;

	sim_add_steps(sim, route, len);
	while (sim->steps.count > before)
		pass *= pass_once(sim, sim->steps.items[--sim->steps.count]);
	return 1 - pass;
}

void sim_draw(struct sim *sim, uint64_t probes)
{
	AUTO_FREE double *passes = xcalloc(sim->part_count, sizeof(*passes));

	for (uint32_t part = 0; part < sim->part_count; part++)
		passes[part] = pass_once(sim, part);
	for (size_t path = 0; path < sim->fleet.paths.count; path++) {
		double pass = 1;

		for (size_t step = sim->starts.items[path]; step < sim->starts.items[path + 1];
		     step++)
			pass *= passes[sim->steps.items[step]];
		sim->fleet.paths.items[path].sent = probes;
		sim->fleet.paths.items[path].lost = random_binomial(probes, 1 - pass);
	}
	sim->fleet.sent = probes * sim->fleet.paths.count;
}

bool *sim_hidden(const struct sim *sim)
{
	bool *hidden = memset(xcalloc(sim->part_count, sizeof(*hidden)), true, sim->part_count);

	for (size_t path = 0; path < sim->fleet.paths.count; path++) {
		const uint32_t *first = sim->steps.items + sim->starts.items[path],
			       *end = sim->steps.items + sim->starts.items[path + 1];
		uint32_t dead = NONE;
		bool several = false;

		for (const uint32_t *step = first; step < end; step++)
			if (sim->faulty[*step] && sim->loss[*step] >= DEAD_LOSS) {
				several |= dead != NONE && dead != *step;
				dead = *step;
			}
		for (const uint32_t *step = first; step < end && !several; step++)
			hidden[*step] &= dead != NONE && dead != *step;
	}
	return hidden;
}

static uint32_t link_named(const struct sim *sim, const struct link_name *link)
{
	uint32_t port = topology_find_port(sim->topology, link->ends[0]);

	if (port == NONE ||
	    strcmp(port_name(sim->topology, port_peer(sim->topology, port)), link->ends[1]) != 0)
		return NONE;
	return sim->topology->ports.items[port].link;
}

uint32_t sim_part_named(const struct sim *sim, const struct finding *finding)
{
	if (finding->link.ends[0])
		return link_named(sim, &finding->link);
	if (finding_kinds[finding->kind].subject != SUBJECT_SWITCH)
		return NONE;
	return sim_node_part(sim, topology_find_node(sim->topology, finding->node));
}

static bool lists_a_fault(const struct sim *sim, const struct finding *finding)
{
	for (size_t i = 0; i < finding->link_count; i++)
		if (link_named(sim, &finding->links[i]) != NONE &&
		    sim->faulty[link_named(sim, &finding->links[i])])
			return true;
	return false;
}

void sim_score(const struct sim *sim, const struct report *report, struct score *score, bool *named)
{
	AUTO_FREE bool *found = xcalloc(sim->part_count, sizeof(*found));
	AUTO_FREE bool *hidden = sim_hidden(sim);

	vec_for_each(finding, &report->findings) {
		uint32_t part = sim_part_named(sim, finding);

		/*
		 * A background that is over --min-loss is rightly reported, and is no part's fault.
		 */
		if (finding->kind == KIND_tier_lossy)
			continue;
		if (part == NONE || !sim->faulty[part]) {
			score->wrong += !lists_a_fault(sim, finding);
			continue;
		}
		found[part] = true;
		score->intervals += finding->has_loss;
		score->covered += finding->has_loss && finding->loss_low <= sim->loss[part] &&
				  sim->loss[part] <= finding->loss_high;
	}
	for (uint32_t part = 0; part < sim->part_count; part++)
		if (sim->faulty[part] && !hidden[part])
			(*(found[part] ? &score->named : &score->missed))++;
	if (named)
		memcpy(named, found, sim->part_count);
}
