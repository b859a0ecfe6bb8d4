// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/bench/baselines.h"

#include <math.h>
#include <string.h>

/*
 * NetBouncer stops once no link's estimate moves by more than this: a twentieth of the least fault.
 */
#define SETTLED 1e-3
#define MAX_ROUNDS 100

static void add_distinct(struct problem *problem, const struct sim *sim, size_t path, bool links,
			 uint32_t *end)
{
	for (size_t step = sim->starts.items[path]; step < sim->starts.items[path + 1]; step++) {
		uint32_t part = sim->steps.items[step];
		bool seen = (part < problem->link_count) != links;

		for (uint32_t i = problem->part_starts[path]; i < *end; i++)
			seen |= problem->parts[i] == part;
		if (!seen) {
			problem->parts[(*end)++] = part;
			problem->path_starts[part]++;
		}
	}
}

void problem_make(struct problem *problem, const struct sim *sim)
{
	size_t paths = sim->fleet.paths.count;
	uint32_t end = 0;

	*problem = (struct problem){
		paths,
		sim->topology->links.count,
		sim->part_count,
		.sent = xcalloc(paths, sizeof(float)),
		.lost = xcalloc(paths, sizeof(float)),
		.parts = xcalloc(sim->steps.count, sizeof(uint32_t)),
		.part_starts = xcalloc(paths + 1, sizeof(uint32_t)),
		.link_counts = xcalloc(paths, sizeof(uint32_t)),
		.path_starts = xcalloc(sim->part_count + 1, sizeof(uint32_t)),
	};
	for (size_t path = 0; path < paths; path++) {
		add_distinct(problem, sim, path, true, &end);
		problem->link_counts[path] = end - problem->part_starts[path];
		add_distinct(problem, sim, path, false, &end);
		problem->part_starts[path + 1] = end;
	}
	problem->paths = xcalloc(end, sizeof(uint32_t));
	for (size_t part = 0; part < sim->part_count; part++)
		problem->path_starts[part + 1] += problem->path_starts[part];
	for (size_t path = paths; path--;)
		for (uint32_t i = problem->part_starts[path]; i < problem->part_starts[path + 1];
		     i++)
			problem->paths[--problem->path_starts[problem->parts[i]]] = path;
}

void problem_take_counts(struct problem *problem, const struct sim *sim)
{
	for (size_t path = 0; path < problem->path_count; path++) {
		problem->sent[path] = sim->fleet.paths.items[path].sent;
		problem->lost[path] = sim->fleet.paths.items[path].lost;
	}
}

void problem_free(struct problem *problem)
{
	free(problem->sent);
	free(problem->lost);
	free(problem->parts);
	free(problem->part_starts);
	free(problem->link_counts);
	free(problem->paths);
	free(problem->path_starts);
}

#define BOUNCE_LINKS 3

/* All that the descent needs of a path, in a quarter of a cache line. */
struct bounce {
	float success; /* negative if it crosses a faulty switch */
	uint32_t links[BOUNCE_LINKS];
};

/* A switch is faulty if no loss-free path crosses it. Its paths are then left out. */
static void drop_faulty_switches(const struct problem *problem, struct bounce *bounces,
				 bool *blamed)
{
	for (size_t part = problem->link_count; part < problem->part_count; part++) {
		uint32_t first = problem->path_starts[part], end = problem->path_starts[part + 1],
			 i = first;

		while (i < end && problem->lost[problem->paths[i]])
			i++;
		blamed[part] = first < end && i == end;
		for (i = first; blamed[part] && i < end; i++)
			bounces[problem->paths[i]].success = -1;
	}
}

/* Each link starts at the mean of its paths. */
static void start_links(const struct problem *problem, const struct bounce *bounces, float *success)
{
	AUTO_FREE float *counts = xcalloc(problem->link_count + 1, sizeof(*counts));

	for (const struct bounce *path = bounces; path < bounces + problem->path_count; path++)
		for (int i = 0; i < BOUNCE_LINKS && path->success >= 0; i++) {
			success[path->links[i]] += path->success;
			counts[path->links[i]]++;
		}
	for (size_t link = 0; link <= problem->link_count; link++)
		success[link] = counts[link] && link < problem->link_count ?
					success[link] / counts[link] :
					1;
}

