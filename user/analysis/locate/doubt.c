// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/doubt.h"

#include <math.h>

#include "user/analysis/locate/assess.h"

/* A path says little about a part if other parts cost it this many times more. */
#define OVERSHADOWING 2
#define MIN_OWN_LOST 3
/* Of what its rate predicts. */
#define MIN_OWN_SHARE 0.25

struct own_evidence {
	double lost, expected; /* on the paths that nothing overshadows */
	double lost_elsewhere;
	double lost_alone, expected_alone; /* on those that cross no other lossy part */
};

/*
 * Returns how many times more the other parts cost the path than this one does. Links fail far more
 * often than switches, so any bad link overshadows a switch.
 */
static double overshadowing(const struct fleet *fleet, const float *rates, uint32_t path,
			    uint32_t part)
{
	double own = 0, others = 0;

	for_each_crossing(crossing, fleet, path) {
		double rate = rates[crossing->id] * (double)crossing->weight;

		if (part_base(fleet, crossing->id) == part_base(fleet, part))
			own += rate;
		else if (rate > 0 && part_is_switch(fleet, part) &&
			 !part_is_switch(fleet, crossing->id))
			return INFINITY;
		else
			others += rate;
	}
	return others / own;
}

static struct own_evidence own_evidence_of(const struct fleet *fleet, const struct trial *trials,
					   const float *rates, uint32_t part)
{
	struct own_evidence sum = {};

	for_each_path_of(user, fleet, part) {
		const struct trial *trial = &trials[user->id];
		double expected = trial_expected_losses(trial);
		double others = overshadowing(fleet, rates, user->id, part);

		if (others <= 0) {
			sum.lost_alone += trial->lost;
			sum.expected_alone += expected;
		}
		if (others > OVERSHADOWING) {
			sum.lost_elsewhere += trial->lost;
			continue;
		}
		sum.lost += trial->lost;
		sum.expected += expected;
	}
	return sum;
}

static void doubt_if_overshadowed(struct cause *cause, struct own_evidence own)
{
	if (loses_next_to_nothing(own.lost_alone, own.expected_alone))
		cause->reading = READING_PASSING;
	if (own.lost_elsewhere <= own.lost || cause->reading == READING_PASSING)
		return;
	if (own.lost < MIN_OWN_SHARE * own.expected)
		cause->reading = READING_PASSING;
	else if (own.lost < MIN_OWN_LOST)
		cause->reading = READING_OVERSHADOWED;
}

void losses_doubt_overshadowed(const struct fleet *fleet, const struct trial *trials,
			       causes_t *causes)
{
	AUTO_FREE float *rates = NULL;

	if (causes->count < 2)
		return;
	rates = xcalloc(fleet->parts.count, sizeof(*rates));
	vec_for_each(cause, causes) {
		if (cause->shape == CAUSE_HOST)
			vec_for_each(part, &cause->parts)
				rates[*part] = (float)cause->rate;
		else
			rates[cause->part] = (float)cause->rate;
	}
	vec_for_each(cause, causes)
		if (cause->shape != CAUSE_HOST)
			doubt_if_overshadowed(cause,
					      own_evidence_of(fleet, trials, rates, cause->part));
}

struct congestion {
	size_t causes;
	double most_loss;
	size_t routes, congested_routes; /* causes that only paths with unknown segments show */
};

static struct congestion survey_congestion(const causes_t *causes)
{
	struct congestion found = {};

	vec_for_each(cause, causes) {
		if (cause->reading == READING_PASSING)
			continue;
		found.routes += cause->on_unknown_routes;
		if (reading_may_be_fault(cause->reading))
			continue;
		found.causes++;
		found.congested_routes += cause->on_unknown_routes;
		found.most_loss = MAX(found.most_loss, cause->loss_high);
	}
	return found;
}

/*
 * Routed paths are probed too seldom for each to show its queue. Where most of those that lose do,
 * their losses say nothing against a link that its own, known paths find clean.
 */
static void doubt_among_routes(const struct fleet *fleet, struct cause *cause)
{
	if (fleet->parts.items[part_base(fleet, cause->part)].kind != PART_SEGMENT)
		cause->reading = READING_PASSING;
	else if (reading_may_be_fault(cause->reading))
		cause->reading = READING_AMONG_CONGESTED_ROUTES;
}

void losses_doubt_amid_congestion(const struct fleet *fleet, causes_t *causes)
{
	struct congestion congestion = survey_congestion(causes);

	vec_for_each(cause, causes) {
		const struct probe_counts *counts = &cause->evidence.counts;

		if (congestion.causes < 2 || cause->part == NONE || counts->corrupt ||
		    cause->large_loss ||
		    cause->loss_low > MIN(congestion.most_loss, LOSS_BEYOND_QUEUES))
			continue;
		if (cause->on_unknown_routes && !cause->without_queues &&
		    2 * congestion.congested_routes >= congestion.routes)
			doubt_among_routes(fleet, cause);
		else if (cause->reading == READING_FAULT && !counts->loss_events)
			cause->reading = READING_LIKE_CONGESTED;
	}
}
