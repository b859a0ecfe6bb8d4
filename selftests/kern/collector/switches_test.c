// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* sFlow as switches really send it, through the native build and through BPF on a test's clock. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <math.h>

#include "kern/native.h"
#include "loader/base/clock.h"
#include "loader/instance/collector_table.h"
#include "loader/instance/objects.h"
#include "loader/net/library.h"
#include "selftests/support/engine.h"
#include "selftests/support/switch_model.h"
#include "selftests/support/test.h"
#include "user/analysis/incast.h"
#include "user/collect/coverage.h"
#include "user/collect/incast.h"
#include "user/collect/traffic.h"
#include "user/fabric/import/import.h"
#include "user/render/text/coverage.h"
#include "user/tools/attach/switch_ports.h"

#define CLOCKED_OBJECT "build/selftests/support/clocked.bpf.o"
#define TARGET 200
#define PORT 9

static struct switch_model model;
static struct {
	struct instance *instance;
	struct bpf_object *object;
	struct topology *topology;
	uint64_t start_ns;
	incasts_t incasts;
	agents_t agents;
	struct sampling_coverage sampling;
	struct traffic traffic;
	struct arena arena;
} seen;

static void deliver(const struct bytes *frame, double time_s)
{
	uint64_t now_ns = seen.start_ns + (uint64_t)(time_s * 1e9);
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame->data, .data_size_in = frame->len);

	if (seen.instance->native) {
		seen.instance->native->now_ns = now_ns;
		fp_native_receive(seen.instance->native,
				  &(struct fp_native_frame){ .data = frame->data,
							     .len = frame->len,
							     .ifindex = ENGINE_IFINDEX });
		return;
	}
	seen.instance->maps.config->attached_ns = now_ns;
	assert_int_equal(bpf_prog_test_run_opts(object_program_fd(seen.object, NULL), &run), 0);
}

static void load_clocked(uint32_t flow_capacity)
{
	require_root();
	seen.instance = instance_new("unpinned", 1);
	seen.instance->maps.flow_capacity = flow_capacity;
	assert_ok(instance_create_maps(seen.instance));
	library_listen();
	seen.object = bpf_object__open_file(CLOCKED_OBJECT, NULL);
	check(seen.object, "cannot open " CLOCKED_OBJECT);
	for (enum map_id id = 0; id < MAP_COUNT; id++)
		assert_ok(bpf_map__reuse_fd(bpf_object__find_map_by_name(seen.object, map_name(id)),
					    seen.instance->fds[id]));
	assert_ok(object_load(seen.object));
}

static int end(void **state)
{
	object_close(&seen.object);
	instance_close(&seen.instance);
	topology_free(&seen.topology);
	vec_free(&seen.incasts);
	vec_free(&seen.agents);
	traffic_free(&seen.traffic);
	arena_free(&seen.arena);
	memset(&seen, 0, sizeof(seen));
	return 0;
}

/* Starts a collector with --speed 400G, and a switch that samples 1 in `rate`. */
static void begin_with(enum engine_kind kind, uint32_t rate, const char *topology)
{
	struct request request = {
		.node = "h1",
		.settings = settings_default(),
		.port_count = 1,
		.ports[0].link = { "eth1", ENGINE_IFINDEX },
		.collection = { .sflow.count = 1,
				.speed_bps = MODEL_PORT_BPS,
				.max_flows = FP_LOCAL_FLOWS },
	};

	if (topology) {
		assert_ok(topology_load(file_with_text(topology), &seen.topology));
		collection_declare(seen.topology, &request.collection);
	}
	if (kind == ENGINE_NATIVE)
		seen.instance = instance_new_native(1, FP_LOCAL_FLOWS);
	else
		load_clocked(FP_LOCAL_FLOWS);
	configure(seen.instance, &request);
	collection_free(&request.collection);
	/*
	 * Far ahead of the real clock, so that no agent seems silent however slowly the test runs.
	 */
	seen.start_ns = (monotonic_ns() / (86400 * FP_NS_PER_S) + 2) * 86400 * FP_NS_PER_S;
	if (kind == ENGINE_NATIVE)
		seen.start_ns = 86400 * FP_NS_PER_S;
	/* The detector is statistical, so each scene has the same chances in every run. */
	random_seed(1);
	model = (struct switch_model){ .agent = 1, .rate = rate, .deliver = deliver };
}

