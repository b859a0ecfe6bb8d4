// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Switches that drop all of some flows, or all between some pairs of ports, and forward the rest.
 */
#include <string.h>

#include "user/analysis/forwarding/forwarding.h"

/* The kernel tests a flow with this many probes. */
#define PROBES_PER_VARIANT 8
/* Independent loss kills a flow by chance once in 300,000 rounds. */
#define MIN_DEAD_VARIANTS 3
#define MIN_DEAD_PROBES 16
/* Beyond so many rounds of the search, what is left goes to the ordinary location of loss. */
#define MAX_ROUNDS 256
#define OPTIC_LANES 8

static struct finding black_hole_at(const struct fleet *fleet, uint32_t part)
{
	return (struct finding){
		.level = LEVEL_FAIL,
		.kind = KIND_switch_black_hole,
		.node = names_text(&fleet->node_names, part_node(fleet, part, 0)),
	};
}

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

/* When the path went down, within its window; or the window's end if it is not down. */
static uint64_t down_since_ms(const struct fleet *fleet, uint32_t id)
{
	const struct fleet_path *path = &fleet->paths.items[id];
	const struct reporter *reporter = path_reporter(fleet, id);
	uint64_t start_ms = reporter->time_ms - MIN(reporter->time_ms, reporter->window_ms);
	uint64_t since_ms = path_trouble(fleet, id)->since_ms;

	if (path->lost < MIN_DEAD_PROBES || path->state == PATH_NEVER_ANSWERED)
		return reporter->time_ms;
	if (path->lost == path->sent)
		return start_ms;
	return path->state == PATH_DOWN && since_ms ? MAX(since_ms, start_ms) : reporter->time_ms;
}

/* Whether `healthy` worked for at least half of the dead path's window, while that was down. */
static bool worked_meanwhile(const struct fleet *fleet, uint32_t healthy, uint32_t dead)
{
	const struct fleet_path *path = &fleet->paths.items[healthy];
	const struct reporter *own = path_reporter(fleet, healthy);
	const struct reporter *other = path_reporter(fleet, dead);
	uint64_t from_ms =
		MAX(own->time_ms - MIN(own->time_ms, own->window_ms), down_since_ms(fleet, dead));

	return path->lost < path->sent / 10 && path->state <= PATH_LOSSY &&
	       !path_trouble(fleet, healthy)->counts.outages &&
	       path->dscp == fleet->paths.items[dead].dscp &&
	       MIN(own->time_ms, other->time_ms) >= from_ms + other->window_ms / 2 &&
	       path_is_pinned_loop(fleet, healthy);
}

static bool link_worked_meanwhile(const struct fleet *fleet, uint32_t link, uint32_t dead)
{
	for_each_path_of(user, fleet, link)
		if (worked_meanwhile(fleet, user->id, dead))
			return true;
	return false;
}

static bool is_dead_over_live_links(const struct fleet *fleet, uint32_t path)
{
	if (down_since_ms(fleet, path) >= path_reporter(fleet, path)->time_ms ||
	    !path_is_pinned_loop(fleet, path))
		return false;
	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_LINK &&
		    !link_worked_meanwhile(fleet, crossing->id, path))
			return false;
	return true;
}

/* A path that turns round at the switch crosses it once, and one that goes on twice. */
static uint32_t crossings_of(const struct fleet *fleet, uint32_t path, uint32_t part)
{
	for_each_crossing(crossing, fleet, path)
		if (crossing->id == part)
			return crossing->weight;
	return 0;
}

/*
 * A switch that turns no probe round, or none of its hosts', is misconfigured, and one that passes
 * none from port to port is plainly down. Neither is a black hole.
 */
static bool fails_all_alike(const struct fleet *fleet, const id_list_t *dead, uint32_t part)
{
	uint32_t weight = crossings_of(fleet, dead->items[0], part), longest = 0;

	vec_for_each(path, dead) {
		if (crossings_of(fleet, *path, part) != weight)
			return false;
		longest = MAX(longest, fleet->paths.items[*path].link_weight);
	}
	for_each_path_of(user, fleet, part) {
		const struct fleet_path *path = &fleet->paths.items[user->id];

		if (user->weight == weight && path->link_weight <= longest &&
		    path->state != PATH_DOWN && path->lost < path->sent)
			return false;
	}
	return true;
}

