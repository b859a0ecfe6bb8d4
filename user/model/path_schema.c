// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A path's fields in JSON and in metrics. */
#include "maps/path.h"
#include "user/lib/moment.h"
#include "user/model/path.h"

static const char *const state_names[PATH_STATES] = {
	[PATH_UP] = "up",
	[PATH_LOSSY] = "lossy",
	[PATH_DOWN] = "down",
	[PATH_NEVER_ANSWERED] = "never_answered",
};

static const char *const clock_names[] = { "software", "nic" };

const char *path_state_name(enum path_state state)
{
	return state_names[state];
}

const char *rtt_clock_name(const struct path_rtt *rtt)
{
	return clock_names[rtt->nic_clock];
}

static void write_route(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot_path *path = record;

	json_texts(json, field->key, path->route, path->route_len);
}

static int read_route(const struct schema_field *field, const struct doc *doc, void *record,
		      struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	struct snapshot_path *path = record;
	size_t len = doc_count(doc);

	if (err)
		return err;
	if (len < 2 || len > SNAPSHOT_MAX_ROUTE)
		return doc_fail(doc, "a route has %zu port%s; it takes 2 to %d", len, plural(len),
				SNAPSHOT_MAX_ROUTE);
	path->route = arena_alloc(arena, len * sizeof(*path->route));
	doc_for_each(port, doc) {
		if (port->kind != DOC_NULL && !is_port_name(port->text))
			return doc_fail(port,
					"a route has \"%.100s\" in it; write \"node:port\" or null",
					port->text ? port->text : "a list or object");
		path->route[path->route_len++] = port->text;
	}
	return 0;
}

/* Blanks part the ports, "?" is an unknown segment, and a name has "%20" and "%25" escapes. */
static const char *route_to_label(const struct schema_field *field, const void *record,
				  struct arena *arena)
{
	const struct snapshot_path *path = record;
	size_t room = 1;
	char *label, *end;

	for (size_t hop = 0; hop < path->route_len; hop++)
		room += path->route[hop] ? 3 * strlen(path->route[hop]) + 1 : 2;
	label = end = arena_alloc(arena, room);
	for (size_t hop = 0; hop < path->route_len; hop++) {
		if (hop)
			*end++ = ' ';
		for (const char *at = path->route[hop] ? path->route[hop] : "?"; *at; at++)
			if (*at == ' ' || *at == '%')
				end = stpcpy(end, *at == ' ' ? "%20" : "%25");
			else
				*end++ = *at;
	}
	return label;
}

static const char *unescape(char *name)
{
	char *end = name;

	for (const char *at = name; *at; at++)
		if (!strncmp(at, "%20", 3) || !strncmp(at, "%25", 3)) {
			at += 2;
			*end++ = *at == '0' ? ' ' : '%';
		} else {
			*end++ = *at;
		}
	*end = '\0';
	return name;
}

static bool route_from_label(const struct schema_field *field, const char *label, void *record,
			     struct arena *arena)
{
	const char *route[SNAPSHOT_MAX_ROUTE];
	struct snapshot_path *path = record;
	size_t len = 0;

	for (char *rest = arena_strdup(arena, label), *word; (word = strsep(&rest, " "));) {
		bool unknown = !strcmp(word, "?");

		if (len == SNAPSHOT_MAX_ROUTE || !(unknown || is_port_name(word)))
			return false;
		route[len++] = unknown ? NULL : unescape(word);
	}
	path->route = memcpy(arena_alloc(arena, sizeof(*route) * len), route, sizeof(*route) * len);
	path->route_len = len;
	return len >= 2;
}

static const struct schema_codec route_codec = {
	.write = write_route,
	.read = read_route,
	.to_label = route_to_label,
	.from_label = route_from_label,
};

/* DSCP 0 is a class like any other, so `has_dscp` says whether there is one. */
static void write_dscp(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot_path *path = record;

	if (path->has_dscp)
		json_count(json, field->key, path->dscp);
}

static int read_dscp(const struct schema_field *field, const struct doc *doc, void *record,
		     struct arena *arena)
{
	struct snapshot_path *path = record;
	uint64_t dscp = 0;
	int err = doc_read_value(
		doc, &(struct field){ .type = FIELD_COUNT, .value = &dscp, .max = field->max });

	path->has_dscp = true;
	path->dscp = dscp;
	return err;
}

static bool dscp_from_label(const struct schema_field *field, const char *label, void *record,
			    struct arena *arena)
{
	struct snapshot_path *path = record;
	uint64_t dscp = 0;

	path->has_dscp = !parse_count(label, &dscp) && dscp <= field->max;
	path->dscp = dscp;
	return path->has_dscp;
}

