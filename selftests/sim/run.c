// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/sim/run.h"

#include "selftests/sim/host.h"
#include "user/fabric/plan/planner.h"

static void output_free(struct host_output *output)
{
	for (size_t round = 0; round < MAX_ROUNDS; round++)
		free(TAKE(output->rounds[round], NULL));
}

void runner_free(struct runner *runner)
{
	vec_for_each(baseline, &runner->baselines) {
		for (size_t node = 0; node < baseline->node_count; node++)
			output_free(&baseline->hosts[node]);
		free(baseline->hosts);
	}
	vec_free(&runner->baselines);
}

static bool are_alike(const struct scenario *a, const struct scenario *b)
{
	return a->ecmp == b->ecmp && a->largest == b->largest && a->window_s == b->window_s &&
	       a->spread_s == b->spread_s;
}

static struct baseline *find_baseline(struct runner *runner, const struct scenario *scenario,
				      size_t node_count)
{
	vec_for_each(baseline, &runner->baselines)
		if (are_alike(baseline->like, scenario))
			return baseline;
	return vec_push(&runner->baselines,
			{ .like = scenario,
			  .hosts = xcalloc(node_count, sizeof(struct host_output)),
			  .node_count = node_count });
}

static uint64_t window_ns(const struct scenario *scenario)
{
	return (scenario->window_s ? scenario->window_s : 10) * SECONDS;
}

/* The first window begins at `start_ns`. */
static int run_host(const struct scenario *scenario, struct host *host, uint64_t start_ns,
		    struct host_output *output)
{
	int err = 0;

	output_free(output);
	host_record_from(host, start_ns);
	for (uint32_t round = 0; round < scenario_rounds(scenario) && !err; round++) {
		size_t len;
		FILE *out = open_memstream(&output->rounds[round], &len);

		host_run_until(host, start_ns + (round + 1) * window_ns(scenario));
		err = host_write_snapshot(host, window_ns(scenario), out);
		fclose(out);
	}
	return err;
}

/* `kept` has the host's snapshots from an undisturbed run, if there has been one. */
static int write_host(const struct scenario *scenario, struct host *host, struct host_output *kept,
		      FILE *const *rounds)
{
	uint64_t start_ns = WARM_UP_NS + random_below(MAX(scenario->spread_s, 1) * SECONDS);
	uint32_t count = scenario_rounds(scenario);
	CLEANUP(output_free) struct host_output own = {};
	struct host_output *output =
		host_is_disturbed(host, start_ns + count * window_ns(scenario)) ? &own : kept;
	int err = output->rounds[count - 1] ? 0 : run_host(scenario, host, start_ns, output);

	for (uint32_t round = 0; round < count && !err; round++)
		fputs(output->rounds[round], rounds[round]);
	return err;
}

int runner_run(struct runner *runner, const struct scenario *scenario, struct fabric *fabric,
	       FILE *const *rounds)
{
	const struct topology *topology = fabric->topology;
	struct baseline *baseline = find_baseline(runner, scenario, topology->nodes.count);
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	int err = planner_new(topology, &planner);

	for (uint32_t node = 0; node < topology->nodes.count && !err; node++) {
		CLEANUP(host_free) struct host *host = NULL;

		if (topology->nodes.items[node].role != ROLE_HOST || fabric->hosts[node].off)
			continue;
		random_seed(fp_mix(runner->seed, node));
		planner_plan(planner, node, &plan);
		planner_add_far_leaves(planner, node, &plan);
		host = host_new(fabric, node, &plan);
		err = write_host(scenario, host, &baseline->hosts[node], rounds);
	}
	return err;
}
