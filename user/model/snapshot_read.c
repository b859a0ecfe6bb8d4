// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From a JSON document to a snapshot. Unknown fields are a newer release's, and are ignored. */
#include <string.h>

#include "user/model/snapshot.h"

static int parse_route(const struct doc *route, struct arena *arena, struct snapshot_path *path)
{
	size_t len = doc_count(route);
	bool complete = true;

	if (len < 2 || len > SNAPSHOT_MAX_ROUTE)
		return doc_fail(route, "a route has %zu port%s; it takes 2 to %d", len, plural(len),
				SNAPSHOT_MAX_ROUTE);
	path->route = arena_alloc(arena, len * sizeof(*path->route));
	doc_for_each(port, route) {
		if (port->kind != DOC_NULL && !is_port_name(port->text))
			return doc_fail(port,
					"a route has \"%.100s\" in it; write \"node:port\" or null",
					port->text ? port->text : "a list or object");
		complete = complete && port->text;
		path->route[path->route_len++] = port->text;
	}
	if (complete && len % 2)
		return doc_fail(
			route,
			"a route has %zu ports; list each link's two ends, leaving and entering in turn",
			len);
	if (path->turn && !route_turns_at(path->route, len, path->turn))
		return doc_fail(
			route,
			"turn is %zu, and the route does not leave a port there that it has just entered",
			path->turn);
	return 0;
}

static int parse_rtt(const struct doc *doc, struct path_rtt *rtt)
{
	const struct field fields[] = {
		{ "samples", FIELD_COUNT, &rtt->samples },
		{ "floor_ns", FIELD_COUNT, &rtt->floor_ns },
		{ "max_ns", FIELD_COUNT, &rtt->max_ns },
		{ "p50_ns", FIELD_COUNT, &rtt->p50_ns },
		{ "p99_ns", FIELD_COUNT, &rtt->p99_ns },
	};

	rtt->nic_clock = doc_text(doc, "clock") && !strcmp(doc_text(doc, "clock"), "nic");
	return doc_read(doc, fields, DOC_LENIENT);
}

static int parse_episodes(const struct doc *list, struct arena *arena, struct snapshot_path *path)
{
	int err = 0;

	path->episodes =
		arena_alloc(arena, MIN(doc_count(list), FP_BUCKETS) * sizeof(*path->episodes));
	for (const struct doc *entry = list->first; entry && path->episode_count < FP_BUCKETS;
	     entry = entry->next) {
		uint64_t values[4] = {};
		size_t count = 0;

		doc_for_each(value, entry)
			if (!err && count < ARRAY_SIZE(values))
				err = doc_read_value(value,
						     &(struct field){ "episodes", FIELD_COUNT,
								      &values[count++],
								      .max = MAX_TIME_MS });
		path->episodes[path->episode_count++] =
			(struct episode){ values[0], values[1], values[2], values[3] };
	}
	return err;
}

static enum path_state state_named(const char *name)
{
	for (enum path_state state = PATH_UP; name && state < PATH_STATES; state++)
		if (!strcmp(name, path_state_name(state)))
			return state;
	return PATH_UNSTATED;
}

static int parse_path(const struct doc *doc, struct snapshot *snapshot)
{
	struct snapshot_path *path = vec_push(&snapshot->paths, {});
	struct probe_counts *counts = &path->counts;
	const struct doc *route = NULL, *rtt = NULL, *episodes = NULL;
	uint64_t dscp = UINT64_MAX, turn = 0;
	const char *state = NULL;
	const struct field fields[] = {
		{ "route", FIELD_LIST, &route, .required = true },
		{ "sent", FIELD_COUNT, &counts->sent, .required = true,
		  .max = SNAPSHOT_MAX_PROBES },
		{ "lost", FIELD_COUNT, &counts->lost, .required = true },
		{ "large_sent", FIELD_COUNT, &counts->large_sent },
		{ "state", FIELD_TEXT, &state },
		{ "destination", FIELD_TEXT, &path->destination },
		{ "rtt", FIELD_MAP, &rtt },
		{ "dscp", FIELD_COUNT, &dscp, .max = 63 },
		{ "large_lost", FIELD_COUNT, &counts->large_lost },
		{ "outage_lost", FIELD_COUNT, &counts->outage_lost },
		{ "outages", FIELD_COUNT, &counts->outages, .max = SNAPSHOT_MAX_PROBES },
		{ "no_carrier", FIELD_COUNT, &counts->no_carrier, .max = SNAPSHOT_MAX_PROBES },
		{ "corrupt", FIELD_COUNT, &counts->corrupt },
		{ "lost_back", FIELD_COUNT, &counts->lost_back },
		{ "duplicated", FIELD_COUNT, &counts->duplicated, .max = SNAPSHOT_MAX_PROBES },
		{ "reordered", FIELD_COUNT, &counts->reordered, .max = SNAPSHOT_MAX_PROBES },
		{ "episodes", FIELD_LIST, &episodes },
		{ "via", FIELD_TEXT, &path->via },
		{ "turn", FIELD_COUNT, &turn, .max = SNAPSHOT_MAX_ROUTE },
		{ "directed", FIELD_BOOL, &path->directed },
		{ "since_ms", FIELD_COUNT, &path->since_ms, .max = MAX_TIME_MS },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err && rtt)
		err = parse_rtt(rtt, &path->rtt);
	if (!err && episodes)
		err = parse_episodes(episodes, &snapshot->arena, path);
	if (err)
		return err;
	if (counts->lost > counts->sent)
		return doc_fail(
			doc,
			"a path lost %s of %s probes sent; \"sent\" must include the lost ones",
			format_count(counts->lost).text, format_count(counts->sent).text);
	counts_make_consistent(counts);
	path->state = state_named(state);
	path->has_dscp = dscp != UINT64_MAX;
	path->dscp = dscp;
	path->turn = turn;
	return parse_route(route, &snapshot->arena, path);
}

