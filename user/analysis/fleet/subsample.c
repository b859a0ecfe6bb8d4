// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/fleet/subsample.h"

#include <string.h>

/* Probes that a part at `min_loss` should lose in its sample. */
#define WANTED_LOSSES 20
/* A part keeps enough paths to see round the faults on other parts. */
#define WANTED_PATHS 20
#define PREFETCH 16

typedef VEC(uint32_t) ids_t;

/* Scatters choices, so that they fall into step with no order of paths. */
static uint32_t scatter(uint32_t number, uint32_t below)
{
	uint64_t mixed = (number + 1ULL) * 0x9e3779b97f4a7c15ULL;

	return (((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL) >> 32) * below >> 32;
}

static uint32_t path_count_of(const struct fleet *fleet, uint32_t part)
{
	return fleet->part_starts[part + 1] - fleet->part_starts[part];
}

static uint32_t usual_path_count(const struct fleet *fleet)
{
	AUTO_VEC(uint32_t) counts = {};

	for (uint32_t i = 0; i < MIN(fleet->parts.count, 1000); i++)
		vec_push(&counts, path_count_of(fleet, scatter(i, fleet->parts.count)));
	vec_sort(&counts, compare_u32);
	return counts.count ? counts.items[counts.count / 2] : 0;
}

/* One path of every `stride`, and more for the parts that this leaves with under half their due. */
static void choose(const struct fleet *fleet, uint32_t stride, uint32_t wanted, ids_t *ids)
{
	AUTO_FREE uint64_t *chosen = xcalloc(fleet->paths.count / 64 + 1, sizeof(*chosen));
	AUTO_FREE uint32_t *have = xcalloc(fleet->parts.count, sizeof(*have));

	for (uint32_t first = 0; first + stride <= fleet->paths.count; first += stride)
		vec_push(ids, first + scatter(first, stride));
	for (size_t i = 0; i < ids->count; i++) {
		if (i + PREFETCH < ids->count)
			__builtin_prefetch(fleet->crossings.items +
					   fleet->path_starts.items[ids->items[i + PREFETCH]]);
		chosen[ids->items[i] / 64] |= 1ULL << ids->items[i] % 64;
		for_each_crossing(crossing, fleet, ids->items[i])
			have[crossing->id]++;
	}
	for (uint32_t part = 0; part < fleet->parts.count; part++) {
		uint32_t count = path_count_of(fleet, part), step = MAX(count / wanted, 1);

		for (uint32_t i = 0; 2 * have[part] < wanted && i + step <= count; i += step) {
			uint32_t path =
				fleet->users[fleet->part_starts[part] + i + scatter(part + i, step)]
					.id;

			chosen[path / 64] |= 1ULL << path % 64;
		}
	}
	ids->count = 0;
	for (size_t word = 0; word <= fleet->paths.count / 64; word++)
		for (uint64_t bits = chosen[word]; bits; bits &= bits - 1)
			vec_push(ids, 64 * word + __builtin_ctzll(bits));
}

static void copy_paths(const struct fleet *fleet, const ids_t *ids, struct fleet *sample)
{
	vec_reserve(&sample->paths, ids->count);
	vec_reserve(&sample->path_starts, ids->count + 1);
	vec_reserve(&sample->crossings,
		    ids->count * (fleet->crossings.count / fleet->paths.count + 1));
	vec_push(&sample->path_starts, 0);
	for (size_t i = 0; i < ids->count; i++) {
		uint32_t ahead = ids->items[MIN(i + PREFETCH, ids->count - 1)];

		__builtin_prefetch(&fleet->paths.items[ahead]);

		__builtin_prefetch(fleet->crossings.items + fleet->path_starts.items[ahead]);
		vec_push(&sample->paths, fleet->paths.items[ids->items[i]]);
		for_each_crossing(crossing, fleet, ids->items[i])
			vec_push(&sample->crossings, *crossing);
		vec_push(&sample->path_starts, sample->crossings.count);
	}
}

bool fleet_subsample(const struct fleet *fleet, double min_loss, struct fleet *sample)
{
	double lost_per_path = min_loss * (double)fleet->sent / (double)MAX(fleet->used_paths, 1);
	double wanted = MAX(WANTED_LOSSES / MAX(lost_per_path, 1e-9), WANTED_PATHS);
	uint32_t stride = (uint32_t)(usual_path_count(fleet) / wanted);
	AUTO_VEC_FREE ids_t ids = {};

	/* Sub-components are many and have few paths each, and legs must stay with their paths. */
	if (stride < 2 || fleet->subcomponent_starts)
		return false;
	*sample = *fleet;
	memset(&sample->paths, 0, sizeof(sample->paths));
	memset(&sample->crossings, 0, sizeof(sample->crossings));
	memset(&sample->path_starts, 0, sizeof(sample->path_starts));
	choose(fleet, stride, (uint32_t)wanted, &ids);
	copy_paths(fleet, &ids, sample);
	fleet_index_paths(sample);
	return true;
}

void fleet_subsample_free(struct fleet *sample)
{
	vec_free(&sample->paths);
	vec_free(&sample->crossings);
	vec_free(&sample->path_starts);
	free(sample->users);
	free(sample->part_starts);
}
