// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/lost_coverage.h"

#include "user/fabric/plan/planner.h"

#define LINKS_NAMED 3

static bool is_probed(const struct fleet *fleet, const struct link_name *name)
{
	uint32_t link = fleet_find_link(fleet, name->ends[0], name->ends[1]);

	if (link == NONE)
		return false;
	for_each_path_of(user, fleet, link)
		if (path_reporter(fleet, user->id)->standing == STANDING_USED)
			return true;
	return false;
}

static struct link_name name_of(const struct topology *topology, uint32_t link)
{
	const uint32_t *ends = topology->links.items[link].ends;

	return (struct link_name){ { port_name(topology, ends[0]), port_name(topology, ends[1]) } };
}

static bool can_be_addressed(const struct topology *topology, uint32_t port)
{
	return !port_is_host(topology, port) &&
	       (port_node(topology, port)->sid.len || port_detail(topology, port)->sid.len);
}

/* A silent host's own link goes without saying. */
static bool could_be_planned(const struct topology *topology, const struct topo_link *link)
{
	return can_be_addressed(topology, link->ends[0]) &&
	       can_be_addressed(topology, link->ends[1]) && !link_is_drained(topology, link);
}

static const char *describe(const struct finding *finding, struct arena *arena)
{
	const char *text =
		arena_printf(arena, "%s link%s that the plan covers had no prober",
			     format_count(finding->link_count).text, plural(finding->link_count));

	for (size_t i = 0; i < MIN(finding->link_count, LINKS_NAMED); i++)
		text = arena_printf(arena, "%s%s %s - %s", text, i ? "," : ":",
				    finding->links[i].ends[0], finding->links[i].ends[1]);
	return finding->link_count > LINKS_NAMED ? arena_printf(arena, "%s, ...", text) : text;
}

void lost_coverage_findings(const struct scope *scope, struct arena *arena, findings_t *findings)
{
	const struct topology *topology = scope->options->topology;
	struct finding finding = { .level = LEVEL_WARN, .kind = KIND_coverage_lost };
	CLEANUP(planner_free) struct planner *planner = NULL;
	AUTO_VEC(uint32_t) unprobed = {};

	for (uint32_t link = 0; link < topology->links.count; link++) {
		struct link_name name = name_of(topology, link);

		if (scope_has_topology_link(scope, link) &&
		    could_be_planned(topology, &topology->links.items[link]) &&
		    !is_probed(scope->fleet, &name))
			vec_push(&unprobed, link);
	}
	if (!unprobed.count)
		return;
	/* A topology that cannot be planned covers nothing, and is no error in a report. */
	if (planner_new(topology, &planner)) {
		error_clear();
		return;
	}
	finding.links = arena_alloc(arena, unprobed.count * sizeof(*finding.links));
	vec_for_each(link, &unprobed)
		if (!planner_gap(planner, *link))
			finding.links[finding.link_count++] = name_of(topology, *link);
	if (!finding.link_count)
		return;
	finding.message = describe(&finding, arena);
	if (scope_saw_only_chosen(scope)) {
		finding.level = LEVEL_INFO;
		finding.next_step =
			"give the snapshots of the other hosts in those racks too, since they probe these links";
	}
	findings_add(findings, finding);
}
