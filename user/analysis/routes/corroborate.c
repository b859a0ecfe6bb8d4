// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Paths whose route is unknown lose unevenly, and what a fit leaves over of that can settle on a
 * link that they all cross, such as a host's, or on their leaf. That stays named only if paths on
 * known routes do not speak against it. The same holds for what is left over of a worse fault.
 */
#include "user/analysis/routes/routes.h"

/* They speak against it if they lose under this share of what they should, and should lose one. */
#define LEAST_SHARE (1.0 / 3)
/* Dropping a finding altogether takes more. */
#define LEAST_EXPECTED_TO_DROP 5
/* So few losses may be strays from another fault, and confirm nothing. */
#define STRAY_LOSSES 2

struct part_losses {
	double expected, lost;
	uint64_t lost_on_unknown_routes, lost_beside_faults;
};

static bool crosses_another_fault(const struct fleet *fleet, const bool *faulty, uint32_t path,
				  uint32_t part)
{
	for_each_crossing(crossing, fleet, path)
		if (faulty[crossing->id] && part_base(fleet, crossing->id) != part)
			return true;
	return false;
}

static struct part_losses split_losses(const struct fleet *fleet, const bool *faulty, uint32_t part,
				       double loss)
{
	struct part_losses losses = {};

	for_each_path_of(user, fleet, part) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (!path->trusted || path->role == ROLE_LEG)
			continue;
		if (crosses_unknown_segment(fleet, user->id)) {
			losses.lost_on_unknown_routes += path->lost;
		} else if (crosses_another_fault(fleet, faulty, user->id, part)) {
			losses.lost_beside_faults += path->lost;
		} else {
			losses.expected += (double)path->sent * loss * user->weight / WEIGHT_WHOLE;
			losses.lost += (double)path->lost;
		}
	}
	return losses;
}

static struct finding unlocated_instead(const struct finding *finding, const char *node,
					struct arena *arena)
{
	return finding_with_defaults((struct finding){
		.level = MAX(finding->level, LEVEL_WARN),
		.kind = KIND_path_lossy,
		.node = node,
		.unlocated = true,
		.message = arena_printf(
			arena, "paths through %s lose probes on routes that are not known", node),
		.since_ms = finding->since_ms,
		.counts = finding->counts,
		.paths = finding->paths,
		.reporters = finding->reporters,
	});
}

uint32_t finding_part(const struct fleet *fleet, const struct finding *finding)
{
	uint32_t node;

	if (finding->link.ends[0])
		return fleet_find_link(fleet, finding->link.ends[0], finding->link.ends[1]);
	if (!finding->node || finding->unlocated || finding->link_count)
		return NONE;
	node = fleet_find_node(fleet, finding->node);
	return node == NONE ? NONE : fleet->nodes.items[node].part;
}

/* Returns whether the finding is to be kept, perhaps as another. */
static bool corroborate(const struct fleet *fleet, bool *faulty, struct arena *arena,
			struct finding *finding)
{
	const char *near = finding->link.ends[0] ? finding->link.ends[1] : finding->node;
	uint32_t part = finding_part(fleet, finding);
	struct part_losses losses;

	if (part == NONE || !finding->has_loss || finding->counts.corrupt || finding->classes)
		return true;
	losses = split_losses(fleet, faulty, part, finding->loss);
	if (losses.expected < 1 ||
	    (losses.lost > STRAY_LOSSES && losses.lost >= LEAST_SHARE * losses.expected))
		return true;
	if (losses.lost_on_unknown_routes) {
		faulty[part] = false;
		*finding = unlocated_instead(finding, arena_text(arena, near, strcspn(near, ":")),
					     arena);
		return true;
	}
	if (!losses.lost_beside_faults || losses.expected < LEAST_EXPECTED_TO_DROP ||
	    losses.lost > STRAY_LOSSES)
		return true;
	faulty[part] = false;
	return false;
}

void findings_corroborate(const struct fleet *fleet, bool *faulty, struct arena *arena,
			  findings_t *findings)
{
	size_t kept = 0;

	if (!fleet->routes.count)
		return;
	vec_for_each(finding, findings)
		if (corroborate(fleet, faulty, arena, finding))
			findings->items[kept++] = *finding;
	findings->count = kept;
}
