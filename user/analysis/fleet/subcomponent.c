// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A part need not fail whole: it may lose one direction, one traffic class, only what passes
 * through it, or one of the routes through an unknown segment. Wherever the paths could tell such a
 * sub-component from the whole, it becomes a part of its own, which the later stages blame like any
 * other.
 */
#include <string.h>

#include "user/analysis/fleet/fleet.h"

struct splitter {
	struct fleet *fleet;
	uint32_t *segment_paths; /* by segment: first the number of its paths, then a counter */
	int classes;		 /* 0 unless there are several */
};

/* Number of direction and transit components; the per-DSCP ones follow them. */
static uint32_t fixed_subcomponents(const struct part *part)
{
	if (part->kind == PART_LINK)
		return part->seen & (SEEN(MARK_FORWARD) | SEEN(MARK_BACKWARD)) ? 2 : 0;
	return part->seen & SEEN(MARK_EDGE) && part->seen & (SEEN(MARK_TRANSIT) | SEEN(MARK_BOTH));
}

static void add_subcomponents(struct splitter *self, uint32_t base)
{
	struct fleet *fleet = self->fleet;
	struct part part = fleet->parts.items[base];

	if (part.kind == PART_SEGMENT) {
		for (uint32_t i = 0; self->segment_paths[base] > 1 && i < self->segment_paths[base];
		     i++)
			vec_push(&fleet->parts, { { base, i }, PART_PATH_SEGMENT });
		self->segment_paths[base] = 0;
		return;
	}
	for (uint32_t i = 0; i < fixed_subcomponents(&part); i++)
		vec_push(&fleet->parts,
			 { { base, i }, part.kind == PART_LINK ? PART_DIRECTION : PART_TRANSIT });
	for (uint32_t dscp = 0; self->classes && dscp < 64; dscp++)
		if (fleet->classes >> dscp & 1)
			vec_push(&fleet->parts, { { base, dscp }, PART_CLASS });
}

static void cross_subcomponents(struct splitter *self, struct crossing crossing, uint8_t dscp,
				crossings_t *crossings)
{
	const struct fleet *fleet = self->fleet;
	const struct part *part = &fleet->parts.items[crossing.id];
	uint32_t first = fleet->subcomponent_starts[crossing.id], own = fixed_subcomponents(part);

	if (first == fleet->subcomponent_starts[crossing.id + 1])
		return;
	if (part->kind == PART_SEGMENT) {
		vec_push(crossings,
			 { first + self->segment_paths[crossing.id]++, crossing.weight });
		return;
	}
	/* A direction's loss is that of one crossing. */
	for (uint32_t end = 0; part->kind == PART_LINK && end < own; end++)
		if (crossing.marks >> end & 1)
			vec_push(crossings, { first + end,
					      MIN(crossing.marks == MARK_BOTH ? crossing.weight :
										2 * crossing.weight,
						  WEIGHT_MAX) });
	if (part->kind == PART_SWITCH && own && crossing.marks & MARK_TRANSIT)
		vec_push(crossings, { first, crossing.weight });
	if (self->classes && dscp != NO_DSCP)
		vec_push(
			crossings,
			{ first + own + __builtin_popcountll(fleet->classes & ((1ULL << dscp) - 1)),
			  crossing.weight });
}

static void cross_all(struct splitter *self)
{
	struct fleet *fleet = self->fleet;
	uint32_t start = 0;
	crossings_t all = {};

	for (uint32_t path = 0; path < fleet->paths.count; path++) {
		uint32_t end = fleet->path_starts.items[path + 1];

		for (uint32_t i = start; i < end; i++)
			vec_push(&all, fleet->crossings.items[i]);
		for (uint32_t i = TAKE(start, end); i < end; i++)
			cross_subcomponents(self, fleet->crossings.items[i],
					    fleet->paths.items[path].dscp, &all);
		fleet->path_starts.items[path + 1] = all.count;
	}
	vec_free(&fleet->crossings);
	fleet->crossings = all;
}

void fleet_add_subcomponents(struct fleet *fleet)
{
	struct splitter self = { fleet, .classes = __builtin_popcountll(fleet->classes) };
	size_t bases = fleet->parts.count;
	bool any = self.classes > 1;

	vec_for_each(part, &fleet->parts)
		any |= part->kind == PART_SEGMENT || fixed_subcomponents(part);
	if (!any)
		return;
	if (bases * (self.classes + 3) + fleet->paths.count * 2 > FLEET_MAX_PARTS ||
	    fleet->crossings.count > UINT32_MAX / 4) {
		fleet_note(fleet, "the fleet is too large to tell directions and classes apart");
		return;
	}
	self.classes = self.classes > 1 ? self.classes : 0;
	self.segment_paths = xcalloc(bases, sizeof(*self.segment_paths));
	vec_for_each(crossing, &fleet->crossings)
		self.segment_paths[crossing->id]++;
	fleet->subcomponent_starts = xcalloc(bases + 1, sizeof(*fleet->subcomponent_starts));
	for (uint32_t base = 0; base < bases; base++) {
		fleet->subcomponent_starts[base] = fleet->parts.count;
		add_subcomponents(&self, base);
	}
	fleet->subcomponent_starts[bases] = fleet->parts.count;
	cross_all(&self);
	free(self.segment_paths);
}
