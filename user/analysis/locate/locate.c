// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/locate.h"

#include <string.h>

/* Fewer, all lost, could be bad luck on a merely lossy path. */
#define MIN_DEAD_PROBES 8
/* Between these two a path neither accuses nor clears, so that no loss sits on a boundary. */
#define DEAD_LOSS 0.995
#define ALIVE_LOSS 0.95
#define MIN_OUTAGE_PROBES 8
#define MIN_NO_CARRIER_PROBES 3
#define GATHERING_MS 5000
#define MIN_ODD_PROBES 4
#define MIN_DUPLICATION 0.001
/* A change of route overtakes a probe or two, and that is no fault. */
#define MIN_REORDERING 0.005

struct stages {
	const struct fleet *fleet;
	struct located *found;
	uint8_t *verdicts;
	bool *hidden; /* by path: untrusted, or behind a part already found dead */
	VEC(uint32_t) unexplained;
};

static bool is_dead(const struct fleet_path *path)
{
	if (path->state == PATH_DOWN || path->state == PATH_NEVER_ANSWERED)
		return true;
	/* A path that says it is up has come back, however much of the window it missed. */
	return path->state != PATH_UP && path->sent >= MIN_DEAD_PROBES &&
	       (double)path->lost >= DEAD_LOSS * (double)path->sent;
}

static bool is_alive(const struct fleet_path *path)
{
	return !is_dead(path) && path->sent &&
	       (path->state == PATH_UP || (double)path->lost < ALIVE_LOSS * (double)path->sent);
}

/* Heavy random loss has long runs too, but they are not most of it. */
static bool lost_in_outages(const struct fleet *fleet, uint32_t id)
{
	uint64_t outage_lost = path_trouble(fleet, id)->counts.outage_lost;

	return outage_lost >= MIN_OUTAGE_PROBES &&
	       5 * outage_lost >= 4 * fleet->paths.items[id].lost;
}

static enum verdict judge_outage(const struct fleet *fleet, uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
	const struct fleet_path *path = &fleet->paths.items[id];

	if (is_dead(path))
		return VERDICT_SILENT;
	if (lost_in_outages(fleet, id) || counts->no_carrier >= MIN_NO_CARRIER_PROBES)
		return VERDICT_BAD;
	/* A path that is probed less often may have lost too few in it to call it an outage. */
	if (!path->sent || counts->outage_lost || counts->no_carrier ||
	    (path->lost && path->lost < MIN_OUTAGE_PROBES))
		return VERDICT_SILENT;
	return VERDICT_GOOD;
}

/* Of a probe that came back, if not as it should. */
static enum verdict judge_share(uint64_t count, uint64_t sent, double share)
{
	if (count >= MIN_ODD_PROBES && (double)count >= share * (double)sent)
		return VERDICT_BAD;
	return !count && sent >= MIN_DEAD_PROBES ? VERDICT_GOOD : VERDICT_SILENT;
}

static enum verdict judge(const struct fleet *fleet, uint32_t id, enum symptom symptom)
{
	const struct fleet_path *path = &fleet->paths.items[id];
	if (path->role == ROLE_LEG)
		return VERDICT_SILENT;
	if (symptom == SYMPTOM_DUPLICATION)
		return judge_share(path_trouble(fleet, id)->counts.duplicated,
				   path->sent - path->lost, MIN_DUPLICATION);
	if (symptom == SYMPTOM_REORDERING)
		return judge_share(path_trouble(fleet, id)->counts.reordered,
				   path->sent - path->lost, MIN_REORDERING);
	if (symptom == SYMPTOM_OUTAGE)
		return judge_outage(fleet, id);
	if (is_dead(path) && (path->state == PATH_NEVER_ANSWERED) == (symptom == SYMPTOM_NEVER))
		return VERDICT_BAD;
	if (is_alive(path))
		return VERDICT_GOOD;
	return !is_dead(path) && path->sent && path->state == PATH_UNSTATED ? VERDICT_FAINT :
									      VERDICT_SILENT;
}

static void locate_by_cover(struct stages *stages, enum symptom symptom)
{
	const struct fleet *fleet = stages->fleet;
	causes_t *causes = &stages->found->causes;
	size_t first = causes->count;

	for (uint32_t id = 0; id < fleet->paths.count; id++)
		stages->verdicts[id] =
			stages->hidden[id] ? VERDICT_SILENT : judge(fleet, id, symptom);
	cover_bad_paths(fleet, stages->verdicts, symptom, causes);
	if (symptom != SYMPTOM_DOWN && symptom != SYMPTOM_NEVER)
		return;

	for (size_t i = first; i < causes->count; i++)
		for_each_path_of(user, fleet, causes->items[i].part)
			stages->hidden[user->id] = true;
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (stages->verdicts[id] == VERDICT_BAD) {
			stages->hidden[id] = true;
			vec_push(&stages->unexplained, id);
		}
}

static void make_trials(struct stages *stages, struct trial *trials)
{
	for (uint32_t id = 0; id < stages->fleet->paths.count; id++) {
		const struct fleet_path *path = &stages->fleet->paths.items[id];
		uint64_t corrupt = path_trouble(stages->fleet, id)->counts.corrupt;

		stages->verdicts[id] =
			stages->hidden[id] || !path->sent ? VERDICT_SILENT : VERDICT_GOOD;
		if (path->role == ROLE_SPLIT)
			stages->verdicts[id] = VERDICT_SILENT;
		if (!stages->verdicts[id])
			continue;
		/* Probes lost in one outage are one event, not that many independent ones. */
		trials[id].lost = (float)path->lost;
		if (lost_in_outages(stages->fleet, id))
			trials[id].lost -=
				(float)path_trouble(stages->fleet, id)->counts.outage_lost;
		trials[id].lost += (float)corrupt;
		trials[id].returned = (float)(path->sent - path->lost - corrupt);
		if (path->lost < path->sent && !is_dead(path))
			for_each_crossing(crossing, stages->fleet, id)
				stages->found->verified[crossing->id] = true;
	}
}

