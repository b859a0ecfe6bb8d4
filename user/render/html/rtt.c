// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How round-trip times are spread over the paths, for each length of path apart. */
#include <math.h>

#include "user/render/html/page.h"

/*
 * There are four bins to the octave, as in the kernel, over all that 32 bits of nanoseconds hold.
 */
#define BINS 128
#define LEAST_BINS 20
#define LENGTHS 16
#define WIDTH 480
#define LEFT 110
#define RIGHT (WIDTH - 24)
#define ROW 54

enum measure {
	FLOOR,
	MEDIAN,
	P99,
	MEASURES
};

struct spread {
	size_t paths;
	size_t bins[MEASURES][BINS];
};

/* One axis serves every chart, so that they can be compared. */
struct spreads {
	struct spread by_length[LENGTHS]; /* links crossed; 0 where part of the route is unknown */
	int first, last;
};

static size_t length_of(const struct fleet *fleet, uint32_t path)
{
	for_each_crossing(step, fleet, path)
		if (fleet->parts.items[step->id].kind == PART_SEGMENT)
			return 0;
	return MIN(fleet->paths.items[path].link_weight, LENGTHS - 1);
}

static void gather(const struct fleet *fleet, struct spreads *spreads)
{
	for (uint32_t path = 0; path < fleet->paths.count; path++) {
		const struct path_detail *detail = path_detail(fleet, path);
		uint32_t times_ns[] = { detail->rtt_floor_ns, detail->rtt_p50_ns,
					detail->rtt_p99_ns };
		struct spread *spread;

		if (!times_ns[FLOOR] || !path_is_evidence(&fleet->paths.items[path]))
			continue;
		spread = &spreads->by_length[length_of(fleet, path)];
		spread->paths++;
		for (int measure = 0; measure < MEASURES; measure++) {
			int bin = times_ns[measure] ? (int)(4 * log2(times_ns[measure])) : -1;

			if (bin < 0)
				continue;
			spread->bins[measure][bin]++;
			spreads->first = MIN(spreads->first, bin);
			spreads->last = MAX(spreads->last, bin);
		}
	}
}

static double x_of(const struct spreads *spreads, double bin)
{
	return LEFT +
	       (RIGHT - LEFT) * (bin - spreads->first) / (spreads->last + 1 - spreads->first);
}

static struct short_text bin_text(double bin)
{
	return format_duration((uint64_t)exp2(bin / 4));
}

static void draw_measure(struct page *page, const struct spreads *spreads, const size_t *bins,
			 int measure)
{
	static const char *const names[MEASURES] = { "floor", "median", "99th percentile" };
	int base = ROW * (measure + 1), middle = 0;
	size_t most = 0, total = 0;

	for (int bin = 0; bin < BINS; bin++) {
		most = MAX(most, bins[bin]);
		total += bins[bin];
	}
	for (size_t below = bins[0]; 2 * below < total;)
		below += bins[++middle];
	emit(page,
	     "<path class=rule d=\"M%d %dH%d\"/><text class=start x=\"0\" y=\"%d\">%s</text>"
	     "<text class=\"start dim\" x=\"0\" y=\"%d\">%s%s</text>\n",
	     LEFT, base, RIGHT, base - 22, names[measure], base - 6, total ? "about " : "not given",
	     total ? bin_text(middle + 0.5).text : "");
	for (int bin = 0; bin < BINS; bin++) {
		/* One slow path among a million must still show. */
		double height = 3 + (ROW - 13) * (double)bins[bin] / (double)MAX(most, 1);

		if (bins[bin])
			emit(page,
			     "<rect class=column x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\">"
			     "<title>%s to %s: %s path%s</title></rect>\n",
			     x_of(spreads, bin), base - height,
			     0.9 * (x_of(spreads, bin + 1) - x_of(spreads, bin)), height,
			     bin_text(bin).text, bin_text(bin + 1).text,
			     format_count(bins[bin]).text, plural(bins[bin]));
	}
}

static void draw_ticks(struct page *page, const struct spreads *spreads)
{
	bool halves = spreads->last - spreads->first < 2 * LEAST_BINS;

	for (uint64_t decade_ns = 1; decade_ns <= FP_NS_PER_S; decade_ns *= 10)
		for (uint64_t ns = decade_ns; ns <= (halves ? 3 : 1) * decade_ns; ns *= 3) {
			double x = x_of(spreads, 4 * log2((double)ns));

			if (x >= LEFT && x <= RIGHT)
				emit(page,
				     "<path class=rule d=\"M%f 6V%d\"/><text class=dim x=\"%f\" y=\"%d\">%s</text>\n",
				     x, ROW * MEASURES, x, ROW * MEASURES + 16,
				     format_duration(ns).text);
		}
}

static void draw_spread(struct page *page, const struct spreads *spreads, int length)
{
	const struct spread *spread = &spreads->by_length[length];

	emit(page, "<figure class=card><figcaption><b>%s path%s</b> ",
	     format_count(spread->paths).text, plural(spread->paths));
	if (length)
		emit(page, "of %d%s hops, out and back", length,
		     length == LENGTHS - 1 ? " or more" : "");
	else
		emit(page, "whose way is partly unknown");
	emit(page,
	     "</figcaption><svg role=img aria-label=\"Paths by RTT\" viewBox=\"0 0 %d %d\">\n",
	     WIDTH, ROW * MEASURES + 24);
	draw_ticks(page, spreads);
	for (int measure = 0; measure < MEASURES; measure++)
		draw_measure(page, spreads, spread->bins[measure], measure);
	emit(page, "</svg></figure>\n");
}

void rtt_section(struct page *page)
{
	AUTO_FREE struct spreads *spreads = xcalloc(1, sizeof(*spreads));

	spreads->first = BINS;
	gather(page->fleet, spreads);
	if (spreads->first == BINS) {
		emit(page, "<p class=dim>No path has enough timed probes.</p>\n");
		return;
	}
	spreads->first -= 2;
	spreads->last = MAX(spreads->last + 2, spreads->first + LEAST_BINS);
	emit(page, "<div class=pair>");
	for (int length = 1; length <= LENGTHS; length++)
		if (spreads->by_length[length % LENGTHS].paths)
			draw_spread(page, spreads, length % LENGTHS);
	emit(page, "</div><p class=legend>Each bar counts paths. The floor is of this window; "
		   "the percentiles are since the path was first probed.</p>\n");
}
