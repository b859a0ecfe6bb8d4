// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Yes-or-no tomography. One good path clears every part that it crosses, for the time that it
 * covers. Of the rest, the part that explains most bad paths is taken first; then whatever has
 * become redundant is dropped.
 */
#include <string.h>

#include "user/analysis/locate/cause.h"
#include "user/analysis/locate/heap.h"
#include "user/analysis/locate/span.h"

/* Good paths beyond the faint ones that settle a switch without a look at the rest. */
#define CLEAR_MAJORITY 16

enum standing_of_part {
	PART_UNEXAMINED,
	PART_CLEARED,
	PART_FAINT,
	PART_SUSPECT
};

struct cover {
	const struct fleet *fleet;
	const uint8_t *verdicts;
	uint8_t *standing;  /* by part */
	uint8_t *suspect;   /* by part: on a bad path and on no good one */
	uint8_t *explained; /* by path: how many chosen parts it crosses */
	/* By examined part: the longest outage it may explain. NULL if time does not matter. */
	double *longest_ms;
	VEC(uint32_t) chosen;
};

/* Returns whether the path was down for longer than the part can have been. */
static bool outlasts(const struct cover *cover, uint32_t path, uint32_t part)
{
	return cover->longest_ms && cover->verdicts[path] == VERDICT_BAD &&
	       outage_span(cover->fleet, path).length_ms > cover->longest_ms[part];
}

/* Returns whether the part may explain the path, as exactly `times` chosen parts do. */
static bool explains(const struct cover *cover, uint32_t part, uint32_t path, uint8_t times)
{
	return cover->verdicts[path] == VERDICT_BAD && cover->explained[path] == times &&
	       !outlasts(cover, path, part);
}

static uint32_t count_bad(const struct cover *cover, uint32_t part, uint8_t times)
{
	uint32_t count = 0;

	for_each_path_of(user, cover->fleet, part)
		count += explains(cover, part, user->id, times);
	return count;
}

static void set_chosen(struct cover *cover, uint32_t part, int change)
{
	for_each_path_of(user, cover->fleet, part)
		if (!outlasts(cover, user->id, part))
			cover->explained[user->id] += change;
}

/* Links fail far more often than switches, and whole rather than in part; which settles ties. */
static struct ranked rank(const struct cover *cover, uint32_t part)
{
	return (struct ranked){ count_bad(cover, part, 0) -
					0.5 * part_is_switch(cover->fleet, part) -
					0.25 * (part_base(cover->fleet, part) != part),
				part };
}

/* Returns the longest outage on the part's paths that no chosen part explains; it may be empty. */
static struct trouble_span find_longest_outage(const struct cover *cover, uint32_t part)
{
	struct trouble_span longest = {};

	for_each_path_of(user, cover->fleet, part) {
		struct trouble_span outage;

		if (cover->verdicts[user->id] != VERDICT_BAD || cover->explained[user->id])
			continue;
		outage = outage_span(cover->fleet, user->id);
		if (outage.length_ms > longest.length_ms)
			longest = outage;
	}
	return longest;
}

/* Where many paths are faint, the others lost everything by chance: the part is lossy, not dead. */
static enum standing_of_part examine(struct cover *cover, uint32_t part)
{
	uint32_t counts[VERDICT_FAINT + 1] = {};
	bool is_switch = part_is_switch(cover->fleet, part);
	struct trouble_span outage = {};

	if (cover->standing[part])
		return cover->standing[part];
	if (cover->longest_ms) {
		outage = find_longest_outage(cover, part);
		cover->longest_ms[part] = outage.length_ms;
	}
	for_each_path_of(user, cover->fleet, part) {
		if (outage.length_ms > 0 && cover->verdicts[user->id] == VERDICT_GOOD &&
		    !carried_probes_during(cover->fleet, &outage, user->id))
			continue;
		counts[cover->verdicts[user->id]]++;
		if (counts[VERDICT_GOOD] > (is_switch ? CLEAR_MAJORITY + counts[VERDICT_FAINT] : 0))
			return cover->standing[part] = PART_CLEARED;
	}
	if (counts[VERDICT_FAINT] > counts[VERDICT_GOOD] &&
	    10 * counts[VERDICT_FAINT] >= counts[VERDICT_BAD])
		return cover->standing[part] = PART_FAINT;
	return cover->standing[part] = counts[VERDICT_GOOD] ? PART_CLEARED : PART_SUSPECT;
}

/*
 * A path with an unknown segment may have died there, so it cannot convict one direction of a link.
 */
static bool has_known_bad_path(const struct cover *cover, uint32_t part)
{
	for_each_path_of(user, cover->fleet, part)
		if (cover->verdicts[user->id] == VERDICT_BAD &&
		    !crosses_unknown_segment(cover->fleet, user->id))
			return true;
	return false;
}

static bool is_suspect(struct cover *cover, uint32_t part)
{
	if (examine(cover, part) != PART_SUSPECT ||
	    (cover->fleet->parts.items[part].kind == PART_DIRECTION &&
	     !has_known_bad_path(cover, part)))
		return false;
	for (int end = 0; end < 2; end++) {
		uint32_t near = cover->fleet->nodes.items[part_node(cover->fleet, part, end)].part;

		if (near != NONE && examine(cover, near) == PART_FAINT)
			return false;
	}
	return true;
}

