// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/reading.h"

#include <math.h>
#include <string.h>

#include "user/model/metric_names.h"

double series_value(const struct doc *series)
{
	const struct doc *pair = doc_find(series, "value");
	const struct doc *text = pair && pair->first ? pair->first->next : NULL;
	double value = text && text->text ? strtod(text->text, NULL) : 0;

	return value > 0 ? MIN(value, 1e15) : 0;
}

const char *series_label(const struct doc *series, const char *name)
{
	return doc_text(doc_find(series, "metric"), name);
}

static bool is_named(const struct doc *series, const char *name)
{
	return series_label(series, "__name__") && !strcmp(series_label(series, "__name__"), name);
}

static const char *source_of(const struct doc *series, struct arena *arena)
{
	static const char *const ours[] = {
		"__name__",	  "route",	 "slot",    "dscp",    "via",	   "turn",
		"clock",	  "port",	 "nic",	    "message", "cure",	   "neighbour",
		"neighbour_port", "description", "chassis", "device",  "interface"
	};
	const char *source = "";

	doc_for_each(label, doc_find(series, "metric")) {
		size_t i = 0;

		while (label->key && i < ARRAY_SIZE(ours) && strcmp(label->key, ours[i]) != 0)
			i++;
		if (i == ARRAY_SIZE(ours) && label->text &&
		    strncmp(label->key, IB_LABEL_PREFIX, strlen(IB_LABEL_PREFIX)) != 0)
			source = arena_printf(arena, "%s%s\n", source, label->text);
	}
	return source;
}

static uint64_t milliseconds(const struct doc *series)
{
	return MIN((uint64_t)llround(series_value(series) * 1e3), MAX_TIME_MS);
}

void reading_offer(struct reading *reading, const struct doc *series)
{
	if (!is_named(series, METRIC_TIME) || milliseconds(series) <= reading->snapshot.time_ms)
		return;
	reading->snapshot.time_ms = milliseconds(series);
	reading->snapshot.node =
		arena_strdup(&reading->snapshot.arena, series_label(series, LABEL_PROBER));
	reading->source = source_of(series, &reading->snapshot.arena);
}

static struct snapshot_path *path_of(struct reading *reading, const struct doc *series)
{
	const char *route = series_label(series, "route"), *slot = series_label(series, "slot");
	const char *dscp = series_label(series, "dscp"), *turn = series_label(series, "turn");
	/* The route to a reflector may be learnt while its counters run on. */
	AUTO_FREE char *key = xasprintf("%s %s", slot ? slot : "", slot && turn ? "" : route);
	uint32_t id = names_find(&reading->path_keys, key, strlen(key));
	struct snapshot_path path = {};

	if (id != NONE)
		return &reading->snapshot.paths.items[id];
	path.via = arena_strdup(&reading->snapshot.arena, series_label(series, "via"));
	path.turn = turn ? strtoul(turn, NULL, 10) % SNAPSHOT_MAX_ROUTE : 0;
	path.has_dscp = dscp;
	path.dscp = dscp ? strtoul(dscp, NULL, 10) % 64 : 0;
	if (!route_from_label(route, &reading->snapshot.arena, &path) ||
	    (path.turn && !route_turns_at(path.route, path.route_len, path.turn))) {
		reading->complaint = arena_printf(&reading->snapshot.arena,
						  "a series of %s whose route is \"%.100s\"",
						  reading->snapshot.node, route);
		return NULL;
	}
	names_add(&reading->path_keys, key, strlen(key));
	return vec_push(&reading->snapshot.paths, path);
}

static void take_of_path(struct snapshot_path *path, const struct doc *series)
{
	double value = series_value(series);

	for (const struct path_counter *counter = path_counters; counter->name; counter++)
		if (is_named(series, counter->name))
			*path_counter_in(counter, &path->totals) = (uint64_t)value;
	if (is_named(series, METRIC_STATE))
		path->state = value < PATH_STATES ? (enum path_state)value : PATH_UNSTATED;
	else if (is_named(series, METRIC_DIRECTED))
		path->directed = value;
	else if (is_named(series, METRIC_SINCE))
		path->since_ms = milliseconds(series);
	else if (is_named(series, METRIC_RTT_FLOOR))
		path->rtt = (struct path_rtt){ MIN_RTT_SAMPLES, llround(MIN(value, 1e3) * 1e9) };
}

static struct snapshot_port *port_named(struct snapshot *snapshot, const char *name)
{
	vec_for_each(port, &snapshot->ports)
		if (!strcmp(port->name, name))
			return port;
	return vec_push(&snapshot->ports, { arena_strdup(&snapshot->arena, name) });
}

