// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A random snapshot that is written, read and written again comes out the same, in both forms. */
#include "selftests/support/test.h"
#include "user/collect/files.h"
#include "user/lib/input/json.h"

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
	path->totals = (struct path_totals){ path->counts, random_count() };
	path->slot = snapshot->paths.count;
	path->rtt = (struct path_rtt){
		.samples = random_count(),
		.floor_ns = random_count(),
		.max_ns = random_count(),
		.p50_ns = random_count(),
		.p99_ns = random_count(),
		.nic_clock = random_chance(0.5),
	};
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
		vec_push(&snapshot->incasts, { .node = random_name(arena, ""),
					       .port = random_name(arena, ""),
					       .destination = random_address(),
					       .seen_by = random_below(SAMPLE_SOURCES),
					       .collision = random_chance(0.3),
					       .agent = random_address(),
					       .ifindex = random_count(),
					       .ttl = 60,
					       .time_ms = random_count(),
					       .bps = 3e11,
					       .speed_bps = 4e11,
					       .marked = 0.25,
					       .drops = random_count(),
					       .queue = random_below(3),
					       .source_count = 1,
					       .flow_count = 1,
					       .flows_in_all = random_count() });

	incast->sources = arena_alloc(arena, sizeof(*incast->sources));
	incast->sources[0] =
		(struct incast_source){ random_address(), random_name(arena, ""), 1e11, 1e9 };
	incast->flows = arena_alloc(arena, sizeof(*incast->flows));
	incast->flows[0] = (struct incast_flow){
		.source = random_address(),
		.destination = random_chance(0.5) ? incast->destination : random_address(),
		.qp = random_count(),
		.source_port = 1,
		.destination_port = 4791,
		.bps = 8e10,
		.hops = arena_alloc(arena, 2 * sizeof(struct incast_hop)),
		.hop_count = 2,
	};
	for (size_t i = 0; i < 2; i++)
		incast->flows[0].hops[i] = (struct incast_hop){
			.node = random_name(arena, ""),
			.port = "p",
			.from_node = "before",
			.from_port = "q",
			.agent = random_address(),
			.ifindex = random_count(),
			.ttl = 64 - i,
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

static void add_port(struct snapshot *snapshot, size_t number)
{
	struct arena *arena = &snapshot->arena;
	const char *name = random_name(arena, arena_printf(arena, ":p%zu", number));
	struct neighbour neighbour = { .node = random_name(arena, ""),
				       .port = "p",
				       .chassis = "c",
				       .by_sid = random_chance(0.5) };
	struct ib_port *ib_port =
		vec_push(&snapshot->ib_ports, { .name = name,
						.state = random_below(IB_STATES),
						.expected_fabric = random_name(arena, ""),
						.expected_up = random_chance(0.5),
						.answer = random_below(IB_ANSWERS),
						.master = random_count(),
						.changes = random_count() });

	ib_port_add_manager(ib_port,
			    (struct ib_manager){ .guid = random_count(),
						 .priority = random_below(16),
						 .role = random_below(IB_ROLES) },
			    arena);
	vec_push(&snapshot->ports, { .name = name,
				     .nic = "nic",
				     .no_carrier = random_chance(0.5),
				     .neighbour = neighbour });
	vec_push(&snapshot->stalls,
		 { .port = name, .message = random_name(arena, ""), .cure = "cure" });
	vec_push(&snapshot->dead_far_leaves, { .port = name,
					       .ingress = random_name(arena, ":in"),
					       .egress = random_name(arena, ":out"),
					       .lost = random_count(),
					       .since_ms = random_count(),
					       .never_answered = random_chance(0.5) });
	vec_push(&snapshot->queue_pairs, { .address = "10.0.0.1",
					   .numbers = "17-20,33",
					   .job = name,
					   .pid = random_count() });
	vec_push(&snapshot->nics, { .device = name,
				    .interface = "eth1",
				    .totals = { random_count(), NIC_ABSENT },
				    .recent = { random_count() },
				    .recent_ms = random_count() });
}

static void add_link_end(struct snapshot *snapshot, size_t number)
{
	struct arena *arena = &snapshot->arena;
	struct link_end end =
		link_end_named(random_name(arena, arena_printf(arena, ":p%zu", number)),
			       random_below(END_PROMETHEUS + 1));

	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if (random_chance(0.7))
			end.totals[counter] = end.recent[counter] = random_count();
	/* Metrics have only totals, and recent errors decide whether they show the lanes. */
	end.recent[LINK_lost_codewords] = end.recent[LINK_fcs_errors] = 0;
	end.recent_ms = random_count();
	end.speed_bps = random_count();
	end.serial = random_name(arena, "");
	end.settings[random_below(SETTING_COUNT)] = random_name(arena, "");
	end.fec_histogram[random_below(FEC_BINS)] = random_count();
	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++) {
		for (size_t lane = 0; lane < 4; lane++)
			end.light.now[gauge][lane] = 100000 + random_below(500000);
		end.light.low[gauge] = random_below(150000);
		end.light.high[gauge] = 900000;
	}
	light_keep_first(&end.light);
	end.light.temperature_mc = random_below(90000);
	end.weakest_rx_nw = light_weakest_rx_nw(&end.light);
	end.feeds = arena_alloc(arena, sizeof(*end.feeds));
	end.feeds[0] = random_name(arena, ":p");
	end.feed_count = random_below(2);
	vec_push(&snapshot->link_ends, end);
}

