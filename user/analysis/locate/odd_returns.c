// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The stage of parts that return probes twice, or out of order. */
#include <math.h>

#include "user/analysis/locate/stages.h"

#define MIN_ODD_PROBES 4
#define MIN_CLEARING_PROBES 8
/* Of the probes of a bad path. Sparser ones, as on a standby path, never overtake each other. */
#define MIN_CLEARING_SHARE 0.75
#define MIN_DUPLICATION 0.001
/* A change of route overtakes a probe or two, and that is no fault. */
#define MIN_REORDERING 0.005
/* A path with less than this share of what a part's bad paths predict speaks against the part. */
#define UNLIKE_SHARE 0.25

struct odd_question {
	enum symptom symptom;
	double least_share;
	double enough_sent; /* for a path to speak for or against a part */
};

static double odd_probes(const struct fleet *fleet, const struct odd_question *question,
			 uint32_t id)
{
	return symptom_count(question->symptom, &path_trouble(fleet, id)->counts);
}
static enum verdict judge(const struct stages *stages, const struct odd_question *question,
			  uint32_t id)
{
	const struct fleet_path *path = &stages->fleet->paths.items[id];
	double odd = odd_probes(stages->fleet, question, id);
	double returned = (double)(path->sent - path->lost);

	if (stages->hidden[id] || path->role == ROLE_LEG)
		return VERDICT_SILENT;
	if (odd >= MIN_ODD_PROBES && odd >= returned * question->least_share)
		return VERDICT_BAD;
	return !odd && returned >= MIN_CLEARING_PROBES ? VERDICT_GOOD : VERDICT_SILENT;
}

/* What all the paths across a part show, and not only those that passed the threshold. */
struct odd_tally {
	double odd, returned;
	uint32_t paths, unlike_paths;
};

static struct odd_tally tally_paths(const struct stages *stages,
				    const struct odd_question *question, const struct cause *cause)
{
	const struct probe_counts *bad = &cause->evidence.counts;
	double rate = symptom_count(question->symptom, bad) / (double)MAX(bad->sent - bad->lost, 1);
	struct odd_tally tally = {};

	for_each_path_of(user, stages->fleet, cause->part) {
		const struct fleet_path *path = &stages->fleet->paths.items[user->id];
		double odd = odd_probes(stages->fleet, question, user->id);
		double returned = (double)(path->sent - path->lost);

		if (stages->hidden[user->id] || path->role == ROLE_LEG ||
		    (double)path->sent < question->enough_sent)
			continue;
		tally.odd += odd;
		tally.returned += returned;
		tally.paths++;
		tally.unlike_paths += odd < UNLIKE_SHARE * rate * returned;
	}
	return tally;
}

/*
 * One odd probe keeps a path from clearing anything, so where many paths have a few, the cover
 * settles on healthy parts. Returns false if the part's bad paths are only the tail of the rest.
 */
static bool test_fit(struct stages *stages, const struct odd_question *question,
		     struct cause *cause)
{
	const struct fleet *fleet = stages->fleet;
	struct odd_tally tally = tally_paths(stages, question, cause);

	if (fleet->parts.items[part_base(fleet, cause->part)].kind == PART_SEGMENT)
		return true;
	if (tally.unlike_paths && 3 * tally.unlike_paths >= tally.paths) {
		blame_path_for_cause(stages, cause->evidence.example, cause);
		return true;
	}
	return tally.odd >= tally.returned * question->least_share;
}

static void locate_symptom(struct stages *stages, enum symptom symptom, double least_share)
{
	const struct fleet *fleet = stages->fleet;
	struct odd_question question = { symptom, least_share, INFINITY };
	AUTO_VEC_FREE causes_t causes = {};

	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		stages->verdicts[id] = judge(stages, &question, id);
		if (stages->verdicts[id] == VERDICT_BAD)
			question.enough_sent =
				MIN(question.enough_sent,
				    MIN_CLEARING_SHARE * fleet->paths.items[id].sent);
	}
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (stages->verdicts[id] == VERDICT_GOOD &&
		    fleet->paths.items[id].sent < question.enough_sent)
			stages->verdicts[id] = VERDICT_SILENT;
	cover_bad_paths(fleet, stages->verdicts, symptom, &causes);
	vec_for_each(cause, &causes)
		if (test_fit(stages, &question, cause))
			vec_push(&stages->found->causes, *cause);
		else
			vec_free(&cause->parts);
}

void locate_odd_returns(struct stages *stages)
{
	locate_symptom(stages, SYMPTOM_DUPLICATION, MIN_DUPLICATION);
	locate_symptom(stages, SYMPTOM_REORDERING, MIN_REORDERING);
}
