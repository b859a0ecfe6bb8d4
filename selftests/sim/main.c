// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Runs one scenario, for judge.py:
 *
 *	simulator				lists the scenarios as JSON Lines
 *	simulator SCENARIO SIZE SEED FOLDER	writes topology.json, truth.json and, for each round
 *						of snapshots, round-N.jsonl
 */
#include "selftests/sim/host.h"
#include "selftests/sim/scenario.h"
#include "user/fabric/generate.h"
#include "user/fabric/plan/planner.h"

#define MAX_ROUNDS 6

/* Two planes; a leaf has as many uplinks as hosts, and a spine twice as many leaves. */
static const struct {
	const char *name;
	uint32_t spines;
} sizes[] = {
	[SIZE_FULL] = { "full", 16 },	 /* 2,048 links */
	[SIZE_MEDIUM] = { "medium", 8 }, /* 512 */
	[SIZE_SMALL] = { "small", 4 },	 /* 128 */
	[SIZE_TINY] = { "tiny", 2 },	 /* 32 */
};

static const char *const criterion_names[] = {
	[CRITERION_HEALTHY] = "healthy",       [CRITERION_NAMED] = "named",
	[CRITERION_BLACK_HOLE] = "black-hole", [CRITERION_HALF_OFF] = "half-off",
	[CRITERION_FAINT] = "faint",
};

static const struct scenario *const tables[] = { healthy_scenarios, fault_scenarios };

static void list_scenarios(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct scenario *scenario = tables[i]; scenario->name; scenario++) {
			struct json json = json_begin(stdout);

			json_text(&json, "name", scenario->name);
			json_text(&json, "description", scenario->description);
			json_text(&json, "criterion", criterion_names[scenario->criterion]);
			json_count(&json, "rounds", MAX(scenario->rounds, 1));
			json_text_if(&json, "min_loss", scenario->min_loss);
			json_end(&json);
		}
}

static const struct scenario *find_scenario(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct scenario *scenario = tables[i]; scenario->name; scenario++)
			if (!strcmp(scenario->name, name))
				return scenario;
	return NULL;
}

static int build_fabric(const struct scenario *scenario, const char *size_name,
			struct fabric *fabric)
{
	struct shape shape = { .kind = SHAPE_CLOS, .groups = 2 };
	struct topology *topology;
	size_t size = 0;
	int err;

	while (size < ARRAY_SIZE(sizes) && strcmp(sizes[size].name, size_name) != 0)
		size++;
	if (size == ARRAY_SIZE(sizes))
		return fail_input("the size is \"%s\", not full, medium, small or tiny", size_name);
	shape.spines = shape.hosts_per_leaf = sizes[MAX(size, scenario->largest)].spines;
	shape.leaves = 2 * shape.spines;
	shape.addressing = scenario->ecmp ? ADDRESSING_NONE : ADDRESSING_UN;
	err = topology_generate(&shape, &topology);
	if (err)
		return err;
	fabric_init(fabric, topology);
	add_ordinary_life(fabric);
	scenario->set_up(fabric);
	return 0;
}

static FILE *create(const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	FILE *file = fopen(path, "w");

	if (!file) {
		notice("cannot create %s: %m", path);
		exit(EXIT_REFUSED);
	}
	return file;
}

static int run_host(const struct scenario *scenario, struct fabric *fabric, uint32_t node,
		    const struct plan *plan, FILE **rounds)
{
	CLEANUP(host_free) struct host *host = host_new(fabric, node, plan);
	uint64_t window_ns = (scenario->window_s ? scenario->window_s : 10) * SECONDS;
	uint64_t time_ns = WARM_UP_NS + random_below(MAX(scenario->spread_s, 1) * SECONDS);
	int err = 0;

	for (; *rounds && !err; rounds++) {
		time_ns += window_ns;
		host_run_until(host, time_ns);
		err = host_write_snapshot(host, window_ns, *rounds);
	}
	return err;
}

static int run_hosts(const struct scenario *scenario, struct fabric *fabric, const char *folder)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	FILE *rounds[MAX_ROUNDS + 1] = {};
	int err = planner_new(fabric->topology, &planner);

	for (uint32_t round = 0; round < MAX(scenario->rounds, 1); round++) {
		AUTO_FREE char *name = xasprintf("round-%u.jsonl", round + 1);

		rounds[round] = create(folder, name);
	}
	for (uint32_t node = 0; node < fabric->topology->nodes.count && !err; node++) {
		if (fabric->topology->nodes.items[node].role != ROLE_HOST ||
		    fabric->hosts[node].off)
			continue;
		planner_plan(planner, node, &plan);
		err = run_host(scenario, fabric, node, &plan, rounds);
	}
	for (FILE **round = rounds; *round; round++)
		if (fclose(*round))
			err = fail_errno("cannot write the snapshots");
	return err;
}

static void write_cause(const struct topology *topology, const struct cause *cause,
			struct json *json)
{
	json_object(json, NULL);
	json_text(json, "what", cause->what);
	json_text(json, "kinds", cause->kinds);
	json_bool(json, "hardware", cause->hardware);
	json_text(json, "node", cause->has_node ? node_name(topology, cause->node) : NULL);
	json_list(json, "links");
	vec_for_each(link, &cause->links) {
		const uint32_t *ends = topology->links.items[*link].ends;

		json_texts(json, NULL,
			   (const char *[]){ port_name(topology, ends[0]),
					     port_name(topology, ends[1]) },
			   2);
	}
	json_list_end(json);
	json_number(json, "loss", cause->loss);
	json_count(json, "probes_hit", cause->probes_hit);
	json_object_end(json);
}

/* The truth comes last, so that its presence shows that the run was finished. */
static int write_truth(const struct fabric *fabric, const char *folder)
{
	FILE *file = create(folder, "topology.json");
	struct json json;

	topology_write(fabric->topology, true, file);
	if (fclose(file))
		return fail_errno("cannot write the topology");
	file = create(folder, "truth.json");
	json = json_begin(file);
	json_list(&json, "causes");
	vec_for_each(cause, &fabric->causes)
		write_cause(fabric->topology, cause, &json);
	json_list_end(&json);
	json_end(&json);
	return fclose(file) ? fail_errno("cannot write the truth") : 0;
}

static int simulate(const char *name, const char *size, const char *seed, const char *folder)
{
	const struct scenario *scenario = find_scenario(name);
	CLEANUP(fabric_free) struct fabric fabric = {};
	uint64_t mixed = strtoull(seed, NULL, 10);
	int err;

	if (!scenario)
		return fail_input("there is no scenario \"%s\"", name);
	while (*name)
		mixed = fp_mix(mixed, *name++);
	random_seed(mixed);
	err = build_fabric(scenario, size, &fabric);
	if (!err)
		err = run_hosts(scenario, &fabric, folder);
	return err ? err : write_truth(&fabric, folder);
}

int main(int argc, char **argv)
{
	int err = 0;

	if (argc == 1)
		list_scenarios();
	else if (argc == 5)
		err = simulate(argv[1], argv[2], argv[3], argv[4]);
	else
		err = fail_input("usage: simulator [SCENARIO SIZE SEED FOLDER]");
	if (err)
		notice("%s", error_message());
	return error_status();
}
