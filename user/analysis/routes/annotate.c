// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completes the findings of a routed fabric with what only its traces know. */
#include "user/analysis/routes/resolve.h"
#include "user/analysis/routes/routes.h"

#define ADVICE_CABLING \
	"check the cabling against the topology, and the routes and ACLs at both ends"
#define ADVICE_WAIT \
	"report again once the routes are confirmed; `fabprobe status` says how long a sweep takes"
#define ADVICE_SPRAYED "read the error counters of its uplinks; no route holds still to name one"
#define ADVICE_SILENT_HOP \
	"read these links' error counters, or have their switches send ICMP time-exceeded errors"
#define LINKS_NAMED 4

struct annotator {
	const struct fleet *fleet;
	const struct topology *topology;
	struct arena *arena;
	uint32_t *route_of; /* by path: its place in the fleet's routes, plus one */
	uint32_t *
		live_leaf; /* by node: its leaf plus one, if that answers traces that it does not */
	size_t sprayed;	   /* routes */
	bool has_sids;
};

/* The age is that of the least recently confirmed route among the paths that lose there. */
static void add_route_age(const struct annotator *self, struct finding *finding)
{
	const struct fleet *fleet = self->fleet;
	uint32_t part = finding_part(fleet, finding);

	if (part == NONE || part_touches_host(fleet, part))
		return;
	for_each_path_of(user, fleet, part) {
		uint64_t time_ms = path_reporter(fleet, user->id)->time_ms, confirmed_ms;

		if (!self->route_of[user->id] || !fleet->paths.items[user->id].lost)
			continue;
		confirmed_ms = fleet->routes.items[self->route_of[user->id] - 1].confirmed_ms;
		if (confirmed_ms)
			finding->route_age_ms = MAX(finding->route_age_ms,
						    MAX(time_ms - MIN(confirmed_ms, time_ms), 1));
	}
}

typedef VEC(struct link_name) link_names_t;

/* A switch that never answers is on no known route, and neither are the links to it. */
static void list_unseen_uplinks(const struct annotator *self, uint32_t leaf, link_names_t *links)
{
	const struct topology *topology = self->topology;
	uint32_t node = topology_find_node(topology, names_text(&self->fleet->node_names, leaf));

	if (node == NONE)
		return;
	for_each_cabled_port(port, topology, node)
		if (!port_is_host(topology, port_peer(topology, port)) &&
		    fleet_link_at(self->fleet, topology, port) == NONE)
			vec_push(links, { { port_name(topology, port),
					    port_name(topology, port_peer(topology, port)) } });
}

/* Lists the links behind silent hops, if most of the loss that ends at the leaf went by those. */
static void list_candidates(const struct annotator *self, uint32_t leaf, link_names_t *links)
{
	const struct fleet *fleet = self->fleet;
	uint64_t hidden = 0, lost = 0;
	uint32_t other = NONE;
	bool one_other = true;

	vec_for_each(route, &fleet->routes) {
		uint64_t path_lost = fleet->paths.items[route->path].lost;
		uint32_t end = route->near_leaf == leaf ? route->far_leaf : route->near_leaf;

		if (!path_lost || (route->near_leaf != leaf && route->far_leaf != leaf) ||
		    route->state < TRACE_KNOWN)
			continue;
		lost += path_lost;
		if (!route->has_unidentified_hop)
			continue;
		hidden += path_lost;
		one_other &= other == NONE || other == end;
		other = end;
	}
	if (2 * hidden <= lost)
		return;
	list_unseen_uplinks(self, leaf, links);
	if (one_other && other != NONE && links->count)
		list_unseen_uplinks(self, other, links);
}

/* Candidates are chosen by where probes were lost, which says nothing of other symptoms. */
static bool is_about_loss(const struct finding *finding)
{
	return finding->kind != KIND_path_slow && finding->kind != KIND_path_duplicating &&
	       finding->kind != KIND_path_reordering && finding->kind != KIND_path_corrupting;
}

static void make_ambiguous(const struct annotator *self, struct finding *finding)
{
	uint32_t leaf = fleet_find_node(self->fleet, finding->node);
	AUTO_VEC_FREE link_names_t links = {};
	size_t size;

	if (leaf != NONE && is_about_loss(finding))
		list_candidates(self, leaf, &links);
	if (!links.count)
		return;
	size = links.count * sizeof(*links.items);
	finding->links = memcpy(arena_alloc(self->arena, size), links.items, size);
	finding->link_count = links.count;
	finding->ambiguous = true;
	finding->kind = KIND_ambiguous;
	finding->next_step = ADVICE_SILENT_HOP;
	for (size_t i = 0; i < MIN(links.count, LINKS_NAMED); i++)
		finding->message = arena_printf(
			self->arena, "%s%s %s - %s", finding->message,
			i ? " or" : "; a switch there does not answer traces, so it may be",
			links.items[i].ends[0], links.items[i].ends[1]);
	if (links.count > LINKS_NAMED)
		finding->message = arena_printf(self->arena, "%s or ...", finding->message);
}