static const struct schema_codec dscp_codec = {
	.write = write_dscp,
	.read = read_dscp,
	.from_label = dscp_from_label,
};

static void write_episodes(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot_path *path = record;

	if (!path->episode_count)
		return;
	json_list(json, field->key);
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

/* Reads a list of up to `count` numbers. */
static int read_numbers(const struct doc *list, uint64_t *const *values, size_t count)
{
	const struct doc *doc = list->first;
	int err = 0;

	for (size_t i = 0; i < count && doc && !err; i++, doc = doc->next)
		err = doc_read_value(doc, &(struct field){ .type = FIELD_COUNT,
							   .value = values[i],
							   .max = MAX_TIME_MS });
	return err;
}

static int read_episode(const struct doc *list, struct episode *episode)
{
	uint64_t *const values[] = { &episode->time_ms, &episode->len_ms, &episode->lost,
				     &episode->rtt_max_ns };

	return read_numbers(list, values, ARRAY_SIZE(values));
}

static int read_episodes(const struct schema_field *field, const struct doc *doc, void *record,
			 struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	size_t count = MIN(doc_count(doc), FP_BUCKETS);
	struct snapshot_path *path = record;

	path->episodes = arena_alloc(arena, count * sizeof(*path->episodes));
	for (doc = doc->first; path->episode_count < count && !err; doc = doc->next)
		err = read_episode(doc, &path->episodes[path->episode_count++]);
	return err;
}

static const struct schema_codec episodes_codec = {
	.write = write_episodes,
	.read = read_episodes,
};

static void write_losses(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot_path *path = record;

	if (!path->recent_loss_count)
		return;
	json_list(json, field->key);
	for (size_t i = 0; i < path->recent_loss_count; i++) {
		json_list(json, NULL);
		json_count(json, NULL, path->recent_losses[i].time_ms);
		json_count(json, NULL, path->recent_losses[i].lost);
		json_count(json, NULL, path->recent_losses[i].delayed);
		json_list_end(json);
	}
	json_list_end(json);
}

static int read_losses(const struct schema_field *field, const struct doc *doc, void *record,
		       struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	size_t count = MIN(doc_count(doc), FP_RECENT_LOSSES);
	struct snapshot_path *path = record;

	path->recent_losses = arena_alloc(arena, count * sizeof(*path->recent_losses));
	for (doc = doc->first; path->recent_loss_count < count && !err; doc = doc->next) {
		struct loss_event *event = &path->recent_losses[path->recent_loss_count++];
		uint64_t delayed = 0;
		uint64_t *const values[] = { &event->time_ms, &event->lost, &delayed };

		err = read_numbers(doc, values, ARRAY_SIZE(values));
		event->delayed = delayed;
	}
	return err;
}

static const struct schema_codec losses_codec = {
	.write = write_losses,
	.read = read_losses,
};

/* A path on its usual route needs no series for its hops. */
static bool is_detoured(const void *record)
{
	const struct snapshot_path *path = record;

	return path->hops > path->least_hops;
}

static bool has_floor(const void *rtt)
{
	return ((const struct path_rtt *)rtt)->samples >= MIN_RTT_SAMPLES;
}

static void take_floor(const struct series *series, void *rtt, struct arena *arena)
{
	((struct path_rtt *)rtt)->samples = MIN_RTT_SAMPLES;
}

static const struct schema_codec floor_codec = { .take = take_floor };

#define METRIC_RTT_FLOOR "fabprobe_path_rtt_floor_seconds"

#define RECORD struct path_rtt
static const struct schema_field rtt_fields[] = {
	{ "samples", AS(COUNT, samples), .always = true },
	{ "floor_ns", AS(NS, floor_ns), .always = true, .metric = METRIC_RTT_FLOOR,
	  .help = "The median of each recent second's least round-trip time.",
	  .is_exposed = has_floor, .codec = &floor_codec },
	{ "max_ns", AS(NS, max_ns), .always = true },
	{ "p50_ns", AS(NS, p50_ns), .always = true },
	{ "p99_ns", AS(NS, p99_ns), .always = true },
	{ "clock", AS_CHOICE(nic_clock, clock_names), .always = true, .label = "clock",
	  .label_of = METRIC_RTT_FLOOR },
};
#undef RECORD

static const struct schema rtt_schema = { SCHEMA_OF(struct path_rtt, rtt_fields) };

#define COUNT_ROW(name, text, ...)                     \
	{ #name,                                       \
	  AS_COUNTER(counts.name, totals.counts.name), \
	  .max = SNAPSHOT_MAX_PROBES,                  \
	  .metric = "fabprobe_path_" #name "_total",   \
	  .help = (text),                              \
	  __VA_ARGS__ },
#define REQUIRED_ROW(name, text) COUNT_ROW(name, text, .required = true)

#define RECORD struct snapshot_path
/* clang-format off */
static const struct schema_field path_fields[] = {
	{ "route", AS_CUSTOM(route_codec), .required = true, .label = "route" },
	REQUIRED_PROBE_COUNTS(REQUIRED_ROW)
	OPTIONAL_PROBE_COUNTS(COUNT_ROW)
	LOSS_PROBE_COUNTS(COUNT_ROW)
	{ "variants", AS(COUNT, counts.variants), .max = SNAPSHOT_MAX_PROBES },
	{ "host_lost", AS(COUNT, counts.host_lost), .max = SNAPSHOT_MAX_PROBES },
	{ "hops", AS(COUNT, hops), .max = UINT8_MAX, .metric = "fabprobe_path_hops",
	  .help = "Routers that probes cross while they take a detour.",
	  .is_exposed = is_detoured },
	{ "least_hops", AS(COUNT, least_hops), .max = UINT8_MAX,
	  .metric = "fabprobe_path_least_hops",
	  .help = "Routers that probes crossed before the detour.", .is_exposed = is_detoured },
	{ NULL, AS_COUNTER(excused, totals.excused), .metric = "fabprobe_path_excused_total",
	  .help = "Lost probes that proved late, or lost by the node itself; subtract them." },
	{ NULL, AS(FLAG, kept_carrier), .metric = "fabprobe_path_kept_carrier",
	  .help = "The path's no_carrier probes come from reconfiguring its port; ignore them." },
	{ NULL, AS(COUNT, slot), .always = true, .label = "slot" },
	{ "dscp", AS(COUNT, dscp), .always = true, .max = 63, .codec = &dscp_codec,
	  .label = "dscp" },
	{ "via", AS(TEXT, via), .label = "via" },
	{ "turn", AS(COUNT, turn), .max = SNAPSHOT_MAX_ROUTE, .label = "turn" },
	{ "directed", AS(FLAG, directed), .metric = "fabprobe_path_directed",
	  .help = "The path's reflector tells the direction in which probes are lost." },
	{ "state", AS_CHOICE(state, state_names), .always = true, .metric = "fabprobe_path_state",
	  .help = "0 not known yet, 1 up, 2 lossy, 3 down, 4 has never answered." },
	{ "since_ms", AS(MS, since_ms), .max = MAX_TIME_MS,
	  .metric = "fabprobe_path_trouble_timestamp_seconds",
	  .help = "When the path's present trouble began." },
	{ "destination", AS(TEXT, destination) },
	{ "episodes", AS_CUSTOM(episodes_codec) },
	{ "recent_losses", AS_CUSTOM(losses_codec) },
	{ "trace", AS_OBJECT(trace, trace_schema) },
	{ "rtt", AS_OBJECT(rtt, rtt_schema) },
};
/* clang-format on */
#undef RECORD

static bool has_unknown_segment(const struct snapshot_path *path)
{
	for (size_t hop = 0; hop < path->route_len; hop++)
		if (!path->route[hop])
			return true;
	return false;
}

static const char *check_path(void *record, struct arena *arena)
{
	struct snapshot_path *path = record;

	if (path->counts.lost > path->counts.sent)
		return arena_printf(
			arena,
			"a path lost %s of %s probes sent; \"sent\" must include the lost ones",
			format_count(path->counts.lost).text, format_count(path->counts.sent).text);
	if (path->route_len % 2 && !has_unknown_segment(path))
		return arena_printf(
			arena,
			"a route has %zu ports; list each link's two ends, leaving and entering in turn",
			path->route_len);
	if (path->turn && !route_turns_at(path->route, path->route_len, path->turn))
		return arena_printf(
			arena,
			"turn is %zu, and the route does not leave a port there that it has just entered",
			path->turn);
	counts_make_consistent(&path->counts);
	return NULL;
}

/* Release 0.1.0 rewrote a routed path's label while its counters ran on, so its slot names it. */
static const char *identify_path(const struct series *series, struct arena *arena)
{
	const char *slot = series_label(series, "slot"), *route = series_label(series, "route");

	if (slot && series_label(series, "turn"))
		return slot;
	return arena_printf(arena, "%s %s", slot ? slot : "", route ? route : "");
}

static void finish_path(void *record, uint64_t window_ms)
{
	struct snapshot_path *path = record;

	if (path->counts.dead_variants)
		path->counts.variants = path->counts.sent / FP_VARIANT_PROBES;
	path_apply_excuses(path);
}

const struct schema path_schema = {
	SCHEMA_OF(struct snapshot_path, path_fields),
	.counts_from_attach = true,
	.check = check_path,
	.identify = identify_path,
	.finish = finish_path,
};
