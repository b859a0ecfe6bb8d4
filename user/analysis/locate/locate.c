// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/congestion.h"
#include "user/analysis/locate/stages.h"

#include <math.h>

#define MIN_ODD_PROBES 4
#define MIN_CLEARING_PROBES 8
/* Of the probes of a bad path. Sparser ones, as on a standby path, never overtake each other. */
#define MIN_CLEARING_SHARE 0.75
#define MIN_DUPLICATION 0.001
/* A change of route overtakes a probe or two, and that is no fault. */
#define MIN_REORDERING 0.005

void set_verdicts(struct stages *stages, uint32_t part, enum verdict verdict)
{
	for_each_path_of(user, stages->fleet, part)
		stages->verdicts[user->id] = verdict;
}

/* Judges a path by its probes that came back twice, or out of order. */
static enum verdict judge_returns(const struct fleet *fleet, uint32_t id, enum symptom symptom)
{
	const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
	const struct fleet_path *path = &fleet->paths.items[id];
	bool duplication = symptom == SYMPTOM_DUPLICATION;
	uint64_t odd = duplication ? counts->duplicated : counts->reordered;
	uint64_t returned = path->sent - path->lost;
	double least = (double)returned * (duplication ? MIN_DUPLICATION : MIN_REORDERING);

	if (path->role == ROLE_LEG)
		return VERDICT_SILENT;
	if (odd >= MIN_ODD_PROBES && (double)odd >= least)
		return VERDICT_BAD;
	return !odd && returned >= MIN_CLEARING_PROBES ? VERDICT_GOOD : VERDICT_SILENT;
}

static void locate_odd_returns(struct stages *stages, enum symptom symptom)
{
	const struct fleet *fleet = stages->fleet;
	double enough = INFINITY;

	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		stages->verdicts[id] =
			stages->hidden[id] ? VERDICT_SILENT : judge_returns(fleet, id, symptom);
		if (stages->verdicts[id] == VERDICT_BAD)
			enough = MIN(enough, MIN_CLEARING_SHARE * fleet->paths.items[id].sent);
	}
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (stages->verdicts[id] == VERDICT_GOOD && fleet->paths.items[id].sent < enough)
			stages->verdicts[id] = VERDICT_SILENT;
	cover_bad_paths(fleet, stages->verdicts, symptom, &stages->found->causes);
}

static void locate_slow_parts(struct stages *stages)
{
	for (uint32_t id = 0; id < stages->fleet->paths.count; id++)
		stages->verdicts[id] = stages->hidden[id] ? VERDICT_SILENT : VERDICT_GOOD;
	delay_locate(stages->fleet, stages->verdicts, &stages->found->causes);
}

void locate(const struct fleet *fleet, const incasts_t *incasts, double min_loss,
	    struct located *located)
{
	struct stages stages = {
		.fleet = fleet,
		.found = located,
		.verdicts = xcalloc(fleet->paths.count, 1),
		.hidden = xcalloc(fleet->paths.count, sizeof(bool)),
		.interrupted = xcalloc(fleet->paths.count, sizeof(bool)),
		.recovered = xcalloc(fleet->paths.count, sizeof(bool)),
	};

	*located = (struct located){ .verified = xcalloc(fleet->parts.count, sizeof(bool)) };
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		stages.hidden[id] = !fleet->paths.items[id].trusted;
	locate_dead_parts(&stages);
	locate_lossy_parts(&stages, min_loss);
	congestion_explain(fleet, incasts, &located->causes);
	blame_unexplained_paths(&stages);
	if (fleet->details.count > 1)
		locate_slow_parts(&stages);
	if (fleet->troubles.count > 1) {
		locate_odd_returns(&stages, SYMPTOM_DUPLICATION);
		locate_odd_returns(&stages, SYMPTOM_REORDERING);
	}
	causes_drop_lesser_outages(fleet, &located->causes);
	if (fleet->subcomponent_starts) {
		causes_merge_subcomponents(fleet, &located->causes);
		causes_merge_segments(fleet, &located->causes);
	}
	causes_group(fleet, &located->causes);
	causes_group_slow(&located->causes);
	free(stages.verdicts);
	free(stages.hidden);
	free(stages.interrupted);
	free(stages.recovered);
	vec_free(&stages.unexplained);
}

void located_free(struct located *located)
{
	vec_for_each(cause, &located->causes)
		vec_free(&cause->parts);
	vec_free(&located->causes);
	vec_free(&located->unanswering_hosts);
	background_free(&located->background);
	free(located->verified);
}
