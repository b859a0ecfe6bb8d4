// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * When a loss began. A mean over the window understates a young fault, so the start of each time
 * bucket is tried as the moment before which the part lost next to nothing.
 */
#include <math.h>

#include "user/analysis/locate/assess.h"

/* The log-likelihood by which a start must beat steady loss, which then has one in 1,000 dated. */
#define ONSET_GAIN 8
/* Before its start, the part may have lost at up to this share of its rate since. */
#define RATE_BEFORE 0.1
/* The bucket in which the loss began is left out of the estimate, if this many losses follow. */
#define MIN_LOST_AFTER 10
/* Probes are counted when they time out, so a snapshot may lack those of its last moments. */
#define PENDING_MS 100

struct stretch {
	double lost;
	double crossings;
	double sent;
	double pending; /* those of `sent` that may be missing from the counts */
};

/* Sums up the paths from `from_ms` on. A bucket that straddles that moment counts in proportion. */
static struct stretch since(const struct fleet *fleet, const loss_shares_t *paths, double from_ms)
{
	struct stretch sum = {};

	vec_for_each(path, paths) {
		const struct reporter *reporter = path_reporter(fleet, path->path);
		double end_ms = (double)reporter->time_ms, window_ms = (double)reporter->window_ms;
		double sent;

		if (end_ms <= from_ms || window_ms <= 0)
			continue;
		sent = (double)fleet->paths.items[path->path].sent *
		       MIN((end_ms - from_ms) / window_ms, 1);
		sum.sent += sent;
		sum.pending += sent * MIN(PENDING_MS / MIN(end_ms - from_ms, window_ms), 1);
		sum.crossings += path->weight * sent;
		for_each_episode(episode, fleet, path->path) {
			double start_ms = (double)episode->time_ms;
			double stop_ms = MIN(start_ms + (double)episode->len_ms, end_ms);

			if (stop_ms > MAX(from_ms, start_ms))
				sum.lost += path->share * (double)episode->lost *
					    MIN((stop_ms - from_ms) / (stop_ms - start_ms), 1);
		}
	}
	return sum;
}

/* A probe that is lost on its way out does not cross the part again. */
static double loss_per_crossing(const struct stretch *stretch)
{
	return 1 -
	       pow(1 - MIN(stretch->lost / stretch->sent, 1), stretch->sent / stretch->crossings);
}

static double likelihood(double lost, double crossings)
{
	return lost > 0 ? lost * log(lost / crossings) : 0;
}

/* Returns the path that lost most, or NONE unless nearly all losses have a time. */
static uint32_t lossiest_path(const struct fleet *fleet, const loss_shares_t *paths,
			      const struct stretch *whole)
{
	double all = 0, most = 0;
	uint32_t lossiest = NONE;

	vec_for_each(path, paths) {
		double lost = path->share * (double)fleet->paths.items[path->path].lost;

		all += lost;
		if (lost > most)
			lossiest = path->path;
		most = MAX(most, lost);
	}
	return whole->lost >= 0.9 * all ? lossiest : NONE;
}

/* Loss that stopped again has no rate "since": the latest losses must be in the last buckets. */
static bool goes_on(const struct fleet *fleet, const loss_shares_t *paths, uint32_t path,
		    const struct episode *start, const struct stretch *after)
{
	double end_ms = (double)path_reporter(fleet, path)->time_ms;
	struct stretch late = since(fleet, paths, (end_ms + (double)start->time_ms) / 2);

	return 4 * late.lost * after->crossings >= after->lost * late.crossings;
}

/* `all` begins with the bucket in which the loss began, and `later` after it. */
static void estimate_since(const struct stretch *all, const struct stretch *later,
			   struct cause *cause)
{
	if (later->lost >= MIN_LOST_AFTER && 4 * later->pending <= later->sent) {
		cause_set_loss(cause, loss_per_crossing(later), later->lost);
		cause->loss_high *= later->sent / (later->sent - later->pending);
	} else {
		cause_set_loss(cause, loss_per_crossing(all), all->lost);
		/* The loss may have begun late in its first bucket. */
		cause->loss_high *= 2;
	}
	cause->loss_high = MIN(cause->loss_high, 1);
}

bool loss_find_onset(const struct fleet *fleet, const loss_shares_t *paths, struct cause *cause)
{
	struct stretch whole = since(fleet, paths, 0), best = {}, settled;
	uint32_t path = lossiest_path(fleet, paths, &whole);
	const struct episode *start = NULL;
	double best_gain = ONSET_GAIN;

	if (path == NONE)
		return false;
	for_each_episode(episode, fleet, path) {
		struct stretch after = since(fleet, paths, (double)episode->time_ms);
		struct stretch before = { .lost = whole.lost - after.lost,
					  .crossings = whole.crossings - after.crossings };
		double gain;

		if (before.crossings < 1 || after.crossings < 1 ||
		    before.lost * after.crossings > RATE_BEFORE * after.lost * before.crossings)
			continue;
		gain = likelihood(after.lost, after.crossings) +
		       likelihood(before.lost, before.crossings) -
		       likelihood(whole.lost, whole.crossings);
		if (gain > best_gain) {
			best_gain = gain;
			best = after;
			start = episode;
		}
	}
	if (!start || !goes_on(fleet, paths, path, start, &best))
		return false;
	settled = since(fleet, paths, (double)(start->time_ms + start->len_ms));
	estimate_since(&best, &settled, cause);
	cause->evidence.since_ms = start->time_ms;
	cause->young = true;
	return true;
}