static void begin(enum engine_kind kind, uint32_t rate)
{
	begin_with(kind, rate, NULL);
}

/* Reads what a report would. Returns how many incasts and collisions there are. */
static size_t look(void)
{
	seen.incasts.count = seen.agents.count = seen.traffic.flows.count = 0;
	incasts_collect(seen.instance, 0, UINT64_MAX, &seen.arena, &seen.incasts);
	vec_for_each(incast, &seen.incasts)
		if (seen.topology)
			incast_name(incast, seen.topology);
	incasts_merge(&seen.incasts, &seen.arena);
	agents_collect(seen.instance, &seen.arena, &seen.agents);
	sampling_coverage_collect(seen.instance, &seen.sampling);
	assert_ok(traffic_collect(seen.instance, &seen.traffic));
	return seen.incasts.count;
}

static const struct coverage *coverage(void)
{
	return &seen.sampling.by[SAMPLE_SOURCE_SFLOW];
}

static const char *claim(void)
{
	return coverage_text(&seen.sampling, SAMPLE_SOURCE_SFLOW, &seen.arena);
}

/* There is one incast, to the target, and its bounds hold the truth with some room for chance. */
static const struct incast *the_incast(double load, size_t sources)
{
	const struct incast *incast;

	assert_int_equal(look(), 1);
	incast = seen.incasts.items;
	assert_false(incast->collision);
	assert_int_equal(incast->destination.bytes[15], TARGET);
	assert_int_equal(incast->source_count, sources);
	assert_between(incast->bps, load * MODEL_PORT_BPS - 1.5 * incast->error_bps,
		       load * MODEL_PORT_BPS + 1.5 * incast->error_bps);
	return incast;
}

static double flow_load(double seconds)
{
	double bytes = 0;

	vec_for_each(flow, &seen.traffic.flows)
		bytes += (double)flow->bytes;
	return 8 * bytes / seconds / MODEL_PORT_BPS;
}

static void a_default_rate_is_judged_and_a_better_one_advised(enum engine_kind kind)
{
	begin(kind, 1 << 20);
	model_add_senders(&model, 7, TARGET, PORT, 0.95);
	model_run(&model, 60);
	assert_between(the_incast(0.95, 7)->duration_ms, 55000, 63000);
	assert_contains(claim(), "incasts of 42 s or longer are seen");
	assert_int_equal(seen.agents.items[0].shortfalls, SHORTFALL_SPARSE);
	assert_contains(seen.agents.items[0].advice[0], "sample 1 in 120,000");

	/* The advice keeps its promise. */
	model.rate = 120000;
	model_set_load(&model, PORT, 0.1);
	model_run(&model, 240);
	assert_int_equal(look(), 1);
	assert_int_equal(seen.agents.items[0].shortfalls, 0);
	model_set_load(&model, PORT, 1);
	model_run(&model, 5);
	assert_int_equal(look(), 2);
}

/* Stale counters show such an incast only in every fifth poll. */
static void short_polls_do_not_cut_a_long_incast_into_pieces(enum engine_kind kind)
{
	begin(kind, 1 << 20);
	model.poll_s = 2;
	model.flush_s = 0.25;
	model_add_senders(&model, 4, TARGET, PORT, 0.95);
	model_run(&model, 60);
	assert_between(the_incast(0.95, 4)->duration_ms, 55000, 63000);
}

static void counters_show_what_a_policer_hides(enum engine_kind kind)
{
	const struct incast *incast;

	begin(kind, 8192);
	model.policer = 300;
	model.poll_s = 5;
	model_add_senders(&model, 3, TARGET, PORT, 0.98);
	model_run(&model, 20);
	incast = the_incast(0.98, 3);
	assert_true(incast->by_counters && !incast->speed_assumed);
	assert_between(incast->arrived, 0.15, 0.22);
	assert_between(coverage()->arrived, 0.15, 0.22);
	assert_between(coverage()->shortest_ns / 1e9, 9.9, 10.1);
	assert_contains(claim(), "by the ports' counters; only");
	assert_int_equal(seen.agents.items[0].shortfalls, SHORTFALL_LOSS);
	assert_between(flow_load(20), 0.85, 1.1);
}

