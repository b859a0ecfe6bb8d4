// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/location.h"

static void add_rack(struct location *location, const struct topology *topology, uint32_t node)
{
	if (node == NONE || !topology->nodes.items[node].rack ||
	    location->rack_count == ARRAY_SIZE(location->racks))
		return;
	for (size_t i = 0; i < location->rack_count; i++)
		if (location->racks[i].node == node_name(topology, node))
			return;
	location->racks[location->rack_count++] =
		(struct node_rack){ node_name(topology, node), topology->nodes.items[node].rack };
}

/* `far` may be NULL. If it is not the declared far end, the label is of some other cable. */
static void add_link(struct location *location, const struct topology *topology, const char *near,
		     const char *far)
{
	uint32_t port = topology_find_port(topology, near);
	const struct topo_link *link = port == NONE ? NULL : port_link(topology, port);

	if (!link)
		return;
	add_rack(location, topology, topology->ports.items[port].node);
	if (far && topology_find_port(topology, far) != port_peer(topology, port))
		return;
	add_rack(location, topology, port_peer_node(topology, port));
	if (link->label)
		location->cables[location->cable_count++] = link->label;
}

const char *location_text(const struct location *location, struct arena *arena)
{
	const char *text = "";

	for (size_t i = 0; i < location->cable_count; i++)
		text = arena_printf(arena, "%s; cable %s", text, location->cables[i]);
	for (size_t i = 0; i < location->rack_count; i++)
		text = arena_printf(arena, "%s; %s in rack %s", text, location->racks[i].node,
				    location->racks[i].rack);
	return text + strlen("; ");
}

void finding_add_location(struct finding *finding, const struct topology *topology,
			  struct arena *arena)
{
	struct location location = {};
	const char *text;

	if (finding->unlocated && !finding->link_count)
		return;
	if (finding->node)
		add_rack(&location, topology, topology_match_node(topology, finding->node));
	if (finding->link.ends[0])
		add_link(&location, topology, finding->link.ends[0], finding->link.ends[1]);
	else if (finding->port)
		add_link(&location, topology, finding->port, NULL);
	else if (finding->link_count <= MAX_LOCATED_LINKS && (finding->ambiguous || !finding->node))
		for (size_t i = 0; i < finding->link_count; i++)
			add_link(&location, topology, finding->links[i].ends[0],
				 finding->links[i].ends[1]);
	if (!location.cable_count && !location.rack_count)
		return;
	finding->location =
		memcpy(arena_alloc(arena, sizeof(location)), &location, sizeof(location));
	text = location_text(&location, arena);
	finding->next_step = finding->next_step ?
				     arena_printf(arena, "%s (%s)", finding->next_step, text) :
				     text;
}
