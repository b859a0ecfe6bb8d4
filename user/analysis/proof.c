// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/proof.h"

#include <math.h>

#include "user/analysis/describe.h"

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

/*
 * Uses the paths that are no longer than `longest`, and lowers `*shortest` to their least length.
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
		bool usable = path_is_evidence(path) && path->link_weight <= longest;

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

static bool is_own_link(const struct fleet *fleet, uint32_t link)
{
	return fleet->nodes.items[part_node(fleet, link, 0)].reporter != NONE ||
	       fleet->nodes.items[part_node(fleet, link, 1)].reporter != NONE;
}

void proof_demand(const struct fleet *fleet, bool own_links, double max_loss, struct report *report)
{
	struct finding finding = { .level = LEVEL_WARN,
				   .kind = KIND_evidence_incomplete,
				   .message = "no link is probed, so none is proven",
				   .next_step = "take a longer window, or raise --max-loss" };
	AUTO_PROOF struct proof proof = {};
	struct link_name example = {};
	size_t links = 0, unproven = 0;

	proof_begin(&proof, fleet, &report->findings);
	for (uint32_t part = 0; part < fleet->parts.count; part++) {
		if (fleet->parts.items[part].kind != PART_LINK ||
		    (own_links && !is_own_link(fleet, part)))
			continue;
		links++;
		if (!proof.troubled[part] && proof_bound(&proof, part).loss > max_loss &&
		    !unproven++)
			example = part_name(fleet, part);
	}
	if (links && !unproven)
		return;
	if (unproven)
		finding.message = arena_printf(
			&report->arena,
			"probes do not prove a loss under %s on %s link%s, such as %s - %s",
			format_percent(max_loss).text, format_count(unproven).text,
			plural(unproven), example.ends[0], example.ends[1]);
	findings_add(&report->findings, finding);
	findings_sort(&report->findings);
}
