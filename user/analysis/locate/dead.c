// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The stage of parts that carry nothing: down, never answered, or down for a while. */
#include "user/analysis/locate/span.h"
#include "user/analysis/locate/stages.h"

/* Fewer, all lost, could be bad luck on a merely lossy path. */
#define MIN_DEAD_PROBES 8
/* Between these two a path neither accuses nor clears, so that no loss sits on a boundary. */
#define DEAD_LOSS 0.995
#define ALIVE_LOSS 0.95
#define MIN_OUTAGE_PROBES 8
#define MIN_NO_CARRIER_PROBES 3
/* A queue may stay full, or paused, for this long; the probes at its edges are then delayed. */
#define FULL_QUEUE_MS 500
#define GATHERING_MS 5000
/* A host's window starts when it attaches, to the nearest time bucket. */
#define ATTACHING_MS 1500

bool path_is_dead(const struct fleet_path *path)
{
	if (path->state == PATH_DOWN || path->state == PATH_NEVER_ANSWERED)
		return true;
	/* A path that says it is up has come back, however much of the window it missed. */
	return path->state != PATH_UP && path->sent >= MIN_DEAD_PROBES &&
	       (double)path->lost >= DEAD_LOSS * (double)path->sent;
}

static bool is_alive(const struct fleet_path *path)
{
	return !path_is_dead(path) && path->sent &&
	       (path->state == PATH_UP || (double)path->lost < ALIVE_LOSS * (double)path->sent);
}

bool had_outage(const struct fleet *fleet, uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
	const struct fleet_path *path = &fleet->paths.items[id];
	double each_ms;

	/* Heavy random loss has long runs too, but they are not most of it. */
	if (counts->outage_lost < MIN_OUTAGE_PROBES || 5 * counts->outage_lost < 4 * path->lost)
		return false;
	each_ms = (double)path_reporter(fleet, id)->window_ms * (double)counts->outage_lost /
		  (double)path->sent / (double)MAX(counts->outages, 1);
	if (counts->no_carrier || !path_reporter(fleet, id)->window_ms)
		return true;
	return each_ms >
	       (2 * counts->delayed_events > counts->loss_events ? FULL_QUEUE_MS : BURST_MS);
}

static enum verdict judge_outage(const struct stages *stages, uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(stages->fleet, id)->counts;
	const struct fleet_path *path = &stages->fleet->paths.items[id];

	if (path_is_dead(path))
		return stages->recovered[id] ? VERDICT_BAD : VERDICT_SILENT;
	if (had_outage(stages->fleet, id) || counts->no_carrier >= MIN_NO_CARRIER_PROBES)
		return VERDICT_BAD;
	return path->sent ? VERDICT_GOOD : VERDICT_SILENT;
}

static enum verdict judge(const struct stages *stages, uint32_t id, enum symptom symptom)
{
	const struct fleet_path *path = &stages->fleet->paths.items[id];

	if (stages->hidden[id] || path->role == ROLE_LEG)
		return VERDICT_SILENT;
	if (symptom == SYMPTOM_OUTAGE)
		return judge_outage(stages, id);
	if (path_is_dead(path)) {
		bool never = path->state == PATH_NEVER_ANSWERED;

		return never == (symptom == SYMPTOM_NEVER) && !stages->recovered[id] ?
			       VERDICT_BAD :
			       VERDICT_SILENT;
	}
	if (is_alive(path))
		return VERDICT_GOOD;
	/* A path that has lost its first few probes has shown nothing to come through. */
	return path->lost < path->sent && path->state == PATH_UNSTATED ? VERDICT_FAINT :
									 VERDICT_SILENT;
}

/* Returns the host that reflects the path, or NONE. */
static uint32_t far_host(const struct fleet *fleet, uint32_t path)
{
	for_each_crossing(crossing, fleet, path)
		for (int end = 0; end < 2 && fleet->parts.items[crossing->id].kind == PART_LINK;
		     end++) {
			uint32_t node = part_node(fleet, crossing->id, end);

			if (!fleet->nodes.items[node].tier &&
			    node != path_reporter(fleet, path)->node)
				return node;
		}
	return NONE;
}

/* Returns whether all of the path's outage may lie before its reflector's own window. */
static bool predates_reflector(const struct fleet *fleet, uint32_t path,
			       const struct reporter *reflector)
{
	const struct reporter *own = path_reporter(fleet, path);
	double start_ms = (double)reflector->time_ms - (double)reflector->window_ms;
	double later_ms = start_ms - ((double)own->time_ms - (double)own->window_ms);

	return later_ms > 0 && later_ms < (double)own->window_ms &&
	       outage_span(fleet, path).length_ms <= later_ms + ATTACHING_MS &&
	       (path_is_dead(&fleet->paths.items[path]) ||
		loss_span(fleet, path).to_ms <= start_ms + ATTACHING_MS ||
		!path_detail(fleet, path)->episode_count);
}

