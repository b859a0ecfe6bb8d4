// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/proof.h"

#include <math.h>

/* This is Wilson and Hilferty's approximation, rounded up. */
double poisson_ceiling(double count)
{
	double root = 1 - 1 / (9 * (count + 1)) + 1.645 / (3 * sqrt(count + 1));

	return 1.01 * (count + 1) * root * root * root;
}

static void mark_link(struct proof *proof, const struct link_name *link)
{
	uint32_t part = fleet_find_link(proof->fleet, link->ends[0], link->ends[1]);

	if (part != NONE)
		proof->troubled[part] = true;
}

static void mark_switch(struct proof *proof, const char *name)
{
	uint32_t node = names_find(&proof->fleet->node_names, name, strlen(name));

	if (node != NONE && proof->fleet->nodes.items[node].part != NONE)
		proof->troubled[proof->fleet->nodes.items[node].part] = true;
}

void proof_begin(struct proof *proof, const struct fleet *fleet, const findings_t *findings)
{
	proof->fleet = fleet;
	proof->troubled = xcalloc(fleet->parts.count, sizeof(*proof->troubled));
	vec_for_each(finding, findings) {
		/* A part that is only slow loses nothing. */
		if (finding->extra_rtt_ns)
			continue;
		if (finding->link.ends[0])
			mark_link(proof, &finding->link);
		for (size_t i = 0; i < finding->link_count; i++)
			mark_link(proof, &finding->links[i]);
		if (finding->node && !finding->link_count && finding->harm && !finding->unlocated)
			mark_switch(proof, finding->node);
	}
}

void proof_end(struct proof *proof)
{
	free(TAKE(proof->troubled, NULL));
}

/* Uses the paths that are no longer than `longest`, and lowers `*shortest` to their least length.
 */
static struct loss_bound bound_by_paths(const struct proof *proof, uint32_t link, uint32_t longest,
					uint32_t *shortest)
{
	const struct fleet *fleet = proof->fleet;
	struct loss_bound bound = { .loss = 1 };
	double round_trips = 0;

	for_each_path_of(user, fleet, link) {
		const struct fleet_path *path = &fleet->paths.items[user->id];
		struct probe_counts counts = path_counts(fleet, user->id);
		bool usable =
			path->trusted && path->role != ROLE_LEG && path->link_weight <= longest;

		for_each_crossing(crossing, fleet, user->id)
			usable &= crossing->id == link || !proof->troubled[crossing->id];
		if (!usable)
			continue;
		counts_add(&bound.counts, &counts);
		round_trips += (double)counts.sent * MIN(user->weight, WEIGHT_WHOLE) / WEIGHT_WHOLE;
		*shortest = MIN(*shortest, path->link_weight);
	}
	if (round_trips) {
		double harmed = (double)(bound.counts.lost + bound.counts.corrupt);

		bound.loss = fmin(poisson_ceiling(harmed) / round_trips, 1);
	}
	return bound;
}

/* All paths together have the most probes, and the shortest have the least loss from elsewhere. */
struct loss_bound proof_bound(const struct proof *proof, uint32_t link)
{
	uint32_t shortest = UINT8_MAX;
	struct loss_bound all = bound_by_paths(proof, link, UINT8_MAX, &shortest);
	struct loss_bound near = bound_by_paths(proof, link, shortest, &shortest);

	return near.loss < all.loss ? near : all;
}

bool proof_is_clean(const struct proof *proof, uint32_t link, double max_loss)
{
	return link != NONE && !proof->troubled[link] && proof_bound(proof, link).loss <= max_loss;
}
