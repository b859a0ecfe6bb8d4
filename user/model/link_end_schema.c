// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A link end's fields in JSON and in metrics. A healthy end has at most 12 series. */
#include <math.h>

#include "user/model/link_end.h"

#define METRIC_INFO "fabprobe_link_info"

static const char *const source_names[] = { "host", "sflow", "prometheus" };

/* "totals" and "recent" are objects of the counters that are known. */
static void write_counts(const struct schema_field *field, const void *record, struct json *json)
{
	const uint64_t *counts = schema_member(field, record);
	const struct link_end *end = record;

	if (counts == end->recent && !end->recent_ms)
		return;
	json_object(json, field->key);
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if (counts[counter] != TOTAL_UNKNOWN)
			json_count(json, link_counter_names[counter], counts[counter]);
	json_object_end(json);
}

static int read_counts(const struct schema_field *field, const struct doc *doc, void *record,
		       struct arena *arena)
{
	uint64_t *counts = schema_member(field, record);
#define X(name, metric, help) { #name, FIELD_COUNT, &counts[LINK_##name] },
	const struct field fields[] = { LINK_COUNTERS(X) };
#undef X

	return doc_read(doc, fields, DOC_LENIENT);
}

static const struct schema_codec counts_codec = { .write = write_counts, .read = read_counts };

static int expect_list(const struct doc *doc, size_t most)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });

	if (!err && doc_count(doc) > most)
		return doc_fail(doc, "%s has over %zu entries", doc->key, most);
	return err;
}

static void write_histogram(const struct schema_field *field, const void *record, struct json *json)
{
	const struct link_end *end = record;
	size_t bins = FEC_BINS;

	while (bins && !end->fec_histogram[bins - 1])
		bins--;
	if (!bins)
		return;
	json_list(json, field->key);
	for (size_t bin = 0; bin < bins; bin++)
		json_count(json, NULL, end->fec_histogram[bin]);
	json_list_end(json);
}

static int read_histogram(const struct schema_field *field, const struct doc *doc, void *record,
			  struct arena *arena)
{
	uint64_t *bin = ((struct link_end *)record)->fec_histogram;
	int err = expect_list(doc, FEC_BINS);

	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = doc_read_value(entry, &(struct field){ .type = FIELD_COUNT, .value = bin++ });
	return err;
}

static const struct schema_codec histogram_codec = { .write = write_histogram,
						     .read = read_histogram };

static void write_feeds(const struct schema_field *field, const void *record, struct json *json)
{
	const struct link_end *end = record;

	if (end->feed_count)
		json_texts(json, field->key, end->feeds, end->feed_count);
}

static int read_feeds(const struct schema_field *field, const struct doc *doc, void *record,
		      struct arena *arena)
{
	struct link_end *end = record;
	int err = expect_list(doc, UINT16_MAX);

	end->feeds = arena_alloc(arena, (doc_count(doc) + 1) * sizeof(*end->feeds));
	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next) {
		const char **feed = &end->feeds[end->feed_count];

		err = doc_read_value(entry, &(struct field){ .type = FIELD_TEXT, .value = feed });
		end->feed_count += !!*feed;
	}
	return err;
}

static const struct schema_codec feeds_codec = { .write = write_feeds, .read = read_feeds };

/* In JSON a gauge is an object: its lanes now and at first, and its two thresholds. */
static enum fp_gauge gauge_of(const struct schema_field *field)
{
	return (field->offset - offsetof(struct link_end, light.now)) / field->size;
}

static void write_lanes(const char *key, const uint32_t *values, size_t count, struct json *json)
{
	json_list(json, key);
	for (size_t lane = 0; lane < count; lane++)
		json_count(json, NULL, values[lane]);
	json_list_end(json);
}

static void write_gauge(const struct schema_field *field, const void *record, struct json *json)
{
	const struct fp_light *light = &((const struct link_end *)record)->light;
	enum fp_gauge gauge = gauge_of(field);
	size_t lanes = light_lane_count(light);

	if (!lanes)
		return;
	json_object(json, field->key);
	write_lanes("lanes", light->now[gauge], lanes, json);
	write_lanes("first", light->first[gauge], lanes, json);
	json_count_if(json, "low", light->low[gauge]);
	json_count_if(json, "high", light->high[gauge]);
	json_object_end(json);
}

static int read_u32(const struct doc *doc, uint32_t *value)
{
	uint64_t wide = 0;
	struct field field = { .type = FIELD_COUNT, .value = &wide, .max = UINT32_MAX };
	int err = doc ? doc_read_value(doc, &field) : 0;

	*value = wide;
	return err;
}

static int read_lanes(const struct doc *doc, uint32_t *values)
{
	int err = doc ? expect_list(doc, FP_LANES) : 0;

	for (const struct doc *entry = doc_first(doc); entry && !err; entry = entry->next)
		err = read_u32(entry, values++);
	return err;
}

