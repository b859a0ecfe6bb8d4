// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fabrics that misbehave although their hardware is sound. Rates and delays are assumptions. */
#include <math.h>

#include "selftests/sim/scenario.h"

#define NS_PER_METRE 5
/* The wait in a full queue: a few megabytes at 400G. */
#define FULL_QUEUE_NS (100 * US)

#define for_each_port(port, fabric) \
	for (uint32_t port = 0; port < (fabric)->topology->ports.count; port++)

/* Every scenario starts from this. */
void add_ordinary_life(struct fabric *fabric)
{
	add_condition(fabric, "ordinary life", NULL);
	for_each_link_in(link, fabric, TIER_ANY)
		fabric_impair_link(fabric, link,
				   (struct impairment){
					   .loss = random_magnitude(1e-8, 1e-6),
					   .delay_ns = NS_PER_METRE * (2 + random_below(50)),
					   .jitter_ns = 100,
				   });
}

static void quiet(struct fabric *fabric)
{
}

static struct impairment overflow(uint64_t period_ns, uint64_t length_ns, double loss)
{
	return (struct impairment){
		.bursts = { .period_ns = period_ns, .length_ns = length_ns, .ramp_ns = 2 * MS },
		.loss = loss,
		.delay_ns = (uint64_t)(FULL_QUEUE_NS * random_between(0.5, 2)),
	};
}

void add_rare_overflows(struct fabric *fabric)
{
	add_condition(fabric, "rare overflows", NULL);
	for_each_port(port, fabric)
		fabric_impair_port(fabric, port, overflow(600 * SECONDS, 4 * MS, 1));
}

static void add_link_condition(struct fabric *fabric, const char *what, uint32_t link)
{
	struct cause *cause = add_condition(fabric, what, NULL);

	vec_push(&cause->links, link);
}

static void congest_uplink(struct fabric *fabric, struct impairment impairment)
{
	uint32_t link = pick_link(fabric, TIER_UPLINKS);

	add_link_condition(fabric, "congested uplink", link);
	fabric_impair_port(fabric, fabric->topology->links.items[link].ends[random_below(2)],
			   impairment);
}

void add_congested_uplinks(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 31); left; left--)
		congest_uplink(fabric, overflow(500 * MS, 3 * MS, 0.5));
}

static void microbursts(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 31); left; left--) {
		struct impairment impairment = overflow(50 * MS, 100 * US, 0.5);

		impairment.bursts.ramp_ns = 400 * US;
		congest_uplink(fabric, impairment);
	}
}

/* A collective overflows many uplinks at the same moments. */
static void collective(struct fabric *fabric)
{
	uint64_t key = 1 + random_below(UINT64_MAX);

	for (uint32_t left = scaled(fabric, 200); left; left--) {
		struct impairment impairment = overflow(SECONDS, 20 * MS, 0.05);

		impairment.bursts.key = key;
		congest_uplink(fabric, impairment);
	}
}

static void add_incasts(struct fabric *fabric, uint64_t period_ns, uint64_t length_ns, double loss)
{
	for (uint32_t left = scaled(fabric, 80); left; left--) {
		uint32_t link = pick_link(fabric, TIER_HOST_LINKS);
		struct impairment impairment = overflow(period_ns, length_ns, loss);

		impairment.recorded = true;
		add_link_condition(fabric, "incast", link);
		fabric_impair_port(fabric, leaf_end(fabric, link), impairment);
	}
}

static void rare_incasts(struct fabric *fabric)
{
	add_incasts(fabric, 8 * SECONDS, 10 * MS, 0.3);
}

static void frequent_incasts(struct fabric *fabric)
{
	add_incasts(fabric, 500 * MS, 5 * MS, 0.3);
}

static void total_incasts(struct fabric *fabric)
{
	add_incasts(fabric, 3 * SECONDS, 10 * MS, 1);
}

/* Returns the loss that it drew. */
static double lose_about(struct fabric *fabric, uint32_t link, double loss)
{
	loss *= random_magnitude(0.67, 1.5);
	fabric_impair_link(fabric, link, (struct impairment){ .loss = loss });
	return loss;
}

static void lossy_uplinks(struct fabric *fabric)
{
	struct cause *cause = add_condition(fabric, "all uplinks", "tier_lossy");
	double sum = 0, links = 0;

	for_each_link_in(link, fabric, TIER_UPLINKS) {
		sum += lose_about(fabric, link, 0.002);
		links++;
	}
	cause->loss = sum / links;
	for (uint32_t left = scaled(fabric, 5); left; left--)
		add_lossy_link(fabric, pick_link(fabric, TIER_HOST_LINKS), 0.002, 0);
}

