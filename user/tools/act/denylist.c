// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/denylist.h"

#include <string.h>

#include "user/lib/output/json.h"
#include "user/lib/output/table.h"

#define ROWS_SHOWN 100

static bool is_listed(const struct denylist *list, uint32_t node)
{
	const struct topology *topology = list->denials->topology;
	const char *name = node_name(topology, node);

	return topology->nodes.items[node].role == ROLE_HOST &&
	       (!list->hosts || names_find(list->hosts, name, strlen(name)) != NONE);
}

/* One warning serves for all leaves: in a fabric without SIDs, every one of them has the cause. */
static void warn_of_missing_paths(const struct denylist *list)
{
	const struct topology *topology = list->denials->topology;
	const char *leaves = NULL;
	size_t count = 0;

	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (list->detours[node].incomplete && !count++)
			leaves = node_name(topology, node);
	if (count > 1)
		leaves = arena_printf(&list->denials->arena, "%s and %zu more %s", leaves,
				      count - 1, count > 2 ? "leaves" : "leaf");
	if (count)
		denials_warn(
			list->denials,
			"some paths from %s are missing from the list: they lack SIDs, exceed one carrier, or are over the limit of %d",
			leaves, MAX_AVOIDED_PATHS);
}

void denylist_make(struct denials *denials, const struct names *hosts, uint64_t time_ms,
		   struct denylist *list)
{
	const struct topology *topology = denials->topology;
	AUTO_FREE bool *done = xcalloc(topology->nodes.count, sizeof(*done));

	*list = (struct denylist){ denials, hosts,
				   xcalloc(topology->nodes.count, sizeof(struct detours)),
				   time_ms };
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (!is_listed(list, node))
			continue;
		for_each_cabled_port(port, topology, node) {
			uint32_t leaf = port_peer_node(topology, port);

			if (!port_is_host(topology, port_peer(topology, port)) &&
			    !TAKE(done[leaf], true))
				detours_find(denials, leaf, &list->detours[leaf]);
		}
	}
	warn_of_missing_paths(list);
}

void denylist_free(struct denylist *list)
{
	for (size_t node = 0; list->detours && node < list->denials->topology->nodes.count; node++)
		detours_free(&list->detours[node]);
	free(list->detours);
}

/* A host port that has something to avoid. */
struct entry {
	uint32_t port;
	uint32_t number; /* from 1, among its host's cabled ports */
	struct denial plane;
	const struct detours *detours;
};

static void for_each_entry(const struct denylist *list,
			   void (*show)(const struct topology *, const struct entry *, void *),
			   void *out)
{
	const struct topology *topology = list->denials->topology;

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		uint32_t number = 0;

		if (!is_listed(list, node))
			continue;
		for_each_cabled_port(port, topology, node) {
			struct entry entry = { port, ++number, denial_of_plane(list->denials, port),
					       &list->detours[port_peer_node(topology, port)] };

			if (entry.plane.harm || entry.detours->paths.count)
				show(topology, &entry, out);
		}
	}
}

static void write_entry(const struct topology *topology, const struct entry *entry, void *json)
{
	json_object(json, NULL);
	json_text(json, "node", node_name(topology, topology->ports.items[entry->port].node));
	json_text(json, "port", port_short_name(topology, entry->port));
	json_count(json, "port_number", entry->number);
	json_bool(json, "avoid_plane", entry->plane.harm);
	json_text_if(json, "reason", entry->plane.reason);
	json_list(json, "paths");
	for (size_t i = 0; !entry->plane.harm && i < entry->detours->paths.count; i++) {
		const struct avoided_path *path = &entry->detours->paths.items[i];

		json_object(json, NULL);
		json_address(json, "address", &path->prefix.addr);
		json_count(json, "prefix_length", path->prefix.len);
		json_text(json, "via", path->via);
		json_text(json, "reason", path->reason);
		json_object_end(json);
	}
	json_list_end(json);
	json_object_end(json);
}

static void write_sid(const struct sid *sid, struct json *json)
{
	AUTO_FREE char *text = xasprintf("%s/%u", format_address(&sid->addr).text, sid->len);

	if (sid->len)
		json_text(json, NULL, text);
}

/* The SIDs that a path has one after the other where it crosses some part. */
static void write_row(const struct sid *first, const struct sid *second, struct json *json)
{
	json_list(json, NULL);
	write_sid(first, json);
	write_sid(second, json);
	json_list_end(json);
}

/* The rows of a path that leaves a switch by this port: by its uA, or by the next switch's uN. */
static void write_crossing(const struct topology *topology, uint32_t port, struct json *json)
{
	const struct sid *near = &port_node(topology, port)->sid;
	const struct sid *adjacency = &port_detail(topology, port)->sid;
	const struct sid *far = &port_node(topology, port_peer(topology, port))->sid;

	/* A uA is local to its switch, so it means nothing without that switch's uN. */
	if (near->len && adjacency->len)
		write_row(near, adjacency, json);
	if (near->len && far->len && !port_link(topology, port)->parallel)
		write_row(near, far, json);
}

static void write_node_sids(const struct topology *topology, uint32_t node, struct json *json)
{
	json_list(json, "sids");
	if (topology->nodes.items[node].sid.len)
		write_row(&topology->nodes.items[node].sid, &(struct sid){}, json);
	json_list_end(json);
}

