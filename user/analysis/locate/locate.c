// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/congestion.h"
#include "user/analysis/locate/stages.h"

void set_verdicts(struct stages *stages, uint32_t part, enum verdict verdict)
{
	for_each_path_of(user, stages->fleet, part)
		stages->verdicts[user->id] = verdict;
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
	if (fleet->troubles.count > 1)
		locate_odd_returns(&stages);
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