static void note_live_leaf(const struct annotator *self, struct finding *finding)
{
	uint32_t host = fleet_find_node(self->fleet, finding->node);

	if (host != NONE && self->live_leaf[host])
		finding->message = arena_printf(
			self->arena, "%s; it reflects nothing, and its leaf %s is alive",
			finding->message,
			names_text(&self->fleet->node_names, self->live_leaf[host] - 1));
}

static void fit_advice(const struct annotator *self, struct finding *finding)
{
	if (!finding->next_step)
		return;
	if (!strcmp(finding->next_step, NEXT_STEP_LOCALISE))
		finding->next_step = 4 * self->sprayed > self->fleet->routes.count ?
					     ADVICE_SPRAYED :
					     ADVICE_WAIT;
	else if (strstr(finding->next_step, "uSID"))
		finding->next_step = "check that it forwards in hardware, and look at its queues";
	else if (strstr(finding->next_step, "SID"))
		finding->next_step = ADVICE_CABLING;
}

/* The address in the name of an unnamed link's port, which follows `prefix`. */
static bool address_in(const char *port, const char *prefix, union fp_addr *address)
{
	const char *name = strchr(port, ':') + 1;
	AUTO_FREE char *text = NULL;

	if (strncmp(name, prefix, strlen(prefix)) != 0)
		return false;
	text = xstrdup(name + strlen(prefix));
	if (!parse_address(text, address, NULL))
		return true;
	for (char *dot = text; (dot = strchr(dot, '.'));)
		*dot = ':';
	return !parse_address(text, address, NULL);
}

/* Whether two findings at one leaf are of the two ends of one /31 or /127, and so of one cable. */
static bool are_two_directions(const struct finding *up, const struct finding *down)
{
	const char *above = up->link.ends[0], *below = down->link.ends[0];
	union fp_addr far, near;

	if (!below || up->kind != down->kind ||
	    strncmp(above, below, strcspn(above, ":") + 1) != 0 ||
	    !address_in(above, PORT_TOWARD, &far) || !address_in(below, "", &near))
		return false;
	near.bytes[sizeof(near) - 1] ^= 1;
	return addr_equal(&near, &far);
}

/* Each finding has taken its link to lose as much in the direction that it does not see. */
static void join_directions(struct finding *up, const struct finding *down, struct arena *arena)
{
	up->from = NULL;
	up->level = MIN(up->level, down->level);
	up->loss = (up->loss + down->loss) / 2;
	up->loss_low = (up->loss_low + down->loss_low) / 2;
	up->loss_high = (up->loss_high + down->loss_high) / 2;
	up->harm = (up->harm + down->harm) / 2;
	up->severity += down->severity;
	up->route_age_ms = MAX(up->route_age_ms, down->route_age_ms);
	up->message =
		arena_printf(arena, "%s; by the other direction, %s", up->message, down->message);
}

/* Without a topology, the two directions of an uplink have different names. */
static void join_unnamed_links(findings_t *findings, struct arena *arena)
{
	size_t kept = 0;

	vec_for_each(up, findings) {
		if (!up->message || !up->link.ends[0] || !strstr(up->link.ends[0], ":" PORT_TOWARD))
			continue;
		vec_for_each(down, findings)
			if (down->message && are_two_directions(up, down)) {
				join_directions(up, down, arena);
				down->message = NULL;
			}
	}
	vec_for_each(finding, findings)
		if (finding->message)
			findings->items[kept++] = *finding;
	findings->count = kept;
}

static void index_routes(struct annotator *self)
{
	const struct fleet *fleet = self->fleet;

	vec_for_each(route, &fleet->routes) {
		self->route_of[route->path] = route - fleet->routes.items + 1;
		self->sprayed += route->state == TRACE_SPRAYED;
		if (route->far_leaf_sign == LEAF_ANSWERS && route->far_leaf != NONE &&
		    route_is_current(fleet, route))
			self->live_leaf[route->peer] = route->far_leaf + 1;
	}
	/* Only a SID turns a probe round at a switch. */
	for (uint32_t path = 0; path < fleet->paths.count; path++)
		self->has_sids |=
			!self->route_of[path] && fleet->paths.items[path].role != ROLE_LEG;
}

void findings_annotate_routes(const struct fleet *fleet, const struct topology *topology,
			      struct arena *arena, findings_t *findings)
{
	struct annotator self = { .fleet = fleet, .topology = topology, .arena = arena };

	if (!fleet->routes.count)
		return;
	self.route_of = xcalloc(fleet->paths.count, sizeof(*self.route_of));
	self.live_leaf = xcalloc(fleet->nodes.count, sizeof(*self.live_leaf));
	index_routes(&self);
	vec_for_each(finding, findings) {
		add_route_age(&self, finding);
		if (topology && finding->unlocated && !finding->ambiguous && finding->node)
			make_ambiguous(&self, finding);
		if (finding->kind == KIND_node_silent && finding->node)
			note_live_leaf(&self, finding);
		if (!self.has_sids)
			fit_advice(&self, finding);
	}
	join_unnamed_links(findings, arena);
	free(self.route_of);
	free(self.live_leaf);
}
