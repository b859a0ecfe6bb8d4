// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/incast.h"

#include "maps/address.h"
#include "user/lib/output/table.h"

#define SOURCES_SHOWN 8
#define INCASTS_SHOWN 20
#define ROUTES_SHOWN 2
#define JOBS_SHOWN 8

static const char *address_text(const union fp_addr *address, const char *name, struct arena *arena)
{
	return arena_printf(arena, "%s%s%s%s", format_address(address).text, name ? " (" : "",
			    name ? name : "", name ? ")" : "");
}

static const char *source_text(const struct incast_source *source, struct arena *arena)
{
	return arena_printf(arena, "%s %s", address_text(&source->address, source->node, arena),
			    format_speed(source->bps).text);
}

const char *incast_sources_text(const struct incast *incast, struct arena *arena)
{
	const char *text = arena_printf(arena, "%zu source%s", incast->source_count,
					plural(incast->source_count));

	for (size_t i = 0; i < MIN(incast->source_count, SOURCES_SHOWN); i++)
		text = arena_printf(arena, "%s%s %s", text, i ? "," : ":",
				    source_text(&incast->sources[i], arena));
	return incast->source_count > SOURCES_SHOWN ? arena_printf(arena, "%s, ...", text) : text;
}

const char *incast_load_text(const struct incast *incast, struct arena *arena)
{
	const char *text = arena_strdup(
		arena, format_speed(incast->speed_bps ? incast->speed_bps : incast->bps).text);

	if (incast->seen_by == SAMPLE_SOURCE_TRIMMING)
		return arena_printf(arena, "%s trimmed", format_speed(incast->bps).text);
	if (incast->speed_bps)
		text = arena_printf(arena, "%.0f%% of %s", 100 * incast->bps / incast->speed_bps,
				    text);
	if (incast->hot_ms && incast->hot_ms < 0.9 * incast->duration_ms)
		text = arena_printf(arena, "%s, %.0f%% of the time", text,
				    100 * incast->hot_ms / incast->duration_ms);
	return text;
}

static struct short_text format_ms(double ms)
{
	return format_duration((uint64_t)MIN(ms * FP_NS_PER_MS, 1e19));
}

/* Writes in the last column: of the row that has been begun, or else of a new row. */
#define add_line(table, ...)                         \
	do {                                         \
		while ((table)->cells.count % 5 < 4) \
			table_text(table, "");       \
		table_printf(table, __VA_ARGS__);    \
	} while (0)

const char *incast_hops_text(const struct incast_flow *flow, struct arena *arena)
{
	const char *text = "";

	for (const struct incast_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++)
		text = arena_printf(
			arena, "%s%s%s", text, hop > flow->hops ? " > " : " by ",
			switch_port_text(hop->node, hop->port, &hop->agent, hop->ifindex, arena));
	return text;
}

static void add_routes(struct table *table, const struct incast *incast,
		       const union fp_addr *source)
{
	size_t shown = 0;

	for (size_t i = 0; i < incast->flow_count && shown < ROUTES_SHOWN; i++) {
		const struct incast_flow *flow = &incast->flows[i];

		if (!addr_equal(&flow->source, source) || flow_is_bystander(incast, flow) ||
		    !(flow->hop_count || incast->collision))
			continue;
		shown++;
		add_line(table, "  QP 0x%06llx%s%s%s", (unsigned long long)flow->qp,
			 incast->collision ? " to " : "",
			 incast->collision ? format_address(&flow->destination).text : "",
			 flow->hop_count ? incast_hops_text(flow, &table->arena) : "");
	}
}

/* Writes the lines that say how the load was measured, and what else is in it. Returns how many. */
static size_t load_notes(const struct incast *incast, struct arena *arena, const char **lines)
{
	size_t count = 0;

	if (100 * incast->not_roce_bps > incast->bps)
		lines[count++] = arena_printf(arena, "traffic that is not RoCE: %s",
					      format_speed(incast->not_roce_bps).text);
	if (incast->by_counters)
		lines[count++] = arena_printf(
			arena,
			"load and times by the port's counters, shares by the %s of samples that arrived",
			format_percent(incast->arrived).text);
	if (incast->speed_assumed)
		lines[count++] = "the port's speed is assumed";
	return count;
}

/* Returns NULL if no flow's job is known. */
static const char *jobs_text(const struct incast *incast, struct arena *arena)
{
	CLEANUP(names_free) struct names jobs = {};
	const char *text;

	incast_list_jobs(incast, &jobs);
	if (!jobs.texts.count)
		return NULL;
	text = arena_printf(arena, "flows of job%s", plural(jobs.texts.count));
	for (size_t i = 0; i < MIN(jobs.texts.count, JOBS_SHOWN); i++)
		text = arena_printf(arena, "%s%s %s", text, i ? "," : "", names_text(&jobs, i));
	return jobs.texts.count > JOBS_SHOWN ? arena_printf(arena, "%s, ...", text) : text;
}

