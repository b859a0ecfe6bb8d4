// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A random snapshot that is written, read and written again comes out the same. */
#include "selftests/support/test.h"
#include "user/collect/files.h"

static const char *random_name(struct arena *arena, const char *ending)
{
	static const char *const pieces[] = { "h",  "leaf",	"7", "-", " ", "\"",
					      "\\", "\xc3\xa9", "/", "%", "{" };
	const char *name = "n";

	for (size_t count = random_below(5); count--;)
		name = arena_printf(arena, "%s%s", name, pieces[random_below(ARRAY_SIZE(pieces))]);
	return arena_printf(arena, "%s%s", name, ending);
}

static uint64_t random_count(void)
{
	return random_chance(0.3) ? 0 : random_below(1ULL << random_below(40));
}

static void add_path(struct snapshot *snapshot)
{
	struct snapshot_path *path =
		vec_push(&snapshot->paths, { .route_len = 2 + 2 * random_below(4),
					     .state = random_below(PATH_STATES),
					     .has_dscp = true,
					     .dscp = random_below(64),
					     .since_ms = random_count() });

	path->route = arena_alloc(&snapshot->arena, path->route_len * sizeof(*path->route));
	for (size_t i = 0; i < path->route_len; i++)
		path->route[i] = random_chance(0.1) ? NULL : random_name(&snapshot->arena, ":p");
#define X(name, meaning) path->counts.name = random_count();
	PROBE_COUNTS(X)
#undef X
	counts_make_consistent(&path->counts);
	path->rtt = (struct path_rtt){ random_count(), random_count(), random_count(),
				       random_count(), random_count(), random_chance(0.5) };
	path->episode_count = random_below(3);
	path->episodes = arena_alloc(&snapshot->arena, 3 * sizeof(*path->episodes));
	for (size_t i = 0; i < path->episode_count; i++)
		path->episodes[i] =
			(struct episode){ random_count(), 1000, random_count(), random_count() };
}

static union fp_addr random_address(void)
{
	return (union fp_addr){ .words = { random_below(UINT64_MAX), random_below(UINT64_MAX) } };
}

static void add_incast(struct snapshot *snapshot)
{
	struct arena *arena = &snapshot->arena;
	struct incast *incast =
		vec_push(&snapshot->incasts,
			 { random_name(arena, ""), random_name(arena, ""), random_address(),
			   .seen_by = random_below(SAMPLE_SOURCES), .collision = random_chance(0.3),
			   .agent = random_address(), random_count(), 60, random_count(),
			   .bps = 3e11, .speed_bps = 4e11, .marked = 0.25, .drops = random_count(),
			   .queue = random_below(3), .source_count = 1, .flow_count = 1,
			   .flows_in_all = random_count() });

	incast->sources = arena_alloc(arena, sizeof(*incast->sources));
	incast->sources[0] =
		(struct incast_source){ random_address(), random_name(arena, ""), 1e11, 1e9 };
	incast->flows = arena_alloc(arena, sizeof(*incast->flows));
	incast->flows[0] =
		(struct incast_flow){ random_address(),
				      random_chance(0.5) ? incast->destination : random_address(),
				      random_count(),
				      1,
				      4791,
				      8e10,
				      arena_alloc(arena, 2 * sizeof(struct incast_hop)),
				      2 };
	for (size_t i = 0; i < 2; i++)
		incast->flows[0].hops[i] = (struct incast_hop){
			random_name(arena, ""), "p",   "before", "q", random_address(),
			random_count(),		64 - i
		};
}

static char *written(const struct snapshot *snapshot)
{
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	snapshot_write(snapshot, out);
	fclose(out);
	return text;
}

static int write_again(void *text, const struct snapshot *snapshot)
{
	*(char **)text = written(snapshot);
	return 0;
}

static void refuse(void *context, const char *why)
{
	test_fail(__FILE__, __LINE__, "%s", why);
}

static void snapshots_round_trip(void **state)
{
	for (int round = 0; round < 300; round++) {
		AUTO_SNAPSHOT struct snapshot snapshot = { "h1", random_count(), random_count() };
		struct arena *arena = &snapshot.arena;
		AUTO_FREE char *first = NULL, *second = NULL;

		for (size_t count = random_below(6); count--;)
			add_path(&snapshot);
		for (size_t count = random_below(3); count--;) {
			add_incast(&snapshot);
			vec_push(&snapshot.ports, { random_name(arena, ":p"),
						    "nic",
						    random_chance(0.5),
						    { random_name(arena, ""), "p", NULL, "c",
						      random_chance(0.5) } });
			vec_push(&snapshot.stalls, { NULL, random_name(arena, ""), "cure" });
			vec_push(&snapshot.nics, { NULL,
						   "mlx5_0/1",
						   "eth1",
						   { random_count(), NIC_ABSENT },
						   { random_count() },
						   random_count() });
			snapshot.sampling.by[random_below(SAMPLE_SOURCES)] =
				(struct coverage){ 1, random_count(), random_count(),
						   random_count() };
		}
		first = written(&snapshot);
		assert_ok(snapshots_gather(file_with_text(first),
					   &(struct snapshot_sink){ .take = write_again,
								    .skip = refuse,
								    .context = &second }));
		assert_string_equal(second, first);
	}
}

RUN_TESTS(TEST(snapshots_round_trip))