static int read_gauge(const struct schema_field *field, const struct doc *doc, void *record,
		      struct arena *arena)
{
	struct fp_light *light = &((struct link_end *)record)->light;
	const struct doc *now = NULL, *first = NULL, *low = NULL, *high = NULL;
	const struct field fields[] = { { "lanes", FIELD_LIST, &now },
					{ "first", FIELD_LIST, &first },
					{ "low", FIELD_SCALAR, &low },
					{ "high", FIELD_SCALAR, &high } };
	enum fp_gauge gauge = gauge_of(field);
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err)
		err = read_lanes(now, light->now[gauge]);
	if (!err)
		err = read_lanes(first, light->first[gauge]);
	if (!err)
		err = read_u32(low, &light->low[gauge]);
	return err ? err : read_u32(high, &light->high[gauge]);
}

/* Metrics have a module's lanes only while they are of interest, since they are many. */
static bool shows_lanes(const void *record)
{
	const struct link_end *end = record;
	bool errs = end_count(end, LINK_lost_codewords) || end_count(end, LINK_fcs_errors);

	return !end->down &&
	       light_is_out_of_line(&end->light, errs ? SCRUTINY_WITH_ERRORS : SCRUTINY_ALONE);
}

static double units_of(enum fp_gauge gauge)
{
	return gauge == FP_GAUGE_BIAS ? 1e6 : 1e9;
}

static void expose_value(const struct link_end *end, enum fp_gauge gauge, const char *lane,
			 const char *reading, uint32_t value, struct exposition *out)
{
	if (value)
		metric_sample(out, value / units_of(gauge), "port", end->port, "lane", lane,
			      "reading", reading);
}

static void expose_gauge(const struct link_end *end, enum fp_gauge gauge, struct exposition *out)
{
	if (!shows_lanes(end))
		return;
	for (size_t lane = 0; lane < FP_LANES; lane++) {
		const char number[] = { (char)('1' + lane), '\0' };

		expose_value(end, gauge, number, "now", end->light.now[gauge][lane], out);
		expose_value(end, gauge, number, "first", end->light.first[gauge][lane], out);
	}
	expose_value(end, gauge, NULL, "low", end->light.low[gauge], out);
	expose_value(end, gauge, NULL, "high", end->light.high[gauge], out);
}

static void take_gauge(const struct series *series, enum fp_gauge gauge, struct fp_light *light)
{
	const char *reading = series_label(series, "reading"),
		   *label = series_label(series, "lane");
	uint32_t value = (uint32_t)MIN(round(series->value * units_of(gauge)), UINT32_MAX);
	uint64_t lane = 0;

	if (!reading || (label && (parse_count(label, &lane) || lane > FP_LANES)))
		return;
	if (!strcmp(reading, "low"))
		light->low[gauge] = value;
	else if (!strcmp(reading, "high"))
		light->high[gauge] = value;
	else if (lane && !strcmp(reading, "first"))
		light->first[gauge][lane - 1] = value;
	else if (lane && !strcmp(reading, "now"))
		light->now[gauge][lane - 1] = value;
}

#define GAUGE_CODEC(name, gauge)                                                             \
	static void expose_##name(const void *end, struct exposition *out)                   \
	{                                                                                    \
		expose_gauge(end, gauge, out);                                               \
	}                                                                                    \
	static void take_##name(const struct series *series, void *end, struct arena *arena) \
	{                                                                                    \
		take_gauge(series, gauge, &((struct link_end *)end)->light);                 \
	}                                                                                    \
	static const struct schema_codec name##_codec = { .write = write_gauge,              \
							  .read = read_gauge,                \
							  .expose = expose_##name,           \
							  .take = take_##name }

GAUGE_CODEC(rx, FP_GAUGE_RX);
GAUGE_CODEC(tx, FP_GAUGE_TX);
GAUGE_CODEC(bias, FP_GAUGE_BIAS);

/* A counter has no series where the end has one that says the same better. */
static bool is_best_known(const struct link_end *end, enum link_counter counter)
{
	switch (counter) {
	case LINK_corrected_codewords:
		return end->totals[LINK_corrected_bits] == TOTAL_UNKNOWN;
	case LINK_input_errors:
		return end->totals[LINK_fcs_errors] == TOTAL_UNKNOWN;
	case LINK_pauses_sent:
		return end->totals[LINK_pausing_us] == TOTAL_UNKNOWN;
	case LINK_pauses_received:
		return end->totals[LINK_paused_us] == TOTAL_UNKNOWN;
	default:
		return true;
	}
}

