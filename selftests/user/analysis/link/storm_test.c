// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Pause storms in a three-tier fabric of 64 hosts. Flows take random ECMP routes. A port passes
 * only as much as the tightest port that its flows go on to, and is paused for the rest of its
 * time.
 */
#include "selftests/support/read_fabric.h"
#include "selftests/support/test.h"

#define SHAPE ((struct read_shape){ .pods = 4, .leaves = 4, .spines = 2, .hosts = 4, .cores = 2 })
#define HOSTS 64
#define MAX_PORTS 256
#define MAX_HOPS 6
#define LONGEST_PAUSE_S 83.9e-6
#define ROUNDS 5

enum agents {
	REQUESTS_SENT,
	REQUESTS_RECEIVED,
	MIXED,
	AGENT_KINDS,
};

struct flow {
	uint32_t ports[MAX_HOPS];
	size_t len;
	double demand;
};

static struct {
	struct read_fabric fabric;
	VEC(struct flow) flows;
	double capacity[MAX_PORTS]; /* the share of its speed that a port's receiver takes */
	double paused[MAX_PORTS], load[MAX_PORTS];
} sim;

static void end(void)
{
	read_fabric_free(&sim.fabric);
	vec_free(&sim.flows);
	memset(&sim, 0, sizeof(sim));
}

static uint32_t port_named(const char *name)
{
	return topology_find_port(sim.fabric.topology, name);
}

/* The ports were made in pairs, those of the hosts' links first. */
static uint32_t host_port(uint32_t host)
{
	return 2 * host;
}

static const char *name_of(uint32_t port)
{
	return port_name(sim.fabric.topology, port);
}

static void add_flow(uint32_t from, uint32_t to, double demand)
{
	const struct topology *topology = sim.fabric.topology;
	struct flow *flow = vec_push(&sim.flows, { .demand = demand });
	uint32_t distances[MAX_PORTS] = {}, queue[MAX_PORTS], tail = 0, node;

	queue[tail++] = topology->ports.items[host_port(to)].node;
	distances[queue[0]] = 1;
	for (uint32_t head = 0; head < tail; head++)
		for_each_cabled_port(port, topology, queue[head])
			if (!distances[port_peer_node(topology, port)])
				distances[queue[tail++] = port_peer_node(topology, port)] =
					distances[queue[head]] + 1;
	for (node = topology->ports.items[host_port(from)].node; distances[node] > 1; flow->len++) {
		size_t choices = 0;

		for_each_cabled_port(port, topology, node)
			if (distances[port_peer_node(topology, port)] < distances[node] &&
			    !random_below(++choices))
				flow->ports[flow->len] = port;
		node = port_peer_node(topology, flow->ports[flow->len]);
	}
}

static uint32_t other_host(uint32_t host)
{
	return (host + 1 + random_below(HOSTS - 1)) % HOSTS;
}

/* Each host sends a little to another, and on a few leaves a healthy flow all but fills a link. */
static void begin(uint32_t spared)
{
	uint32_t shift = 1 + random_below(HOSTS - 1);

	end();
	read_fabric_make(&sim.fabric, SHAPE);
	for (size_t port = 0; port < MAX_PORTS; port++)
		sim.capacity[port] = 1;
	for (uint32_t host = 0; host < HOSTS; host++) {
		add_flow(host, (host + shift) % HOSTS, 0.03);
		if (host % 16 == 0 && host / 4 != spared / 4)
			add_flow(host, host + 1, 0.9);
	}
}

static void solve(void)
{
	double offered[MAX_PORTS] = {}, passes[MAX_PORTS], allowed[MAX_PORTS];

	vec_for_each(flow, &sim.flows)
		for (size_t hop = 0; hop < flow->len; hop++)
			offered[flow->ports[hop]] += flow->demand;
	for (size_t port = 0; port < MAX_PORTS; port++) {
		passes[port] =
			offered[port] > sim.capacity[port] ? sim.capacity[port] / offered[port] : 1;
		allowed[port] = sim.capacity[port] < 1 ? passes[port] : 1;
	}
	for (size_t round = 0; round < MAX_HOPS; round++)
		vec_for_each(flow, &sim.flows)
			for (size_t hop = 0; hop + 1 < flow->len; hop++) {
				uint32_t port = flow->ports[hop];

				allowed[port] = MIN(allowed[port], passes[flow->ports[hop + 1]]);
				passes[port] = MIN(passes[port], allowed[port]);
			}
	vec_for_each(flow, &sim.flows)
		for (size_t hop = 0; hop < flow->len; hop++)
			sim.load[flow->ports[hop]] += flow->demand * passes[flow->ports[0]];
	for (size_t port = 0; port < MAX_PORTS; port++)
		if (allowed[port] < 1)
			sim.paused[port] =
				(1 - MIN(sim.load[port], 1)) * (0.93 + 0.07 * random_unit());
}

/* The two ends of a link are read at different moments. */
static uint64_t counted(double per_second)
{
	return (uint64_t)(per_second * READ_WINDOW_MS / 1000 * (0.97 + 0.03 * random_unit()));
}

