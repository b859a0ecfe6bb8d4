// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Switches that drop all of some flows, and forward the rest. */
#include "user/analysis/forwarding/forwarding.h"

/* The kernel tests a flow with this many probes. */
#define PROBES_PER_VARIANT 8
/* Independent loss kills a flow by chance once in 300,000 rounds. */
#define MIN_DEAD_VARIANTS 3
/* Beyond so many rounds of the search, what is left goes to the ordinary location of loss. */
#define MAX_ROUNDS 256

/* Flows that were cut short by the window's edges lose a few probes more than the dead ones do. */
static bool dead_flows_explain(const struct fleet *fleet, uint32_t path)
{
	uint64_t dead = path_trouble(fleet, path)->counts.dead_variants;

	return fleet->paths.items[path].lost <= PROBES_PER_VARIANT * (dead + dead / 2 + 2);
}

static bool loses_whole_flows(const struct fleet *fleet, uint32_t path)
{
	return path_trouble(fleet, path)->counts.dead_variants && dead_flows_explain(fleet, path) &&
	       path_is_pinned_loop(fleet, path);
}

/* Whether all the paths cross one link, although the switch was tested on others too. */
static bool are_confined(const struct fleet *fleet, const id_list_t *paths, uint32_t part)
{
	AUTO_VEC_FREE id_list_t links = {};

	if (most_crossed(fleet, paths, PART_LINK, NULL, &links) < paths->count)
		return false;
	vec_for_each(link, &links)
		for_each_path_of(user, fleet, part)
			if (path_detail(fleet, user->id)->variants &&
			    !path_crosses(fleet, user->id, *link))
				return true;
	return false;
}

static void add_hole_of_flows(struct fleet *fleet, uint32_t part)
{
	struct finding finding = black_hole_at(fleet, part);
	AUTO_VEC_FREE id_list_t explained = {};
	uint64_t tested = 0, dead = 0;

	for_each_path_of(user, fleet, part) {
		if (!fleet->paths.items[user->id].trusted || !dead_flows_explain(fleet, user->id))
			continue;
		tested += path_detail(fleet, user->id)->variants;
		dead += path_trouble(fleet, user->id)->counts.dead_variants;
		if (fleet->paths.items[user->id].lost)
			vec_push(&explained, user->id);
	}
	if (dead < MIN_DEAD_VARIANTS)
		return;
	vec_sort(&explained, compare_u32);
	paths_explain(fleet, &explained, &finding);
	finding.harm = (double)dead / (double)MAX(tested, dead);
	finding.message =
		arena_printf(&fleet->arena,
			     "%s drops every packet of %s of flows (%s of %s), and passes the rest",
			     finding.node, format_percent(finding.harm).text,
			     format_count(dead).text, format_count(MAX(tested, dead)).text);
	findings_add(&fleet->forwarding, finding);
}

static void judge_flows(struct fleet *fleet, id_list_t *suspects)
{
	AUTO_VEC_FREE id_list_t switches = {};
	AUTO_VEC_FREE id_list_t taken = {};

	for (int round = 0;
	     round < MAX_ROUNDS && most_crossed(fleet, suspects, PART_SWITCH, NULL, &switches);
	     round++) {
		paths_take_crossing(fleet, suspects, switches.items[0], &taken);
		vec_for_each(part, &switches)
			if (path_crosses(fleet, taken.items[0], *part) &&
			    !are_confined(fleet, &taken, *part)) {
				add_hole_of_flows(fleet, *part);
				break;
			}
	}
}

void flow_holes_judge(struct fleet *fleet)
{
	AUTO_VEC_FREE id_list_t suspects = {};

	for (uint32_t path = 0; path < fleet->paths.count; path++)
		if (fleet->paths.items[path].lost && loses_whole_flows(fleet, path))
			vec_push(&suspects, path);
	judge_flows(fleet, &suspects);
}
