// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The stage of lossy parts: locates the loss of all probes, then that of the largest alone. */
#include <math.h>
#include <string.h>

#include "user/analysis/locate/assess.h"
#include "user/analysis/locate/doubt.h"
#include "user/analysis/locate/span.h"
#include "user/analysis/locate/stages.h"

/* Of a part's losses. The largest probes are an eighth of all. */
#define LARGE_SHARE 0.5

/*
 * The probes lost in an outage are one event, which an earlier stage has placed. A path whose
 * window holds too little of it to tell it from a full queue has had it all the same.
 */
static uint64_t lost_in_outages(const struct stages *stages, uint32_t id)
{
	if (!stages->interrupted[id] && !had_outage(stages->fleet, id))
		return 0;
	return path_trouble(stages->fleet, id)->counts.outage_lost;
}

static struct trial trial_of(const struct stages *stages, uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(stages->fleet, id)->counts;
	const struct fleet_path *path = &stages->fleet->paths.items[id];
	uint64_t lost = path->lost - lost_in_outages(stages, id);

	return (struct trial){ .lost = (float)(lost + counts->corrupt),
			       .returned = (float)(path->sent - path->lost - counts->corrupt) };
}

static struct trial large_trial_of(const struct fleet *fleet, uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
	uint64_t sent = MAX(counts->large_sent, path_detail(fleet, id)->large_sent);

	if (counts->outage_lost)
		return (struct trial){};
	return (struct trial){ .lost = (float)counts->large_lost,
			       .returned = (float)(sent - counts->large_lost) };
}

/*
 * Follow-up probes go where there is loss, so they join the trials only after the background has
 * been learnt. One burst or outage takes dozens of them, which would pass for as many separate
 * losses.
 */
static void add_followups(const struct stages *stages, bool large, struct trial *trials)
{
	const struct fleet *fleet = stages->fleet;

	for (uint32_t id = 0; id < fleet->paths.count && fleet->troubles.count > 1; id++) {
		const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
		uint64_t sent = large ? counts->followup_large_sent : counts->followup_sent;
		uint64_t lost = large ? counts->followup_large_lost : counts->followup_lost;

		if (trials[id].lost + trials[id].returned <= 0 || followups_met_bursts(counts) ||
		    lost_in_outages(stages, id))
			continue;
		trials[id].lost += (float)lost;
		trials[id].returned += (float)(sent - lost);
	}
}

static void make_trials(struct stages *stages, struct trial *trials)
{
	const struct fleet *fleet = stages->fleet;

	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		const struct fleet_path *path = &fleet->paths.items[id];

		stages->verdicts[id] = VERDICT_SILENT;
		if (stages->hidden[id] || !path->sent || path->role == ROLE_SPLIT)
			continue;
		stages->verdicts[id] = VERDICT_GOOD;
		trials[id] = trial_of(stages, id);
		if (path->lost < path->sent && !path_is_dead(path))
			for_each_crossing(crossing, fleet, id)
				stages->found->verified[crossing->id] = true;
	}
}

/* A leg has only its counts; the times of its losses are those of the path that it follows. */
static struct loss_share whole_path_share(const struct fleet *fleet, struct loss_share leg)
{
	const struct fleet_path *paths = fleet->paths.items;
	struct loss_share whole = leg;

	while (paths[whole.path].role == ROLE_LEG)
		whole.path--;
	if (whole.path != leg.path && paths[whole.path].lost)
		whole.share *= (double)paths[leg.path].lost / (double)paths[whole.path].lost;
	return whole;
}

static void add_shares(const struct stages *stages, const struct trial *trials, uint32_t part,
		       double rate, loss_shares_t *shares)
{
	for_each_path_of(user, stages->fleet, part) {
		double weight = (double)user->weight / WEIGHT_WHOLE;
		struct loss_share share = { user->id,
					    MIN(rate * weight / -log(trials[user->id].pass), 1),
					    weight };

		if (stages->verdicts[user->id] == VERDICT_GOOD)
			vec_push(shares, whole_path_share(stages->fleet, share));
	}
}

/*
 * Returns the share of their fitted losses that the part's scheduled probes really had. Follow-up
 * probes go only once a fault has begun, so they lift a young one's rate above its mean over the
 * window.
 */
