// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/scope.h"

#include <string.h>

#include "user/analysis/silent.h"
#include "user/fabric/tiers.h"
#include "user/model/incident.h"

static uint32_t node_named(const struct fleet *fleet, const char *name)
{
	return names_find(&fleet->node_names, name, strcspn(name, ":"));
}

/* Traffic climbs from its hosts, or crosses between switches of one tier, as in a torus. */
static bool spread_over(const struct fleet *fleet, uint32_t part, bool *usable)
{
	const struct fleet_node *nodes = fleet->nodes.items;
	uint32_t from = part_node(fleet, part, 0), to = part_node(fleet, part, 1);
	bool routed = fleet->parts.items[part].kind == PART_SEGMENT;

	if (usable[from] == usable[to])
		return false;
	if (usable[to]) {
		to = from;
		from = part_node(fleet, part, 1);
	}
	if (!nodes[to].tier || nodes[to].tier < nodes[from].tier + routed)
		return false;
	usable[to] = true;
	return true;
}

/* The same climb over the topology, which also has the links that no path crosses. */
static bool *find_usable_links(const struct topology *topology, const struct names *hosts)
{
	bool *usable = xcalloc(topology->links.count, sizeof(*usable));
	AUTO_FREE bool *reached = xcalloc(topology->nodes.count, sizeof(*reached));
	CLEANUP(tiers_free) struct tiers tiers = {};
	AUTO_VEC(uint32_t) queue = {};

	tiers_find(&tiers, topology);
	vec_for_each(name, &hosts->texts)
		if (topology_match_node(topology, *name) != NONE)
			vec_push(&queue, topology_match_node(topology, *name));
	for (size_t head = 0; head < queue.count; head++)
		for_each_cabled_port(port, topology, queue.items[head]) {
			uint32_t far = port_peer_node(topology, port);

			if (tiers.tier[far] < MAX(tiers.tier[queue.items[head]], LEAF_TIER))
				continue;
			usable[topology->ports.items[port].link] = true;
			if (!TAKE(reached[far], true))
				vec_push(&queue, far);
		}
	return usable;
}

void scope_make(const struct fleet *fleet, const struct report_options *options,
		struct scope *scope)
{
	AUTO_FREE uint32_t *reporters = NULL;
	bool grown = true;

	*scope = (struct scope){ .fleet = fleet, .options = options };
	if (!options->nodes)
		return;
	if (options->topology)
		scope->usable_links = find_usable_links(options->topology, options->nodes);
	scope->usable = xcalloc(fleet->nodes.count, sizeof(*scope->usable));
	reporters = match_reporters(fleet, options->nodes);
	for (uint32_t id = 0; id < options->nodes->texts.count; id++) {
		uint32_t node = node_named(fleet, names_text(options->nodes, id));

		if (node != NONE)
			scope->usable[node] = true;
		if (reporters[id] != NONE)
			scope->usable[fleet->reporters.items[reporters[id]].node] = true;
	}
	while (TAKE(grown, false))
		for (uint32_t part = 0; part < fleet->parts.count; part++)
			grown |= spread_over(fleet, part, scope->usable);
}

void scope_free(struct scope *scope)
{
	free(TAKE(scope->usable, NULL));
	free(TAKE(scope->usable_links, NULL));
}

/* A name that no route has, such as an InfiniBand fabric's, is never left out. */
bool scope_has_name(const struct scope *scope, const char *name)
{
	uint32_t node = scope->usable ? node_named(scope->fleet, name) : NONE;

	return node == NONE || scope->usable[node];
}

bool scope_has_part(const struct scope *scope, uint32_t part)
{
	return !scope->usable || (scope->usable[part_node(scope->fleet, part, 0)] &&
				  scope->usable[part_node(scope->fleet, part, 1)]);
}

bool scope_has_reporter(const struct scope *scope, uint32_t id)
{
	const struct reporter *reporter = &scope->fleet->reporters.items[id];

	return (reporter->standing == STANDING_USED || reporter->standing == STANDING_EARLIER) &&
	       (!scope->usable || scope->usable[reporter->node]);
}

bool scope_saw_only_chosen(const struct scope *scope)
{
	vec_for_each(reporter, &scope->fleet->reporters)
		if (scope->usable && !scope->usable[reporter->node])
			return false;
	return scope->usable;
}

bool scope_has_topology_link(const struct scope *scope, uint32_t link)
{
	return !scope->usable_links || scope->usable_links[link];
}

static bool has_link(const struct scope *scope, const struct link_name *link)
{
	return scope_has_name(scope, link->ends[0]) && scope_has_name(scope, link->ends[1]);
}

bool scope_has_finding(const struct scope *scope, const struct finding *finding)
{
	for (size_t i = 0; i < finding->link_count; i++)
		if (has_link(scope, &finding->links[i]))
			return true;
	for (size_t i = 0; i < finding->victim_count; i++)
		if (scope_has_name(scope, finding->victims[i].port))
			return true;
	if (finding->link.ends[0])
		return has_link(scope, &finding->link);
	return !finding->link_count && (!finding->node || scope_has_name(scope, finding->node));
}

/* In these two tests, `name` is a node or a port of one. */
typedef bool name_test_t(const struct scope *scope, const char *name);

static bool is_drained(const struct scope *scope, const char *name)
{
	const struct topology *topology = scope->options->topology;
	AUTO_FREE char *owner = xasprintf("%.*s", (int)strcspn(name, ":"), name);
	uint32_t node, port;

	if (scope->options->drained && name_is_drained(scope->options->drained, name))
		return true;
	if (!topology)
		return false;
	node = topology_match_node(topology, owner);
	port = topology_find_port(topology, name);
	if (port != NONE && port_link(topology, port))
		return link_is_drained(topology, port_link(topology, port));
	return node != NONE && topology->nodes.items[node].drained;
}

static bool is_reporting(const struct scope *scope, const char *name)
{
	uint32_t node = node_named(scope->fleet, name);

	return node != NONE && scope->fleet->nodes.items[node].reporter != NONE &&
	       scope_has_name(scope, name);
}

static bool link_is(const struct scope *scope, const struct link_name *link, name_test_t *test)
{
	return link->ends[0] && (test(scope, link->ends[0]) || test(scope, link->ends[1]));
}

static size_t count_links(const struct scope *scope, const struct finding *finding,
			  name_test_t *test)
{
	size_t count = 0;

	for (size_t i = 0; i < finding->link_count; i++)
		count += link_is(scope, &finding->links[i], test);
	return count;
}

bool scope_is_drained(const struct scope *scope, const struct finding *finding)
{
	size_t drained = count_links(scope, finding, is_drained);

	/* Where one candidate is under maintenance, that is the likely one. */
	return link_is(scope, &finding->link, is_drained) ||
	       (finding->node && is_drained(scope, finding->node)) ||
	       (finding->port && is_drained(scope, finding->port)) ||
	       (drained && (finding->ambiguous || drained == finding->link_count));
}

static bool concerns_reporter(const struct scope *scope, const struct finding *finding)
{
	return link_is(scope, &finding->link, is_reporting) ||
	       (finding->node && is_reporting(scope, finding->node)) ||
	       count_links(scope, finding, is_reporting);
}

const char *scope_excuse(const struct scope *scope, const struct finding *finding)
{
	/* A drained part that still pauses others still does harm. */
	if (scope_is_drained(scope, finding) && finding->victim_count < 2)
		return "it is drained";
	if (scope->options->host_scope && !concerns_reporter(scope, finding))
		return "it is not this host's own link";
	return NULL;
}