static void a_policer_that_lets_go_raises_no_alarm(enum engine_kind kind)
{
	begin(kind, 20000);
	model.policer = 500;
	model.poll_s = 5;
	model.real_pool = true;
	model_add_senders(&model, 8, TARGET, PORT, 0.6);
	for (uint32_t port = 10; port < 20; port++)
		model_add_senders(&model, 1, TARGET + port, port, 1);
	model_run(&model, 12);
	for (uint32_t port = 10; port < 20; port++)
		model_set_load(&model, port, 0);
	model_run(&model, 12);
	assert_int_equal(look(), 0);
}

static void a_real_pool_makes_up_for_a_policer_without_counters(enum engine_kind kind)
{
	begin(kind, 8192);
	model.policer = 300;
	model.real_pool = true;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_run(&model, 10);
	assert_false(the_incast(0.95, 3)->by_counters);
	assert_between(coverage()->arrived, 0.15, 0.23);
	assert_between(coverage()->shortest_ns / 1e9, 2.5, 2.8);
	assert_between(flow_load(10), 0.9, 1);
}

static void a_hidden_policer_gets_no_all_clear(enum engine_kind kind)
{
	begin(kind, 8192);
	model.policer = 300;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_run(&model, 4);
	assert_int_equal(look(), 0);
	assert_contains(claim(), "unless a policer takes samples");
	assert_int_equal(seen.agents.items[0].shortfalls, SHORTFALL_NO_COUNTERS);

	/* Counters show the loss, but without output ports they cannot show the incast. */
	model.poll_s = 5;
	model.no_output_port = true;
	model_run(&model, 11);
	assert_int_equal(look(), 0);
	assert_contains(claim(), "no incast can be seen");
	assert_int_equal(seen.agents.items[0].shortfalls, SHORTFALL_LOSS | SHORTFALL_NO_PORT);
}

static void one_sender_after_another_is_no_incast(enum engine_kind kind)
{
	begin(kind, 8192);
	model.policer = 100;
	model.poll_s = 5;
	model_add_senders(&model, 2, TARGET, PORT, 0);
	for (int turn = 0; turn < 10; turn++) {
		model.streams[turn % 2].load = 1;
		model.streams[!(turn % 2)].load = 0;
		model_run(&model, 1.7);
	}
	assert_int_equal(look(), 0);
}

static void stale_counters_do_not_make_a_busy_port_full(enum engine_kind kind)
{
	begin(kind, 8192);
	model.policer = 100;
	model.poll_s = 1.3;
	model_add_senders(&model, 3, TARGET, PORT, 0.6);
	model_run(&model, 30);
	assert_int_equal(look(), 0);
}

static void with_no_output_port_the_destination_is_judged(enum engine_kind kind)
{
	begin(kind, 20000);
	model.no_output_port = true;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_add_senders(&model, 3, TARGET + 1, PORT + 1, 0.6);
	model_run(&model, 2);
	assert_true(the_incast(0.95, 3)->speed_assumed);
	assert_int_equal(seen.incasts.items[0].ifindex, 0);
}

#define LEAF(more)                                                       \
	"version: 1\nnodes:\n  leaf1: {role: leaf" more "}\n"            \
	"  h1: {role: host, ports: {eth1: {addresses: [10.0.0.200]}}}\n" \
	"links:\n  - {endpoints: [\"h1:eth1\", \"leaf1:Ethernet8\"], speed: 400G}\n"

/* SONiC as it ships, but for the rate. */
static void the_topology_gives_the_port_and_so_its_counters(enum engine_kind kind)
{
	begin_with(kind, 8192, LEAF(", agent: 172.16.0.1, ports: {Ethernet8: {ifindex: 9}}"));
	model.no_output_port = true;
	model.policer = 300;
	model.poll_s = 5;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_run(&model, 16);
	assert_string_equal(incast_place_text(the_incast(0.95, 3), &seen.arena), "leaf1:Ethernet8");
	assert_int_equal(coverage()->unjudged, 0);
}

