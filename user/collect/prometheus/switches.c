// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Each metric is read at the window's ends and at its middle, which tells steady errors from one
 * burst. A port may have several series of one meaning, for priorities or from two scrapers, and
 * the largest rise among them stands.
 */
#include "user/collect/prometheus/switches.h"

#include <math.h>

#define DAY_MS (24 * 3600 * 1000ULL)
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum moment {
	MOMENT_END,
	MOMENT_MIDDLE,
	MOMENT_START,
	MOMENT_DAY_BEFORE,
	MOMENTS,
};

struct track {
	uint32_t port; /* or NONE */
	uint32_t lane;
	double values[MOMENTS]; /* NAN where the series had none */
};

struct switch_port {
	struct link_end end;
	const char *node, *name;
	/* Some switches number their lanes from 0, and others from 1. */
	uint32_t now[FP_GAUGES][FP_LANES + 1], past[FP_GAUGES][FP_LANES + 1];
	bool from_zero;
	bool same_link; /* it has not gone down since the day before, so its past is its own */
	bool erred[2];	/* in each half of the window */
};

struct gatherer {
	const struct switches_request *request;
	struct query_client *client;
	struct arena *arena;
	struct names keys;
	VEC(struct switch_port) ports; /* by the numbers of `keys` */
};

static const char *label_of(const struct doc *labels, const char *own, const char *const *usual)
{
	const char *text = own ? doc_text(labels, own) : NULL;

	while (!own && (!text || !text[0]) && *usual)
		text = doc_text(labels, *usual++);
	return text && text[0] ? text : NULL;
}

/* A target reads "leaf1", "leaf1:57400", "udp://10.0.0.1:161" or "[2001:db8::1]:161". */
static char *host_of(const char *target)
{
	const char *scheme = strstr(target, "://");

	target = scheme ? scheme + strlen("://") : target;
	if (target[0] == '[')
		return xasprintf("%.*s", (int)strcspn(target + 1, "]"), target + 1);
	if (strchr(target, ':') != strrchr(target, ':'))
		return xstrdup(target);
	return xasprintf("%.*s", (int)strcspn(target, ":"), target);
}

/* Some of a MIB's tables have only the ifIndex, so that is the key wherever it is given. */
static uint32_t port_of(struct gatherer *self, const struct switch_metric *row,
			const struct doc *labels)
{
	const char *target = label_of(labels, row->node, LABELS("source", "instance"));
	const char *name = label_of(
		labels, row->port, LABELS("interface_name", "component_name", "ifName", "ifDescr"));
	const char *index = label_of(labels, NULL, LABELS("ifIndex", "dot3StatsIndex"));
	AUTO_FREE char *node = target ? host_of(target) : NULL;
	AUTO_FREE char *key = NULL;
	struct switch_port *port;
	uint64_t ifindex = 0;
	uint32_t id;

	if (index && (parse_count(index, &ifindex) || ifindex > UINT32_MAX))
		ifindex = 0;
	if (!node || !node[0] || (!name && !ifindex))
		return NONE;
	key = xasprintf("%s\n%u\n%s", node, (uint32_t)ifindex, ifindex ? "" : name);
	id = names_add(&self->keys, key, strlen(key));
	if (id == self->ports.count)
		vec_push(&self->ports,
			 { link_end_named(NULL, END_PROMETHEUS), arena_strdup(self->arena, node) });
	port = &self->ports.items[id];
	port->end.ifindex = ifindex;
	if (!port->name)
		port->name = arena_strdup(self->arena, name);
	if (row->means == QUANTITY_SERIAL)
		port->end.serial = arena_strdup(self->arena,
						label_of(labels, row->serial, LABELS("serial_no")));
	return id;
}

static struct track track_of(struct gatherer *self, const struct switch_metric *row,
			     const struct doc *labels)
{
	const char *text = label_of(labels, row->lane, LABELS("channel_index", "lane"));
	struct track track = { port_of(self, row, labels), .values = { NAN, NAN, NAN, NAN } };
	uint64_t lane = 1;

	if (text && parse_count(text, &lane))
		lane = UINT32_MAX;
	track.lane = MIN(lane, UINT32_MAX);
	return track;
}

static double value_of(const struct doc *result)
{
	const struct doc *pair = doc_first(doc_find(result, "value"));
	const char *text = pair && pair->next ? pair->next->text : NULL;
	char *end = NULL;
	double value = text ? strtod(text, &end) : NAN;

	return text && end != text && !*end && isfinite(value) ? value : NAN;
}