static void add_hole_of_pairs(struct fleet *fleet, const id_list_t *dead, uint32_t part)
{
	struct finding finding = black_hole_at(fleet, part);
	uint32_t all = fleet->part_starts[part + 1] - fleet->part_starts[part];

	paths_explain(fleet, dead, &finding);
	finding.harm = (double)dead->count / all;
	finding.message = arena_printf(
		&fleet->arena,
		"%s drops everything between some pairs of its ports: %s of the %s paths through it are down, although each of their links works",
		finding.node, format_count(dead->count).text, format_count(all).text);
	findings_add(&fleet->forwarding, finding);
}

static void judge_port_pairs(struct fleet *fleet, id_list_t *suspects)
{
	AUTO_VEC_FREE id_list_t switches = {};
	AUTO_VEC_FREE id_list_t taken = {};

	for (int round = 0;
	     round < MAX_ROUNDS && most_crossed(fleet, suspects, PART_SWITCH, NULL, &switches);
	     round++) {
		paths_take_crossing(fleet, suspects, switches.items[0], &taken);
		/* If they all cross a second switch too, it could as well be that one. */
		most_crossed(fleet, &taken, PART_SWITCH, NULL, &switches);
		if (taken.count >= 2 && switches.count == 1 &&
		    !fails_all_alike(fleet, &taken, switches.items[0]))
			add_hole_of_pairs(fleet, &taken, switches.items[0]);
	}
}

void black_holes_judge(struct fleet *fleet)
{
	AUTO_VEC_FREE id_list_t by_flow = {};
	AUTO_VEC_FREE id_list_t by_ports = {};

	for (uint32_t path = 0; path < fleet->paths.count; path++) {
		if (!fleet->paths.items[path].lost)
			continue;
		if (loses_whole_flows(fleet, path))
			vec_push(&by_flow, path);
		else if (is_dead_over_live_links(fleet, path))
			vec_push(&by_ports, path);
	}
	judge_flows(fleet, &by_flow);
	judge_port_pairs(fleet, &by_ports);
}

struct named_port {
	const char *name;
	bool dead;
};

static int by_port_number(const void *a, const void *b)
{
	return strverscmp(((const struct named_port *)a)->name,
			  ((const struct named_port *)b)->name);
}

static bool lists_port(const struct finding *finding, const char *port)
{
	for (size_t i = 0; i < finding->link_count; i++)
		if (!strcmp(finding->links[i].ends[0], port) ||
		    !strcmp(finding->links[i].ends[1], port))
			return true;
	return false;
}

/*
 * Ports that share an optic or a line card form one run. They form two if some lanes of the optic
 * still work, or two of one length where the card's rows interleave.
 */
static bool may_share_hardware(const struct fleet *fleet, const struct finding *finding,
			       uint32_t node)
{
	AUTO_VEC(struct named_port) ports = {};
	size_t runs = 0, first_run = 0, first = 0, last = 0;

	for_each_link_of(link, fleet, node) {
		uint32_t port = fleet->parts.items[*link].ends[part_node(fleet, *link, 0) != node];
		const char *name = names_text(&fleet->port_names, port);

		vec_push(&ports, { .name = name, .dead = lists_port(finding, name) });
	}
	vec_sort(&ports, by_port_number);
	for (size_t i = 0; i < ports.count; i++) {
		if (!ports.items[i].dead)
			continue;
		if (!runs)
			first = i;
		runs += !runs || i > last + 1;
		first_run += runs == 1;
		last = i;
	}
	if (runs != 2)
		return runs < 2;
	return last - first < OPTIC_LANES || 2 * first_run == finding->link_count;
}

void black_hole_from_group(const struct fleet *fleet, struct finding *finding, struct arena *arena)
{
	uint32_t node;

	if (finding->kind != KIND_links_failing_together || finding->harm < 1)
		return;
	node = names_find(&fleet->node_names, finding->node, strlen(finding->node));
	/* A leaf's links to hosts go down together for many reasons of the hosts' own. */
	if (fleet->nodes.items[node].tier < 2 || may_share_hardware(fleet, finding, node))
		return;
	finding->kind = KIND_switch_black_hole;
	finding->message = arena_printf(
		arena, "%s; their ports lie far apart, so the switch is the likelier cause",
		finding->message);
	finding->next_step =
		"check that those ports are up; if so, the switch has lost their routes, so drain and reboot it";
}
