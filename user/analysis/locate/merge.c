// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * One cause is one finding: folds sub-components into their parts, and unknown segments
 * into what explains them.
 */
#include "user/analysis/locate/cause.h"
#include "user/analysis/wording.h"

#define LEAST_LASTING_LOSS 0.01

static bool are_one(const struct cause *a, const struct cause *b)
{
	return a->symptom == b->symptom ||
	       (symptom_is_failure(a->symptom) && symptom_is_failure(b->symptom));
}

static double in_series(double loss, double more)
{
	return 1 - (1 - loss) * (1 - more);
}

/* Causes come worst first, so `kept` has the symptom. */
static void absorb(struct cause *kept, struct cause *more)
{
	bool apart = (kept->classes && more->classes) || kept->per_path || more->per_path;

	more->shape = CAUSE_ABSORBED;
	if (kept->symptom != more->symptom)
		return;
	kept->reading = MIN(kept->reading, more->reading);
	kept->large_loss = MAX(kept->large_loss, more->large_loss);
	if (apart) {
		evidence_add(&kept->evidence, &more->evidence);
		kept->loss = MAX(kept->loss, more->loss);
		kept->loss_low = MAX(kept->loss_low, more->loss_low);
		kept->loss_high = MAX(kept->loss_high, more->loss_high);
	} else {
		kept->loss = in_series(kept->loss, more->loss);
		kept->loss_low = in_series(kept->loss_low, more->loss_low);
		kept->loss_high = in_series(kept->loss_high, more->loss_high);
	}
	kept->classes = kept->classes && more->classes ? kept->classes | more->classes : 0;
	kept->from_end = kept->from_end == more->from_end ? kept->from_end : 0;
	kept->transit &= more->transit;
	kept->per_path |= more->per_path;
}

/*
 * Whether the loss is more than the outage could leave behind on paths that are probed too
 * seldom to call it one.
 */
static bool outweighs(const struct cause *loss, const struct cause *outage)
{
	const struct probe_counts *counts = &outage->evidence.counts;

	return loss->loss_low >
	       LEAST_LASTING_LOSS + 2 * (double)counts->outage_lost / (double)MAX(counts->sent, 1);
}

void causes_drop_lesser_outages(const struct fleet *fleet, causes_t *causes)
{
	vec_for_each(outage, causes) {
		if (outage->symptom != SYMPTOM_OUTAGE || outage->shape != CAUSE_PART ||
		    cause_is_flapping(outage))
			continue;
		vec_for_each(loss, causes)
			if (loss->symptom == SYMPTOM_LOSS && loss->shape == CAUSE_PART &&
			    part_base(fleet, loss->part) == part_base(fleet, outage->part) &&
			    outweighs(loss, outage))
				outage->shape = CAUSE_ABSORBED;
	}
}

static void rebase(const struct fleet *fleet, struct cause *cause)
{
	const struct part *sub = &fleet->parts.items[cause->part];

	cause->from_end = sub->kind == PART_DIRECTION ? sub->ends[1] + 1 : 0;
	cause->classes = sub->kind == PART_CLASS ? 1ULL << sub->ends[1] : 0;
	cause->transit = sub->kind == PART_TRANSIT;
	cause->per_path = sub->kind == PART_PATH_SEGMENT;
	cause->part = part_base(fleet, cause->part);
	vec_for_each(candidate, &cause->parts)
		*candidate = part_base(fleet, *candidate);
}

void causes_merge_subcomponents(const struct fleet *fleet, causes_t *causes)
{
	AUTO_FREE uint32_t *first_of = xcalloc(fleet->parts.count, sizeof(*first_of));

	vec_for_each(cause, causes) {
		if (cause->part == NONE)
			continue;
		rebase(fleet, cause);
		if (cause->shape != CAUSE_PART)
			continue;
		if (first_of[cause->part] &&
		    are_one(&causes->items[first_of[cause->part] - 1], cause))
			absorb(&causes->items[first_of[cause->part] - 1], cause);
		else
			first_of[cause->part] = cause - causes->items + 1;
	}
}