static double scheduled_share(const struct stages *stages, bool large, const struct trial *trials,
			      uint32_t part)
{
	double lost = 0, expected = 0, all_lost = 0;

	for_each_path_of(user, stages->fleet, part) {
		struct trial scheduled = large ? large_trial_of(stages->fleet, user->id) :
						 trial_of(stages, user->id);

		if (stages->verdicts[user->id] != VERDICT_GOOD)
			continue;
		scheduled.pass = trials[user->id].pass;
		lost += scheduled.lost;
		expected += trial_expected_losses(&scheduled);
		all_lost += trials[user->id].lost;
	}
	return lost < all_lost && lost < expected ? lost / expected : 1;
}

/*
 * The test of fit. A bad part harms every path across it, so one with many clean paths at the time
 * of the losses is not the cause, however well it explains the others. Nor is one whose losses are
 * all on one path. Returns the worst path if the test fails, and else NONE.
 */
static uint32_t find_misfit(const struct stages *stages, bool large, const struct trial *trials,
			    uint32_t part)
{
	const struct fleet *fleet = stages->fleet;
	uint32_t worst = NONE, telling = 0, clean = 0;
	double share, rest_lost = 0, rest_expected = 0;
	struct trouble_span span;

	if (fleet->parts.items[part_base(fleet, part)].kind == PART_SEGMENT)
		return NONE;
	for_each_path_of(user, fleet, part)
		if (worst == NONE || trials[user->id].lost > trials[worst].lost)
			worst = user->id;
	span = loss_span(fleet, worst);
	share = scheduled_share(stages, large, trials, part);
	for_each_path_of(user, fleet, part) {
		const struct trial *trial = &trials[user->id];
		double expected = trial_expected_losses(trial);

		if (span_seen_ms(fleet, &span, user->id) < 0.8 * span.length_ms)
			continue;
		telling += share * expected >= TELLING_LOSSES;
		clean += loses_next_to_nothing(trial->lost, share * expected);
		if (user->id == worst)
			continue;
		rest_lost += trial->lost;
		rest_expected += expected;
	}
	if ((clean && 3 * clean >= telling) || loses_next_to_nothing(rest_lost, rest_expected))
		return worst;
	return NONE;
}

static void assess_cause(struct stages *stages, bool large, const struct trial *trials,
			 struct cause *cause)
{
	const struct fleet *fleet = stages->fleet;
	AUTO_VEC_FREE loss_shares_t shares = {};
	enum reading least = cause->reading;
	uint32_t misfit;

	if (cause->shape == CAUSE_HOST)
		vec_for_each(part, &cause->parts)
			add_shares(stages, trials, *part, cause->rate, &shares);
	else
		add_shares(stages, trials, cause->part, cause->rate, &shares);
	loss_assess(fleet, &shares, &stages->usual_queueing, cause);
	cause->reading = MAX(cause->reading, least);
	if (cause->reading != READING_FAULT || !loss_find_onset(fleet, &shares, cause))
		loss_remove_followup_bias(fleet, &shares, cause);
	if (cause->has_rival)
		cause->reading = MAX(cause->reading, READING_RIVALLED);
	if (!reading_may_be_fault(cause->reading))
		return;
	misfit = find_misfit(stages, large, trials, cause->part);
	if (misfit != NONE)
		blame_path_for_cause(stages, misfit, cause);
}

static struct evidence evidence_of_cause(const struct stages *stages, const struct cause *cause)
{
	struct evidence sum = {};

	if (cause->shape != CAUSE_HOST)
		return evidence_of_part(stages->fleet, cause->part, stages->verdicts, VERDICT_GOOD);
	vec_for_each(part, &cause->parts) {
		struct evidence more =
			evidence_of_part(stages->fleet, *part, stages->verdicts, VERDICT_GOOD);

		evidence_add(&sum, &more);
	}
	return sum;
}

/* Follow-up probes count too: they are as likely to be lost as any others of their size. */
static struct probe_counts with_followups(struct probe_counts counts)
{
	counts.sent += counts.followup_sent;
	counts.lost += counts.followup_lost;
	counts.large_sent += counts.followup_large_sent;
	counts.large_lost += counts.followup_large_lost;
	return counts;
}

