// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The lanes of a link, in each direction: what one end sends, and what the other receives. */
#include "user/render/html/page.h"
#include "user/render/text/link.h"

#define WIDTH 460.0
#define LEFT 58.0
#define RIGHT (WIDTH - 96)
#define ROW 20.0
#define LEAST_DBM (-16.0)
#define MOST_DBM 8.0
#define TICK_DB 4

static double x_of_dbm(double dbm)
{
	double share = (dbm - LEAST_DBM) / (MOST_DBM - LEAST_DBM);

	return LEFT + (RIGHT - LEFT) * MAX(MIN(share, 1), 0);
}

static double x_of(uint32_t nanowatts)
{
	return x_of_dbm(dbm_of(nanowatts));
}

static void draw_scale(struct page *page, const struct fp_light *receiver, double bottom)
{
	if (light_has_thresholds(receiver, FP_GAUGE_RX))
		emit(page, "<rect x=%f y=%f width=%f height=%f style=\"fill:var(--s0)\"/>",
		     x_of(receiver->low[FP_GAUGE_RX]), ROW,
		     x_of(receiver->high[FP_GAUGE_RX]) - x_of(receiver->low[FP_GAUGE_RX]),
		     bottom - ROW);
	for (int dbm = (int)LEAST_DBM; dbm <= (int)MOST_DBM; dbm += TICK_DB)
		emit(page, "<path class=rule d=\"M%f %fV%f\"/><text class=dim x=%f y=%f>%d</text>",
		     x_of_dbm(dbm), ROW, bottom, x_of_dbm(dbm), bottom + 14, dbm);
	emit(page,
	     "<text class=dim x=%f y=%f>dBm</text><text class=dim x=%f y=14>sent</text>"
	     "<text class=dim x=%f y=14>recv.</text>",
	     RIGHT + 28, bottom + 14, RIGHT + 28, RIGHT + 72);
}

/* What is sent is a ring, and what is received a dot. */
static void draw_mark(struct page *page, const struct fp_light *light, enum fp_gauge gauge,
		      size_t lane, double y)
{
	bool bad = lane_judge(light, gauge, lane, SCRUTINY_WITH_ERRORS).against;
	const char *colour = bad ? "fail" : "flow";

	emit(page, "<text x=%f y=%f style=\"fill:var(--%s)\">%s</text>",
	     RIGHT + (gauge == FP_GAUGE_TX ? 28 : 72), y + 4, bad ? "fail" : "ink",
	     lane_text(light, gauge, lane).text);
	if (lane_is_lit(light, gauge, lane))
		emit(page,
		     "<rect x=%f y=%f width=10 height=10 rx=5 style=\"stroke-width:2;stroke:var(--%s);fill:var(--%s)\"/>",
		     x_of(light->now[gauge][lane]) - 5, y - 5, colour,
		     gauge == FP_GAUGE_TX ? "card" : colour);
}

static void draw_direction(struct page *page, const struct finding *finding, int from)
{
	static const struct fp_light unread;
	const struct link_end *sending = finding->ends[from], *receiving = finding->ends[!from];
	const struct fp_light *sender = sending ? &sending->light : &unread;
	const struct fp_light *receiver = receiving ? &receiving->light : &unread;
	size_t lanes = MAX(light_lane_count(sender), light_lane_count(receiver));
	const char *names[2] = { finding->link.ends[0] ? finding->link.ends[0] : finding->port,
				 finding->link.ends[1] ? finding->link.ends[1] : "its peer" };
	double bottom = ROW * (double)(lanes + 1);

	emit(page,
	     "<figure><figcaption><b>%.60s › %.60s</b><br><span class=dim>%s</span></figcaption>",
	     names[from], names[!from],
	     receiving ? counters_text(receiving, &page->arena) : "the receiving end was not read");
	if (lanes) {
		emit(page,
		     "<svg viewBox=\"0 0 %f %f\" role=img aria-label=\"The light on each lane\" style=\"max-width:%fpx;margin:0\">",
		     WIDTH, bottom + ROW, WIDTH);
		draw_scale(page, receiver, bottom);
	}
	for (size_t lane = 0; lane < lanes; lane++) {
		double y = ROW * ((double)lane + 1.5);

		emit(page, "<text class=\"start dim\" x=0 y=%f>lane %zu</text>", y + 4, lane + 1);
		if (lane_is_lit(sender, FP_GAUGE_TX, lane) &&
		    lane_is_lit(receiver, FP_GAUGE_RX, lane))
			emit(page, "<path class=link d=\"M%f %fH%f\"/>",
			     x_of(sender->now[FP_GAUGE_TX][lane]), y,
			     x_of(receiver->now[FP_GAUGE_RX][lane]));
		draw_mark(page, sender, FP_GAUGE_TX, lane, y);
		draw_mark(page, receiver, FP_GAUGE_RX, lane, y);
	}
	markup_verbatim(&page->to, lanes ? "</svg></figure>" : "</figure>");
}

void lanes_figure(struct page *page, const struct finding *finding)
{
	bool lit = false;

	if (!finding->marginal)
		return;
	emit(page, "<div class=\"pair lanes\">");
	for (int from = 0; from < 2; from++) {
		draw_direction(page, finding, from);
		lit |= finding->ends[from] && light_lane_count(&finding->ends[from]->light);
	}
	emit(page, "</div>");
	if (lit)
		emit(page,
		     "<p class=legend><span>○ sent</span><span>● received</span><span>! out of line</span>"
		     "<span>shaded: within the receiver's thresholds</span></p>");
}
