// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/report.h"

#include "user/lib/output/table.h"
#include "user/render/text/coverage.h"
#include "user/render/text/incast.h"
#include "user/render/text/infiniband.h"
#include "user/render/text/link.h"
#include "user/render/text/nic.h"

#define FINDINGS_SHOWN 100
/* Findings of a kind that folds are listed singly up to this many. */
#define UNFOLDED 3
#define PLACES_SHOWN 4
#define PATHS_SHOWN 16
#define UNPROBED_SHOWN 5

const char *finding_evidence_text(const struct finding *finding, struct arena *arena)
{
	const char *text = arena_printf(
		arena, "%s of %s probes lost%s on %s path%s from %s node%s%s%s",
		format_count(finding->counts.lost).text, format_count(finding->counts.sent).text,
		finding->counts.corrupt ? arena_printf(arena, " and %s damaged",
						       format_count(finding->counts.corrupt).text) :
					  "",
		format_count(finding->paths).text, plural(finding->paths),
		format_count(finding->reporters).text, plural(finding->reporters),
		finding->since_ms ? ", since " : "",
		finding->since_ms ? format_time(finding->since_ms).text : "");

	if (!finding->route_age_ms)
		return text;
	return arena_printf(arena, "%s; their routes were confirmed at most %s before", text,
			    format_duration(finding->route_age_ms * FP_NS_PER_MS).text);
}

static void add_link_rows(struct table *table, const struct finding *finding)
{
	for (size_t i = 0; finding->marginal && i < ARRAY_SIZE(finding->ends); i++) {
		const char *light = light_text(finding->ends[i], &table->arena);
		const struct module_name *module = &finding->modules[i];

		if (!light)
			continue;
		table_text(table, "");
		table_text(table, "");
		table_printf(table, "%s %s%s%s", module->port, light,
			     module->serial ? ", serial " : "",
			     module->serial ? module->serial : "");
	}
	if (finding->victim_count) {
		table_text(table, "");
		table_text(table, "");
		table_printf(table, "paused: %s", victims_text(finding, &table->arena));
	}
}

static void add_finding_rows(struct table *table, const struct finding *finding)
{
	static const enum colour colours[] = { COLOUR_RED, COLOUR_YELLOW, COLOUR_NONE };

	table_text(table, level_name(finding->level));
	table_colour(table, colours[finding->level]);
	table_text(table, kind_name(finding->kind));
	table_text(table, finding->message);
	if (finding->counts.sent) {
		table_text(table, "");
		table_text(table, "");
		table_text(table, finding_evidence_text(finding, &table->arena));
	}
	add_link_rows(table, finding);
	if (finding->next_step) {
		table_text(table, "");
		table_text(table, "");
		table_printf(table, "next: %s", finding->next_step);
	}
}

static bool are_alike(const struct finding *a, const struct finding *b)
{
	return a->kind == b->kind && a->level == b->level;
}

/* Adds a row with the places of the findings that are like `worst` and follow it. */
static void add_folded_row(struct table *table, const findings_t *findings,
			   const struct finding *worst, size_t alike)
{
	const char *places = NULL;
	size_t shown = 0;

	vec_for_each(finding, findings) {
		const char *place;

		if (finding == worst || !are_alike(finding, worst))
			continue;
		if (shown++ == PLACES_SHOWN) {
			places = arena_printf(&table->arena, "%s, ...; --json lists them all",
					      places);
			break;
		}
		place = finding_where(finding, &table->arena);
		places = places ? arena_printf(&table->arena, "%s, %s", places, place) : place;
	}
	table_text(table, "");
	table_text(table, "");
	table_printf(table, "and %s more like it: %s", format_count(alike - 1).text, places);
}

/* Returns how many findings found no room. */
static size_t add_findings(struct table *table, const findings_t *findings)
{
	AUTO_FREE struct group {
		size_t all, seen;
	}(*groups)[LEVEL_INFO + 1] = xcalloc(finding_kind_count, sizeof(*groups));
	size_t shown = 0, left_out = 0;

	vec_for_each(finding, findings)
		groups[finding->kind][finding->level].all++;
	vec_for_each(finding, findings) {
		struct group *alike = &groups[finding->kind][finding->level];
		bool folded = finding_kinds[finding->kind].folds && alike->all > UNFOLDED;

		if (folded && alike->seen++)
			continue;
		if (shown++ >= FINDINGS_SHOWN) {
			left_out += folded ? alike->all : 1;
			continue;
		}
		add_finding_rows(table, finding);
		if (folded)
			add_folded_row(table, findings, finding, alike->all);
	}
	return left_out;
}

