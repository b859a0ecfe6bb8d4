// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Faults of hardware, each of which a report should name as one finding. */
#include "selftests/sim/scenario.h"
#include "user/fabric/plan/planner.h"

#define OPTIC_LANES 8
#define ANY_LINK_FAULT "link_down link_flapping link_lossy"
/* The kind is free, as long as one finding lists the links. */
#define ANY_KIND "*"

static const struct impairment dead = { .from_ns = ONSET_NS, .loss = 1 };

static struct impairment outage(uint64_t from_ns, uint64_t until_ns)
{
	return (struct impairment){ .from_ns = from_ns, .until_ns = until_ns, .loss = 1 };
}

static void break_link(struct fabric *fabric, enum tier tier, const char *kinds,
		       struct impairment impairment)
{
	uint32_t link = pick_link(fabric, tier);

	add_link_fault(fabric, link, kinds);
	fabric_impair_link(fabric, link, impairment);
}

static void add_lossy_links(struct fabric *fabric, double least, double most, uint64_t from_ns)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		add_lossy_link(fabric, pick_link(fabric, TIER_ANY), random_magnitude(least, most),
			       from_ns);
}

static void lossy_links(struct fabric *fabric)
{
	add_lossy_links(fabric, 0.002, 0.2, ONSET_NS);
}

static void lossy_links_on_a_busy_day(struct fabric *fabric)
{
	add_passing_queues(fabric);
	add_rare_overflows(fabric);
	add_congested_uplinks(fabric);
	lossy_links(fabric);
}

static void lossy_host_links(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		add_lossy_link(fabric, pick_link(fabric, TIER_HOST_LINKS),
			       random_magnitude(0.005, 0.2), ONSET_NS);
}

static void dead_links(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		break_link(fabric, TIER_ANY, "link_down", dead);
}

static void lost_carrier(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--) {
		struct impairment unplugged = outage(random_time(ONSET_NS, 10 * SECONDS), 0);

		unplugged.no_carrier = true;
		break_link(fabric, TIER_HOST_LINKS, "link_down", unplugged);
	}
}

/* The hosts take their snapshots between 11 and 31 s. */
static void dying_uplinks(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		break_link(fabric, TIER_UPLINKS, ANY_LINK_FAULT,
			   outage(random_time(11 * SECONDS, 26 * SECONDS), 0));
}

static void healing_uplinks(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		break_link(fabric, TIER_UPLINKS, ANY_LINK_FAULT,
			   outage(ONSET_NS, random_time(6 * SECONDS, 21 * SECONDS)));
}

static void short_outages(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--) {
		uint64_t from_ns = random_time(5 * SECONDS, 20 * SECONDS);

		break_link(fabric, TIER_UPLINKS, ANY_LINK_FAULT,
			   outage(from_ns, from_ns + 7 * SECONDS));
	}
}

static enum role leaf_or_spine(void)
{
	return random_chance(0.5) ? ROLE_LEAF : ROLE_SPINE;
}

static void returning_switch(struct fabric *fabric)
{
	uint32_t node = pick_node(fabric, leaf_or_spine());

	add_switch_fault(fabric, node, ANY_KIND);
	for_each_cabled_port(port, fabric->topology, node)
		fabric_impair_link(fabric, fabric->topology->ports.items[port].link,
				   outage(2 * SECONDS, random_time(4 * SECONDS, 10 * SECONDS)));
}

static void break_switch(struct fabric *fabric, enum role role, const char *kinds,
			 struct impairment impairment)
{
	uint32_t node = pick_node(fabric, role);

	add_switch_fault(fabric, node, kinds);
	fabric_impair_node(fabric, node, impairment);
}

static void dead_switch(struct fabric *fabric)
{
	break_switch(fabric, leaf_or_spine(), "switch_not_forwarding", dead);
}

static void lossy_switch(struct fabric *fabric)
{
	break_switch(fabric, leaf_or_spine(), "switch_lossy",
		     (struct impairment){ .loss = random_magnitude(0.001, 0.05) });
}

/* The snapshots are taken 1 to 2 s later. */
static void young_faint_faults(struct fabric *fabric)
{
	add_lossy_links(fabric, 0.005, 0.005, FIRST_SNAPSHOT_NS - SECONDS);
}

