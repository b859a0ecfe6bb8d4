// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The page's frame: its head, the order of its sections, and what the evidence covers. */
#include "user/render/html/html.h"

#include <time.h>

#include "user/lib/file.h"
#include "user/render/html/page.h"
#include "user/render/html/style.h"
#include "user/render/text/coverage.h"
#include "user/render/text/link.h"

#define UNKNOWN_SHOWN 50
#define NOTES_SHOWN 30
#define KB 1000

static void coverage_section(struct page *page);

/*
 * A section stops adding to the page at its limit, and what it must finish by then is far less
 * than the rest of 5 MB.
 */
static const struct section {
	const char *id, *title;
	void (*write)(struct page *page);
	size_t limit;
} sections[] = {
	{ "findings", "Findings", findings_section, 700 * KB },
	{ "fabric", "Fabric", drawing_section, 1300 * KB },
	{ "rails", "Rails", rails_section, 1500 * KB },
	{ "heat", "Leaves by spines", heat_section, 3200 * KB },
	{ "incasts", "Incasts", incasts_section, 3700 * KB },
	{ "timeline", "Timeline", timeline_section, 3900 * KB },
	{ "rtt", "Round-trip times", rtt_section, 4000 * KB },
	{ "coverage", "Coverage", coverage_section, 4200 * KB },
};

void emit_rest(struct page *page, size_t count, const char *things)
{
	if (count)
		emit(page, "<p class=dim>And %s more %s.</p>\n", format_count(count).text, things);
}

static void list_unknown(struct page *page)
{
	const struct report *report = page->report;
	size_t shown = 0;

	emit(page, "<details><summary>%s link%s of unknown health</summary><table class=list>",
	     format_count(report->unknown.count).text, plural(report->unknown.count));
	for (; shown < MIN(report->unknown.count, UNKNOWN_SHOWN) && markup_has_room(&page->to);
	     shown++) {
		const struct unknown_link *unknown = &report->unknown.items[shown];

		emit(page, "<tr><td>%.80s - %.80s<td>%s\n", unknown->link.ends[0],
		     unknown->link.ends[1],
		     unknown->unprobed ? "no path crosses it" : "no path over it got through");
	}
	emit(page, "</table>");
	emit_rest(page, report->unknown.count - shown, "links; --json lists them all");
	emit(page, "</details>\n");
}

static void coverage_section(struct page *page)
{
	const struct report *report = page->report;

	emit(page, "<p>%s of %s probes were lost, on %s path%s.</p>\n",
	     format_count(report->lost).text, format_count(report->sent).text,
	     format_count(report->paths).text, plural(report->paths));
	if (report->background >= DEFAULT_MIN_LOSS / 10)
		emit(page,
		     "<p>Even healthy links lose %s; findings are of links that lose clearly more.</p>\n",
		     format_percent(report->background).text);
	for (enum sample_source source = 0; source < SAMPLE_SOURCES; source++) {
		const char *text = coverage_text(&report->sampling, source, &page->arena);

		if (text)
			emit(page, "<p>%s.</p>\n", text);
	}
	if (counter_coverage_text(&report->counters, &page->arena))
		emit(page, "<p>%s</p>\n", counter_coverage_text(&report->counters, &page->arena));
	for (size_t i = 0; i < MIN(report->note_count, NOTES_SHOWN); i++)
		emit(page, "<p>Note: %s</p>\n", report->notes[i]);
	if (report->unknown.count)
		list_unknown(page);
}

static const char *verdict(struct page *page)
{
	const struct report *report = page->report;
	size_t counts[] = { 0, 0, 0, report->incasts.count };
	static const char *const nouns[] = { "failure", "warning", "remark", "incast" };
	const char *text = NULL;

	vec_for_each(finding, &report->findings)
		counts[finding->level]++;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (counts[i])
			text = arena_printf(&page->arena, "%s%s%s %s%s", text ? text : "",
					    text ? ", " : "", format_count(counts[i]).text,
					    nouns[i], plural(counts[i]));
	return text ? text : "No findings";
}

/* The page is read on other days and in other zones than it was written in. */
static struct short_text full_time(uint64_t wall_ms)
{
	time_t seconds = (time_t)(wall_ms / 1000);
	struct short_text text = {};
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text.text, sizeof(text.text), "%F %T %Z", &local);
	return text;
}

static void write_head(struct page *page)
{
	const struct report *report = page->report;

	markup_begin_page(&page->to, verdict(page));
	emit(page, "<header><div><h1>%s</h1>", verdict(page));
	emit(page, "<p class=dim>fabprobe report: %s node%s, the %s up to %s</p></div>\n",
	     format_count(report->nodes).text, plural(report->nodes),
	     format_duration(report->window_ms * FP_NS_PER_MS).text,
	     full_time(report->time_ms).text);
	emit(page,
	     "<dl><div><dt>healthy links<dd>%s</div><div><dt>faulty<dd>%s</div>"
	     "<div><dt>unknown<dd>%s</div><div><dt>probes<dd>%s</div></dl></header>\n<nav>",
	     format_count(report->healthy_links).text, format_count(report->faulty_links).text,
	     format_count(report->unknown.count).text, format_count(report->sent).text);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		emit(page, "<a href=\"#%s\">%s</a>", sections[i].id, sections[i].title);
	emit(page, "</nav>\n");
}

int html_save(const struct report *report, const struct fleet *fleet,
	      const struct topology *topology, const char *path)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, path);
	struct page page = {
		.to = { .out = file.stream },
		.fabric = { .report = report, .fleet = fleet, .topology = topology },
		.report = report,
		.fleet = fleet,
	};

	if (err)
		return err;
	fabric_make(&page.fabric);
	write_head(&page);
	for (const struct section *section = sections; section < sections + ARRAY_SIZE(sections);
	     section++) {
		page.to.limit = section->limit;
		emit(&page, "<section id=%s><h2>%s</h2>\n", section->id, section->title);
		section->write(&page);
		emit(&page, "</section>\n");
	}
	emit(&page, "<footer class=dim>Written by fabprobe %s.</footer></body></html>\n",
	     FABPROBE_VERSION);
	fabric_free(&page.fabric);
	arena_free(&page.arena);
	return new_file_commit(&file);
}