static void fill_randomly(struct snapshot *snapshot)
{
	*snapshot = (struct snapshot){ "h1", random_count(), random_count() };
	for (size_t count = random_below(6); count--;)
		add_path(snapshot);
	for (size_t count = random_below(3); count--;) {
		add_incast(snapshot);
		add_port(snapshot, count);
		add_link_end(snapshot, count);
		snapshot->sampling.by[random_below(SAMPLE_SOURCES)] =
			(struct coverage){ .senders = 1,
					   .sample_rate = random_count(),
					   .shortest_ns = random_count(),
					   .received = random_count() };
	}
}

static void json_round_trips(void **state)
{
	for (int round = 0; round < 300; round++) {
		AUTO_SNAPSHOT struct snapshot snapshot = {};
		AUTO_FREE char *first = NULL, *second = NULL;
		const struct snapshot_sink sink = { .take = write_again,
						    .skip = refuse,
						    .context = &second };

		fill_randomly(&snapshot);
		first = written(&snapshot);
		assert_ok(snapshots_gather(file_with_text(first), &sink));
		assert_string_equal(second, first);
	}
}

static char *exposed(const struct snapshot *snapshot)
{
	struct exposition exposition;
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	exposition_begin(&exposition, out, true);
	snapshot_expose(snapshot, &exposition);
	exposition_end(&exposition);
	fclose(out);
	return text;
}

static void take_metrics(const char *text, struct snapshot *snapshot)
{
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	CLEANUP(record_index_free) struct record_index index = {};
	const struct doc *doc;

	json_parser_begin(parser, "metrics", 1);
	assert_int_equal(json_parser_feed(parser, text, strlen(text), &doc), 1);
	doc_for_each(sample, doc_find(doc, "metrics")) {
		const struct series series = { .name = doc_text(sample, "name"),
					       .value = strtod(doc_text(sample, "value"), NULL),
					       .labels = doc_find(sample, "labels") };

		assert_null(
			schema_take(&snapshot_schema, &series, snapshot, &index, &snapshot->arena));
	}
}

static void metrics_round_trip(void **state)
{
	for (int round = 0; round < 100; round++) {
		AUTO_SNAPSHOT struct snapshot snapshot = {}, again = { .node = "h1" };
		AUTO_FREE char *first = NULL, *second = NULL;

		fill_randomly(&snapshot);
		/* Incasts have a schema and a query of their own: see prometheus_history.sh. */
		snapshot.incasts.count = 0;
		first = exposed(&snapshot);
		take_metrics(first, &again);
		second = exposed(&again);
		assert_string_equal(second, first);
	}
}

RUN_TESTS(TEST(json_round_trips), TEST(metrics_round_trip))
