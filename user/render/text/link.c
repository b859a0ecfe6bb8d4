// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/link.h"

#include <stdio.h>

#include "user/analysis/link/errors.h"
#include "user/lib/output/table.h"

#define VICTIMS_SHOWN 6

struct short_text lane_text(const struct fp_light *light, enum fp_gauge gauge, size_t lane)
{
	uint32_t value = light->now[gauge][lane];
	struct short_text text = { "-" };

	if (lane_is_lit(light, gauge, lane))
		snprintf(text.text, sizeof(text.text), "%.1f%s",
			 gauge == FP_GAUGE_BIAS ? value / 1e3 : dbm_of(value),
			 lane_judge(light, gauge, lane, SCRUTINY_WITH_ERRORS).against ? "!" : "");
	return text;
}

static const char *lanes_text(const struct fp_light *light, enum fp_gauge gauge,
			      struct arena *arena)
{
	const char *text = "";

	for (size_t lane = 0; lane < light_lane_count(light); lane++)
		text = arena_printf(arena, "%s %s", text, lane_text(light, gauge, lane).text);
	return text;
}

const char *light_text(const struct link_end *end, struct arena *arena)
{
	if (!end || !light_lane_count(&end->light))
		return NULL;
	return arena_printf(arena, "receives%s dBm, sends%s dBm",
			    lanes_text(&end->light, FP_GAUGE_RX, arena),
			    lanes_text(&end->light, FP_GAUGE_TX, arena));
}

static const char *joined(const char *list, const char *item, struct arena *arena)
{
	return list ? arena_printf(arena, "%s, %s", list, item) : item;
}

const char *counters_text(const struct link_end *end, struct arena *arena)
{
	static const struct {
		enum link_counter counter;
		const char *what;
	} counts[] = { { LINK_lost_codewords, "lost codewords" },
		       { LINK_fcs_errors, "FCS errors" },
		       { LINK_link_downs, "link-downs" } },
	  times[] = { { LINK_paused_us, "paused" }, { LINK_pausing_us, "pausing" } };
	const char *text = NULL;

	if (pre_fec_ratio(end, end->speed_bps))
		text = arena_printf(arena, "pre-FEC BER %.1e", pre_fec_ratio(end, end->speed_bps));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (end_knows(end, counts[i].counter))
			text = joined(
				text,
				arena_printf(arena, "%s %s",
					     format_count(end_count(end, counts[i].counter)).text,
					     counts[i].what),
				arena);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (end_count(end, times[i].counter))
			text = joined(
				text,
				arena_printf(arena, "%s %s", times[i].what,
					     format_percent(
						     MIN(end_rate(end, times[i].counter) / 1e6, 1))
						     .text),
				arena);
	if (!text)
		return "no error counts are known";
	return arena_printf(arena, "%s in %s", text,
			    format_duration(end->recent_ms * FP_NS_PER_MS).text);
}

const char *victims_text(const struct finding *finding, struct arena *arena)
{
	const char *text = NULL;
	size_t shown = 0;

	for (int hosts = 1; hosts >= 0; hosts--)
		for (size_t i = 0; i < finding->victim_count && shown < VICTIMS_SHOWN; i++) {
			const struct pause_victim *victim = &finding->victims[i];

			if (victim->is_host != hosts)
				continue;
			shown++;
			text = joined(text,
				      arena_printf(arena, "%s %s%s", victim->port,
						   victim->at_most ? "up to " : "",
						   format_percent(victim->paused).text),
				      arena);
		}
	if (shown < finding->victim_count)
		return arena_printf(arena, "%s and %s more", text,
				    format_count(finding->victim_count - shown).text);
	return text;
}

static const char *with_count(const char *text, size_t count, const char *what, struct arena *arena)
{
	return count ? arena_printf(arena, "%s %s: %s.", text, what, format_count(count).text) :
		       text;
}

const char *counter_coverage_text(const struct counter_coverage *coverage, struct arena *arena)
{
	size_t counted = coverage->both_ends + coverage->one_end;
	const char *text;

	if (!coverage->links)
		return NULL;
	if (!counted && !coverage->with_light && !coverage->with_pauses && !coverage->absurd &&
	    !coverage->strangers)
		return "No port's errors, light or pauses are known.";
	text = arena_printf(
		arena,
		"Of %s link%s, errors are counted at both ends of %s and at one end of %s; light is known on %s, and pauses on %s.",
		format_count(coverage->links).text, plural(coverage->links),
		format_count(coverage->both_ends).text, format_count(coverage->one_end).text,
		format_count(coverage->with_light).text, format_count(coverage->with_pauses).text);
	text = with_count(text, coverage->passed_on,
			  "Ports whose FCS errors may have come through a switch from a bad link",
			  arena);
	text = with_count(text, coverage->absurd, "Ports left out for impossible counts", arena);
	return with_count(text, coverage->strangers, "Switch ports that match none of the fabric's",
			  arena);
}

static void print_module(const struct link_end *end)
{
	struct table table = TABLE(">LANE", ">RX dBm", ">TX dBm", ">BIAS mA");
	const struct fp_light *light = &end->light;

	say_blank();
	say("%s: %s %s, serial %s%s%s", end->port, end->vendor ? end->vendor : "-",
	    end->part ? end->part : "-", end->serial, end->copper ? ", copper" : "",
	    light->temperature_mc ?
		    arena_printf(&table.arena, ", %.1f C%s", light->temperature_mc / 1e3,
				 light_is_hot(light) ? "!" : "") :
		    "");
	for (size_t lane = 0; lane < light_lane_count(light); lane++) {
		table_printf(&table, "%zu", lane + 1);
		for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
			table_text(&table, lane_text(light, gauge, lane).text);
	}
	if (table.cells.count)
		table_print(&table);
	else
		arena_free(&table.arena);
}

void link_ends_print(const link_ends_t *ends)
{
	static const enum link_counter columns[] = { LINK_corrected_bits, LINK_lost_codewords,
						     LINK_fcs_errors,	  LINK_link_downs,
						     LINK_pauses_sent,	  LINK_pauses_received };
	struct table table = TABLE("PORT", "SPEED", "FEC", ">CORRECTED", ">LOST", ">FCS", ">DOWNS",
				   ">PAUSES OUT", ">PAUSES IN");

	vec_for_each(end, ends) {
		const char *speed = end->down ? "down" : end->settings[SETTING_speed];

		table_text(&table, end->port);
		table_text(&table, speed ? speed : "-");
		table_text(&table, end->settings[SETTING_fec] ? end->settings[SETTING_fec] : "-");
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			table_text(&table, end->totals[columns[i]] == TOTAL_UNKNOWN ?
						   "-" :
						   format_count(end->totals[columns[i]]).text);
	}
	table_print(&table);
	vec_for_each(end, ends)
		if (end->serial)
			print_module(end);
}