static int parse_neighbour(const struct doc *doc, struct neighbour *neighbour)
{
	const char *source = "";
	const struct field fields[] = {
		{ "node", FIELD_TEXT, &neighbour->node, .required = true },
		{ "port", FIELD_TEXT, &neighbour->port, .required = true },
		{ "description", FIELD_TEXT, &neighbour->description },
		{ "chassis", FIELD_TEXT, &neighbour->chassis },
		{ "source", FIELD_TEXT, &source },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	neighbour->by_sid = !strcmp(source, "sid");
	return err;
}

static int parse_port(const struct doc *doc, struct snapshot *snapshot)
{
	struct snapshot_port *port = vec_push(&snapshot->ports, {});
	const struct doc *neighbour = NULL;
	bool carrier = true;
	const struct field fields[] = {
		{ "port", FIELD_TEXT, &port->name, .required = true },
		{ "nic", FIELD_TEXT, &port->nic },
		{ "carrier", FIELD_BOOL, &carrier },
		{ "neighbour", FIELD_MAP, &neighbour },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	port->no_carrier = !carrier;
	return err || !neighbour ? err : parse_neighbour(neighbour, &port->neighbour);
}

static int parse_stall(const struct doc *doc, struct snapshot *snapshot)
{
	struct snapshot_stall *stall = vec_push(&snapshot->stalls, {});
	const struct field fields[] = {
		{ "port", FIELD_TEXT, &stall->port },
		{ "message", FIELD_TEXT, &stall->message, .required = true },
		{ "cure", FIELD_TEXT, &stall->cure },
	};

	return doc_read(doc, fields, DOC_LENIENT);
}

static int parse_incast(const struct doc *doc, struct snapshot *snapshot)
{
	return incast_read(doc, &snapshot->arena, vec_push(&snapshot->incasts, {}));
}

static int parse_nic(const struct doc *doc, struct snapshot *snapshot)
{
	return nic_parse(doc, vec_push(&snapshot->nics, {}));
}

static int parse_each(const struct doc *list, int (*parse)(const struct doc *, struct snapshot *),
		      struct snapshot *snapshot)
{
	int err = 0;

	for (const struct doc *entry = list ? list->first : NULL; entry && !err;
	     entry = entry->next)
		err = parse(entry, snapshot);
	return err;
}

static int check_format(const struct doc *doc)
{
	const char *format = "";
	uint64_t version = 0;
	const struct field fields[] = { { "format", FIELD_TEXT, &format },
					{ "version", FIELD_COUNT, &version } };
	int err = doc->kind == DOC_MAP ? doc_read(doc, fields, DOC_LENIENT) : 0;

	if (err)
		return err;
	if (strcmp(format, SNAPSHOT_FORMAT) != 0)
		return doc_fail(
			doc,
			"this is JSON, but its \"format\" is not \"%s\"; give the output of `fabprobe snapshot`",
			SNAPSHOT_FORMAT);
	if (version != SNAPSHOT_VERSION)
		return doc_fail(doc,
				"this is snapshot version %s, and this fabprobe reads version %d",
				format_count(version).text, SNAPSHOT_VERSION);
	return 0;
}

int snapshot_parse(const struct doc *doc, struct snapshot *snapshot)
{
	const struct doc *paths = NULL, *ports = NULL, *stalls = NULL, *incasts = NULL,
			 *collisions = NULL, *nics = NULL, *sampling = NULL, *ib = NULL;
	const struct field fields[] = {
		{ "node", FIELD_TEXT, &snapshot->node, .required = true },
		{ "time_ms", FIELD_COUNT, &snapshot->time_ms, .required = true,
		  .max = MAX_TIME_MS },
		{ "window_ms", FIELD_COUNT, &snapshot->window_ms, .required = true,
		  .max = MAX_TIME_MS },
		{ "paths", FIELD_LIST, &paths, .required = true },
		{ "ports", FIELD_LIST, &ports },
		{ "stalls", FIELD_LIST, &stalls },
		{ "incasts", FIELD_LIST, &incasts },
		{ "collisions", FIELD_LIST, &collisions },
		{ "nics", FIELD_LIST, &nics },
		{ "sampling", FIELD_MAP, &sampling },
		{ "infiniband", FIELD_LIST, &ib },
	};
	int err = check_format(doc);

	snapshot_reset(snapshot);
	if (!err)
		err = doc_read(doc, fields, DOC_LENIENT);
	if (!err)
		err = parse_each(paths, parse_path, snapshot);
	if (!err)
		err = parse_each(ports, parse_port, snapshot);
	if (!err)
		err = parse_each(stalls, parse_stall, snapshot);
	if (!err)
		err = parse_each(nics, parse_nic, snapshot);
	if (!err)
		err = sights_read(sampling, &snapshot->sights);
	if (!err)
		err = parse_each(collisions, parse_incast, snapshot);
	if (!err)
		err = ib_ports_parse(ib, &snapshot->arena, &snapshot->ib_ports);
	return err ? err : parse_each(incasts, parse_incast, snapshot);
}