static int ask(struct gatherer *self, const char *query, uint64_t time_ms,
	       const struct doc **results)
{
	struct query_answer answer;
	int err = query_instant(self->client, query, time_ms, &answer);

	if (err)
		return err;
	if (answer.partial)
		return fail_system(-EIO, "the answer was partial: \"%.300s\"", answer.partial);
	*results = answer.series;
	return 0;
}

static bool is_needed(unsigned int means, enum moment moment)
{
	bool is_lane = means >= QUANTITY_RX_POWER && means <= QUANTITY_BIAS;
	bool shows_change = means == QUANTITY_LAST_CHANGE || means == LINK_link_downs;

	if (moment == MOMENT_DAY_BEFORE)
		return is_lane || shows_change;
	return moment == MOMENT_END || means < LINK_COUNTER_COUNT || shows_change ||
	       means == QUANTITY_UP;
}

static void take_counter(struct switch_port *port, enum link_counter counter, const double *values)
{
	double start = values[MOMENT_START], middle = values[MOMENT_MIDDLE];
	double end = values[MOMENT_END];
	uint64_t rise, *recent = &port->end.recent[counter];

	/* This is false of a counter that fell, and of one that has no value at some moment. */
	if (!(start >= 0 && start <= middle && middle <= end && end < 1e19))
		return;
	rise = (uint64_t)ceil(end - start);
	port->end.totals[counter] = (uint64_t)end;
	*recent = *recent == TOTAL_UNKNOWN ? rise : MAX(*recent, rise);
	port->erred[0] |= counts_errors(counter) && middle > start;
	port->erred[1] |= counts_errors(counter) && end > middle;
	if (counter == LINK_link_downs)
		port->same_link |= values[MOMENT_DAY_BEFORE] == end;
}

/* In the units of struct fp_light. */
static uint32_t gauge_value(const struct switch_metric *row, double value)
{
	if (row->means == QUANTITY_BIAS)
		value *= 1e3;
	else
		value = 1e6 * (row->milliwatts ? value : pow(10, value / 10));
	return value > 0 && value < UINT32_MAX ? (uint32_t)value : 0;
}

static void take_lane(struct switch_port *port, const struct switch_metric *row,
		      const struct track *track)
{
	enum fp_gauge gauge = row->means - QUANTITY_RX_POWER;

	if (track->lane > FP_LANES)
		return;
	port->from_zero |= !track->lane;
	port->now[gauge][track->lane] = gauge_value(row, track->values[MOMENT_END]);
	port->past[gauge][track->lane] = gauge_value(row, track->values[MOMENT_DAY_BEFORE]);
}

/* Of a warning and an alarm, the warning is the nearer to the usual value. */
static void take_threshold(struct fp_light *light, const struct switch_metric *row, double value)
{
	enum fp_gauge gauge = row->means <= QUANTITY_RX_POWER_HIGH ? FP_GAUGE_RX : FP_GAUGE_TX;
	uint32_t nanowatts = gauge_value(row, value);

	if (row->means == QUANTITY_RX_POWER_LOW || row->means == QUANTITY_TX_POWER_LOW)
		light->low[gauge] = MAX(light->low[gauge], nanowatts);
	else if (nanowatts && (!light->high[gauge] || nanowatts < light->high[gauge]))
		light->high[gauge] = nanowatts;
}

static void take_track(struct switch_port *port, const struct switch_metric *row,
		       const struct track *track)
{
	const double *values = track->values;
	double now = values[MOMENT_END];

	if (row->means < LINK_COUNTER_COUNT) {
		take_counter(port, row->means, values);
	} else if (row->means <= QUANTITY_BIAS) {
		take_lane(port, row, track);
	} else if (row->means <= QUANTITY_TX_POWER_HIGH) {
		take_threshold(&port->end.light, row, now);
	} else if (row->means == QUANTITY_SPEED && now >= MIN_SPEED_BPS && now <= MAX_SPEED_BPS) {
		port->end.speed_bps = (uint64_t)now;
	} else if (row->means == QUANTITY_UP) {
		for (enum moment moment = 0; moment <= MOMENT_START; moment++)
			port->end.down |= !isnan(values[moment]) && values[moment] != 1;
	} else if (row->means == QUANTITY_LAST_CHANGE && !isnan(now + values[MOMENT_START])) {
		double changed = now != values[MOMENT_START];

		take_counter(port, LINK_link_downs, (double[MOMENTS]){ changed, changed, 0, NAN });
		port->same_link |= values[MOMENT_DAY_BEFORE] == now;
	}
}