static void print_findings(const struct report *report)
{
	struct table table = TABLE("LEVEL", "KIND", "FINDING");
	size_t left_out;

	if (!report->findings.count) {
		if (!report->paths)
			say("No findings: no path is probed. Attach with a topology (-t) to probe the links.");
		else if (!report->sent)
			say("No findings: no probe's fate is known in this window yet.");
		else
			say_in(COLOUR_GREEN, "No findings: no link or switch stands out.");
		return;
	}
	left_out = add_findings(&table, &report->findings);
	table_print(&table);
	if (left_out)
		say("And %zu lesser findings; --json lists them all.", left_out);
}

static void print_unprobed(const struct report *report)
{
	size_t count = 0;

	vec_for_each(unknown, &report->unknown)
		if (unknown->unprobed && ++count <= UNPROBED_SHOWN)
			say("Not probed: %s - %s", unknown->link.ends[0], unknown->link.ends[1]);
	if (count > UNPROBED_SHOWN)
		say("And %s more links that no path crosses; --json lists them all.",
		    format_count(count - UNPROBED_SHOWN).text);
}

static void print_summary(const struct report *report)
{
	CLEANUP(arena_free) struct arena arena = {};
	const char *counters = counter_coverage_text(&report->counters, &arena);

	if (counters)
		say("%s", counters);
	if (report->paths)
		say("%s node%s, %s probes in %s. Links: %s healthy, %s faulty, %s unknown.",
		    format_count(report->nodes).text, plural(report->nodes),
		    format_count(report->sent).text,
		    format_duration(report->window_ms * FP_NS_PER_MS).text,
		    format_count(report->healthy_links).text,
		    format_count(report->faulty_links).text,
		    format_count(report->unknown.count).text);
	if (report->background >= DEFAULT_MIN_LOSS / 10)
		say("The usual link loses %s; a link is blamed only if it loses clearly more than its tier.",
		    format_percent(report->background).text);
	print_unprobed(report);
	for (size_t i = 0; i < report->note_count; i++)
		say("Note: %s", report->notes[i]);
}

void report_print(const struct report *report)
{
	print_findings(report);
	if (report->findings.count || report->incasts.count || report->ib_fabrics.list.count)
		say_blank();
	ib_fabrics_print(&report->ib_fabrics);
	if (report->incasts.count) {
		incasts_print(&report->incasts);
		say_blank();
	} else {
		say("No incast is on record.");
		if (nic_roles_print(&report->nic_roles))
			say_blank();
	}
	nic_retransmits_print(&report->nic_roles.retransmitting);
	sampling_coverage_print(&report->sampling);
	print_summary(report);
}

static double loss_of(const struct snapshot_path *path)
{
	return path->counts.sent ? (double)path->counts.lost / (double)path->counts.sent : 0;
}

static int worst_first(const void *first, const void *second)
{
	const struct snapshot_path *a = *(const void *const *)first,
				   *b = *(const void *const *)second;

	if ((a->state >= PATH_DOWN) != (b->state >= PATH_DOWN))
		return COMPARE(b->state, a->state);
	return loss_of(a) != loss_of(b) ? COMPARE(loss_of(b), loss_of(a)) : COMPARE(a, b);
}

static enum colour state_colour(enum path_state state)
{
	if (state >= PATH_DOWN)
		return COLOUR_RED;
	return state == PATH_LOSSY ? COLOUR_YELLOW : COLOUR_NONE;
}

static void add_path_row(struct table *table, const struct snapshot_path *path)
{
	table_text(table,
		   route_text(path->route, path->route_len, path->turn, path->via, &table->arena));
	table_text(table, path->state ? path_state_name(path->state) : "-");
	table_colour(table, state_colour(path->state));
	table_text(table, format_count(path->counts.sent).text);
	table_text(table, format_count(path->counts.lost).text);
	table_text(table, format_percent(loss_of(path)).text);
	table_text(table, path->rtt.samples ? format_duration(path->rtt.floor_ns).text : "-");
	table_text(table, path->rtt.samples ? format_duration(path->rtt.max_ns).text : "-");
	table_text(table, path->rtt.samples ? rtt_clock_name(&path->rtt) : "-");
}

void paths_print(const struct snapshot *snapshot)
{
	struct table table = TABLE("PATH", "STATE", ">SENT", ">LOST", ">LOSS", ">RTT FLOOR",
				   ">RTT MAX", "CLOCK");
	AUTO_VEC(const struct snapshot_path *) order = {};

	vec_for_each(path, &snapshot->paths)
		vec_push(&order, path);
	vec_sort(&order, worst_first);
	for (size_t i = 0; i < MIN(order.count, PATHS_SHOWN); i++)
		add_path_row(&table, order.items[i]);
	table_print(&table);
	if (order.count > PATHS_SHOWN)
		say("And %s paths that are no worse; `fabprobe snapshot` has them all.",
		    format_count(order.count - PATHS_SHOWN).text);
}
