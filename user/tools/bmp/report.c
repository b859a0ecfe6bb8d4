// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/report.h"

#include "user/tools/bmp/fill.h"

/* For two clocks that differ, and a report taken just before or after. */
#define SAME_TIME_MS 30000

const char *peer_state_name(enum peer_state state)
{
	static const char *const names[] = { "unknown", "up", "down" };

	return names[state];
}

const char *story_peer_name(const struct story *story, const struct peer *peer)
{
	const struct topology *topology = story->placement->topology;
	uint32_t port = topology ? topology_find_address(topology, &peer->address) : NONE;

	return port == NONE ? peer_name(story->placement->rib, peer) :
			      node_name(topology, topology->ports.items[port].node);
}

static bool names_node(const struct link_event *event, const char *name)
{
	size_t whole = strlen(name), host = strcspn(name, ".");

	for (size_t i = 0; i < event->place_count; i++) {
		size_t len = strcspn(event->places[i], ":");

		if ((len == whole || len == host) && !strncmp(event->places[i], name, len))
			return true;
	}
	return false;
}

static void keep_if_close(struct told_reset *told, struct beside beside)
{
	size_t at = told->beside_count;

	for (; at && told->beside[at - 1].ends < beside.ends; at--)
		if (at < BESIDE_MAX)
			told->beside[at] = told->beside[at - 1];
	if (at < BESIDE_MAX)
		told->beside[at] = beside;
	told->beside_count = MIN(told->beside_count + 1, BESIDE_MAX);
}

/* Returns the work that it took. */
static size_t find_beside(const struct story *story, struct told_reset *told)
{
	const struct reset *reset = told->reset;
	uint64_t end_ms = reset->came_back ? reset->burst_end_ms : story->placement->rib->last_ms;
	size_t tries = story->context->events.count;

	vec_for_each(event, &story->context->events) {
		if (event->from_ms > end_ms + SAME_TIME_MS ||
		    event->to_ms + SAME_TIME_MS < reset->down_ms)
			continue;
		keep_if_close(told,
			      (struct beside){ event, names_node(event, told->router) +
							      names_node(event, told->peer) });
		tries += event->place_count;
	}
	return tries;
}

static bool is_drained(const struct story *story, const char *name)
{
	uint32_t node = placement_node(story->placement, name);

	return node != NONE && story->placement->topology->nodes.items[node].drained;
}

static const char *reset_message(struct story *story, const struct peer *peer,
				 const struct told_reset *told)
{
	const struct reset *reset = told->reset;
	uint64_t resent = reset_burst(reset)->announced;
	const char *start =
		arena_printf(&story->arena, "%s's session with %s", told->router, told->peer);

	if (!reset->came_back)
		return arena_printf(&story->arena, "%s is down, and %s path%s with it: %s", start,
				    format_count(reset->paths_lost).text, plural(reset->paths_lost),
				    reset->reason);
	if (peer->resets > 1)
		return arena_printf(&story->arena,
				    "%s was reset %s times; the last made it re-send %s route%s",
				    start, format_count(peer->resets).text,
				    format_count(resent).text, plural(resent));
	return arena_printf(&story->arena, "%s was reset, and it re-sent %s route%s", start,
			    format_count(resent).text, plural(resent));
}

/* One finding for a session, however often it flapped. */
static void add_session_finding(struct story *story, const struct peer *peer)
{
	const struct told_reset *told = &story->resets.items[peer->last_reset];
	struct finding finding = {
		.level = LEVEL_WARN,
		.kind = told->reset->came_back ? "session_reset" : "session_down",
		.message = reset_message(story, peer, told),
		.next_step = "read both routers' logs; --report shows link findings of that time",
		.node = told->router,
		.since_ms = told->reset->down_ms,
		.severity = 2 + !told->reset->came_back,
	};

	if (told->beside_count && told->beside[0].ends)
		finding.next_step =
			arena_printf(&story->arena, "start with what the probes saw: %s",
				     told->beside[0].event->message);
	else if (story->context->events.count)
		finding.next_step =
			"read both routers' logs; no link finding of that time names either";
	if (is_drained(story, told->router) || is_drained(story, told->peer)) {
		finding.level = LEVEL_INFO;
		finding.next_step = "none here: it is drained";
	}
	vec_push(&story->findings, { finding, told->peer });
}

