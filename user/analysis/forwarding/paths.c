// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/forwarding/forwarding.h"

const char *switch_name(const struct fleet *fleet, uint32_t part)
{
	return names_text(&fleet->node_names, part_node(fleet, part, 0));
}

struct finding black_hole_at(const struct fleet *fleet, uint32_t part)
{
	return (struct finding){ .level = LEVEL_FAIL,
				 .kind = KIND_switch_black_hole,
				 .node = switch_name(fleet, part) };
}

bool path_is_pinned_loop(const struct fleet *fleet, uint32_t path)
{
	uint32_t host_links = 0;

	if (!fleet->paths.items[path].trusted || fleet->paths.items[path].role != ROLE_WHOLE)
		return false;
	for_each_crossing(crossing, fleet, path) {
		enum part_kind kind = fleet->parts.items[crossing->id].kind;

		if (kind == PART_SEGMENT || (kind == PART_LINK && crossing->marks != MARK_BOTH))
			return false;
		host_links += kind == PART_LINK && part_touches_host(fleet, crossing->id);
	}
	return host_links == 1;
}

uint32_t most_crossed(const struct fleet *fleet, const id_list_t *paths, enum part_kind kind,
		      bool (*is_eligible)(const struct fleet *, uint32_t part), id_list_t *parts)
{
	AUTO_VEC_FREE id_list_t crossed = {};
	uint32_t most = 0;

	vec_for_each(path, paths)
		for_each_crossing(crossing, fleet, *path)
			if (fleet->parts.items[crossing->id].kind == kind)
				vec_push(&crossed, crossing->id);
	vec_sort(&crossed, compare_u32);
	parts->count = 0;
	for (size_t first = 0, end = 0; first < crossed.count; first = end) {
		while (end < crossed.count && crossed.items[end] == crossed.items[first])
			end++;
		if (end - first < most ||
		    (is_eligible && !is_eligible(fleet, crossed.items[first])))
			continue;
		if (end - first > most)
			parts->count = 0;
		most = end - first;
		vec_push(parts, crossed.items[first]);
	}
	return most;
}

void paths_take_crossing(const struct fleet *fleet, id_list_t *paths, uint32_t part,
			 id_list_t *taken)
{
	size_t kept = 0;

	taken->count = 0;
	vec_for_each(path, paths)
		if (path_crosses(fleet, *path, part))
			vec_push(taken, *path);
		else
			paths->items[kept++] = *path;
	paths->count = kept;
}

void paths_explain(struct fleet *fleet, const id_list_t *paths, struct finding *finding)
{
	AUTO_VEC_FREE id_list_t reporters = {};
	uint32_t last = NONE;

	vec_for_each(id, paths) {
		struct fleet_path *path = &fleet->paths.items[*id];
		struct probe_counts counts = path_counts(fleet, *id);

		counts_add(&finding->counts, &counts);
		finding->paths++;
		vec_push(&reporters, path->reporter);
		path->trusted = false;
	}
	vec_sort(&reporters, compare_u32);
	vec_for_each(reporter, &reporters)
		finding->reporters += TAKE(last, *reporter) != *reporter;
	finding->severity = finding->paths;
}