/* If `troubled`, a path to the host, is down, then answers from before that do not count. */
static bool answers_anyone(const struct fleet *fleet, uint32_t host, uint32_t troubled)
{
	bool down = fleet->paths.items[troubled].state == PATH_DOWN;
	struct trouble_span outage = outage_span(fleet, troubled);

	for_each_link_of(link, fleet, host)
		for_each_path_of(user, fleet, *link)
			if (fleet->paths.items[user->id].role != ROLE_LEG &&
			    is_alive(&fleet->paths.items[user->id]) &&
			    (!down || carried_probes_during(fleet, &outage, user->id)))
				return true;
	return false;
}

/*
 * A host that is off, or has only just started, reflects nothing, and the fabric is not at fault.
 * One node alone cannot know that of its peers.
 */
static void hide_absent_reflectors(struct stages *stages)
{
	const struct fleet *fleet = stages->fleet;

	for (uint32_t id = 0; id < fleet->paths.count && fleet->reporters.count > 1; id++) {
		const struct fleet_path *path = &fleet->paths.items[id];
		uint32_t host, reporter;

		if (stages->hidden[id] ||
		    !(path_is_dead(path) || path_trouble(fleet, id)->counts.outage_lost))
			continue;
		host = far_host(fleet, id);
		if (host == NONE)
			continue;
		reporter = fleet->nodes.items[host].reporter;
		if (reporter != NONE &&
		    fleet->reporters.items[reporter].standing == STANDING_USED) {
			stages->hidden[id] =
				predates_reflector(fleet, id, &fleet->reporters.items[reporter]);
		} else if (!answers_anyone(fleet, host, id)) {
			vec_push(&stages->found->unanswering_hosts, host);
			for_each_link_of(link, fleet, host)
				for_each_path_of(user, fleet, *link)
					stages->hidden[user->id] = true;
		}
	}
}

/* Returns the last moment at which a path across the part was seen in such a state. */
static uint64_t last_seen_ms(const struct stages *stages, uint32_t part,
			     bool (*state)(const struct fleet_path *))
{
	const struct fleet *fleet = stages->fleet;
	uint64_t last_ms = 0;

	for_each_path_of(user, fleet, part) {
		const struct fleet_path *path = &fleet->paths.items[user->id];
		/* A path that is seldom probed may not have noticed yet that it is down. */
		bool doubtful = state == is_alive && path->lost && !had_outage(fleet, user->id);

		if (path_is_evidence(path) && state(path) && !doubtful)
			last_ms = MAX(last_ms, (uint64_t)covered_span(fleet, user->id).to_ms);
	}
	return last_ms;
}

/* Of the dead parts, those that a later snapshot shows up again are left to the outages. */
static void withdraw_recovered(struct stages *stages, size_t first)
{
	causes_t *causes = &stages->found->causes;
	size_t kept = first;

	for (size_t i = first; i < causes->count; i++) {
		struct cause *cause = &causes->items[i];
		uint64_t alive_ms = last_seen_ms(stages, cause->part, is_alive);

		if (alive_ms > last_seen_ms(stages, cause->part, path_is_dead) + SIMULTANEOUS_MS) {
			for_each_path_of(user, stages->fleet, cause->part)
				stages->recovered[user->id] = true;
			vec_free(&cause->parts);
			continue;
		}
		if (alive_ms && cause->evidence.paths == 1)
			cause->reading = READING_ONE_PATH;
		causes->items[kept++] = *cause;
	}
	causes->count = kept;
}

/* Returns whether the part is a link of the host, or the leaf on one. */
static bool serves(const struct fleet *fleet, uint32_t part, uint32_t host)
{
	for_each_link_of(link, fleet, host)
		if (*link == part || fleet->nodes.items[part_node(fleet, *link, 0)].part == part ||
		    fleet->nodes.items[part_node(fleet, *link, 1)].part == part)
			return true;
	return false;
}

/*
 * A host that stops after its snapshot looks to its callers as if its link had died, and a rack as
 * if its leaf had. Only a probe that was sent from there tells them apart.
 */
static bool only_callers_show(const struct stages *stages, const struct cause *cause)
{
	const struct fleet *fleet = stages->fleet;

	for_each_path_of(user, fleet, cause->part) {
		uint32_t port = fleet->paths.items[user->id].port, host;
		bool bad = judge(stages, user->id, cause->symptom) == VERDICT_BAD;

		if (!bad && (port == NONE || !fleet->ports.items[port].no_carrier))
			continue;
		if (serves(fleet, cause->part, path_reporter(fleet, user->id)->node))
			return false;
		host = far_host(fleet, user->id);
		if (bad && (host == NONE || !serves(fleet, cause->part, host)))
			return false;
	}
	return true;
}