static void lossy_plane(struct fabric *fabric)
{
	const struct topology *topology = fabric->topology;
	AUTO_FREE uint32_t *planes = topology_planes(topology, CABLES_ALL);
	uint32_t plane = planes[pick_node(fabric, ROLE_SPINE)];
	struct cause *cause = add_condition(fabric, "one plane", "tier_lossy");
	double sum = 0, links = 0;

	for_each_link_in(link, fabric, TIER_ANY)
		if (planes[topology->ports.items[leaf_end(fabric, link)].node] == plane) {
			sum += lose_about(fabric, link, 0.0005);
			links++;
		}
	cause->loss = sum / links;
}

static void lossy_everywhere(struct fabric *fabric)
{
	add_condition(fabric, "every link", "tier_lossy")->loss = 0.005;
	for_each_link_in(link, fabric, TIER_ANY)
		fabric_impair_link(fabric, link, (struct impairment){ .loss = 0.005 });
}

static void standing_queues(struct fabric *fabric)
{
	add_condition(fabric, "standing queues", NULL);
	for_each_port(port, fabric)
		if (!port_is_host(fabric->topology, port) && random_chance(0.1))
			fabric_impair_port(fabric, port,
					   (struct impairment){
						   .delay_ns = random_time(5 * US, 60 * US),
						   .jitter_ns = 2 * US,
					   });
}

void add_passing_queues(struct fabric *fabric)
{
	add_condition(fabric, "passing queues", NULL);
	for_each_port(port, fabric)
		if (!port_is_host(fabric->topology, port) && random_chance(0.5))
			fabric_impair_port(fabric, port, overflow(200 * MS, 4 * MS, 0));
}

/* PFC holds a port's traffic without dropping any, at times for longer than a probe's timeout. */
static void pauses(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 40); left; left--) {
		uint64_t pause_ns = (uint64_t)random_magnitude(1 * MS, 150 * MS);
		struct impairment pause = overflow(4 * SECONDS, pause_ns, 0);

		pause.delay_ns = pause_ns;
		congest_uplink(fabric, pause);
	}
}

static void add_host_condition(struct fabric *fabric, const char *kinds,
			       struct impairment impairment)
{
	uint32_t host = pick_node(fabric, ROLE_HOST);
	struct cause *cause = add_condition(fabric, "host", kinds);

	cause->has_node = true;
	cause->node = host;
	fabric_impair_node(fabric, host, impairment);
}

static void late_hosts(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 51); left; left--)
		add_host_condition(fabric, NULL,
				   (struct impairment){ .delay_ns = random_time(100 * US, 280 * US),
							.jitter_ns = 10 * US });
}

static void lossy_hosts(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 3); left; left--)
		add_host_condition(fabric, "host_lossy",
				   (struct impairment){ .loss = random_between(0.0003, 0.001) });
}

static void slow_cpus(struct fabric *fabric)
{
	for (uint32_t host = 0; host < fabric->topology->nodes.count; host++)
		if (random_chance(0.2))
			fabric->hosts[host] = (struct host_traits){
				.missed_ticks = random_between(0, 0.3),
				.stalls_per_tick = 2e-4,
				.slowness = 1 + random_below(3),
			};
}

static void held_queues(struct fabric *fabric)
{
	for (uint32_t host = 0; host < fabric->topology->nodes.count; host++)
		if (random_chance(0.2))
			fabric->hosts[host].queue_holds = (struct bursts){
				.period_ns = random_time(100 * MS, SECONDS),
				.length_ns = 4 * MS,
				.key = random_below(UINT64_MAX),
			};
}

static void rebooted_hosts(struct fabric *fabric)
{
	add_condition(fabric, "reboots", NULL);
	for (uint32_t left = scaled(fabric, 26); left; left--) {
		uint32_t host = pick_node(fabric, ROLE_HOST);
		uint64_t boot_ns = random_time(2 * SECONDS, FIRST_SNAPSHOT_NS - SECONDS);

		if (fabric->hosts[host].boot_ns)
			continue;
		fabric->hosts[host].boot_ns = boot_ns;
		fabric_impair_node(
			fabric, host,
			(struct impairment){ .from_ns = ONSET_NS, .until_ns = boot_ns, .loss = 1 });
	}
}

static void hosts_off(struct fabric *fabric)
{
	add_condition(fabric, "hosts off", NULL);
	for (uint32_t left = scaled(fabric, 8); left; left--)
		switch_host_off(fabric, pick_node(fabric, ROLE_HOST),
				random_chance(0.5) ? 0 : random_time(ONSET_NS, 8 * SECONDS));
}

static void rack_off(struct fabric *fabric)
{
	uint32_t leaf = pick_node(fabric, ROLE_LEAF);

	add_condition(fabric, "rack off", NULL);
	for_each_cabled_port(port, fabric->topology, leaf)
		if (port_is_host(fabric->topology, port_peer(fabric->topology, port)))
			switch_host_off(fabric, port_peer_node(fabric->topology, port), ONSET_NS);
}