static void a_switch_names_itself_and_its_ports(enum engine_kind kind)
{
	begin_with(kind, 20000, LEAF(""));
	model.host_name = "LEAF1.example.net";
	model.sub_agent = 100000;
	model.poll_s = 1;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_run(&model, 4);
	assert_string_equal(incast_place_text(the_incast(0.95, 3), &seen.arena), "leaf1:Ethernet8");
	assert_int_equal(seen.agents.count, 1);
	assert_string_equal(seen.agents.items[0].node, "LEAF1.example.net");
}

static void run_lag(double load, double seconds)
{
	model.lag_members = 2;
	model.poll_s = 1;
	if (!model.stream_count) {
		model_add_senders(&model, 3, TARGET, 1, 0);
		model_add_senders(&model, 3, TARGET, 2, 0);
		model_run(&model, 1.1);
	}
	model_set_load(&model, 1, load);
	model_set_load(&model, 2, load);
	model_run(&model, seconds);
}

static void a_lag_is_judged_only_at_its_members_speed(enum engine_kind kind)
{
	begin(kind, 40000);
	run_lag(0.46, 4);
	assert_int_equal(look(), 0);
	assert_int_equal(seen.agents.items[0].shortfalls, SHORTFALL_NO_SPEED);
	assert_contains(claim(), "not judged");

	model.lag_records = true;
	run_lag(0.46, 4);
	assert_int_equal(look(), 0);
	assert_int_equal(coverage()->unjudged, 0);
	run_lag(0.95, 4);
	assert_int_equal(look(), 1);
	assert_between(seen.incasts.items[0].speed_bps, 2 * MODEL_PORT_BPS, 2 * MODEL_PORT_BPS);
}

static void the_ip_length_corrects_a_short_frame_length(enum engine_kind kind)
{
	begin(kind, 20000);
	model.short_frame_length = true;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	model_run(&model, 2);
	the_incast(0.95, 3);
	assert_between(flow_load(2), 0.88, 1.02);
}

static void each_packet_counts_once_in_any_direction(enum engine_kind kind)
{
	static const enum model_direction directions[] = { MODEL_EGRESS, MODEL_INGRESS, MODEL_BOTH,
							   MODEL_EGRESS, MODEL_INGRESS };

	begin(kind, 40000);
	model_add_senders(&model, 3, TARGET, PORT, 0.55);
	for (size_t i = 0; i < ARRAY_SIZE(directions); i++) {
		model.direction = directions[i];
		model_run(&model, 2);
	}
	assert_int_equal(look(), 0);
	model_set_load(&model, PORT, 0.95);
	model_run(&model, 3);
	assert_int_equal(look(), 1);
}

static void switches_that_share_an_agent_address_are_told_apart(enum engine_kind kind)
{
	static struct switch_model other;

	begin(kind, 20000);
	model.sender = 11;
	other = model;
	other.sender = 12;
	model_add_senders(&model, 3, TARGET, PORT, 0.5);
	model_add_senders(&other, 3, TARGET + 1, PORT, 0.5);
	for (int turn = 0; turn < 200; turn++) {
		model_run(&model, 0.01);
		model_run(&other, 0.01);
	}
	assert_int_equal(look(), 0);
	assert_int_equal(seen.agents.count, 2);
	assert_int_equal(coverage()->lost + coverage()->restarts, 0);
	vec_for_each(agent, &seen.agents) {
		assert_int_equal(agent->shared_address.bytes[15], 1);
		assert_true(agent->shortfalls & SHORTFALL_SHARED_ADDRESS);
	}
}

static void one_switch_may_send_from_several_addresses(enum engine_kind kind)
{
	begin(kind, 20000);
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	for (int turn = 0; turn < 100; turn++) {
		model.sender = 11 + turn % 2;
		model_run(&model, 0.02);
	}
	the_incast(0.95, 3);
	assert_int_equal(seen.agents.count, 1);
}

