// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Accuracy and speed of fault localisation: `localise full|netbouncer|flock [SEEDS [FIRST]]`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "loader/base/clock.h"
#include "selftests/bench/baselines.h"
#include "selftests/support/random.h"
#include "user/fabric/generate.h"

/* Half the least fault of its experiment. */
#define NETBOUNCER_MIN_LOSS 0.01

static uint64_t seeds_skipped;

static double log_uniform(double least, double most)
{
	return least * pow(most / least, random_unit());
}

static double cpu_seconds(void)
{
	return (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / FP_NS_PER_S;
}

static void build(struct sim *sim, struct shape shape)
{
	struct topology *topology;

	if (topology_generate(&shape, &topology))
		abort();
	sim_begin(sim, topology);
}

/* Returns the CPU time of the analysis. */
static double analyse(const struct sim *sim, double min_loss, struct score *score, bool *named)
{
	AUTO_REPORT struct report report = {};
	double start = cpu_seconds(), taken;

	report_make(&sim->fleet, &(struct report_options){ .min_loss = min_loss }, &report);
	taken = cpu_seconds() - start;
	sim_score(sim, &report, score, named);
	return taken;
}

static void print_intervals(const struct score *score)
{
	printf("  95%% intervals that hold the true loss: %.1f%% of %zu\n",
	       100.0 * score->covered / score->intervals, score->intervals);
}

static void full_size(int seeds)
{
	CLEANUP(sim_free) struct sim sim;
	struct score faults = {}, calm = {};
	size_t seen[3] = {}, found[3] = {};

	build(&sim, (struct shape){ 32, 128, 256, 256 });
	sim_use_plans(&sim);
	printf("Full size: %zu links, %zu paths, %d seeds\n", sim.topology->links.count,
	       sim.fleet.paths.count, seeds);
	for (int seed = 1; seed <= seeds; seed++) {
		AUTO_FREE bool *named = xcalloc(sim.part_count, 1), *hidden = NULL;

		random_seed(seeds_skipped + seed);
		sim_heal(&sim, 2e-6, 2e-6);
		sim_draw(&sim, 10000);
		analyse(&sim, DEFAULT_MIN_LOSS, &calm, NULL);
		for (int i = 0; i < 205; i++)
			i < 5 ? sim_break_switch(&sim, 1) :
				sim_break_link(&sim, log_uniform(0.001, 1));
		sim_draw(&sim, 10000);
		analyse(&sim, DEFAULT_MIN_LOSS, &faults, named);
		hidden = sim_hidden(&sim);
		for (size_t part = 0; part < sim.part_count; part++) {
			int class = part >= sim.topology->links.count ? 2 : sim.loss[part] >= 0.003;

			seen[class] += sim.faulty[part] && !hidden[part];
			found[class] += named[part] && !hidden[part];
		}
	}
	printf("  named: %zu of %zu dead switches, %zu of %zu links from 0.3%% up, %zu of %zu below\n",
	       found[2], seen[2], found[1], seen[1], found[0], seen[0]);
	printf("  false findings: %zu with faults, %zu without\n", faults.wrong, calm.wrong);
	print_intervals(&faults);
}

static void score_blame(const struct sim *sim, const bool *blamed, const bool *excused,
			struct score *score)
{
	for (size_t part = 0; part < sim->part_count; part++) {
		score->wrong += blamed[part] && !sim->faulty[part];
		if (sim->faulty[part] && !(excused && excused[part]))
			(*(blamed[part] ? &score->named : &score->missed))++;
	}
}

/* NetBouncer leaves out a faulty switch's paths, so its links count against nobody. */
static bool *excused_links(const struct sim *sim)
{
	const struct topology *topology = sim->topology;
	bool *excused = sim_hidden(sim);

	for (size_t link = 0; link < topology->links.count; link++)
		for (int end = 0; end < 2; end++)
			excused[link] |= sim->faulty[sim_node_part(
				sim,
				topology->ports.items[topology->links.items[link].ends[end]].node)];
	return excused;
}

static void netbouncer_run(struct sim *sim, struct problem *problem, double share, double min_loss,
			   int seeds)
{
	AUTO_FREE bool *blamed = xcalloc(sim->part_count, 1);
	AUTO_FREE double *ratios = xcalloc(seeds, sizeof(*ratios));
	struct score all = {}, ours = {}, theirs = {};
	double our_time = 0, their_time = 0, rounds = 0;

	for (int seed = 1; seed <= seeds; seed++) {
		AUTO_FREE bool *excused = NULL;
		double taken, start;

		random_seed(seeds_skipped + seed);
		sim_heal(sim, 0, 0.001);
		for (int i = 0; i < 10 + lround(share * sim->topology->links.count); i++)
			(i < 10 ? sim_break_switch : sim_break_link)(sim,
								     0.02 + 0.98 * random_unit());
		sim_draw(sim, 100);
		problem_take_counts(problem, sim);
		excused = excused_links(sim);

		our_time += taken = analyse(sim, min_loss, &all, blamed);
		score_blame(sim, blamed, excused, &ours);
		start = cpu_seconds();
		rounds += netbouncer(problem, 1, NETBOUNCER_MIN_LOSS, blamed);
		ratios[seed - 1] = (cpu_seconds() - start) / taken;
		their_time += ratios[seed - 1] * taken;
		score_blame(sim, blamed, excused, &theirs);
	}
	qsort(ratios, seeds, sizeof(*ratios), compare_double);
	printf("  %4.1f%% faulty: misses/false %.1f/%.1f in %.2f s; NetBouncer %.1f/%.1f in %.2f s (%.0f rounds); %.1f times as fast (%.1f to %.1f)\n",
	       100 * share, (double)ours.missed / seeds, (double)all.wrong / seeds,
	       our_time / seeds, (double)theirs.missed / seeds, (double)theirs.wrong / seeds,
	       their_time / seeds, rounds / seeds, ratios[seeds / 2], ratios[0], ratios[seeds - 1]);
	print_intervals(&all);
}

static void netbouncer_experiment(int seeds)
{
	static const double shares[] = { 0.001, 0.01, 0.1 };
	CLEANUP(problem_free) struct problem problem;
	CLEANUP(sim_free) struct sim sim;

	build(&sim, (struct shape){ 48, 24, 24, 24, SHAPE_CLOS3, .cores = 24 });
	sim_use_tops(&sim, ROLE_SWITCH);
	problem_make(&problem, &sim);
	printf("NetBouncer's experiment: %zu links, %zu paths, means of %d seeds\n",
	       problem.link_count, problem.path_count, seeds);
	puts(" Both looking for loss of 1% or more:");
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		netbouncer_run(&sim, &problem, shares[i], NETBOUNCER_MIN_LOSS, seeds);
	puts(" Ours looking for 0.01% or more, its default, and so using every path:");
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		netbouncer_run(&sim, &problem, shares[i], DEFAULT_MIN_LOSS, seeds);
}

static double f_score(const struct score *score)
{
	return 2.0 * score->named / (2 * score->named + score->missed + score->wrong);
}

static double best_f_score(const struct score *scores, size_t count)
{
	double best = 0;

	while (count--)
		best = MAX(best, f_score(&scores[count]));
	return best;
}

/* Each baseline also gets the best of several settings, chosen after seeing the answers. */
static void flock_run(struct sim *sim, struct problem *problem, uint64_t probes, int seeds,
		      struct score *total)
{
	static const double losses[] = { 0.0005, 0.001, 0.002, 0.005 };
	struct score ours = {}, published = {}, tuned[ARRAY_SIZE(losses)] = {},
		     flocks[ARRAY_SIZE(losses)] = {};
	AUTO_FREE bool *blamed = xcalloc(sim->part_count, 1);

	for (int seed = 1; seed <= seeds; seed++) {
		random_seed(seeds_skipped + seed);
		sim_heal(sim, 0, 0.0001);
		for (int i = seed % 8; i >= 0; i--)
			sim_break_link(sim, 0.001 + 0.009 * random_unit());
		sim_draw(sim, probes);
		problem_take_counts(problem, sim);
		analyse(sim, DEFAULT_MIN_LOSS, &ours, NULL);
		netbouncer(problem, 1, 0.0005, blamed);
		score_blame(sim, blamed, NULL, &published);
		for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
			netbouncer(problem, 0, losses[i], blamed);
			score_blame(sim, blamed, NULL, &tuned[i]);
			flock(problem, 0.00015, 2 * losses[i], 4.5 / problem->link_count, blamed);
			score_blame(sim, blamed, NULL, &flocks[i]);
		}
	}
	printf("  %5llu probes a path: %.4f (%zu false); NetBouncer %.4f, tuned %.4f; Flock, tuned %.4f\n",
	       (unsigned long long)probes, f_score(&ours), ours.wrong, f_score(&published),
	       best_f_score(tuned, ARRAY_SIZE(tuned)), best_f_score(flocks, ARRAY_SIZE(flocks)));
	total->intervals += ours.intervals;
	total->covered += ours.covered;
}

