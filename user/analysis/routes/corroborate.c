// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Paths whose route is unknown lose unevenly, and what a fit leaves over of that can settle on a link
 * that they all cross, such as a host's. A link stays named only if paths on known routes do not
 * speak against it.
 */
#include "user/analysis/routes/routes.h"

/* They speak against it if they lose under this share of what they should, and should lose one. */
#define LEAST_SHARE (1.0 / 3)

struct witnesses {
	double expected, lost;
	uint64_t lost_on_unknown_routes;
};

static bool crosses_another_fault(const struct fleet *fleet, const bool *faulty, uint32_t path,
				  uint32_t link)
{
	for_each_crossing(crossing, fleet, path)
		if (faulty[crossing->id] && part_base(fleet, crossing->id) != link)
			return true;
	return false;
}

static struct witnesses hear_witnesses(const struct fleet *fleet, const bool *faulty, uint32_t link,
				       double loss)
{
	struct witnesses witnesses = {};

	for_each_path_of(user, fleet, link) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (!path->trusted || path->role == ROLE_LEG)
			continue;
		if (crosses_unknown_segment(fleet, user->id)) {
			witnesses.lost_on_unknown_routes += path->lost;
		} else if (!crosses_another_fault(fleet, faulty, user->id, link)) {
			witnesses.expected += (double)path->sent * loss * user->weight / WEIGHT_WHOLE;
			witnesses.lost += (double)path->lost;
		}
	}
	return witnesses;
}

static struct finding unlocated_instead(const struct finding *finding, const char *node,
					struct arena *arena)
{
	return finding_with_defaults((struct finding){
		.level = MAX(finding->level, LEVEL_WARN),
		.kind = KIND_path_lossy,
		.node = node,
		.unlocated = true,
		.message = arena_printf(arena, "paths through %s lose probes on routes that are not known", node),
		.since_ms = finding->since_ms,
		.counts = finding->counts,
		.paths = finding->paths,
		.reporters = finding->reporters,
	});
}

void findings_corroborate(const struct fleet *fleet, bool *faulty, struct arena *arena,
			  findings_t *findings)
{
	if (!fleet->routes.count)
		return;
	vec_for_each(finding, findings) {
		const char *const *ends = finding->link.ends;
		struct witnesses witnesses;
		uint32_t link;

		if (!finding->has_loss || !ends[0] || finding->counts.corrupt || finding->classes)
			continue;
		link = fleet_find_link(fleet, ends[0], ends[1]);
		if (link == NONE)
			continue;
		witnesses = hear_witnesses(fleet, faulty, link, finding->loss);
		if (!witnesses.lost_on_unknown_routes || witnesses.expected < 1 ||
		    witnesses.lost >= LEAST_SHARE * witnesses.expected)
			continue;
		faulty[link] = false;
		*finding = unlocated_instead(finding, arena_text(arena, ends[1], strcspn(ends[1], ":")), arena);
	}
}