size_t incast_symptoms(const struct incast *incast, struct arena *arena,
		       const char *lines[INCAST_SYMPTOMS])
{
	size_t count = load_notes(incast, arena, lines);
	const char *jobs = jobs_text(incast, arena);

	if (jobs)
		lines[count++] = jobs;
	if (100 * incast->bystander_bps > incast->bps)
		lines[count++] = arena_printf(arena, "bystanders, for other destinations: %s",
					      format_speed(incast->bystander_bps).text);
	if (incast->marked || incast->cnps_per_second)
		lines[count++] = arena_printf(
			arena, "%s ECN-marked, %s CNPs a second",
			format_percent(incast->marked).text,
			format_count((uint64_t)MIN(incast->cnps_per_second, 1e18)).text);
	if (incast->queue_bytes || incast->delay_ns)
		lines[count++] = arena_printf(
			arena, "queue up to %s, transit up to %s",
			incast->queue_bytes ? format_bytes((double)incast->queue_bytes).text : "?",
			incast->delay_ns ? format_duration(incast->delay_ns).text : "?");
	if (incast->drops || incast->discards)
		lines[count++] =
			arena_printf(arena, "the switch dropped %s packets",
				     format_count(MAX(incast->drops, incast->discards)).text);
	if (incast->probes_lost || incast->probe_rtt_ns)
		lines[count++] = arena_printf(
			arena, "probes there: %s lost, RTT up to %s from a floor of %s",
			format_count(incast->probes_lost).text,
			incast->probe_rtt_ns ? format_duration(incast->probe_rtt_ns).text : "?",
			format_duration(incast->probe_floor_ns).text);
	if (incast->occurrences > 1)
		lines[count++] = arena_printf(arena, "one of %s there, usually %s apart",
					      format_count(incast->occurrences).text,
					      format_ms(incast->period_ms).text);
	return count;
}

static void add_rows(struct table *table, const struct incast *incast)
{
	const char *place = incast_place_text(incast, &table->arena);
	const char *symptoms[INCAST_SYMPTOMS];

	table_text(table, incast->collision && place ?
				  place :
				  address_text(&incast->destination, place, &table->arena));
	table_colour(table, COLOUR_YELLOW);
	table_text(table, format_time(incast->time_ms).text);
	table_printf(table, "%s%s", format_ms(incast->duration_ms).text,
		     incast->ongoing ? " so far" : "");
	table_text(table, incast_load_text(incast, &table->arena));
	if (!incast->source_count)
		table_printf(table, "%s, which only a snapshot lists",
			     format_count(incast->pairs_in_all).text);
	for (size_t i = 0; i < MIN(incast->source_count, SOURCES_SHOWN); i++) {
		const struct incast_source *source = &incast->sources[i];

		add_line(table, "%s%s", source_text(source, &table->arena),
			 incast->seen_by == SAMPLE_SOURCE_SFLOW && source->bps ?
				 arena_printf(&table->arena, " +-%.0f%%",
					      100 * source->error_bps / source->bps) :
				 "");
		add_routes(table, incast, &source->address);
	}
	if (incast->source_count > SOURCES_SHOWN)
		add_line(table, "and %zu more", incast->source_count - SOURCES_SHOWN);
	if (incast->source_count && 100 * incast->other_bps > incast->bps)
		add_line(table, "and %s from others, too many to list",
			 format_speed(incast->other_bps).text);
	for (size_t i = 0, count = incast_symptoms(incast, &table->arena, symptoms); i < count; i++)
		add_line(table, "%s", symptoms[i]);
}

/* Prints the incasts, or the collisions. Returns how many there are. */
static size_t print_kind(const incasts_t *incasts, bool collisions, bool after_others)
{
	struct table table = TABLE(collisions ? "COLLISION AT" : "INCAST TO", "BEGAN", ">LASTED",
				   "LOAD", "SOURCES");
	size_t count = 0;

	vec_for_each(incast, incasts)
		if (incast->collision == collisions && count++ < INCASTS_SHOWN)
			add_rows(&table, incast);
	if (count && after_others)
		say_blank();
	if (count)
		table_print(&table);
	if (count > INCASTS_SHOWN)
		say("And %zu shorter ones; --json lists them all.", count - INCASTS_SHOWN);
	return count;
}

void incasts_print(const incasts_t *incasts)
{
	print_kind(incasts, true, print_kind(incasts, false, false));
}