/* The last switch that a path reaches on its way out, or else its own node. */
static uint32_t turning_node(const struct fleet *fleet, uint32_t path)
{
	uint32_t node = fleet->reporters.items[fleet->paths.items[path].reporter].node;

	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_SWITCH)
			node = part_node(fleet, crossing->id, 0);
	return node;
}

/*
 * Nodes take their snapshots one after another. If a link died or came back meanwhile, some say
 * that it is down and others that it is up.
 */
static bool is_unsettled(const struct stages *stages, uint32_t id)
{
	const struct fleet *fleet = stages->fleet;
	const struct fleet_path *path = &fleet->paths.items[id];
	double window_ms = (double)fleet->reporters.items[path->reporter].window_ms;

	vec_for_each(cause, &stages->found->causes)
		if (cause->symptom == SYMPTOM_OUTAGE && path_crosses(fleet, id, cause->part))
			return true;
	return path->state == PATH_DOWN &&
	       (double)path->lost * window_ms <
		       (double)path->sent * MIN(GATHERING_MS, window_ms / 2);
}

/* Dead paths whose every part carries other probes: one cause for each switch where they turn. */
static void blame_paths(struct stages *stages, const struct trial *trials)
{
	const struct fleet *fleet = stages->fleet;
	AUTO_FREE uint32_t *cause_of = xcalloc(fleet->nodes.count, sizeof(*cause_of));
	causes_t *causes = &stages->found->causes;

	vec_for_each(id, &stages->unexplained) {
		uint32_t node = turning_node(fleet, *id);

		if (trials[*id].pass < 0.5)
			continue;
		if (!cause_of[node]) {
			vec_push(causes, { SYMPTOM_NEVER, CAUSE_PATHS, .part = NONE, .node = node,
					   .unsettled = true });
			cause_of[node] = causes->count;
		}
		causes->items[cause_of[node] - 1].unsettled &= is_unsettled(stages, *id);
		if (fleet->paths.items[*id].state == PATH_DOWN)
			causes->items[cause_of[node] - 1].symptom = SYMPTOM_DOWN;
		evidence_add_path(&causes->items[cause_of[node] - 1].evidence, fleet, *id);
	}
}

static void locate_by_likelihood(struct stages *stages, double min_loss)
{
	AUTO_FREE struct trial *trials = xcalloc(stages->fleet->paths.count, sizeof(*trials));
	struct located *found = stages->found;
	size_t first = found->causes.count;

	make_trials(stages, trials);
	found->background = background_learn(stages->fleet, trials);
	loss_locate(stages->fleet,
		    &(struct loss_question){ .trials = trials,
					     .withheld = stages->unexplained.items,
					     .withheld_count = stages->unexplained.count,
					     .background = found->background,
					     .min_loss = min_loss },
		    &found->causes);
	for (struct cause *cause = found->causes.items + first; first++ < found->causes.count;
	     cause++)
		cause->evidence = evidence_of_part(stages->fleet, cause->part, stages->verdicts,
						   VERDICT_GOOD);
	blame_paths(stages, trials);
}

void locate(const struct fleet *fleet, double min_loss, struct located *located)
{
	struct stages stages = { fleet, located, xcalloc(fleet->paths.count, 1),
				 xcalloc(fleet->paths.count, sizeof(bool)) };
	bool any_detail = fleet->details.count > 1, any_never = false;

	*located = (struct located){ .verified = xcalloc(fleet->parts.count, sizeof(bool)) };
	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		stages.hidden[id] = !fleet->paths.items[id].trusted;
		any_never |= fleet->paths.items[id].state == PATH_NEVER_ANSWERED;
	}
	locate_by_cover(&stages, SYMPTOM_DOWN);
	if (any_never)
		locate_by_cover(&stages, SYMPTOM_NEVER);
	if (any_detail)
		locate_by_cover(&stages, SYMPTOM_OUTAGE);
	locate_by_likelihood(&stages, min_loss);
	if (any_detail) {
		for (uint32_t id = 0; id < fleet->paths.count; id++)
			stages.verdicts[id] = stages.hidden[id] ? VERDICT_SILENT : VERDICT_GOOD;
		delay_locate(fleet, stages.verdicts, &located->causes);
		locate_by_cover(&stages, SYMPTOM_DUPLICATION);
		locate_by_cover(&stages, SYMPTOM_REORDERING);
	}
	causes_drop_lesser_outages(fleet, &located->causes);
	if (fleet->subcomponent_starts) {
		causes_merge_subcomponents(fleet, &located->causes);
		causes_merge_segments(fleet, &located->causes);
	}
	causes_group(fleet, &located->causes);
	free(stages.verdicts);
	free(stages.hidden);
	vec_free(&stages.unexplained);
}

void located_free(struct located *located)
{
	vec_for_each(cause, &located->causes)
		vec_free(&cause->parts);
	vec_free(&located->causes);
	free(located->verified);
}
