// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The simulator's command, which judge.py calls:
 *
 *	simulator				lists the scenarios as JSON Lines
 *	simulator SIZE SEED FOLDER SCENARIO...	runs them
 *
 * Each run makes FOLDER/SCENARIO-SIZE-SEED, with topology.json, truth.json and, for each round of
 * snapshots, round-N.jsonl.
 */
#include <inttypes.h>
#include <sys/stat.h>

#include "selftests/sim/run.h"
#include "user/fabric/generate.h"
#include "user/lib/output/json.h"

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
			json_count(&json, "rounds", scenario_rounds(scenario));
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

static int build_fabric(const struct scenario *scenario, const char *size_name, uint64_t seed,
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
	random_seed(seed);
	fabric_init(fabric, topology);
	add_ordinary_life(fabric);
	for (const char *letter = scenario->name; *letter; letter++)
		seed = fp_mix(seed, *letter);
	random_seed(seed);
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

static int write_snapshots(struct runner *runner, const struct scenario *scenario,
			   struct fabric *fabric, const char *folder)
{
	FILE *rounds[MAX_ROUNDS + 1] = {};
	int err;

	for (uint32_t round = 0; round < scenario_rounds(scenario); round++) {
		AUTO_FREE char *name = xasprintf("round-%u.jsonl", round + 1);

		rounds[round] = create(folder, name);
	}
	err = runner_run(runner, scenario, fabric, rounds);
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

static int simulate(struct runner *runner, const char *name, const char *size, const char *top)
{
	AUTO_FREE char *folder = xasprintf("%s/%s-%s-%" PRIu64, top, name, size, runner->seed);
	const struct scenario *scenario = find_scenario(name);
	CLEANUP(fabric_free) struct fabric fabric = {};
	int err;

	if (!scenario)
		return fail_input("there is no scenario \"%s\"", name);
	err = build_fabric(scenario, size, runner->seed, &fabric);
	if (err)
		return err;
	if (mkdir(folder, 0777) && errno != EEXIST)
		return fail_errno("cannot create %s", folder);
	err = write_snapshots(runner, scenario, &fabric, folder);
	return err ? err : write_truth(&fabric, folder);
}

int main(int argc, char **argv)
{
	CLEANUP(runner_free) struct runner runner = {};
	int err = 0;

	if (argc == 1)
		list_scenarios();
	else if (argc < 5)
		err = fail_input("usage: simulator [SIZE SEED FOLDER SCENARIO...]");
	else
		runner.seed = strtoull(argv[2], NULL, 10);
	for (int i = 4; i < argc && !err; i++)
		err = simulate(&runner, argv[i], argv[1], argv[3]);
	if (err)
		notice("%s", error_message());
	return error_status();
}