/* Even a port that nothing holds up gets a few pauses. */
static double frames_per_s(uint32_t port)
{
	return (sim.paused[port] + 1e-4 * (port % 3)) / LONGEST_PAUSE_S * (2 + port % 7);
}

static void write_counters(enum agents agents, bool with_times)
{
	const struct topology *topology = sim.fabric.topology;

	for (uint32_t port = 0; port < topology->ports.count; port++) {
		struct link_end *own = &sim.fabric.snapshot.link_ends.items[port];
		uint32_t peer = port_peer(topology, port);
		bool swap = agents == MIXED ? topology->ports.items[port].node % 2 :
					      agents == REQUESTS_RECEIVED;
		enum link_counter sent = swap ? LINK_pause_indications : LINK_pause_requests;
		enum link_counter received = swap ? LINK_pause_requests : LINK_pause_indications;

		if (port_is_host(topology, port)) {
			sent = LINK_pauses_sent;
			received = LINK_pauses_received;
			if (with_times)
				own->recent[LINK_pausing_us] = counted(1e6 * sim.paused[peer]);
		} else {
			own->source = END_SFLOW;
			own->intervals = 2;
			own->recent[LINK_tx_bytes] = counted(sim.load[port] * READ_SPEED_BPS / 8);
		}
		own->recent[sent] = counted(frames_per_s(peer));
		own->recent[received] = counted(frames_per_s(port));
		own->recent[LINK_rx_bytes] = counted(sim.load[peer] * READ_SPEED_BPS / 8);
		if (with_times)
			own->recent[LINK_paused_us] = counted(1e6 * sim.paused[port]);
	}
}

static const struct finding *findings_of(size_t count)
{
	const findings_t *findings = read_fabric_report(&sim.fabric);

	check(findings->count == count, "%zu findings and not %zu: %s / %s", findings->count, count,
	      findings->count ? findings->items[0].message : "",
	      findings->count > 1 ? findings->items[1].message : "");
	return findings->items;
}

static void assert_root(const struct finding *finding, uint32_t port, enum pause_cause cause)
{
	check(finding->kind == KIND_pause_storm && finding->port && !finding->unlocated &&
		      !strcmp(finding->port, name_of(port)) && finding->pause_cause == cause,
	      "the root is %s, but: %s", name_of(port), finding->message);
}

static void assert_victims_are_the_paused(const struct finding *finding)
{
	size_t paused = 0;

	for (size_t port = 0; port < MAX_PORTS; port++)
		paused += sim.paused[port] > 0;
	for (size_t i = 0; i < finding->victim_count; i++)
		check(sim.paused[port_named(finding->victims[i].port)] > 0, "%s is not paused",
		      finding->victims[i].port);
	check(finding->victim_count == paused, "%zu victims of %zu: %s", finding->victim_count,
	      paused, finding->message);
}

static void stall_host(uint32_t host)
{
	sim.capacity[host_port(host) + 1] = 0.01;
	for (int sender = 0; sender < 6; sender++)
		add_flow(other_host(host), host, 0.02);
}

static void crowd_host(uint32_t host)
{
	for (int sender = 0; sender < 3; sender++)
		add_flow(host / 4 * 4 + (host + 1 + sender) % 4, host, 0.7);
	for (int sender = 0; sender < 12; sender++)
		add_flow(other_host(host), host, 0.05);
}

static void a_healthy_fabric_with_full_links_has_no_storm(void **state)
{
	begin(0);
	solve();
	write_counters(MIXED, false);
	findings_of(0);
	end();
}

static void a_pausing_host_is_one_finding_under_either_convention(void **state)
{
	for (int round = 0; round < 2 * AGENT_KINDS * ROUNDS; round++) {
		uint32_t host = random_below(HOSTS);

		begin(host);
		stall_host(host);
		solve();
		write_counters(round / 2 % AGENT_KINDS, round % 2);
		assert_root(findings_of(1), host_port(host), PAUSE_CAUSE_HOST);
		assert_victims_are_the_paused(sim.fabric.report.findings.items);
	}
	end();
}

static void an_incast_is_one_finding_under_either_convention(void **state)
{
	for (int round = 0; round < 2 * AGENT_KINDS * ROUNDS; round++) {
		uint32_t host = random_below(HOSTS);

		begin(host);
		crowd_host(host);
		solve();
		write_counters(round / 2 % AGENT_KINDS, round % 2);
		assert_root(findings_of(1), host_port(host) + 1, PAUSE_CAUSE_INCAST);
		assert_int_not_equal(sim.fabric.report.findings.items->action, ACTION_DRAIN);
		assert_victims_are_the_paused(sim.fabric.report.findings.items);
	}
	end();
}

static void route(double demand, const char *const *ports)
{
	struct flow *flow = vec_push(&sim.flows, { .demand = demand });

	for (; *ports; ports++)
		flow->ports[flow->len++] = port_named(*ports);
}

#define ROUTE(demand, ...) route(demand, (const char *const[]){ __VA_ARGS__, NULL })

