// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The findings, worst first, each with the paths that show it best. */
#include "user/render/html/page.h"
#include "user/render/text/report.h"

#define FINDINGS_OPEN 10
#define FINDINGS_SHOWN 300
#define PATHS_SHOWN 5

const char *finding_anchor(struct page *page, uint32_t id)
{
	return id < page->findings_shown ? arena_printf(&page->arena, "f%u", id + 1) : "findings";
}

void emit_badge(struct page *page, uint32_t id)
{
	enum level level = page_finding(page, id)->level;

	emit(page, "<a class=\"badge %s\" href=\"#%s\">%s %u</a>", level_name(level),
	     finding_anchor(page, id), level_sign(level), id + 1);
}

static void write_path(struct page *page, uint32_t id)
{
	const struct fleet *fleet = page->fleet;
	const struct fleet_path *path = &fleet->paths.items[id];
	uint32_t floor_ns = path_detail(fleet, id)->rtt_floor_ns;

	emit(page, "<tr><td>%.60s",
	     path->port != NONE ?
		     names_text(&fleet->port_names, path->port) :
		     fabric_node_name(&page->fabric, fleet->reporters.items[path->reporter].node));
	for_each_crossing(step, fleet, id) {
		const struct part *part = &fleet->parts.items[step->id];

		if (part->kind == PART_SWITCH || part->kind == PART_SEGMENT)
			emit(page, " › %.40s",
			     part->kind == PART_SEGMENT ?
				     "?" :
				     fabric_node_name(&page->fabric, part->ends[0]));
	}
	emit(page, "<td>%s<td class=n>%s<td class=n>%s<td class=n>%s<td class=n>%s\n",
	     path->state ? path_state_name(path->state) : "-", format_count(path->sent).text,
	     format_count(path->lost).text, format_percent(path_loss(path)).text,
	     floor_ns ? format_duration(floor_ns).text : "-");
}

static void write_evidence(struct page *page, const struct finding *finding)
{
	uint32_t paths[PATHS_SHOWN];
	size_t count = fabric_worst_paths(&page->fabric, finding, paths, PATHS_SHOWN);

	if (!finding->counts.sent)
		return;
	if (!count) {
		emit(page, "<p class=dim>%s</p>", finding_evidence_text(finding, &page->arena));
		return;
	}
	emit(page,
	     "<details><summary class=dim>%s</summary><div class=wide><table class=list>"
	     "<tr><th>Worst paths<th>State<th class=n>Sent<th class=n>Lost<th class=n>Loss<th class=n>RTT floor\n",
	     finding_evidence_text(finding, &page->arena));
	for (size_t i = 0; i < count; i++)
		write_path(page, paths[i]);
	emit(page, "</table></div></details>");
}

static void write_finding(struct page *page, uint32_t id)
{
	const struct finding *finding = page_finding(page, id);

	emit(page, "<article id=f%u class=\"finding %s\">", id + 1, level_name(finding->level));
	emit_badge(page, id);
	emit(page, "<div><h3>%s</h3>", finding->message);
	write_evidence(page, finding);
	lanes_figure(page, finding);
	storm_figure(page, finding);
	emit_ticket(page, id);
	emit(page, "</div><code>%s: %s</code></article>\n", level_name(finding->level),
	     kind_name(finding->kind));
}

static const char *no_findings_text(const struct report *report)
{
	if (!report->paths)
		return "No path is probed. Attach with a topology (-t) to probe the links.";
	if (!report->sent)
		return "No probe's fate is known in this window yet.";
	return "✔ No link or switch stands out.";
}

void findings_section(struct page *page)
{
	const struct report *report = page->report;
	size_t count = report->findings.count;

	if (!count)
		emit(page, "<p class=card>%s</p>\n", no_findings_text(report));
	while (page->findings_shown < MIN(count, FINDINGS_SHOWN) && markup_has_room(&page->to)) {
		if (page->findings_shown == FINDINGS_OPEN)
			emit(page, "<details><summary>%s lesser finding%s</summary>\n",
			     format_count(count - FINDINGS_OPEN).text,
			     plural(count - FINDINGS_OPEN));
		write_finding(page, page->findings_shown++);
	}
	emit_rest(page, count - page->findings_shown, "findings; --json lists them all");
	if (page->findings_shown > FINDINGS_OPEN)
		emit(page, "</details>\n");
}