static void drops_count_for_each_source_from_when_we_listen(enum engine_kind kind)
{
	uint64_t dropped = 0;

	begin(kind, 20000);
	model.agent_drops = 0.5;
	model_add_senders(&model, 3, TARGET, PORT, 0.5);
	for (size_t i = 0; i < model.stream_count; i++)
		model.ports[model.streams[i].input].drops = 1000000;
	model_run(&model, 2);
	look();
	for (size_t i = 0; i < model.stream_count; i++)
		dropped += model.ports[model.streams[i].input].drops - 1000000;
	assert_between(coverage()->dropped, dropped - 20, dropped);
	assert_between(seen.agents.items[0].dropped_before, 3000000, 3000020);
	assert_between(coverage()->arrived, 0.43, 0.57);
	assert_contains(claim(), "no incast can be seen");
}

static void other_traffic_fills_a_port_too(enum engine_kind kind)
{
	begin(kind, 20000);
	model_add_senders(&model, 1, TARGET, PORT, 0.4);
	model.streams[0].tcp = true;
	model_add_senders(&model, 3, TARGET, PORT, 0.58);
	model_add_senders(&model, 3, TARGET + 1, PORT + 1, 1);
	for (size_t i = 4; i < model.stream_count; i++)
		model.streams[i].tcp = true;
	model_run(&model, 3);
	assert_between(the_incast(0.98, 3)->not_roce_bps / MODEL_PORT_BPS, 0.32, 0.48);
}

static void roce_inside_vxlan_has_its_vni(enum engine_kind kind)
{
	begin(kind, 20000);
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	for (size_t i = 0; i < model.stream_count; i++)
		model.streams[i].vni = 5001;
	model_run(&model, 2);
	assert_int_equal(the_incast(0.95, 3)->sources[0].vni, 5001);
	assert_int_equal(seen.incasts.items[0].flows[0].hop_count, 1);
	assert_int_equal(seen.traffic.flows.count, 3);
	assert_int_equal(seen.traffic.flows.items[0].key.vni, 5001);
}

static void headers_too_short_to_tell_are_no_all_clear(enum engine_kind kind)
{
	begin(kind, 20000);
	model.header_len = 64;
	model_add_senders(&model, 3, TARGET, PORT, 0.95);
	for (size_t i = 0; i < model.stream_count; i++)
		model.streams[i].vni = 5001;
	model_run(&model, 1);
	assert_int_equal(look(), 0);
	assert_contains(claim(), "no incast can be seen");
	assert_contains(seen.agents.items[0].advice[0], "cuts headers at 64 bytes");
}

#define BUILD_TEST(function, suffix, kind)                                            \
	{                                                                             \
#function suffix, engine_test, test_reset, end, &(struct engine_test) \
		{                                                                     \
			function, kind                                                \
		}                                                                     \
	}
#define SCENE(function) \
	BUILD_TEST(function, "/native", ENGINE_NATIVE), BUILD_TEST(function, "/xdp", ENGINE_XDP)

RUN_TESTS(SCENE(a_default_rate_is_judged_and_a_better_one_advised),
	  SCENE(short_polls_do_not_cut_a_long_incast_into_pieces),
	  SCENE(counters_show_what_a_policer_hides), SCENE(a_policer_that_lets_go_raises_no_alarm),
	  SCENE(a_real_pool_makes_up_for_a_policer_without_counters),
	  SCENE(a_hidden_policer_gets_no_all_clear), SCENE(one_sender_after_another_is_no_incast),
	  SCENE(stale_counters_do_not_make_a_busy_port_full),
	  SCENE(with_no_output_port_the_destination_is_judged),
	  SCENE(the_topology_gives_the_port_and_so_its_counters),
	  SCENE(a_switch_names_itself_and_its_ports),
	  SCENE(a_lag_is_judged_only_at_its_members_speed),
	  SCENE(the_ip_length_corrects_a_short_frame_length),
	  SCENE(each_packet_counts_once_in_any_direction),
	  SCENE(switches_that_share_an_agent_address_are_told_apart),
	  SCENE(one_switch_may_send_from_several_addresses),
	  SCENE(drops_count_for_each_source_from_when_we_listen),
	  SCENE(other_traffic_fills_a_port_too), SCENE(roce_inside_vxlan_has_its_vni),
	  SCENE(headers_too_short_to_tell_are_no_all_clear))
