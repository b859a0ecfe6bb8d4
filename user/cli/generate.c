// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/generate.h"

#include <string.h>

#include "user/cli/commands.h"
#include "user/lib/units.h"

#define MAX_COUNT 65535

static struct {
	uint64_t kind, groups, leaves, spines, hosts, cores, speed_bps, parallel, addressing;
	const char *sides;
} args = {
	.leaves = 4, .spines = 2, .hosts = 2, .cores = 2, .speed_bps = 400000000000, .sides = "4x4"
};

static int read_sides(struct shape *shape)
{
	AUTO_FREE char *copy = xstrdup(args.sides);
	size_t count = 0;
	uint64_t side;

	for (char *rest = copy, *word; (word = strsep(&rest, "xX,"));) {
		if (count == TORUS_MAX_DIMENSIONS || parse_count(word, &side) || !side ||
		    side > MAX_COUNT)
			return fail_input("--sides is \"%s\"; write up to %d sizes, such as 4x4x8",
					  args.sides, TORUS_MAX_DIMENSIONS);
		shape->sides[count++] = side;
	}
	return 0;
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	uint32_t default_groups = args.kind == SHAPE_CLOS ? 1 : 4;
	struct shape shape = {
		.groups = args.groups ? args.groups : default_groups,
		.leaves = args.leaves,
		.spines = args.spines,
		.hosts_per_leaf = args.hosts,
		.kind = args.kind,
		.cores = args.cores,
		.speed_bps = args.speed_bps,
		.parallel = args.parallel,
		.addressing = args.addressing,
	};
	int err = read_sides(&shape);

	if (!err)
		err = topology_generate(&shape, &topology);
	if (!err)
		topology_write(topology, call->json, stdout);
	return err;
}

#define COUNT_OPTION(name, value, help)                                          \
	{                                                                        \
		name, "N", OPTION_COUNT, value, help, .min = 1, .max = MAX_COUNT \
	}

static const struct option options[] = {
	OPTION("shape", OPTION_CHOICE, &args.kind, .argument = SHAPE_NAMES,
	       .help = "multi-plane Clos (the default), three tiers, rail-optimised, dragonfly+ or torus"),
	COUNT_OPTION("groups", &args.groups,
		     "planes, pods, rails or groups (default 1 plane, else 4)"),
	COUNT_OPTION("planes", &args.groups, "the same"),
	COUNT_OPTION("leaves", &args.leaves, "per group (default 4)"),
	COUNT_OPTION("spines", &args.spines, "per group; for rails, in all (default 2)"),
	COUNT_OPTION("hosts", &args.hosts, "per leaf (default 2)"),
	COUNT_OPTION("cores", &args.cores, "per spine, in three tiers (default 2)"),
	COUNT_OPTION("parallel", &args.parallel, "links between two switches (default 1)"),
	OPTION("sids", OPTION_CHOICE, &args.addressing, .argument = ADDRESSING_NAMES,
	       .help = "what the switches have: uNs (the default), uAs, both, or none as in plain ECMP"),
	OPTION("sides", OPTION_TEXT, &args.sides, .argument = "AxB...",
	       .help = "of a torus (default 4x4)"),
	OPTION("speed", OPTION_SPEED, &args.speed_bps, .argument = "SPEED",
	       .help = "of every link (default 400G)"),
	{},
};

const struct command generate_command = {
	.name = "generate",
	.summary = "print the topology of a regular fabric",
	.options = options,
	.examples = EXAMPLES(
		"fabprobe generate --planes 32 --leaves 128 --spines 256 --hosts 256 | gzip > big.yaml.gz",
		"fabprobe generate --shape torus --sides 3x3 | fabprobe lab up -t -"),
	.run = run,
};