static bool is_routed_segment(const struct fleet *fleet, const struct cause *cause)
{
	return cause->shape == CAUSE_PART && cause->part != NONE &&
	       fleet->parts.items[cause->part].kind == PART_SEGMENT &&
	       !(fleet->parts.items[cause->part].seen & SEEN_BUNDLE);
}

/* Whether a probe that the switches route between the segment's ends might cross the part. */
static bool may_lie_within(const struct fleet *fleet, uint32_t part, uint32_t segment)
{
	const uint32_t *ends = fleet->parts.items[segment].ends;
	bool upper = true, at_an_end = false;

	if (fleet->parts.items[part].kind == PART_SEGMENT || part_touches_host(fleet, part) ||
	    fleet->nodes.items[part_node(fleet, part, 0)].plane !=
		    fleet->nodes.items[ends[0]].plane)
		return false;
	for (int end = 0; end < 2; end++) {
		uint32_t node = part_node(fleet, part, end);

		at_an_end |= node == ends[0] || node == ends[1];
		upper &= fleet->nodes.items[node].tier > 1;
	}
	return upper || at_an_end;
}

/*
 * A slight loss explains no dead path. A path may meet a loss in both directions, and with others.
 */
static bool is_as_bad(const struct cause *cause, const struct cause *segment)
{
	if (!reading_may_be_fault(cause->reading) && segment->reading == READING_FAULT)
		return false;
	if (cause->symptom != SYMPTOM_LOSS)
		return cause->symptom != SYMPTOM_OUTAGE || segment->symptom != SYMPTOM_DOWN;
	return 4 * cause->loss_high >= (segment->symptom == SYMPTOM_LOSS ? segment->loss_low : 1);
}

static bool is_explained(const struct fleet *fleet, const causes_t *causes,
			 const struct cause *segment)
{
	vec_for_each(cause, causes)
		if (cause->shape != CAUSE_ABSORBED && cause->part != NONE &&
		    are_one(cause, segment) && is_as_bad(cause, segment) &&
		    may_lie_within(fleet, cause->part, segment->part))
			return true;
	return false;
}

/* Returns false if no node is at the end of two troubled segments that are left. */
static bool merge_at_busiest(const struct fleet *fleet, causes_t *causes, enum symptom like)
{
	AUTO_FREE uint32_t *counts = xcalloc(fleet->nodes.count, sizeof(*counts));
	struct cause model = { like }, *kept = NULL;
	uint32_t busiest = 0;

	vec_for_each(cause, causes)
		for (int end = 0;
		     end < 2 && is_routed_segment(fleet, cause) && are_one(cause, &model); end++)
			if ((!end || part_node(fleet, cause->part, 0) !=
					     part_node(fleet, cause->part, 1)) &&
			    ++counts[part_node(fleet, cause->part, end)] > counts[busiest])
				busiest = part_node(fleet, cause->part, end);
	vec_for_each(cause, causes) {
		if (!is_routed_segment(fleet, cause) || !are_one(cause, &model) ||
		    counts[busiest] < 2 ||
		    (part_node(fleet, cause->part, 0) != busiest &&
		     part_node(fleet, cause->part, 1) != busiest))
			continue;
		if (!kept)
			kept = cause;
		if (kept == cause)
			vec_free(&kept->parts);
		vec_push(&kept->parts, cause->part);
		cause->per_path = true;
		if (kept != cause)
			absorb(kept, cause);
	}
	if (kept) {
		kept->shape = CAUSE_SEGMENTS;
		kept->node = busiest;
	}
	return kept;
}

void causes_merge_segments(const struct fleet *fleet, causes_t *causes)
{
	bool any = false;

	vec_for_each(cause, causes) {
		if (!is_routed_segment(fleet, cause))
			continue;
		any = true;
		if (is_explained(fleet, causes, cause))
			cause->shape = CAUSE_ABSORBED;
	}
	for (enum symptom symptom = 0; any && symptom < SYMPTOMS; symptom++)
		while (merge_at_busiest(fleet, causes, symptom))
			;
}
