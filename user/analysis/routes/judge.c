// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Decides which paths to reflectors say nothing about the fabric, and notes what limits the rest.
 */
#include "user/analysis/routes/routes.h"

/* Clocks differ, and a peer attaches a moment before it reflects. */
#define RESTART_MARGIN_MS 1500

static const struct reporter *peer_reporter(const struct fleet *fleet,
					    const struct fleet_route *route)
{
	return node_reports(fleet, route->peer) ?
		       &fleet->reporters.items[fleet->nodes.items[route->peer].reporter] :
		       NULL;
}

/*
 * A peer that attached within the window reflected nothing for some time before. If the path is
 * still down a while later, that is no longer the reason.
 */
static bool is_peers_restart(const struct fleet *fleet, const struct fleet_route *route)
{
	const struct reporter *own = path_reporter(fleet, route->path);
	const struct reporter *peer = peer_reporter(fleet, route);

	if (!peer || !peer->attached_ms ||
	    peer->attached_ms + RESTART_MARGIN_MS + own->window_ms < own->time_ms)
		return false;
	if (fleet->paths.items[route->path].state >= PATH_DOWN)
		return own->time_ms < peer->attached_ms + RESTART_MARGIN_MS;
	/* A peer that attached along with this node has not restarted. */
	return path_trouble(fleet, route->path)->counts.outage_lost &&
	       peer->attached_ms > own->attached_ms + RESTART_MARGIN_MS;
}

/* A reflector with another plan may not know this caller. */
static bool may_be_refused(const struct fleet *fleet, const struct fleet_route *route)
{
	const struct reporter *peer = peer_reporter(fleet, route);

	return peer && fleet->paths.items[route->path].state == PATH_NEVER_ANSWERED &&
	       peer->plan != path_reporter(fleet, route->path)->plan;
}

static void distrust(struct fleet *fleet, uint32_t path)
{
	do
		fleet->paths.items[path++].trusted = false;
	while (path < fleet->paths.count && fleet->paths.items[path].role == ROLE_LEG);
}

static void note_plans(struct fleet *fleet, size_t refused)
{
	AUTO_FREE size_t *nodes = xcalloc(fleet->plans.texts.count + 1, sizeof(*nodes));
	size_t all = 0, usual = 0;
	const char *example = NULL;

	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_USED && reporter->plan) {
			all++;
			if (++nodes[reporter->plan] > nodes[usual])
				usual = reporter->plan;
		}
	vec_for_each(reporter, &fleet->reporters)
		if (!example && reporter->standing == STANDING_USED && reporter->plan &&
		    reporter->plan != usual)
			example = names_text(&fleet->node_names, reporter->node);
	if (example)
		fleet_note(fleet, "%s of %s nodes, such as %s, run the plan of another topology",
			   format_count(all - nodes[usual]).text, format_count(all).text, example);
	if (refused)
		fleet_note(
			fleet,
			"%s path%s to nodes with another plan never answered; left out until those attach again",
			format_count(refused).text, plural(refused));
}

static bool are_joined_by_parallel_links(const struct topology *topology, const char *one,
					 const char *other)
{
	uint32_t node = topology_find_node(topology, one),
		 far = topology_find_node(topology, other);

	if (node == NONE || far == NONE || topology->nodes.items[far].role == ROLE_HOST ||
	    topology->nodes.items[node].role == ROLE_HOST)
		return false;
	for_each_cabled_port(port, topology, node)
		if (port_peer_node(topology, port) == far)
			return port_link(topology, port)->parallel;
	return false;
}

/* A switch that answers from one address does not tell which of several links a trace came by. */
static void mark_bundles(struct fleet *fleet)
{
	vec_for_each(part, &fleet->parts)
		if (part->kind == PART_SEGMENT &&
		    are_joined_by_parallel_links(fleet->topology,
						 names_text(&fleet->node_names, part->ends[0]),
						 names_text(&fleet->node_names, part->ends[1])))
			part->seen |= SEEN_BUNDLE;
}

void routes_judge(struct fleet *fleet)
{
	size_t refused = 0, traced = 0, sprayed = 0;

	vec_for_each(route, &fleet->routes) {
		bool current = route_is_current(fleet, route);

		if (is_peers_restart(fleet, route) || may_be_refused(fleet, route))
			distrust(fleet, route->path);
		refused += current && may_be_refused(fleet, route);
		traced += current && route->state != TRACE_NONE;
		sprayed += current && route->state == TRACE_SPRAYED;
	}
	if (traced || refused)
		note_plans(fleet, refused);
	if (sprayed)
		fleet_note(
			fleet,
			"%s of %s routed paths keep no route, as when switches spray packets; their trouble is placed by their ends",
			format_count(sprayed).text, format_count(traced).text);
	if (traced && fleet->topology)
		mark_bundles(fleet);
}