static void flock_experiment(int seeds)
{
	CLEANUP(problem_free) struct problem problem;
	CLEANUP(sim_free) struct sim sim;
	struct score total = {};

	build(&sim, (struct shape){ 10, 8, 8, 15, SHAPE_CLOS3, .cores = 8 });
	sim_use_tops(&sim, ROLE_SWITCH);
	problem_make(&problem, &sim);
	printf("Flock's setting: %zu links, %zu paths, F-score over %d seeds\n", problem.link_count,
	       problem.path_count, seeds);
	for (uint64_t probes = 10; probes <= 10000; probes *= 10)
		flock_run(&sim, &problem, probes, seeds, &total);
	print_intervals(&total);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int seeds);
		int seeds;
	} experiments[] = { { "full", full_size, 20 },
			    { "netbouncer", netbouncer_experiment, 10 },
			    { "flock", flock_experiment, 80 } };

	setlinebuf(stdout);
	if (argc > 3)
		seeds_skipped = strtoull(argv[3], NULL, 10) - 1;
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(experiments); i++)
		if (!strcmp(argv[1], experiments[i].name)) {
			experiments[i].run(argc > 2 ? MAX(strtol(argv[2], NULL, 10), 1) :
						      experiments[i].seeds);
			return 0;
		}
	fputs("usage: localise full|netbouncer|flock [SEEDS [FIRST]]\n", stderr);
	return 2;
}
