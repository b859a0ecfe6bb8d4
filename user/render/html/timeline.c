// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* When each finding began and each incast lasted, under the probes that were lost meanwhile. */
#include <math.h>

#include "user/render/html/page.h"

#define WIDTH 1040
#define LEFT 330
#define RIGHT (WIDTH - 40)
#define ROW 24
#define CHART 56
#define SLICES 240
#define MOST_TICKS 6
#define FINDINGS_SHOWN 12
#define INCASTS_SHOWN 8

struct bar {
	const char *label, *style;
	double from_ms, to_ms;
	bool open; /* its beginning is not known */
};

struct timeline {
	VEC(struct bar) bars;
	double from_ms, to_ms;
};

static double x_of(const struct timeline *timeline, double time_ms)
{
	double share = (time_ms - timeline->from_ms) / (timeline->to_ms - timeline->from_ms);

	return LEFT + (RIGHT - LEFT) * fmin(fmax(share, 0), 1);
}

static void gather(struct page *page, struct timeline *timeline)
{
	const struct report *report = page->report;
	double end_ms = (double)report->time_ms;
	double start_ms = fmax(end_ms - (double)report->window_ms, 0);

	for (uint32_t id = 0; id < MIN(report->findings.count, FINDINGS_SHOWN); id++) {
		const struct finding *finding = page_finding(page, id);

		vec_push(
			&timeline->bars,
			{
				.label = arena_printf(&page->arena, "%s %u %s",
						      level_sign(finding->level), id + 1,
						      finding->message),
				.style = level_name(finding->level),
				.from_ms = finding->since_ms ? (double)finding->since_ms : start_ms,
				.to_ms = end_ms,
				.open = !finding->since_ms,
			});
	}
	for (size_t i = 0; i < MIN(report->incasts.count, INCASTS_SHOWN); i++) {
		const struct incast *incast = &report->incasts.items[i];

		vec_push(&timeline->bars,
			 {
				 .label = incast_title(incast, &page->arena),
				 .style = "target",
				 .from_ms = (double)incast->time_ms,
				 .to_ms = (double)incast->time_ms + incast->duration_ms,
			 });
	}
	timeline->from_ms = start_ms;
	timeline->to_ms = fmax(end_ms, start_ms + 1);
	vec_for_each(bar, &timeline->bars) {
		timeline->from_ms = fmin(timeline->from_ms, bar->from_ms);
		timeline->to_ms = fmax(timeline->to_ms, fmin(bar->to_ms, MAX_TIME_MS));
	}
}

static void add_episode(const struct timeline *timeline, const struct episode *episode,
			double rates[SLICES])
{
	double scale = SLICES / (timeline->to_ms - timeline->from_ms);
	double from = ((double)episode->time_ms - timeline->from_ms) * scale;
	double to = from + (double)episode->len_ms * scale;
	double rate = 1e3 * (double)episode->lost / (double)MAX(episode->len_ms, 1);

	for (int slice = (int)fmin(fmax(from, 0), SLICES); slice < SLICES && slice < to; slice++)
		rates[slice] += rate * (fmin(to, slice + 1) - fmax(from, slice));
}

static void draw_losses(struct page *page, const struct timeline *timeline)
{
	const struct fleet *fleet = page->fleet;
	double rates[SLICES] = {}, most = 0;

	for (uint32_t path = 0; path < fleet->paths.count; path++) {
		const struct path_detail *detail = path_detail(fleet, path);

		for (uint32_t i = 0; i < detail->episode_count; i++)
			if (path_is_evidence(&fleet->paths.items[path]))
				add_episode(timeline,
					    &fleet->episodes.items[detail->first_episode + i],
					    rates);
	}
	for (int slice = 0; slice < SLICES; slice++)
		most = fmax(most, rates[slice]);
	emit(page,
	     "<text class=start x=\"0\" y=\"%d\">Probes lost, on paths that still work</text>"
	     "<text class=\"start dim\" x=\"0\" y=\"%d\">",
	     CHART / 2, CHART / 2 + 16);
	if (most)
		emit(page, "up to %s a second",
		     format_count((uint64_t)fmin(ceil(most), 1e18)).text);
	else
		emit(page, "none whose time is on record");
	emit(page, "</text><path class=column d=\"M%d %d", LEFT, CHART);
	for (int slice = 0; most && slice < SLICES; slice++)
		emit(page, "V%fH%f", CHART - (CHART - 6) * rates[slice] / most,
		     LEFT + (RIGHT - LEFT) * (slice + 1.0) / SLICES);
	emit(page, "V%dz\"/>\n", CHART);
}

static void draw_ticks(struct page *page, const struct timeline *timeline, int bottom)
{
	static const uint64_t steps_s[] = { 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600 };
	uint64_t step_ms = 1000, span_ms = (uint64_t)(timeline->to_ms - timeline->from_ms);

	for (size_t i = 1; span_ms > MOST_TICKS * step_ms; i++)
		step_ms = i < ARRAY_SIZE(steps_s) ? 1000 * steps_s[i] : 2 * step_ms;
	for (uint64_t at_ms = DIV_ROUND_UP((uint64_t)timeline->from_ms, step_ms) * step_ms;
	     at_ms <= (uint64_t)timeline->to_ms; at_ms += step_ms) {
		struct short_text text = format_time(at_ms);
		size_t length = markup_length(text.text), clock = sizeof("00:00:00") - 1;
		double x = x_of(timeline, (double)at_ms);

		/* The head of the page has the date, which is enough for less than a day. */
		emit(page,
		     "<path class=rule d=\"M%f 0V%d\"/><text class=dim x=\"%f\" y=\"%d\">%s</text>\n",
		     x, bottom, x, bottom + 16,
		     text.text + (span_ms < 86400000 && length > clock ? length - clock : 0));
	}
}

void timeline_section(struct page *page)
{
	struct timeline timeline = {};
	int y = CHART + 10, bottom;

	gather(page, &timeline);
	bottom = y + ROW * (int)timeline.bars.count;
	emit(page,
	     "<figure class=card><div class=wide><svg class=chart role=img aria-label=Timeline viewBox=\"0 0 %d %d\">\n",
	     WIDTH, bottom + ROW);
	draw_ticks(page, &timeline, bottom);
	draw_losses(page, &timeline);
	vec_for_each(bar, &timeline.bars) {
		double x = x_of(&timeline, bar->from_ms);

		emit(page,
		     "<g class=\"bar %s%s\"><title>%.200s</title><text class=start x=\"0\" y=\"%d\">%.44s</text>"
		     "<rect x=\"%f\" y=\"%d\" width=\"%f\" height=\"14\" rx=\"3\"/></g>\n",
		     bar->style, bar->open ? " open" : "", bar->label, y + 13, bar->label, x, y + 2,
		     fmax(x_of(&timeline, bar->to_ms) - x, 3));
		y += ROW;
	}
	emit(page, "</svg></div><p class=legend>The worst findings and the longest incasts. "
		   "A hollow bar's beginning is not known.</p></figure>\n");
	vec_free(&timeline.bars);
}