static void young_heavy_faults(struct fabric *fabric)
{
	add_lossy_links(fabric, 0.2, 0.2, FIRST_SNAPSHOT_NS - SECONDS);
}

static void add_black_hole(struct fabric *fabric, enum selector selector, double share)
{
	struct impairment hole = dead;

	hole.selector = selector;
	hole.share = share;
	break_switch(fabric, ROLE_SPINE, "switch_black_hole", hole);
}

static void black_hole_of_flows(struct fabric *fabric)
{
	add_black_hole(fabric, SELECT_FLOWS, 0.02);
}

static void black_hole_of_port_pairs(struct fabric *fabric)
{
	add_black_hole(fabric, SELECT_PORT_PAIRS, 0.1);
}

/* Six ordered pairs on average, which the fixed loops of a large spine mostly miss. */
static void black_hole_of_few_pairs(struct fabric *fabric)
{
	uint32_t any_spine = pick_node(fabric, ROLE_SPINE);
	double ports = 0;

	for_each_cabled_port(port, fabric->topology, any_spine)
		ports++;
	add_black_hole(fabric, SELECT_PORT_PAIRS, 6 / (ports * (ports - 1)));
}

static void black_hole_of_leaves(struct fabric *fabric)
{
	uint32_t spine = pick_node(fabric, ROLE_SPINE), ports = 0, wanted;

	add_switch_fault(fabric, spine, "switch_black_hole");
	for_each_cabled_port(port, fabric->topology, spine)
		ports++;
	wanted = MAX(ports / 4, 3);
	for_each_cabled_port(port, fabric->topology, spine)
		if (random_below(ports--) < wanted) {
			fabric_impair_port(fabric, port, dead);
			wanted--;
		}
}

/* Begins one fault of an aligned run of a spine's ports, and returns their links. */
static const struct cause *add_port_group(struct fabric *fabric, uint32_t size)
{
	uint32_t spine = pick_node(fabric, ROLE_SPINE), ports = 0, first, index = 0;
	struct cause *cause = add_switch_fault(fabric, spine, ANY_KIND);

	for_each_cabled_port(port, fabric->topology, spine)
		ports++;
	size = MAX(MIN(size, ports / 2), 1);
	first = size * random_below(ports / size);
	cause->what = "group of ports";
	for_each_cabled_port(port, fabric->topology, spine) {
		if (index >= first && index < first + size)
			vec_push(&cause->links, fabric->topology->ports.items[port].link);
		index++;
	}
	return cause;
}

static void break_port_group(struct fabric *fabric, uint32_t size, struct impairment impairment)
{
	const struct cause *cause = add_port_group(fabric, size);

	impairment.bursts.key = 1 + random_below(UINT64_MAX);
	vec_for_each(link, &cause->links)
		fabric_impair_link(fabric, *link, impairment);
}

static void aging_optic(struct fabric *fabric)
{
	const struct cause *cause = add_port_group(fabric, OPTIC_LANES);

	vec_for_each(link, &cause->links)
		fabric_impair_link(fabric, *link,
				   (struct impairment){ .from_ns = random_time(0, 6 * SECONDS),
							.loss = random_magnitude(0.002, 0.05) });
}

static void dead_optic(struct fabric *fabric)
{
	break_port_group(fabric, OPTIC_LANES, outage(random_time(ONSET_NS, 9 * SECONDS), 0));
}

static struct impairment flaps(double loss)
{
	return (struct impairment){ .from_ns = ONSET_NS,
				    .bursts = { .period_ns = 3 * SECONDS, .length_ns = 600 * MS },
				    .loss = loss };
}

static void flapping_optic(struct fabric *fabric)
{
	break_port_group(fabric, OPTIC_LANES, flaps(1));
}

static void dirty_optic(struct fabric *fabric)
{
	break_port_group(fabric, OPTIC_LANES,
			 (struct impairment){ .from_ns = ONSET_NS, .bit_error_rate = 1e-6 });
}