/* Minimises the squared error plus lambda * x * (1 - x) over one link's x. */
static float descend(const struct problem *problem, const struct bounce *bounces, float *success,
		     size_t link, double lambda)
{
	double squares = 0, products = 0, r, s;
	float before = TAKE(success[link], 1);

	for (uint32_t i = problem->path_starts[link], end = problem->path_starts[link + 1]; i < end;
	     i++) {
		const struct bounce *path = &bounces[problem->paths[i]];
		float others =
			success[path->links[0]] * success[path->links[1]] * success[path->links[2]];

		if (i + 16 < end)
			__builtin_prefetch(&bounces[problem->paths[i + 16]]);
		if (path->success >= 0) {
			squares += others * others;
			products += others * path->success;
		}
	}
	r = 2 * squares - 2 * lambda;
	s = 2 * products - lambda;
	if (r > 0)
		success[link] = MIN(MAX(s / r, 0), 1);
	else
		success[link] = squares - 2 * products <= 0;
	return fabsf(success[link] - before);
}

int netbouncer(const struct problem *problem, double lambda, double min_loss, bool *blamed)
{
	AUTO_FREE struct bounce *bounces = xcalloc(problem->path_count, sizeof(*bounces));
	AUTO_FREE float *success = xcalloc(problem->link_count + 1, sizeof(*success));
	int rounds = 0;

	for (size_t path = 0; path < problem->path_count; path++) {
		bounces[path].success = 1 - problem->lost[path] / problem->sent[path];
		for (uint32_t i = 0; i < BOUNCE_LINKS; i++)
			bounces[path].links[i] =
				i < problem->link_counts[path] ?
					problem->parts[problem->part_starts[path] + i] :
					problem->link_count;
	}
	drop_faulty_switches(problem, bounces, blamed);
	start_links(problem, bounces, success);
	for (float moved = 1; moved > SETTLED && rounds < MAX_ROUNDS; rounds++) {
		moved = 0;
		for (size_t link = 0; link < problem->link_count; link++)
			moved = fmaxf(moved, descend(problem, bounces, success, link, lambda));
	}
	for (size_t link = 0; link < problem->link_count; link++)
		blamed[link] = 1 - success[link] >= min_loss;
	return rounds;
}

void flock(const struct problem *problem, double good_loss, double bad_loss, double prior,
	   bool *blamed)
{
	double per_lost = log(bad_loss / good_loss),
	       per_returned = log((1 - bad_loss) / (1 - good_loss));
	AUTO_FREE double *scores = xcalloc(problem->path_count, sizeof(*scores));
	AUTO_FREE double *gains = xcalloc(problem->part_count, sizeof(*gains));

	memset(blamed, 0, problem->part_count);
	for (size_t path = 0; path < problem->path_count; path++) {
		scores[path] = problem->lost[path] * per_lost +
			       (problem->sent[path] - problem->lost[path]) * per_returned;
		for (uint32_t i = problem->part_starts[path]; i < problem->part_starts[path + 1];
		     i++)
			gains[problem->parts[i]] += scores[path];
	}
	for (;;) {
		size_t best = 0;

		for (size_t part = 0; part < problem->part_count; part++)
			best = gains[part] > gains[best] ? part : best;
		if (gains[best] + log(prior) <= 0)
			return;
		blamed[best] = true;
		for (uint32_t at = problem->path_starts[best]; at < problem->path_starts[best + 1];
		     at++) {
			uint32_t path = problem->paths[at];
			double explained = TAKE(scores[path], 0);

			for (uint32_t i = problem->part_starts[path];
			     i < problem->part_starts[path + 1]; i++)
				gains[problem->parts[i]] -= explained;
		}
	}
}