static char *identity_of(const struct doc *labels)
{
	char *text = xstrdup("");

	doc_for_each(label, labels) {
		AUTO_FREE char *before = text;

		text = xasprintf("%s%s=%s\n", before, label->key, label->text ? label->text : "");
	}
	return text;
}

static int gather_metric(struct gatherer *self, const char *name, const struct switch_metric *row)
{
	const struct switches_request *request = self->request;
	const uint64_t times_ms[MOMENTS] = { request->to_ms,
					     (request->from_ms + request->to_ms) / 2,
					     request->from_ms,
					     request->to_ms - MIN(request->to_ms, DAY_MS) };
	AUTO_FREE char *query = xasprintf("{__name__=\"%s\"%s}", name, request->matchers);
	CLEANUP(names_free) struct names identities = {};
	AUTO_VEC(struct track) tracks = {};

	for (enum moment moment = 0; moment < MOMENTS; moment++) {
		const struct doc *results = NULL;
		int err = is_needed(row->means, moment) ?
				  ask(self, query, times_ms[moment], &results) :
				  0;

		if (err)
			return err;
		doc_for_each(result, results) {
			AUTO_FREE char *identity = identity_of(doc_find(result, "metric"));
			uint32_t id = (moment == MOMENT_END ?
					       names_add(&identities, identity, strlen(identity)) :
					       names_find(&identities, identity, strlen(identity)));

			if (id == tracks.count)
				vec_push(&tracks, track_of(self, row, doc_find(result, "metric")));
			if (id < tracks.count)
				tracks.items[id].values[moment] =
					value_of(result) * (row->scale ? row->scale : 1);
		}
	}
	vec_for_each(track, &tracks)
		if (track->port != NONE)
			take_track(&self->ports.items[track->port], row, track);
	return 0;
}

static struct link_end finish_port(const struct gatherer *self, const struct switch_port *port)
{
	struct link_end end = port->end;
	char *node = arena_strdup(self->arena, port->node);
	union fp_addr address;

	if (!parse_address(port->node, &address, NULL))
		end.agent = port->node;
	for (char *colon = strchr(node, ':'); colon; colon = strchr(colon, ':'))
		*colon = '-';
	end.port = port->name ? arena_printf(self->arena, "%s:%s", node, port->name) :
				arena_printf(self->arena, "%s:%u", node, end.ifindex);
	end.recent_ms = self->request->to_ms - self->request->from_ms;
	end.intervals = ARRAY_SIZE(port->erred);
	end.intervals_with_errors = port->erred[0] + port->erred[1];
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
		for (size_t lane = 0; lane < FP_LANES; lane++) {
			end.light.now[gauge][lane] = port->now[gauge][lane + !port->from_zero];
			if (port->same_link)
				end.light.first[gauge][lane] =
					port->past[gauge][lane + !port->from_zero];
		}
	end.weakest_rx_nw = light_weakest_rx_nw(&end.light);
	return end;
}

static int list_metrics(struct gatherer *self, struct names *names)
{
	const struct switches_request *request = self->request;
	const char *query = arena_printf(
		&names->arena, "count by (__name__) ({__name__=~\"%s\"%s})",
		switch_metrics_pattern(request->table, &names->arena), request->matchers);
	const struct doc *results = NULL;
	int err = ask(self, query, request->to_ms, &results);

	doc_for_each(result, results) {
		const char *name = doc_text(doc_find(result, "metric"), "__name__");

		if (name && !strpbrk(name, "\"\\") && switch_metric_find(request->table, name))
			names_add(names, name, strlen(name));
	}
	return err;
}

int switches_gather(const struct switches_request *request, struct arena *arena, link_ends_t *ends)
{
	struct gatherer self = { request, .arena = arena };
	CLEANUP(names_free) struct names metrics = {};
	int err = query_open(&request->query, &self.client);

	if (!err)
		err = list_metrics(&self, &metrics);
	vec_for_each(name, &metrics.texts)
		if (!err)
			err = gather_metric(&self, *name,
					    switch_metric_find(request->table, *name));
	vec_for_each(port, &self.ports)
		vec_push(ends, finish_port(&self, port));
	query_close(&self.client);
	names_free(&self.keys);
	vec_free(&self.ports);
	return err;
}
