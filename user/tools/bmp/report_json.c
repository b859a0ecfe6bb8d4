// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The BGP report as JSON. */
#include "user/render/text/report.h"
#include "user/tools/bmp/report.h"

static void write_findings(const struct bgp_report *report, struct json *json)
{
	json_list(json, "findings");
	vec_for_each(each, &report->findings) {
		json_object(json, NULL);
		finding_write_fields(&each->finding, json);
		json_text_if(json, "peer", each->peer);
		json_text_if(json, "prefix", each->prefix);
		json_text_if(json, "from_leaf", each->from);
		json_text_if(json, "to_leaf", each->to);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_routers(const struct rib *rib, struct json *json)
{
	json_list(json, "routers");
	vec_for_each(router, &rib->routers) {
		json_object(json, NULL);
		json_text_if(json, "name", router->name);
		if (!addr_is_zero(&router->address))
			json_address(json, "address", &router->address);
		json_text_if(json, "description", router->description);
		json_count(json, "connections", router->connections);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_churn(const struct churn *churn, struct json *json)
{
	json_count(json, "updates", churn->updates);
	json_count(json, "announced", churn->announced);
	json_count(json, "withdrawn", churn->withdrawn);
}

static void write_peer(const struct bgp_report *report, const struct peer *peer, struct json *json)
{
	CLEANUP(arena_free) struct arena arena = {};

	json_object(json, NULL);
	json_text(json, "router",
		  router_label(&report->placement->rib->routers.items[peer->router], &arena));
	json_address(json, "address", peer->is_self ? &peer->id : &peer->address);
	json_text_if(json, "name", bgp_report_peer_name(report, peer));
	json_count(json, "as", peer->as);
	json_address(json, "bgp_id", &peer->id);
	if (peer->distinguisher)
		json_text(json, "distinguisher",
			  arena_printf(&arena, "%016llx", (unsigned long long)peer->distinguisher));
	json_text(json, "state", peer_state_name(peer->state));
	json_count(json, "resets", peer->resets);
	if (peer->sessions.most_up > 1) {
		json_count(json, "sessions", peer->sessions.most_up);
		json_count(json, "sessions_up", peer->sessions.up);
	}
	if (peer->has_reported)
		json_count(json, "reported_paths", peer->reported_paths);
	json_object(json, "tables");
	for (enum view view = 0; view < VIEWS; view++) {
		if (!peer->tables[view].churn.updates)
			continue;
		json_object(json, view_name(view));
		json_count(json, "paths", peer->tables[view].paths);
		write_churn(&peer->tables[view].churn, json);
		json_object_end(json);
	}
	json_object_end(json);
	json_object_end(json);
}

static void write_concurrent(const struct concurrent_finding *concurrent, struct json *json)
{
	const struct link_event *event = concurrent->event;

	json_object(json, NULL);
	json_text(json, "level", event->level);
	json_text(json, "kind", event->kind);
	json_text(json, "message", event->message);
	if (event->link.ends[0])
		json_texts(json, "link", event->link.ends, 2);
	json_text_if(json, "node", event->node);
	json_count(json, "since_ms", event->from_ms);
	json_count(json, "routers_named", concurrent->ends);
	json_object_end(json);
}

static void write_reset(const struct rib *rib, const struct reported_reset *entry,
			struct json *json)
{
	const struct reset *reset = entry->reset;

	json_object(json, NULL);
	json_text(json, "router", entry->router);
	json_text(json, "peer", entry->peer);
	json_address(json, "address", &rib->peers.items[reset->peer].address);
	json_text(json, "reason", reset->reason);
	json_count(json, "down_ms", reset->down_ms);
	json_count(json, "paths_lost", reset->paths_lost);
	if (reset->came_back) {
		json_count(json, "up_ms", reset->up_ms);
		json_object(json, "burst");
		write_churn(reset_burst(reset), json);
		json_count(json, "duration_ms", reset->burst_end_ms - reset->up_ms);
		json_object_end(json);
	}
	json_list(json, "link_findings");
	for (size_t i = 0; i < entry->concurrent_count; i++)
		write_concurrent(&entry->concurrent[i], json);
	json_list_end(json);
	json_object_end(json);
}

/* Writes keys into an object that is already open. `prefix` may be NONE. */
static void write_place(const struct placement *placement, uint32_t prefix, struct json *json)
{
	json_text(json, "prefix",
		  prefix == NONE ? NULL :
				   format_prefix(&placement->rib->prefixes.items[prefix]).text);
	json_list(json, "leaves");
	for (size_t i = 0; prefix != NONE && i < placement->places[prefix].count; i++)
		json_text(json, NULL, place_leaf(placement, prefix, i)->name);
	json_list_end(json);
}

static void write_leaves(const struct placement *placement, struct json *json)
{
	json_list(json, "leaves");
	vec_for_each(leaf, &placement->leaves) {
		if (!leaf->prefixes)
			continue;
		json_object(json, NULL);
		json_text(json, "name", leaf->name);
		json_address(json, "next_hop", &leaf->next_hop);
		json_count(json, "prefixes", leaf->prefixes);
		json_object_end(json);
	}
	json_list_end(json);
	json_list(json, "prefixes");
	for (uint32_t id = 0; id < placement->rib->prefixes.count; id++) {
		if (!placement->places[id].held)
			continue;
		json_object(json, NULL);
		write_place(placement, id, json);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_incast(const struct placement *placement, const struct incast *incast,
			 struct json *json)
{
	json_object(json, NULL);
	json_count(json, "time", incast->time_ms);
	json_address(json, "destination", &incast->destination);
	write_place(placement, placement_find(placement, &incast->destination), json);
	json_list(json, "sources");
	for (size_t i = 0; i < incast->source_count; i++) {
		json_object(json, NULL);
		json_address(json, "source", &incast->sources[i].address);
		json_number(json, "bps", incast->sources[i].bps);
		write_place(placement, placement_find(placement, &incast->sources[i].address),
			    json);
		json_object_end(json);
	}
	json_list_end(json);
	json_object_end(json);
}

static void write_summary(const struct placement *placement, struct json *json)
{
	static const char *const types[BMP_TYPES] = {
		"route_monitoring", "statistics",  "peer_down",	      "peer_up",
		"initiation",	    "termination", "route_mirroring", "other",
	};
	const struct rib *rib = placement->rib;

	json_object(json, "summary");
	json_count(json, "first_ms", rib->first_ms);
	json_count(json, "last_ms", rib->last_ms);
	json_count(json, "prefixes", placement->held);
	json_count(json, "placed", placement->placed);
	json_count(json, "malformed", rib->malformed);
	json_count(json, "other_family_updates", rib->other_family);
	json_object(json, "messages");
	for (enum bmp_type type = 0; type < BMP_TYPES; type++)
		json_count(json, types[type], rib->messages[type]);
	json_object_end(json);
	json_object_end(json);
}

void bgp_report_write(const struct bgp_report *report, FILE *out)
{
	const struct placement *placement = report->placement;
	const struct rib *rib = placement->rib;
	struct json json = json_begin(out);

	write_findings(report, &json);
	write_summary(placement, &json);
	write_routers(rib, &json);
	json_list(&json, "peers");
	vec_for_each(peer, &rib->peers)
		write_peer(report, peer, &json);
	json_list_end(&json);
	json_list(&json, "resets");
	vec_for_each(entry, &report->resets)
		write_reset(rib, entry, &json);
	json_list_end(&json);
	json_list(&json, "located");
	vec_for_each(address, &report->asked) {
		json_object(&json, NULL);
		json_address(&json, "address", address);
		write_place(placement, placement_find(placement, address), &json);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_list(&json, "incasts");
	vec_for_each(incast, &report->context->incasts)
		write_incast(placement, incast, &json);
	json_list_end(&json);
	write_leaves(placement, &json);
	json_texts(&json, "notes", rib->notes.items, rib->notes.count);
	json_end(&json);
}