static void a_collision_and_a_stalled_host_are_two_findings(void **state)
{
	begin(0);
	sim.flows.count = 0;
	ROUTE(0.9, "h1:p1", "leaf1:p5", "spine1:p3", "leaf3:p1");
	ROUTE(0.9, "h5:p1", "leaf2:p5", "spine1:p3", "leaf3:p2");
	ROUTE(0.9, "h17:p1", "leaf5:p5", "spine3:p2", "leaf6:p1");
	sim.capacity[port_named("leaf6:p1")] = 0.001;
	solve();
	write_counters(REQUESTS_RECEIVED, true);
	assert_root(&findings_of(2)[0], port_named("h21:p1"), PAUSE_CAUSE_HOST);
	assert_root(&findings_of(2)[1], port_named("spine1:p3"), PAUSE_CAUSE_COLLISION);
	assert_int_equal(findings_of(2)[1].victim_count, 4);
	end();
}

static void forget_pauses(enum end_source source)
{
	vec_for_each(each, &sim.fabric.snapshot.link_ends)
		for (enum link_counter counter = LINK_pauses_sent;
		     each->source == source && counter < LINK_COUNTER_COUNT; counter++)
			each->recent[counter] = TOTAL_UNKNOWN;
}

static void with_one_side_of_the_counters_nothing_is_guessed(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		uint32_t host = random_below(HOSTS);

		begin(host);
		stall_host(host);
		solve();
		write_counters(REQUESTS_RECEIVED, true);
		forget_pauses(END_SFLOW);
		assert_root(findings_of(1), host_port(host), PAUSE_CAUSE_HOST);
		assert_contains(findings_of(1)->message, "not all of which could be followed");
		write_counters(REQUESTS_RECEIVED, true);
		forget_pauses(END_HOST);
		assert_true(findings_of(1)->unlocated);
		assert_contains(findings_of(1)->message, "unsettled");

		begin(host);
		crowd_host(host);
		solve();
		write_counters(REQUESTS_SENT, true);
		forget_pauses(END_SFLOW);
		assert_true(findings_of(1)->unlocated);
		assert_contains(findings_of(1)->message, "the root is not in view");
	}
	end();
}

static void a_stopped_cycle_is_a_deadlock_and_a_moving_one_is_not(void **state)
{
	static const char *const stopped[] = { "leaf1:p5",  "spine1:p2", "leaf2:p6",
					       "spine2:p1", "h1:p1",	 "h5:p1" };

	begin(0);
	for (size_t i = 0; i < ARRAY_SIZE(stopped); i++)
		sim.paused[port_named(stopped[i])] = 1;
	write_counters(MIXED, false);
	assert_int_equal(findings_of(1)->kind, KIND_pause_deadlock);
	assert_string_equal(findings_of(1)->port, "leaf1:p5");
	assert_victims_are_the_paused(findings_of(1));
	for (size_t i = 0; i < ARRAY_SIZE(stopped); i++)
		sim.load[port_named(stopped[i])] = 0.05;
	write_counters(MIXED, false);
	read_fabric_report(&sim.fabric);
	vec_for_each(finding, &sim.fabric.report.findings)
		assert_int_equal(finding->kind, KIND_pause_storm);
	assert_true(sim.fabric.report.findings.count);
	end();
}

/* Two hosts under two leaves have stalled, and only its sampled flows say which h9 waits for. */
static void sampled_flows_decide_between_two_roots(void **state)
{
	for (int round = 0; round < 2; round++) {
		const char *feed = round ? "spine1:p1" : "spine1:p2";
		const struct finding *findings;

		begin(0);
		sim.flows.count = 0;
		ROUTE(0.5, "h13:p1", "leaf4:p5", "spine1:p1", "leaf1:p1");
		ROUTE(0.5, "h14:p1", "leaf4:p5", "spine1:p2", "leaf2:p1");
		ROUTE(0.5, "h9:p1", "leaf3:p5", feed, round ? "leaf1:p1" : "leaf2:p1");
		sim.capacity[port_named("leaf1:p1")] = sim.capacity[port_named("leaf2:p1")] = 0.01;
		solve();
		write_counters(REQUESTS_SENT, true);
		read_end(&sim.fabric, "spine1:p3")->feeds = &feed;
		read_end(&sim.fabric, "spine1:p3")->feed_count = 1;
		findings = findings_of(2);
		for (const struct finding *finding = findings; finding < findings + 2; finding++) {
			bool has_h9 = false;

			for (size_t i = 0; i < finding->victim_count; i++)
				has_h9 |= !strcmp(finding->victims[i].port, "h9:p1");
			assert_int_equal(has_h9, !strcmp(finding->node, round ? "h1" : "h5"));
		}
	}
	end();
}

RUN_TESTS(TEST(a_healthy_fabric_with_full_links_has_no_storm),
	  TEST(a_pausing_host_is_one_finding_under_either_convention),
	  TEST(an_incast_is_one_finding_under_either_convention),
	  TEST(a_collision_and_a_stalled_host_are_two_findings),
	  TEST(with_one_side_of_the_counters_nothing_is_guessed),
	  TEST(a_stopped_cycle_is_a_deadlock_and_a_moving_one_is_not),
	  TEST(sampled_flows_decide_between_two_roots))