static void locate_symptom(struct stages *stages, enum symptom symptom)
{
	const struct fleet *fleet = stages->fleet;
	causes_t *causes = &stages->found->causes;
	size_t first = causes->count;

	for (uint32_t id = 0; id < fleet->paths.count; id++)
		stages->verdicts[id] = judge(stages, id, symptom);
	cover_bad_paths(fleet, stages->verdicts, symptom, causes);
	if (symptom == SYMPTOM_DOWN)
		withdraw_recovered(stages, first);
	for (size_t i = first; i < causes->count && symptom != SYMPTOM_NEVER; i++)
		if (causes->items[i].shape == CAUSE_PART &&
		    only_callers_show(stages, &causes->items[i]))
			causes->items[i].reading = READING_ONLY_CALLERS;

	/* After an outage, only the paths that counted it apart can show what else a part loses. */
	for (size_t i = first; i < causes->count; i++)
		for_each_path_of(user, fleet, causes->items[i].part) {
			const struct fleet_path *path = &fleet->paths.items[user->id];

			stages->interrupted[user->id] |= symptom == SYMPTOM_OUTAGE;
			stages->hidden[user->id] |=
				symptom != SYMPTOM_OUTAGE || path_is_dead(path) ||
				(path->lost && path->lost < 2 * MIN_OUTAGE_PROBES);
		}
	for (uint32_t id = 0; id < fleet->paths.count; id++)
		if (stages->verdicts[id] == VERDICT_BAD) {
			stages->hidden[id] |= path_is_dead(&fleet->paths.items[id]);
			vec_push(&stages->unexplained, id);
		}
}

void locate_dead_parts(struct stages *stages)
{
	const struct fleet *fleet = stages->fleet;
	bool any_never = false, any_recovered = false;

	hide_absent_reflectors(stages);
	locate_symptom(stages, SYMPTOM_DOWN);
	for (uint32_t id = 0; id < fleet->paths.count; id++) {
		any_never |= fleet->paths.items[id].state == PATH_NEVER_ANSWERED;
		any_recovered |= stages->recovered[id];
	}
	if (any_never)
		locate_symptom(stages, SYMPTOM_NEVER);
	if (fleet->troubles.count > 1 || any_recovered)
		locate_symptom(stages, SYMPTOM_OUTAGE);
}

/* Returns the last switch that a path reaches on its way out, or else its own node. */
static uint32_t turning_node(const struct fleet *fleet, uint32_t path)
{
	uint32_t node = path_reporter(fleet, path)->node;

	for_each_crossing(crossing, fleet, path)
		if (fleet->parts.items[crossing->id].kind == PART_SWITCH)
			node = part_node(fleet, crossing->id, 0);
	return node;
}

void blame_path_for_cause(struct stages *stages, uint32_t path, struct cause *cause)
{
	cause->shape = CAUSE_PATHS;
	cause->part = NONE;
	cause->node = turning_node(stages->fleet, path);
	vec_free(&cause->parts);
}

/* A path that went down a moment ago may have done so between two nodes' snapshots. */
static bool is_unsettled(const struct fleet *fleet, uint32_t id)
{
	const struct fleet_path *path = &fleet->paths.items[id];
	double window_ms = (double)path_reporter(fleet, id)->window_ms;

	return path->state == PATH_DOWN &&
	       (double)path->lost * window_ms <
		       (double)path->sent * MIN(GATHERING_MS, window_ms / 2);
}

/* A part that flaps is down in some snapshots and up in others. */
static bool crosses_a_failure(const struct stages *stages, const bool *failing, uint32_t id)
{
	for_each_crossing(crossing, stages->fleet, id)
		if (failing[crossing->id])
			return true;
	return false;
}

static enum symptom symptom_of_path(const struct fleet_path *path)
{
	if (!path_is_dead(path))
		return SYMPTOM_OUTAGE;
	return path->state == PATH_DOWN ? SYMPTOM_DOWN : SYMPTOM_NEVER;
}

void blame_unexplained_paths(struct stages *stages)
{
	const struct fleet *fleet = stages->fleet;
	AUTO_FREE uint32_t *cause_of = xcalloc(fleet->nodes.count, sizeof(*cause_of));
	AUTO_FREE bool *failing = xcalloc(fleet->parts.count, sizeof(*failing));
	causes_t *causes = &stages->found->causes;

	vec_for_each(cause, causes)
		if (cause->symptom == SYMPTOM_OUTAGE)
			failing[cause->part] = true;
	vec_for_each(id, &stages->unexplained) {
		struct cause *cause;
		uint32_t node;

		if (*id == NONE || crosses_a_failure(stages, failing, *id))
			continue;
		node = turning_node(fleet, *id);
		if (!cause_of[node]) {
			vec_push(causes, { .symptom = SYMPTOM_OUTAGE,
					   .shape = CAUSE_PATHS,
					   .part = NONE,
					   .node = node,
					   .unsettled = true });
			cause_of[node] = causes->count;
		}
		cause = &causes->items[cause_of[node] - 1];
		cause->unsettled &= is_unsettled(fleet, *id);
		cause->symptom = MIN(cause->symptom, symptom_of_path(&fleet->paths.items[*id]));
		evidence_add_path(&cause->evidence, fleet, *id);
	}
}
