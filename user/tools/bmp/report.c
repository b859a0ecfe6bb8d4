// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/report.h"

#include "user/tools/bmp/fill.h"

/* This margin allows for clocks that differ, and for a report taken just before or after. */
#define SAME_TIME_MS 30000

const char *peer_state_name(enum peer_state state)
{
	static const char *const names[] = { "unknown", "up", "down" };

	return names[state];
}

const char *bgp_report_peer_name(const struct bgp_report *report, const struct peer *peer)
{
	const struct topology *topology = report->placement->topology;
	uint32_t port = topology ? topology_find_address(topology, &peer->address) : NONE;

	return port == NONE ? peer_name(report->placement->rib, peer) :
			      node_name(topology, topology->ports.items[port].node);
}

static bool names_node(const struct link_event *event, const char *name)
{
	for (size_t i = 0; i < event->place_count; i++)
		if (host_names_match_n(event->places[i], strcspn(event->places[i], ":"), name,
				       strlen(name)))
			return true;
	return false;
}

static void keep_if_close(struct reported_reset *entry, struct concurrent_finding concurrent)
{
	size_t at = entry->concurrent_count;

	for (; at && entry->concurrent[at - 1].ends < concurrent.ends; at--)
		if (at < CONCURRENT_MAX)
			entry->concurrent[at] = entry->concurrent[at - 1];
	if (at < CONCURRENT_MAX)
		entry->concurrent[at] = concurrent;
	entry->concurrent_count = MIN(entry->concurrent_count + 1, CONCURRENT_MAX);
}

/* Returns how many comparisons it made. */
static size_t find_concurrent(const struct bgp_report *report, struct reported_reset *entry)
{
	const struct reset *reset = entry->reset;
	uint64_t end_ms = reset->came_back ? reset->burst_end_ms : report->placement->rib->last_ms;
	size_t tries = report->context->events.count;

	vec_for_each(event, &report->context->events) {
		if (event->from_ms > end_ms + SAME_TIME_MS ||
		    event->to_ms + SAME_TIME_MS < reset->down_ms)
			continue;
		keep_if_close(entry, (struct concurrent_finding){
					     event, names_node(event, entry->router) +
							    names_node(event, entry->peer) });
		tries += event->place_count;
	}
	return tries;
}

static bool is_drained(const struct bgp_report *report, const char *name)
{
	uint32_t node = placement_node(report->placement, name);

	return node != NONE && report->placement->topology->nodes.items[node].drained;
}

static const char *reset_message(struct bgp_report *report, const struct peer *peer,
				 const struct reported_reset *entry)
{
	const struct reset *reset = entry->reset;
	uint64_t resent = reset_burst(reset)->announced;
	const char *start =
		arena_printf(&report->arena, "%s's session with %s", entry->router, entry->peer);

	if (!reset->came_back && peer->sessions.up)
		return arena_printf(&report->arena, "%s is down on %u of %u parallel links: %s",
				    start, peer->sessions.down,
				    peer->sessions.down + peer->sessions.up, reset->reason);
	if (!reset->came_back)
		return arena_printf(&report->arena, "%s is down, and %s path%s with it: %s", start,
				    format_count(reset->paths_lost).text, plural(reset->paths_lost),
				    reset->reason);
	if (peer->resets > 1)
		return arena_printf(&report->arena,
				    "%s was reset %s times; the last made it re-send %s route%s",
				    start, format_count(peer->resets).text,
				    format_count(resent).text, plural(resent));
	return arena_printf(&report->arena, "%s was reset, and it re-sent %s route%s", start,
			    format_count(resent).text, plural(resent));
}

/* A session gets one finding, however often it flapped. */
static void add_session_finding(struct bgp_report *report, const struct peer *peer)
{
	uint32_t reset = peer->sessions.down ? peer->sessions.latest_down : peer->last_reset;
	const struct reported_reset *entry = &report->resets.items[reset];
	struct finding finding = {
		.level = LEVEL_WARN,
		.kind = entry->reset->came_back ? KIND_session_reset : KIND_session_down,
		.message = reset_message(report, peer, entry),
		.node = entry->router,
		.since_ms = entry->reset->down_ms,
		.severity = 2 + !entry->reset->came_back,
	};

	if (entry->concurrent_count && entry->concurrent[0].ends)
		finding.next_step =
			arena_printf(&report->arena, "start with what the probes saw: %s",
				     entry->concurrent[0].event->message);
	else if (report->context->events.count)
		finding.next_step =
			"read both routers' logs; no link finding of that time names either";
	if (is_drained(report, entry->router) || is_drained(report, entry->peer)) {
		finding.level = LEVEL_INFO;
		finding.action = ACTION_NONE;
		finding.next_step = "none here: it is drained";
	}
	vec_push(&report->findings, { finding_with_defaults(finding), entry->peer });
}

