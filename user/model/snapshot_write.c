// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A snapshot as one line of JSON. Optional fields are left out when zero, as most are. */
#include "user/model/snapshot.h"

static void write_episodes(const struct snapshot_path *path, struct json *json)
{
	json_list(json, "episodes");
	for (const struct episode *episode = path->episodes;
	     episode < path->episodes + path->episode_count; episode++) {
		json_list(json, NULL);
		json_count(json, NULL, episode->time_ms);
		json_count(json, NULL, episode->len_ms);
		json_count(json, NULL, episode->lost);
		json_count(json, NULL, episode->rtt_max_ns);
		json_list_end(json);
	}
	json_list_end(json);
}

static void write_path(const struct snapshot_path *path, struct json *json)
{
	json_object(json, NULL);
	json_texts(json, "route", path->route, path->route_len);
#define X(name, meaning)                                                                \
	if (path->counts.name ||                                                        \
	    offsetof(struct probe_counts, name) <= offsetof(struct probe_counts, lost)) \
		json_count(json, #name, path->counts.name);
	PROBE_COUNTS(X)
#undef X
	json_text_if(json, "via", path->via);
	json_count_if(json, "turn", path->turn);
	if (path->directed)
		json_bool(json, "directed", true);
	if (path->has_dscp)
		json_count(json, "dscp", path->dscp);
	json_text_if(json, "state", path_state_name(path->state));
	json_count_if(json, "since_ms", path->since_ms);
	json_text_if(json, "destination", path->destination);
	if (path->episode_count)
		write_episodes(path, json);
	if (path->rtt.samples) {
		json_object(json, "rtt");
		json_count(json, "samples", path->rtt.samples);
		json_count(json, "floor_ns", path->rtt.floor_ns);
		json_count(json, "max_ns", path->rtt.max_ns);
		json_count(json, "p50_ns", path->rtt.p50_ns);
		json_count(json, "p99_ns", path->rtt.p99_ns);
		json_text(json, "clock", rtt_clock_name(&path->rtt));
		json_object_end(json);
	}
	json_object_end(json);
}

static void write_neighbour(const struct neighbour *neighbour, struct json *json)
{
	json_object(json, "neighbour");
	json_text(json, "node", neighbour->node);
	json_text(json, "port", neighbour->port);
	json_text_if(json, "description", neighbour->description);
	json_text_if(json, "chassis", neighbour->chassis);
	json_text(json, "source", neighbour->by_sid ? "sid" : "lldp");
	json_object_end(json);
}

static void write_ports(const struct snapshot *snapshot, struct json *json)
{
	json_list(json, "ports");
	vec_for_each(port, &snapshot->ports) {
		json_object(json, NULL);
		json_text(json, "port", port->name);
		json_text_if(json, "nic", port->nic);
		json_bool(json, "carrier", !port->no_carrier);
		if (port->neighbour.node)
			write_neighbour(&port->neighbour, json);
		json_object_end(json);
	}
	json_list_end(json);
}

void snapshot_write_stalls(const struct snapshot *snapshot, struct json *json)
{
	json_list(json, "stalls");
	vec_for_each(stall, &snapshot->stalls) {
		json_object(json, NULL);
		json_text_if(json, "port", stall->port);
		json_text(json, "message", stall->message);
		json_text_if(json, "cure", stall->cure);
		json_object_end(json);
	}
	json_list_end(json);
}

void snapshot_write_fields(const struct snapshot *snapshot, struct json *json)
{
	json_text(json, "format", SNAPSHOT_FORMAT);
	json_count(json, "version", SNAPSHOT_VERSION);
	json_text(json, "node", snapshot->node);
	json_count(json, "time_ms", snapshot->time_ms);
	json_count(json, "window_ms", snapshot->window_ms);
	json_list(json, "paths");
	vec_for_each(path, &snapshot->paths)
		write_path(path, json);
	json_list_end(json);
	write_ports(snapshot, json);
	snapshot_write_stalls(snapshot, json);
	incasts_write(&snapshot->incasts, json);
	sights_write(&snapshot->sights, json);
	nics_write(&snapshot->nics, json);
	ib_ports_write(&snapshot->ib_ports, json);
}

void snapshot_write(const struct snapshot *snapshot, FILE *out)
{
	struct json json = json_begin(out);

	snapshot_write_fields(snapshot, &json);
	json_end(&json);
}
