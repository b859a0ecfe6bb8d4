// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/history.h"

#include "user/collect/prometheus/window.h"

#define CHECK_SCRAPING "check the node's metrics file, its scrape target and the relabelling rules"

static const char *const doubt_texts[DOUBTS] = {
	[DOUBT_RESTARTED] =
		"attached afresh within the window; the counts before and after are added",
	[DOUBT_FELL] = "a counter fell without a new attach; only its rises are counted",
	[DOUBT_LATE] = "no metrics at the window's start, so counted from the first scrape",
	[DOUBT_FROZEN] = "metrics did not change in the window; left out",
	[DOUBT_DOUBLED] =
		"two nodes of one name, or one that is scraped twice; their counters agree, so one is used, and --match chooses",
};

static void note_rivals(struct node_history *history, const readings_t *readings,
			const struct reading *chosen)
{
	vec_for_each(other, readings) {
		if (other == chosen)
			continue;
		if (!history->namesake && are_of_two_machines(chosen, other))
			history->namesake = other->source;
		history->doubled |= !are_redundant_scrapes(chosen, other);
	}
}

/* Of redundant scrapes, one that lacks no path is best, and then the freshest. */
static bool is_better(const struct reading *one, const struct reading *other)
{
	if (reading_missing_paths(one) != reading_missing_paths(other))
		return reading_missing_paths(one) < reading_missing_paths(other);
	return one->snapshot.time_ms > other->snapshot.time_ms;
}

/* Among namesakes the labels decide, so that every node is taken from the same cluster. */
static struct reading *choose_end(const readings_t *readings)
{
	struct reading *best = readings->items;

	vec_for_each(other, readings)
		if (are_of_two_machines(best, other) ? strcmp(other->source, best->source) < 0 :
						       is_better(other, best))
			best = other;
	return best;
}

/* Another target stands in for the end's only if its counters are the same machine's. */
static struct reading *choose_earlier(const struct node_history *history,
				      const readings_t *readings)
{
	struct reading *best = NULL;

	vec_for_each(other, readings) {
		if (!strcmp(other->source, history->end->source))
			return other;
		if (!history->namesake &&
		    (restarted_between(other, history->end) ||
		     !are_of_two_machines(other, history->end)) &&
		    (!best || is_better(other, best)))
			best = other;
	}
	return best;
}

struct reading *history_choose(struct node_history *history, readings_t *readings)
{
	const readings_t *own = vec_push(&history->answers, TAKE(*readings, (readings_t){}));

	if (history->answers.count > 1)
		return history->end ? choose_earlier(history, own) : NULL;
	history->end = own->count ? choose_end(own) : NULL;
	note_rivals(history, own, history->end);
	return history->end;
}

static void doubt(struct doubts *doubts, enum doubt which, bool applies, const char *node)
{
	if (applies && !doubts->of[which].nodes++)
		doubts->of[which].first = node;
}

void doubts_remark(const struct doubts *doubts, const struct snapshot_sink *sink)
{
	for (enum doubt which = 0; which < DOUBTS; which++) {
		size_t nodes = doubts->of[which].nodes;
		AUTO_FREE char *text = NULL;

		if (!nodes)
			continue;
		text = xasprintf("%s node%s (%s%s): %s", format_count(nodes).text, plural(nodes),
				 doubts->of[which].first, nodes > 1 ? ", ..." : "",
				 doubt_texts[which]);
		sink->remark(sink->context, text);
	}
}

/* Frees the message. */
static void tell_gap(const struct snapshot_sink *sink, const char *node, bool whole,
		     const char *next_step, char *message)
{
	const struct evidence_gap gap = {
		.node = node,
		.message = message,
		.next_step = next_step,
		.whole = whole,
	};

	sink->gap(sink->context, &gap);
	free(message);
}

static void tell_gaps(const struct node_history *history, const struct window_summary *summary,
		      const struct snapshot_sink *sink)
{
	const struct reading *end = history->end;
	size_t missing = reading_missing_paths(end);
	const char *node = history->name;

	if (history->namesake)
		tell_gap(sink, node, false, "choose one cluster with --match, or rename a node",
			 xasprintf("two nodes have the name %s: {%s} is used, and {%s} is left out",
				   node, end->source, history->namesake));
	if (end->complaint) {
		sink->skip(sink->context, end->complaint);
		tell_gap(sink, node, false, CHECK_SCRAPING,
			 xasprintf("skipped %s", end->complaint));
	}
	if (history->listed_at_start && !history->start)
		tell_gap(
			sink, node, false, CHECK_SCRAPING,
			xasprintf(
				"Prometheus lists %s at the window's start, and has no metrics of it then",
				node));
	if (missing)
		tell_gap(sink, node, false, CHECK_SCRAPING,
			 xasprintf("%s lists %s path%s, and Prometheus is missing the series of %s",
				   node, format_count(missing + end->snapshot.paths.count).text,
				   plural(missing + end->snapshot.paths.count),
				   format_count(missing).text));
	if (summary->unknown_paths)
		tell_gap(
			sink, node, false, CHECK_SCRAPING,
			xasprintf(
				"the loss on %s of %s's paths is unknown: a counter is missing, is NaN or fell",
				format_count(summary->unknown_paths).text, node));
}

int history_hand_over(struct node_history *history, uint64_t from_ms,
		      const struct snapshot_sink *sink, struct doubts *doubts)
{
	const char *node = history->name;
	struct window_summary summary;
	bool frozen;

	if (!history->end) {
		tell_gap(
			sink, node, true, CHECK_SCRAPING,
			xasprintf(
				"Prometheus lists %s, and has no metrics of it at the window's end",
				node));
		return 0;
	}
	summary = window_sum(history->steps.items, history->steps.count, from_ms);
	/*
	 * Counts take two readings, but a node that only tells of InfiniBand
	 * needs just a fresh one.
	 */
	frozen = !history->end->snapshot.window_ms &&
		 (history->end->attached_ms || history->end->snapshot.time_ms < from_ms);
	doubt(doubts, DOUBT_FROZEN, frozen, node);
	if (frozen) {
		tell_gap(sink, node, true,
			 "check that it runs `fabprobe metrics`, or give a longer --window",
			 xasprintf("%s's metrics did not change in the window; they are from %s",
				   node, format_time(history->end->snapshot.time_ms).text));
		return 0;
	}
	doubt(doubts, DOUBT_RESTARTED, summary.restarted, node);
	doubt(doubts, DOUBT_FELL, summary.fell, node);
	doubt(doubts, DOUBT_LATE, !history->start && history->steps.items[0]->attached_ms < from_ms,
	      node);
	doubt(doubts, DOUBT_DOUBLED, history->doubled && !history->namesake, node);
	tell_gaps(history, &summary, sink);
	incast_series_restore(&history->end->snapshot.incast_series, from_ms,
			      &history->end->snapshot.incasts);
	return sink->take(sink->context, &history->end->snapshot);
}

void history_free(struct node_history *history)
{
	vec_for_each(readings, &history->answers)
		readings_free(readings);
	vec_free(&history->answers);
	vec_free(&history->steps);
}
