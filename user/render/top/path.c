// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One path, on a screen of its own. */
#include <string.h>

#include "user/render/text/link.h"
#include "user/render/top/screen.h"

#define LABEL_WIDTH 12

static const char *counts_text(const struct probe_counts *counts, struct arena *arena)
{
	const struct {
		uint64_t count;
		const char *what;
	} extras[] = {
		{ counts->outages, "outages" },	    { counts->no_carrier, "without carrier" },
		{ counts->corrupt, "damaged" },	    { counts->lost_back, "replies lost" },
		{ counts->duplicated, "repeated" }, { counts->reordered, "overtaken" },
	};
	const char *text = arena_printf(arena, "%s of %s large probes lost",
					format_count(counts->large_lost).text,
					format_count(counts->large_sent).text);

	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (extras[i].count)
			text = arena_printf(arena, "%s; %s: %s", text, extras[i].what,
					    format_count(extras[i].count).text);
	return text;
}

static int draw_figures(struct screen *screen, int row, const struct top_path *path)
{
	const struct snapshot_path *source = path->path;
	CLEANUP(arena_free) struct arena arena = {};
	int seconds = MIN(HISTORY_SECONDS, screen->terminal.columns - LABEL_WIDTH);

	put_line(screen, row++, state_colour(path->state), "State       %s%s%s",
		 path->state ? path_state_name(path->state) : "not yet known",
		 source->since_ms ? ", trouble since " : "",
		 source->since_ms ? format_time(source->since_ms).text : "");
	put_line(screen, row++, COLOUR_NONE, "Loss        %s: %s of %s probes",
		 format_percent(path->loss).text, format_count(source->counts.lost).text,
		 format_count(source->counts.sent).text);
	put_line(screen, row++, COLOUR_NONE, "            %s",
		 counts_text(&source->counts, &arena));
	if (source->rtt.samples)
		put_line(screen, row++, COLOUR_NONE,
			 "RTT         floor %s, most %s, by the %s clock",
			 format_duration(source->rtt.floor_ns).text,
			 format_duration(source->rtt.max_ns).text, rtt_clock_name(&source->rtt));
	if (source->rtt.p50_ns)
		put_line(screen, row++, COLOUR_NONE, "RTT, ever   median %s, 99th percentile %s",
			 format_duration(source->rtt.p50_ns).text,
			 format_duration(source->rtt.p99_ns).text);
	put_line(screen, row++, COLOUR_NONE, "Sent to     %s, DSCP %u", source->destination,
		 source->dscp);
	row++;
	for (int rtt = 0; rtt < 2; rtt++) {
		put_line(screen, row, COLOUR_NONE, "%s", rtt ? "RTT floor" : "Loss");
		draw_history(screen, row++, LABEL_WIDTH, seconds, path, rtt);
	}
	put_line(screen, row++, COLOUR_NONE, "%*s%2d s ago%*s", LABEL_WIDTH, "", seconds,
		 seconds - (int)strlen("60 s ago"), "now");
	return row;
}

static bool is_link(const struct link_name *link, const char *const *ports)
{
	for (int end = 0; end < 2 && link->ends[0] && ports[0] && ports[1]; end++)
		if (!strcmp(link->ends[end], ports[0]) && !strcmp(link->ends[!end], ports[1]))
			return true;
	return false;
}

/* A finding that names the link between two ports, or the switch that it leads to. */
static const struct finding *finding_at(const struct report *report, const char *const *ports)
{
	vec_for_each(finding, &report->findings) {
		size_t len = finding->node ? strlen(finding->node) : 0;

		for (size_t i = 0; i < finding->link_count; i++)
			if (is_link(&finding->links[i], ports))
				return finding;
		if (is_link(&finding->link, ports) ||
		    (len && !finding->link_count && ports[1] &&
		     !strncmp(ports[1], finding->node, len) && ports[1][len] == ':'))
			return finding;
	}
	return NULL;
}

static int draw_route(struct screen *screen, int row, const struct snapshot_path *path)
{
	put_line(screen, row++, COLOUR_BOLD, "Route");
	for (size_t i = 0; i < path->route_len && row < screen->terminal.rows - 1; i++) {
		const char *const *ports = &path->route[i];
		const struct finding *finding;

		if (!ports[0] || i + 1 == path->route_len || !ports[1]) {
			put_line(screen, row++, COLOUR_NONE, "  %s",
				 ports[0] ? ports[0] : "(a segment that the switches choose)");
			continue;
		}
		finding = finding_at(&screen->frame->report, ports);
		put_line(screen, row++, finding ? COLOUR_YELLOW : COLOUR_NONE, "%c %s > %s%s%s",
			 finding ? '!' : ' ', ports[0], ports[1], finding ? "  " : "",
			 finding ? kind_name(finding->kind) : "");
		i++;
	}
	return row;
}

/* The counters and the lanes of the port that the path leaves by, where its driver has any. */
static int draw_own_end(struct screen *screen, int row, const struct snapshot_path *path)
{
	CLEANUP(arena_free) struct arena arena = {};

	vec_for_each(end, &screen->frame->snapshot.link_ends) {
		if (!path->route_len || !path->route[0] || strcmp(end->port, path->route[0]) != 0)
			continue;
		if (end_knows(end, LINK_fcs_errors) || end_knows(end, LINK_lost_codewords))
			put_line(screen, row++, COLOUR_NONE, "Port        %s",
				 counters_text(end, &arena));
		if (light_text(end, &arena))
			put_line(screen, row++, COLOUR_NONE, "Lanes       %s",
				 light_text(end, &arena));
	}
	return row;
}

void path_draw(struct screen *screen, const struct top_path *path)
{
	size_t len = strlen(path->name);
	bool headed = false;
	int row;

	draw_title(screen, 1, PANE_PATHS, path->name);
	row = draw_figures(screen, 2, path);
	row = draw_own_end(screen, row, path->path);
	row = draw_route(screen, row + 1, path->path) + 1;
	vec_for_each(event, &screen->frame->events) {
		/* Two blanks end a path's name; after one blank, a longer path's name goes on. */
		if (strncmp(event->text, path->name, len) != 0 ||
		    (event->text[len] && strncmp(event->text + len, "  ", 2) != 0))
			continue;
		if (!TAKE(headed, true))
			put_line(screen, row++, COLOUR_BOLD, "Events");
		draw_event(screen, row++, event);
	}
}