static void write_link_sids(const struct topology *topology, const uint32_t *ends,
			    struct json *json)
{
	json_list(json, "sids");
	write_crossing(topology, ends[0], json);
	write_crossing(topology, ends[1], json);
	json_list_end(json);
}

static void write_denied(const struct denials *denials, struct json *json)
{
	const struct topology *topology = denials->topology;

	json_list(json, "denied");
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (!denials->nodes[node].harm)
			continue;
		json_object(json, NULL);
		json_text(json, "node", node_name(topology, node));
		json_text(json, "reason", denials->nodes[node].reason);
		write_node_sids(topology, node, json);
		json_object_end(json);
	}
	for (uint32_t link = 0; link < topology->links.count; link++) {
		const uint32_t *ends = topology->links.items[link].ends;

		if (!denials->links[link].harm)
			continue;
		json_object(json, NULL);
		json_texts(json, "link",
			   (const char *[]){ port_name(topology, ends[0]),
					     port_name(topology, ends[1]) },
			   2);
		json_text(json, "reason", denials->links[link].reason);
		write_link_sids(topology, ends, json);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_weights(const struct denylist *list, struct json *json)
{
	const struct topology *topology = list->denials->topology;

	json_list(json, "weights");
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (!list->detours[node].weights.count)
			continue;
		json_object(json, NULL);
		json_text(json, "node", node_name(topology, node));
		json_object(json, "uplinks");
		vec_for_each(uplink, &list->detours[node].weights)
			json_count(json, port_short_name(topology, uplink->port), uplink->weight);
		json_object_end(json);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_common(const struct denials *denials, uint64_t time_ms, struct json *json)
{
	json_text(json, "format", "fabprobe-denylist");
	json_count(json, "version", 1);
	json_count(json, "time_ms", time_ms);
	write_denied(denials, json);
	json_texts(json, "warnings", denials->warnings.items, denials->warnings.count);
}

static bool is_leaf_with_denied_link(const struct denials *denials, uint32_t node)
{
	const struct topology *topology = denials->topology;
	bool hosts = false, denied = false;

	for_each_cabled_port(port, topology, node) {
		hosts |= port_is_host(topology, port_peer(topology, port));
		denied |= denials->links[topology->ports.items[port].link].harm > 0;
	}
	return hosts && denied && topology->nodes.items[node].role != ROLE_HOST;
}

void denylist_write_compact(struct denials *denials, uint64_t time_ms, FILE *out)
{
	struct json json = json_begin(out);

	/* Only for its warnings: a leaf that has lost uplinks may be cut off from others. */
	for (uint32_t node = 0; node < denials->topology->nodes.count; node++) {
		CLEANUP(detours_free) struct detours detours = {};

		if (is_leaf_with_denied_link(denials, node))
			detours_find(denials, node, &detours);
	}
	write_common(denials, time_ms, &json);
	json_end(&json);
}

void denylist_write(const struct denylist *list, FILE *out)
{
	struct json json = json_begin(out);

	write_common(list->denials, list->time_ms, &json);
	json_list(&json, "ports");
	for_each_entry(list, write_entry, &json);
	json_list_end(&json);
	write_weights(list, &json);
	json_end(&json);
}

struct rows {
	struct table table;
	size_t count;
};

static void add_row(struct rows *rows, const char *port, const struct avoided_path *path,
		    const char *reason)
{
	if (++rows->count > ROWS_SHOWN)
		return;
	table_text(&rows->table, port);
	if (path)
		table_printf(&rows->table, "%s/%u", format_address(&path->prefix.addr).text,
			     path->prefix.len);
	else
		table_text(&rows->table, "the whole plane");
	table_text(&rows->table, reason);
	table_text(&rows->table, path ? path->via : "");
}

static void add_entry_rows(const struct topology *topology, const struct entry *entry, void *rows)
{
	if (entry->plane.harm)
		add_row(rows, port_name(topology, entry->port), NULL, entry->plane.reason);
	else
		vec_for_each(path, &entry->detours->paths)
			add_row(rows, port_name(topology, entry->port), path, path->reason);
}

static void print_rows(struct rows *rows)
{
	table_print(&rows->table);
	if (rows->count > ROWS_SHOWN)
		say("And %s more; see them with --for or --json.",
		    format_count(rows->count - ROWS_SHOWN).text);
}

void denylist_print(const struct denylist *list)
{
	struct rows paths = { TABLE("HOST PORT", "AVOID", "REASON", "VIA") },
		    weights = { TABLE("UPLINK", ">WEIGHT") };
	const struct topology *topology = list->denials->topology;

	for_each_entry(list, add_entry_rows, &paths);
	if (paths.count)
		print_rows(&paths);
	else
		say("No path is to be avoided.");
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		vec_for_each(uplink, &list->detours[node].weights)
			if (list->detours[node].uneven && uplink->weight < FULL_WEIGHT &&
			    ++weights.count <= ROWS_SHOWN) {
				table_text(&weights.table, port_name(topology, uplink->port));
				table_printf(&weights.table, "%u of %d", uplink->weight,
					     FULL_WEIGHT);
			}
	if (weights.count) {
		say_blank();
		print_rows(&weights);
	}
}