static void add_resets(struct bgp_report *report)
{
	const struct rib *rib = report->placement->rib;
	size_t tries = 0;

	vec_for_each(reset, &rib->resets) {
		const struct peer *peer = &rib->peers.items[reset->peer];
		const char *name = bgp_report_peer_name(report, peer);
		struct reported_reset *entry = vec_push(
			&report->resets,
			{ reset, router_label(&rib->routers.items[peer->router], &report->arena),
			  name ? name :
				 arena_strdup(&report->arena,
					      format_address(&peer->address).text) });

		if (tries < CONCURRENT_MAX_TRIES)
			tries += find_concurrent(report, entry);
		else
			report->unmatched++;
	}
	vec_for_each(peer, &rib->peers)
		if (peer->resets)
			add_session_finding(report, peer);
}

static void add_move(struct bgp_report *report, struct route_finding move)
{
	move.finding.level = is_drained(report, move.from) ? LEVEL_INFO : LEVEL_WARN;
	move.finding.kind = KIND_address_moved;
	move.finding.node = move.to;
	if (move.finding.level == LEVEL_INFO)
		move.finding.action = ACTION_NONE;
	move.finding = finding_with_defaults(move.finding);
	vec_push(&report->findings, move);
}

static void add_seen_moves(struct bgp_report *report, bool *reported)
{
	const struct placement *placement = report->placement;

	vec_for_each(move, &placement->moves) {
		struct route_finding found = {
			.prefix = arena_strdup(
				&report->arena,
				format_prefix(&placement->rib->prefixes.items[move->prefix]).text),
			.from = placement->leaves.items[move->from].name,
			.to = placement->leaves.items[move->to].name,
		};

		found.finding.since_ms = move->time_ms;
		found.finding.message = arena_printf(&report->arena, "%s moved from %s to %s",
						     found.prefix, found.from, found.to);
		add_move(report, found);
		reported[move->prefix] = true;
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

static void add_misplaced(struct bgp_report *report, const bool *reported)
{
	const struct placement *placement = report->placement;
	const struct topology *topology = placement->topology;

	for (uint32_t id = 0; topology && id < topology->address_ports.count; id++) {
		uint32_t port = topology->address_ports.items[id], prefix;
		struct route_finding found = {};
		union fp_addr address;

		memcpy(&address, names_text(&topology->addresses, id), sizeof(address));
		prefix = placement_find(placement, &address);
		if (port == NONE || prefix == NONE || reported[prefix] ||
		    is_as_declared(placement, prefix, port, &address))
			continue;
		found.prefix =
			arena_strdup(&report->arena,
				     format_prefix(&placement->rib->prefixes.items[prefix]).text);
		found.from = node_name(topology, port_leaf(topology, port));
		found.to = place_leaf(placement, prefix, 0)->name;
		found.finding.message =
			arena_printf(&report->arena,
				     "%s is routed to %s, and the topology has it behind %s (%s)",
				     format_address(&address).text, found.to, found.from,
				     port_name(topology, port));
		add_move(report, found);
	}
}

void bgp_report_make(struct bgp_report *report)
{
	AUTO_FREE bool *reported =
		xcalloc(report->placement->rib->prefixes.count, sizeof(*reported));

	add_resets(report);
	add_seen_moves(report, reported);
	add_misplaced(report, reported);
	vec_sort(&report->findings, finding_compare);
}

void bgp_report_free(struct bgp_report *report)
{
	vec_free(&report->asked);
	vec_free(&report->resets);
	vec_free(&report->findings);
	arena_free(&report->arena);
}

enum exit_status bgp_report_status(const struct bgp_report *report)
{
	return report->findings.count && report->findings.items[0].finding.level < LEVEL_INFO ?
		       EXIT_FINDINGS :
		       EXIT_CLEAN;
}