static void queue_if_suspect(struct cover *cover, uint32_t part, heap_t *heap)
{
	cover->suspect[part] = is_suspect(cover, part);
	if (cover->suspect[part])
		heap_push(heap, rank(cover, part));
}

static void find_suspects(struct cover *cover, heap_t *heap)
{
	AUTO_FREE bool *examined = xcalloc(cover->fleet->parts.count, sizeof(*examined));

	for (uint32_t path = 0; path < cover->fleet->paths.count; path++) {
		if (cover->verdicts[path] != VERDICT_BAD)
			continue;
		for_each_crossing(crossing, cover->fleet, path)
			if (!TAKE(examined[crossing->id], true))
				queue_if_suspect(cover, crossing->id, heap);
	}
}

/*
 * A link that worked during the chosen part's outage may have had one of its own, at another time.
 * So those that were cleared by that outage are examined again, by what is left unexplained.
 */
static void reopen_links_beside(struct cover *cover, uint32_t chosen, heap_t *heap)
{
	for_each_path_of(user, cover->fleet, chosen) {
		double length_ms;

		if (cover->verdicts[user->id] != VERDICT_BAD)
			continue;
		length_ms = outage_span(cover->fleet, user->id).length_ms;
		for_each_crossing(other, cover->fleet, user->id) {
			if (cover->standing[other->id] != PART_CLEARED || length_ms <= 0 ||
			    length_ms != cover->longest_ms[other->id] ||
			    part_is_switch(cover->fleet, other->id))
				continue;
			cover->standing[other->id] = PART_UNEXAMINED;
			queue_if_suspect(cover, other->id, heap);
		}
	}
}

static void choose_greedily(struct cover *cover)
{
	AUTO_VEC_FREE heap_t heap = {};

	find_suspects(cover, &heap);
	/* Scores only fall, so one that is still as it was when queued is the best. */
	while (heap.count) {
		struct ranked queued = heap_pop(&heap), now = rank(cover, queued.part);

		if (now.score <= 0)
			continue;
		if (now.score < queued.score) {
			heap_push(&heap, now);
			continue;
		}
		vec_push(&cover->chosen, now.part);
		set_chosen(cover, now.part, 1);
		if (cover->longest_ms)
			reopen_links_beside(cover, now.part, &heap);
	}
}

/* Lists the suspects, switches aside, that explain every path which only `part` explains. */
static void find_equals(const struct cover *cover, uint32_t part, struct cause *cause)
{
	const struct fleet *fleet = cover->fleet;
	bool first = true;

	for_each_path_of(user, fleet, part) {
		size_t kept = 0;

		if (!explains(cover, part, user->id, 1))
			continue;
		if (TAKE(first, false))
			for_each_crossing(crossing, fleet, user->id)
				if (cover->suspect[crossing->id] &&
				    !part_is_switch(fleet, crossing->id))
					vec_push(&cause->parts, crossing->id);
		vec_for_each(candidate, &cause->parts)
			if (path_crosses(fleet, user->id, *candidate) &&
			    !outlasts(cover, user->id, *candidate))
				cause->parts.items[kept++] = *candidate;
		cause->parts.count = kept;
	}
}

static void add_cause(struct cover *cover, uint32_t part, enum symptom symptom, causes_t *causes)
{
	struct cause *cause = vec_push(causes, { .symptom = symptom, .part = part, .node = NONE });

	find_equals(cover, part, cause);
	candidates_distinct(cover->fleet, cause);
	/* A switch that was chosen for paths which others explain too is just one of its links. */
	if (part_is_switch(cover->fleet, part) && cause->parts.count) {
		cause->part = cause->parts.items[0];
		set_chosen(cover, part, -1);
		set_chosen(cover, cause->part, 1);
	}
	cause->shape = cause->parts.count > 1 ? CAUSE_AMBIGUOUS : CAUSE_PART;
	cause->evidence = evidence_of_part(cover->fleet, cause->part, cover->verdicts, VERDICT_BAD);
}

void cover_bad_paths(const struct fleet *fleet, uint8_t *verdicts, enum symptom symptom,
		     causes_t *causes)
{
	struct cover cover = { .fleet = fleet, .verdicts = verdicts };

	if (!fleet->paths.count || !memchr(verdicts, VERDICT_BAD, fleet->paths.count))
		return;
	cover.standing = xcalloc(fleet->parts.count, 1);
	cover.suspect = xcalloc(fleet->parts.count, 1);
	cover.explained = xcalloc(fleet->paths.count, 1);
	if (symptom == SYMPTOM_DOWN || symptom == SYMPTOM_OUTAGE)
		cover.longest_ms = xcalloc(fleet->parts.count, sizeof(*cover.longest_ms));
	choose_greedily(&cover);
	vec_for_each(part, &cover.chosen)
		if (!count_bad(&cover, *part, 1))
			set_chosen(&cover, TAKE(*part, NONE), -1);
	vec_for_each(part, &cover.chosen)
		if (*part != NONE)
			add_cause(&cover, *part, symptom, causes);

	for (uint32_t path = 0; path < fleet->paths.count; path++)
		if (cover.explained[path])
			verdicts[path] = VERDICT_SILENT;
	vec_free(&cover.chosen);
	free(cover.longest_ms);
	free(cover.standing);
	free(cover.suspect);
	free(cover.explained);
}