#define X(name, metric, help)                           \
	static bool shows_##name(const void *end)       \
	{                                               \
		return is_best_known(end, LINK_##name); \
	}
LINK_COUNTERS(X)
#undef X

#define IS_TIME(counter) ((counter) == LINK_pausing_us || (counter) == LINK_paused_us)
#define COUNTER_ROW(name, family, text)                         \
	{ NULL,                                                 \
	  AS_COUNTER(recent[LINK_##name], totals[LINK_##name]), \
	  .always = true,                                       \
	  .max = INT64_MAX,                                     \
	  .per_sample = IS_TIME(LINK_##name) ? 1e6 : 1,         \
	  .is_exposed = shows_##name,                           \
	  .metric = "fabprobe_link_" family "_total",           \
	  .help = (text) },
#define INFO_LABEL(name) .label = (name), .label_of = METRIC_INFO
#define SETTING_ROW(name) { #name, AS(TEXT, settings[SETTING_##name]), INFO_LABEL(#name) },

#define RECORD struct link_end
/* clang-format off */
static const struct schema_field link_end_fields[] = {
	{ "port", AS(TEXT, port), .required = true, .label = "port" },
	{ "source", AS_CHOICE(source, source_names), .always = true, INFO_LABEL("read_by") },
	{ "agent", AS(TEXT, agent), INFO_LABEL("agent") },
	{ "ifindex", AS(COUNT, ifindex), .max = UINT32_MAX, INFO_LABEL("ifindex") },
	{ "speed_bps", AS(COUNT, speed_bps), INFO_LABEL("speed_bps") },
	{ "down", AS(FLAG, down), INFO_LABEL("down") },
	{ NULL, AS_INFO, .metric = METRIC_INFO, .help = "A port's module and settings." },
	{ "totals", AS(CUSTOM, totals), .codec = &counts_codec },
	{ "recent_ms", AS(MS, recent_ms) },
	{ "recent", AS(CUSTOM, recent), .codec = &counts_codec },
	{ "intervals", AS(COUNT, intervals) },
	{ "intervals_with_errors", AS(COUNT, intervals_with_errors) },
	{ "earlier_corrections", AS(NUMBER, earlier_corrections) },
	{ "fec_histogram", AS_CUSTOM(histogram_codec) },
	{ "vendor", AS(TEXT, vendor) },
	{ "part", AS(TEXT, part), INFO_LABEL("part") },
	{ "serial", AS(TEXT, serial), INFO_LABEL("serial") },
	{ "copper", AS(FLAG, copper), INFO_LABEL("copper") },
	{ "temperature_mc", AS(COUNT, light.temperature_mc), .per_sample = 1e3,
	  .is_exposed = shows_lanes, .metric = "fabprobe_link_temperature_celsius",
	  .help = "The module's temperature, while it or a lane is out of line." },
	{ "high_temperature_mc", AS(COUNT, light.high_temperature_mc), .per_sample = 1e3,
	  .is_exposed = shows_lanes, .metric = "fabprobe_link_high_temperature_celsius",
	  .help = "The module's own warning threshold for that." },
	{ "weakest_rx_nw", AS(COUNT, weakest_rx_nw), .per_sample = 1e9,
	  .metric = "fabprobe_link_weakest_rx_watts", .help = "The least light on any lane in use." },
	{ "rx_nw", AS(CUSTOM, light.now[FP_GAUGE_RX]), .codec = &rx_codec,
	  .metric = "fabprobe_link_rx_watts",
	  .help = "Light received on each lane, while the module is out of line." },
	{ "tx_nw", AS(CUSTOM, light.now[FP_GAUGE_TX]), .codec = &tx_codec,
	  .metric = "fabprobe_link_tx_watts",
	  .help = "Light sent on each lane, while the module is out of line." },
	{ "bias_ua", AS(CUSTOM, light.now[FP_GAUGE_BIAS]), .codec = &bias_codec,
	  .metric = "fabprobe_link_bias_amperes",
	  .help = "Each laser's bias, while the module is out of line." },
	{ "feeds", AS_CUSTOM(feeds_codec) },
	{ "adapter", AS(TEXT, adapter), INFO_LABEL("adapter") },
	PORT_SETTINGS(SETTING_ROW)
	LINK_COUNTERS(COUNTER_ROW)
};
/* clang-format on */
#undef RECORD

static void init_end(void *record)
{
	*(struct link_end *)record = link_end_named(NULL, END_HOST);
}

static const char *check_end(void *record, struct arena *arena)
{
	const struct link_end *end = record;

	return is_port_name(end->port) ? NULL : "a link's end must be named as node:port";
}

static void finish_end(void *record, uint64_t window_ms)
{
	((struct link_end *)record)->recent_ms = window_ms;
}

const struct schema link_end_schema = {
	SCHEMA_OF(struct link_end, link_end_fields),
	.init = init_end,
	.check = check_end,
	.finish = finish_end,
};