static void take_neighbour(struct snapshot *snapshot, const char *port, const struct doc *series)
{
	struct neighbour neighbour = { series_label(series, "neighbour"),
				       series_label(series, "neighbour_port"),
				       series_label(series, "description"),
				       series_label(series, "chassis"),
				       !series_label(series, "chassis") };

	if (neighbour.node && neighbour.port)
		port_named(snapshot, port)->neighbour =
			neighbour_copy(&neighbour, &snapshot->arena);
}

static struct nic *nic_named(const struct snapshot *snapshot, const char *device)
{
	vec_for_each(nic, &snapshot->nics)
		if (!strcmp(nic->device, device))
			return nic;
	return NULL;
}

static void take_of_nic(struct snapshot *snapshot, const struct doc *series)
{
	struct nic *nic = nic_named(snapshot, series_label(series, "device"));

	if (!nic) {
		nic = vec_push(
			&snapshot->nics,
			{ .device = arena_strdup(&snapshot->arena, series_label(series, "device")),
			  .interface = arena_strdup(&snapshot->arena,
						    series_label(series, "interface")) });
		memset(nic->totals, 0xff, sizeof(nic->totals));
	}
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
		if (is_named(series, nic_metric_name(counter)))
			nic->totals[counter] = (uint64_t)series_value(series);
}

void reading_take(struct reading *reading, const struct doc *series)
{
	CLEANUP(arena_free) struct arena scratch = {};
	struct snapshot *snapshot = &reading->snapshot;
	struct arena *arena = &snapshot->arena;
	const char *port = series_label(series, "port");

	if (!reading->source || strcmp(source_of(series, &scratch), reading->source) != 0)
		return;
	if (series_label(series, "route")) {
		struct snapshot_path *path = path_of(reading, series);

		if (path)
			take_of_path(path, series);
	} else if (series_label(series, "device") &&
		   !strncmp(series_label(series, "__name__") ? series_label(series, "__name__") :
							       "",
			    "fabprobe_nic_", strlen("fabprobe_nic_"))) {
		take_of_nic(snapshot, series);
	} else if (is_named(series, METRIC_ATTACHED)) {
		reading->attached_ms = milliseconds(series);
	} else if (is_named(series, METRIC_CARRIER) && port) {
		port_named(snapshot, port)->nic = arena_strdup(arena, series_label(series, "nic"));
		port_named(snapshot, port)->no_carrier = !series_value(series);
	} else if (is_named(series, METRIC_NEIGHBOUR) && port) {
		take_neighbour(snapshot, port, series);
	} else if (is_named(series, METRIC_STALL) && series_label(series, "message")) {
		vec_push(&snapshot->stalls, { arena_strdup(arena, port),
					      arena_strdup(arena, series_label(series, "message")),
					      arena_strdup(arena, series_label(series, "cure")) });
	} else {
		ib_ports_take(&snapshot->ib_ports, doc_find(series, "metric"), series_value(series),
			      arena);
	}
}

void reading_free(struct reading *reading)
{
	snapshot_free(&reading->snapshot);
	names_free(&reading->path_keys);
}

/* A counter that went back belongs to a path that was removed and added again. */
static void subtract(struct path_totals *totals, const struct path_totals *before)
{
	for (const struct path_counter *counter = path_counters; counter->name; counter++)
		if (*path_counter_in(counter, totals) < *path_counter_in(counter, before))
			return;
	for (const struct path_counter *counter = path_counters; counter->name; counter++)
		*path_counter_in(counter, totals) -= *path_counter_in(counter, before);
}

bool reading_subtract(struct reading *now, const struct reading *before)
{
	/* The attach is dated by the wall clock, which is slewed and stepped. */
	bool continuous = before->snapshot.time_ms > now->attached_ms;
	uint64_t start_ms = continuous ? before->snapshot.time_ms : now->attached_ms;

	now->snapshot.window_ms = now->snapshot.time_ms - MIN(start_ms, now->snapshot.time_ms);
	for (uint32_t id = 0; id < now->snapshot.paths.count; id++) {
		const char *key = names_text(&now->path_keys, id);
		uint32_t earlier =
			continuous ? names_find(&before->path_keys, key, strlen(key)) : NONE;
		struct snapshot_path *path = &now->snapshot.paths.items[id];

		if (earlier != NONE)
			subtract(&path->totals, &before->snapshot.paths.items[earlier].totals);
		path->counts = path->totals.counts;
		counts_make_consistent(&path->counts);
		counts_excuse(&path->counts, &path->totals.excused);
	}
	vec_for_each(nic, &now->snapshot.nics) {
		const struct nic *earlier = nic_named(&before->snapshot, nic->device);

		nic->recent_ms = earlier ? now->snapshot.time_ms - MIN(before->snapshot.time_ms,
								       now->snapshot.time_ms) :
					   0;
		for (enum nic_counter counter = 0; earlier && counter < NIC_COUNTER_COUNT;
		     counter++)
			nic->recent[counter] =
				counter_rise(earlier->totals[counter], nic->totals[counter]);
	}
	return continuous;
}