static void locate_all_sizes(struct stages *stages, struct trial *trials, double min_loss,
			     causes_t *causes)
{
	struct loss_question question = {
		.trials = trials,
		.withheld = stages->unexplained.items,
		.withheld_count = stages->unexplained.count,
		.background = &stages->found->background,
		.min_loss = min_loss,
		.hosts = true,
	};

	background_learn(stages->fleet, trials, min_loss, &stages->found->background);
	add_followups(stages, false, trials);
	loss_locate(stages->fleet, &question, causes);
	losses_doubt_overshadowed(stages->fleet, trials, causes);
	vec_for_each(cause, causes) {
		struct probe_counts counts;

		cause->evidence = evidence_of_cause(stages, cause);
		counts = with_followups(cause->evidence.counts);
		if (loss_grows_with_size(&counts))
			cause->large_loss = (double)counts.large_lost / (double)counts.large_sent;
		assess_cause(stages, false, trials, cause);
	}
	losses_doubt_amid_congestion(stages->fleet, causes);
}

/* Returns whether any large probe was lost on the paths that the causes so far leave alone. */
static bool make_large_trials(struct stages *stages, const causes_t *causes, struct trial *trials)
{
	const struct fleet *fleet = stages->fleet;
	bool any = false;

	vec_for_each(cause, causes) {
		if (cause->part != NONE)
			set_verdicts(stages, cause->part, VERDICT_SILENT);
		vec_for_each(part, &cause->parts)
			set_verdicts(stages, *part, VERDICT_SILENT);
	}
	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		trials[id] = stages->verdicts[id] ? large_trial_of(fleet, id) : (struct trial){};
		any |= trials[id].lost > 0 || path_trouble(fleet, id)->counts.followup_large_lost;
	}
	return any;
}

/* Bit errors hit full frames, which are what a fabric carries, far more often than most probes. */
static void locate_at_mtu(struct stages *stages, struct trial *trials, double min_loss,
			  causes_t *causes)
{
	CLEANUP(background_free) struct background background = {};
	struct loss_question question = { .trials = trials,
					  .background = &background,
					  .min_loss = min_loss };

	background_learn(stages->fleet, trials, min_loss, &background);
	add_followups(stages, true, trials);
	loss_locate(stages->fleet, &question, causes);
	vec_for_each(cause, causes) {
		struct probe_counts counts;
		double large_share;

		cause->evidence = evidence_of_cause(stages, cause);
		counts = with_followups(cause->evidence.counts);
		large_share = (double)cause->evidence.counts.large_sent /
			      (double)MAX(cause->evidence.counts.sent, 1);
		if ((double)counts.large_lost < LARGE_SHARE * (double)counts.lost ||
		    large_share > 0.5) {
			cause->reading = READING_PASSING;
			continue;
		}
		cause->large_loss = cause->loss;
		cause->loss *= large_share;
		cause->loss_low *= large_share;
		cause->loss_high *= large_share;
		assess_cause(stages, true, trials, cause);
	}
}

/* Hands the causes on, but for those that were passing bursts. */
static void keep_lasting(struct stages *stages, causes_t *causes)
{
	vec_for_each(cause, causes)
		if (cause->reading == READING_PASSING)
			vec_free(&cause->parts);
		else
			vec_push(&stages->found->causes, *cause);
	causes->count = 0;
}

void locate_lossy_parts(struct stages *stages, double min_loss)
{
	AUTO_FREE struct trial *trials = xcalloc(stages->fleet->paths.count, sizeof(*trials));
	AUTO_VEC_FREE causes_t causes = {};
	bool any_large;

	stages->usual_queueing = queueing_of_fleet(stages->fleet);
	make_trials(stages, trials);
	locate_all_sizes(stages, trials, min_loss, &causes);
	vec_for_each(id, &stages->unexplained)
		if (trials[*id].pass < 0.5)
			*id = NONE;
	any_large = stages->fleet->troubles.count > 1 && make_large_trials(stages, &causes, trials);
	keep_lasting(stages, &causes);
	if (any_large)
		locate_at_mtu(stages, trials, min_loss, &causes);
	keep_lasting(stages, &causes);
}