static void lossy_line_card(struct fabric *fabric)
{
	break_port_group(fabric, 2 * OPTIC_LANES,
			 (struct impairment){ .from_ns = 3 * SECONDS, .loss = 0.03 });
}

static void flapping_links(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		break_link(fabric, TIER_ANY, "link_flapping link_down", flaps(1));
}

static void intermittent_links(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--)
		break_link(fabric, TIER_ANY, ANY_LINK_FAULT, flaps(0.05));
}

static void half_off(struct fabric *fabric)
{
	add_condition(fabric, "hosts off", NULL);
	for (uint32_t node = 0; node < fabric->topology->nodes.count; node++)
		if (fabric->topology->nodes.items[node].role == ROLE_HOST && random_chance(0.5))
			switch_host_off(fabric, node, 0);
	for (uint32_t left = scaled(fabric, 16); left; left--)
		add_lossy_link(fabric, pick_link(fabric, TIER_UPLINKS),
			       random_magnitude(0.005, 0.1), ONSET_NS);
}

/* Makes lossy the own links of the first `count` host ports whose probes leave by the uplink. */
static void spoil_probers(struct fabric *fabric, uint32_t uplink, uint32_t count, double loss)
{
	const struct topology *topology = fabric->topology;
	uint32_t up = leaf_end(fabric, uplink);
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};

	if (planner_new(topology, &planner))
		abort();
	for_each_cabled_port(port, topology, topology->ports.items[up].node) {
		bool probes_it = false;

		if (!count || !port_is_host(topology, port_peer(topology, port)))
			continue;
		planner_plan(planner, port_peer_node(topology, port), &plan);
		vec_for_each(path, &plan.paths)
			probes_it |=
				path->route_len == 8 && path->route[2] == port_name(topology, up);
		if (probes_it)
			add_lossy_link(fabric, topology->ports.items[port].link, loss, ONSET_NS);
		count -= probes_it;
	}
}

static void bad_probers(struct fabric *fabric)
{
	uint32_t uplink = pick_link(fabric, TIER_UPLINKS);

	add_lossy_link(fabric, uplink, 0.005, ONSET_NS);
	spoil_probers(fabric, uplink, 2, 0.05);
}

static void links_in_series(struct fabric *fabric)
{
	uint32_t uplink = pick_link(fabric, TIER_UPLINKS);

	add_lossy_link(fabric, uplink, random_magnitude(0.01, 0.1), ONSET_NS);
	spoil_probers(fabric, uplink, 1, random_magnitude(0.01, 0.1));
}

static void link_under_bad_leaf(struct fabric *fabric)
{
	uint32_t link = pick_link(fabric, TIER_ANY);
	uint32_t leaf = fabric->topology->ports.items[leaf_end(fabric, link)].node;

	add_lossy_link(fabric, link, 0.1, ONSET_NS);
	add_switch_fault(fabric, leaf, "switch_lossy");
	fabric_impair_node(fabric, leaf, (struct impairment){ .from_ns = ONSET_NS, .loss = 0.01 });
}

static void add_bit_errors(struct fabric *fabric, uint32_t count, double rate)
{
	while (count--) {
		uint32_t link = pick_link(fabric, TIER_ANY);

		add_link_fault(fabric, link, "link_lossy link_corrupting");
		fabric_impair_port(
			fabric, fabric->topology->links.items[link].ends[random_below(2)],
			(struct impairment){ .from_ns = WARM_UP_NS, .bit_error_rate = rate });
	}
}

static void faint_loss(struct fabric *fabric)
{
	add_lossy_links(fabric, 0.0002, 0.0002, WARM_UP_NS);
}

static void faint_bit_errors(struct fabric *fabric)
{
	add_bit_errors(fabric, scaled(fabric, 8), 1e-8);
}

static void faintest_faults(struct fabric *fabric)
{
	add_lossy_link(fabric, pick_link(fabric, TIER_ANY), 1e-5, 0);
	add_bit_errors(fabric, 1, 1e-9);
}

/* From the leaf by another spine and another leaf, and the same on the way back. */
static void detours(struct fabric *fabric)
{
	for (uint32_t left = scaled(fabric, 8); left; left--) {
		uint64_t from_ns = random_time(ONSET_NS, 9 * SECONDS);

		break_link(fabric, TIER_UPLINKS, "link_bypassed",
			   (struct impairment){ .from_ns = from_ns, .extra_hops = 2 });
	}
}

