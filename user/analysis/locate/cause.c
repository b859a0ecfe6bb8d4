// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/cause.h"

#include <math.h>

/* The square root of a count varies by a half, whatever its mean. */
void cause_set_loss(struct cause *cause, double loss, double lost)
{
	double per_probe = loss / MAX(lost, 1);

	cause->loss = MIN(loss, 1);
	cause->loss_low = MIN(per_probe * pow(MAX(sqrt(lost) - 0.98, 0), 2), 1);
	cause->loss_high = MIN(per_probe * pow(sqrt(lost + 1) + 0.98, 2), 1);
}

void evidence_add(struct evidence *sum, const struct evidence *more)
{
	counts_add(&sum->counts, &more->counts);
	sum->paths += more->paths;
	sum->reporters = MAX(sum->reporters, more->reporters);
	sum->example = more->example;
	if (more->since_ms && (!sum->since_ms || more->since_ms < sum->since_ms))
		sum->since_ms = more->since_ms;
}

void evidence_add_path(struct evidence *evidence, const struct fleet *fleet, uint32_t id)
{
	const struct fleet_path *path = &fleet->paths.items[id];
	struct probe_counts counts = path_counts(fleet, id);

	/* A node's paths are numbered together, and are visited in order. */
	evidence->reporters += !evidence->paths ||
			       fleet->paths.items[evidence->example].reporter != path->reporter;
	evidence->paths++;
	evidence->example = id;
	counts_add(&evidence->counts, &counts);
}

/* Over a period a node has many snapshots, and they do not follow one another. */
static uint32_t count_nodes(const struct fleet *fleet, uint32_t part, const uint8_t *verdicts,
			    enum verdict wanted)
{
	AUTO_VEC(uint32_t) nodes = {};
	uint32_t count = 0;

	for_each_path_of(user, fleet, part)
		if (verdicts[user->id] == wanted)
			vec_push(&nodes, path_reporter(fleet, user->id)->node);
	vec_sort(&nodes, compare_u32);
	vec_for_each(node, &nodes)
		count += node == nodes.items || *node != node[-1];
	return count;
}

struct evidence evidence_of_part(const struct fleet *fleet, uint32_t part, const uint8_t *verdicts,
				 enum verdict wanted)
{
	AUTO_VEC(uint64_t) onsets = {};
	struct evidence evidence = {};

	for_each_path_of(user, fleet, part) {
		if (verdicts[user->id] != wanted)
			continue;
		evidence_add_path(&evidence, fleet, user->id);
		if (path_trouble(fleet, user->id)->since_ms)
			vec_push(&onsets, path_trouble(fleet, user->id)->since_ms);
	}
	if (fleet->period)
		evidence.reporters = count_nodes(fleet, part, verdicts, wanted);
	/* The median, since a node's clock may be wrong and a path may have had other trouble. */
	vec_sort(&onsets, compare_u64);
	evidence.since_ms = onsets.count ? onsets.items[(onsets.count - 1) / 2] : 0;
	/* Of a part that flaps, each path dates the first outage that began within its window. */
	if (onsets.count && evidence.counts.outages >= 2ULL * evidence.paths)
		evidence.since_ms = onsets.items[0];
	return evidence;
}

void candidates_distinct(const struct fleet *fleet, struct cause *cause)
{
	size_t kept = 0;

	vec_for_each(candidate, &cause->parts) {
		size_t i = 0;

		while (i < kept &&
		       part_base(fleet, cause->parts.items[i]) != part_base(fleet, *candidate))
			i++;
		if (i == kept)
			cause->parts.items[kept++] = *candidate;
	}
	cause->parts.count = kept;
}