static void separate_tenants(struct fabric *fabric)
{
	add_condition(fabric, "tenants", NULL);
	for (uint32_t node = 0; node < fabric->topology->nodes.count; node++)
		if (fabric->topology->nodes.items[node].role == ROLE_SPINE)
			fabric_impair_node(fabric, node,
					   (struct impairment){ .from_ns = ONSET_NS,
								.loss = 1,
								.selector = SELECT_TENANTS });
}

static void long_cables(struct fabric *fabric)
{
	add_condition(fabric, "cables", NULL);
	for_each_link_in(link, fabric, TIER_ANY) {
		uint64_t delay_ns = (uint64_t)(NS_PER_METRE * random_magnitude(2, 2000));

		fabric_impair_link(fabric, link, (struct impairment){ .delay_ns = delay_ns });
	}
}

/* The median is 1e-6, and 95% of the links lie within a factor of ten of it. */
static void log_normal_background(struct fabric *fabric)
{
	add_condition(fabric, "background", NULL);
	for_each_link_in(link, fabric, TIER_ANY) {
		double normal = sqrt(-2 * log(random_unit())) * cos(2 * M_PI * random_unit());

		fabric_impair_link(fabric, link,
				   (struct impairment){ .loss = 1e-6 * pow(10, normal / 2) });
	}
}

static void busy_day(struct fabric *fabric)
{
	add_passing_queues(fabric);
	add_rare_overflows(fabric);
	add_congested_uplinks(fabric);
	rare_incasts(fabric);
	late_hosts(fabric);
	slow_cpus(fabric);
	hosts_off(fabric);
}

#define HEALTHY(...) SCENARIO(CRITERION_HEALTHY, __VA_ARGS__)

const struct scenario healthy_scenarios[] = {
	HEALTHY("quiet", quiet, "Nothing happens"),
	HEALTHY("rare-overflows", add_rare_overflows,
		"Every port overflows for 4 ms once in 10 minutes"),
	HEALTHY("congested-uplinks", add_congested_uplinks,
		"3% of uplinks lose half for 3 ms, twice a second"),
	HEALTHY("microbursts", microbursts,
		"3% of uplinks lose half for 100 us, 20 times a second"),
	HEALTHY("collective", collective,
		"A fifth of the uplinks lose 5% for the same 20 ms of each second"),
	HEALTHY("rare-incasts", rare_incasts, "Recorded incasts into 8% of host ports, every 8 s"),
	HEALTHY("frequent-incasts", frequent_incasts, "The same, twice a second"),
	HEALTHY("total-incasts", total_incasts, "The same, with 10 ms of total overflow"),
	HEALTHY("lossy-uplinks", lossy_uplinks,
		"All uplinks lose near 0.2%, and a few bad host links 0.2%"),
	HEALTHY("lossy-plane", lossy_plane, "One plane's links lose near 0.05%"),
	HEALTHY("lossy-everywhere", lossy_everywhere, "Every link loses 0.5%"),
	HEALTHY("standing-queues", standing_queues,
		"Standing queues of 5 to 60 us on a tenth of the ports"),
	HEALTHY("passing-queues", add_passing_queues,
		"Half the ports queue for 4 ms, five times a second, and drop nothing"),
	HEALTHY("pauses", pauses, "PFC pauses of 1 to 150 ms on 4% of uplinks"),
	HEALTHY("late-hosts", late_hosts, "A tenth of the hosts wake 100 to 300 us late"),
	HEALTHY("lossy-hosts", lossy_hosts, "A few hosts drop 0.03 to 0.1% on all ports"),
	HEALTHY("slow-cpus", slow_cpus, "A fifth of the hosts miss ticks and stall"),
	HEALTHY("held-queues", held_queues,
		"A fifth of the hosts leave each receive queue for 4 ms, 1 to 10 times a second"),
	HEALTHY("long-cables", long_cables, "Cables of 2 m to 2 km"),
	HEALTHY("log-normal", log_normal_background, "Background loss from 1e-7 to 1e-5"),
	HEALTHY("rack-off", rack_off, "A rack is off"),
	HEALTHY("tenants", separate_tenants,
		"New ACLs on the spines keep half the leaves from the other half"),
	HEALTHY("busy-day", busy_day, "Queues, overflows, incasts, and slow and absent hosts"),
	HEALTHY("ecmp-reboots", rebooted_hosts, "ECMP: 5% of hosts have just rebooted",
		.ecmp = true),
	HEALTHY("ecmp-hosts-off", hosts_off, "ECMP: a few hosts are off", .ecmp = true),
	HEALTHY("ecmp-rack-off", rack_off, "ECMP: a rack is off", .ecmp = true),
	HEALTHY("ecmp-congested", add_congested_uplinks,
		"ECMP: 3% of uplinks lose half for 3 ms, twice a second", .ecmp = true),
	{},
};