#define FAULT(...) SCENARIO(CRITERION_NAMED, __VA_ARGS__)
#define BLACK_HOLE(...) SCENARIO(CRITERION_BLACK_HOLE, __VA_ARGS__, .rounds = 3)
#define FAINT(...) SCENARIO(CRITERION_FAINT, __VA_ARGS__, .rounds = 3)

const struct scenario fault_scenarios[] = {
	FAULT("lossy-links", lossy_links, "Links lose 0.2 to 20%"),
	FAULT("busy-lossy-links", lossy_links_on_a_busy_day,
	      "The same, among queues, overflows and congested uplinks"),
	FAULT("dead-links", dead_links, "Links die and keep their carrier"),
	FAULT("lost-carrier", lost_carrier, "Host links lose their carrier"),
	FAULT("flapping-links", flapping_links, "Links fail for 0.6 s in every 3"),
	FAULT("intermittent-links", intermittent_links, "Links lose 5% for 0.6 s in every 3"),
	FAULT("dead-switch", dead_switch, "A switch forwards nothing"),
	FAULT("lossy-switch", lossy_switch, "A switch loses 0.1 to 5%"),
	FAULT("dying-uplinks", dying_uplinks, "Snapshots over 20 s while uplinks die",
	      .spread_s = 20),
	FAULT("healing-uplinks", healing_uplinks, "Snapshots over 20 s while uplinks heal",
	      .spread_s = 20),
	FAULT("short-outages", short_outages, "Snapshots over 20 s, and outages of 7 s",
	      .spread_s = 20),
	FAULT("returning-switch", returning_switch, "A switch's ports come back over 6 s"),
	FAULT("young-faint", young_faint_faults, "Links have lost 0.5% for 1 to 2 s"),
	FAULT("young-heavy", young_heavy_faults, "Links have lost 20% for 1 to 2 s"),
	FAULT("aging-optic", aging_optic, "An optic's eight lanes age apart"),
	FAULT("dead-optic", dead_optic, "A breakout optic dies"),
	FAULT("flapping-optic", flapping_optic, "A breakout optic flaps"),
	FAULT("dirty-optic", dirty_optic, "A breakout optic has a bit error rate of 1e-6"),
	FAULT("line-card", lossy_line_card, "A line card's 16 ports lose 3%"),
	FAULT("in-series", links_in_series, "A lossy host link leads to a lossy uplink"),
	FAULT("under-bad-leaf", link_under_bad_leaf, "A link loses 10%, and its leaf 1%"),
	FAULT("bad-probers", bad_probers,
	      "An uplink loses 0.5%, and two of its probers' own links 5%"),
	FAULT("detours", detours, "uNs are rerouted round dead uplinks"),
	FAULT("ecmp-host-links", lossy_host_links, "ECMP: host links lose 0.5 to 20%",
	      .ecmp = true),
	FAULT("an-hour", faintest_faults,
	      "A loss of 0.001% and a bit error rate of 1e-9, over an hour", .window_s = 3600,
	      .min_loss = "0.0005%", .largest = SIZE_TINY),
	BLACK_HOLE("hole-flows", black_hole_of_flows, "A spine drops 2% of flows"),
	BLACK_HOLE("hole-pairs", black_hole_of_port_pairs,
		   "A spine drops a tenth of its port pairs"),
	BLACK_HOLE("hole-few-pairs", black_hole_of_few_pairs,
		   "A spine drops about six of its port pairs"),
	BLACK_HOLE("hole-leaves", black_hole_of_leaves,
		   "A spine drops what goes to a quarter of the leaves"),
	SCENARIO(CRITERION_HALF_OFF, "half-off", half_off,
		 "Half the nodes are off, and uplinks lose 0.5 to 10%"),
	FAINT("faint-loss", faint_loss, "Links lose 0.02%"),
	FAINT("faint-bit-errors", faint_bit_errors, "Links have a bit error rate of 1e-8"),
	{},
};