static void add_resets(struct story *story)
{
	const struct rib *rib = story->placement->rib;
	size_t tries = 0;

	vec_for_each(reset, &rib->resets) {
		const struct peer *peer = &rib->peers.items[reset->peer];
		const char *name = story_peer_name(story, peer);
		struct told_reset *told = vec_push(
			&story->resets,
			{ reset, router_label(&rib->routers.items[peer->router], &story->arena),
			  name ? name :
				 arena_strdup(&story->arena,
					      format_address(&peer->address).text) });

		if (tries < BESIDE_MAX_TRIES)
			tries += find_beside(story, told);
		else
			story->unmatched++;
	}
	vec_for_each(peer, &rib->peers)
		if (peer->resets)
			add_session_finding(story, peer);
}

static void add_move(struct story *story, struct route_finding move)
{
	move.finding.level = is_drained(story, move.from) ? LEVEL_INFO : LEVEL_WARN;
	move.finding.kind = "address_moved";
	move.finding.node = move.to;
	move.finding.next_step =
		"if that was not meant, check the host's cabling and its address; else update the topology";
	vec_push(&story->findings, move);
}

static void add_seen_moves(struct story *story, bool *told)
{
	const struct placement *placement = story->placement;

	vec_for_each(move, &placement->moves) {
		struct route_finding found = {
			.prefix = arena_strdup(
				&story->arena,
				format_prefix(&placement->rib->prefixes.items[move->prefix]).text),
			.from = placement->leaves.items[move->from].name,
			.to = placement->leaves.items[move->to].name,
		};

		found.finding.since_ms = move->time_ms;
		found.finding.message = arena_printf(&story->arena, "%s moved from %s to %s",
						     found.prefix, found.from, found.to);
		add_move(story, found);
		told[move->prefix] = true;
	}
}

static bool is_behind(const struct placement *placement, uint32_t prefix, uint32_t node)
{
	for (size_t i = 0; i < placement->places[prefix].count; i++) {
		uint32_t there = place_leaf(placement, prefix, i)->node;

		/* A next hop that names no node may be this one. */
		if (there == node || there == NONE)
			return true;
	}
	return !placement->places[prefix].count;
}

/* A host may have one address on several ports. */
static bool is_as_declared(const struct placement *placement, uint32_t prefix, uint32_t owner,
			   const union fp_addr *address)
{
	const struct topology *topology = placement->topology;
	uint32_t node = topology->ports.items[owner].node;

	/* A switch's own addresses may be covered by anyone's aggregate. */
	if (!port_is_host(topology, owner))
		return !is_fill_port(topology, owner) || is_behind(placement, prefix, node);
	if (is_behind(placement, prefix, node) || !port_link(topology, owner))
		return true;
	for_each_cabled_port(port, topology, node)
		if (port_has_address(topology, port, address) &&
		    is_behind(placement, prefix, port_peer_node(topology, port)))
			return true;
	return false;
}

static void add_misplaced(struct story *story, const bool *told)
{
	const struct placement *placement = story->placement;
	const struct topology *topology = placement->topology;

	for (uint32_t id = 0; topology && id < topology->address_ports.count; id++) {
		uint32_t port = topology->address_ports.items[id], prefix;
		struct route_finding found = {};
		union fp_addr address;

		memcpy(&address, names_text(&topology->addresses, id), sizeof(address));
		prefix = placement_find(placement, &address);
		if (port == NONE || prefix == NONE || told[prefix] ||
		    is_as_declared(placement, prefix, port, &address))
			continue;
		found.prefix = arena_strdup(
			&story->arena, format_prefix(&placement->rib->prefixes.items[prefix]).text);
		found.from = node_name(topology, port_leaf(topology, port));
		found.to = place_leaf(placement, prefix, 0)->name;
		found.finding.message = arena_printf(
			&story->arena, "%s is routed to %s, and the topology has it behind %s (%s)",
			format_address(&address).text, found.to, found.from,
			port_name(topology, port));
		add_move(story, found);
	}
}

void story_make(struct story *story)
{
	AUTO_FREE bool *told = xcalloc(story->placement->rib->prefixes.count, sizeof(*told));

	add_resets(story);
	add_seen_moves(story, told);
	add_misplaced(story, told);
	vec_sort(&story->findings, finding_compare);
}

void story_free(struct story *story)
{
	vec_free(&story->asked);
	vec_free(&story->resets);
	vec_free(&story->findings);
	arena_free(&story->arena);
}

enum exit_status story_status(const struct story *story)
{
	return story->findings.count && story->findings.items[0].finding.level < LEVEL_INFO ?
		       EXIT_FINDINGS :
		       EXIT_CLEAN;
}
