// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Plans for fabrics of random shapes and sizes, with every probe walked through model switches. */
#include "user/fabric/plan/planner.h"

#include "maps/address.h"
#include "selftests/support/test.h"
#include "user/fabric/generate.h"

struct attention {
	double probes; /* per interval */
	uint32_t hosts;
};

struct packet {
	const struct topology *topology;
	union fp_addr active;
	const union fp_addr *segments;
	size_t segments_left;
};

static bool is_for(const struct packet *packet, const struct sid *sid)
{
	return sid->len && !memcmp(&packet->active, &sid->addr, sid->len / 8);
}

/* RFC 9800: drop the uSID, or at the carrier's end go on to the next. */
static void consume(struct packet *packet, const struct sid *sid, const struct topo_node *owner)
{
	size_t block = packet->topology->block_bits / 8, end = sid->len / 8;

	memmove(packet->active.bytes + block, packet->active.bytes + end, 16 - end);
	memset(packet->active.bytes + 16 - (end - block), 0, end - block);
	if (memcmp(packet->active.bytes + block, (uint8_t[16]){}, 16 - block) != 0)
		return;
	assert_true(packet->segments_left && owner->srh);
	packet->segments_left--;
	packet->active = *packet->segments++;
}

/* The port that a switch sends it out of. Only a neighbour's SID will do. */
static uint32_t switch_packet(struct packet *packet, uint32_t node)
{
	const struct topology *topology = packet->topology;
	const struct topo_node *self = &topology->nodes.items[node];

	if (is_for(packet, &self->sid))
		consume(packet, &self->sid, self);
	for_each_cabled_port(port, topology, node)
		if (is_for(packet, &port_detail(topology, port)->sid)) {
			consume(packet, &port_detail(topology, port)->sid, self);
			return port;
		}
	for_each_cabled_port(port, topology, node) {
		uint32_t peer = port_peer(topology, port);

		if (is_for(packet, port_is_host(topology, peer) ?
					   &port_detail(topology, peer)->sid :
					   &port_node(topology, peer)->sid))
			return port;
	}
	test_fail(__FILE__, __LINE__, "%s has no use for %s", node_name(topology, node),
		  format_address(&packet->active).text);
}

/* The packet must cross exactly the links of the route, and parallel ones where that is unknown. */
static void walk(struct packet packet, const char *const *route, size_t len)
{
	const struct topology *topology = packet.topology;
	uint32_t port = topology_find_port(topology, route[0]);
	size_t hop = 0;

	for (int links = 0; links < FP_MAX_ROUTE; links++) {
		if (port_link(topology, port)->parallel && !route[hop]) {
			hop++;
		} else if (!port_link(topology, port)->parallel || route[hop - !!hop]) {
			assert_string_equal(route[hop++], port_name(topology, port));
			assert_string_equal(route[hop++],
					    port_name(topology, port_peer(topology, port)));
		}
		if (port_is_host(topology, port_peer(topology, port)))
			break;
		port = switch_packet(&packet, port_peer_node(topology, port));
	}
	assert_int_equal(hop, len);
	assert_true(addr_equal(&packet.active,
			       &port_detail(topology, port_peer(topology, port))->sid.addr) &&
		    !packet.segments_left);
}

static void add_path(const struct topology *topology, const struct plan_path *path,
		     struct attention *links)
{
	const struct addressing *to = &path->addressing;
	const char *furthest = path->route[path->route_len / 2];

	walk((struct packet){ topology, to->destination, to->segments, to->segment_count },
	     path->route, path->turn ? path->turn : path->route_len);
	if (path->turn && !addr_is_zero(&to->return_carrier))
		walk((struct packet){ topology, to->return_carrier }, path->route + path->turn,
		     path->route_len - path->turn);
	if (!path->turn && furthest && !path->standby) {
		struct attention *link =
			&links[topology->ports.items[topology_find_port(topology, furthest)].link];

		link->probes += 1.0 / path->period;
		link->hosts++;
	}
}

static void check_quiet_leaves(const struct plan *plan)
{
	vec_for_each(leaf, &plan->paths) {
		double others = 0;

		vec_for_each(path, &plan->paths)
			if (path != leaf && path->port == leaf->port && !path->turn &&
			    !path->standby)
				others += 1.0 / path->period;
		if (leaf->quiet_period)
			assert_true(leaf->route_len == 4 && others >= 1);
	}
}

/* The path of a probe to the far leaf, with the route that its name promises. */
static struct plan_path far_leaf_path(const struct topology *topology, const struct plan_path *path,
				      size_t nth)
{
	AUTO_FREE char *name = xasprintf("%.*s:%s", (int)strcspn(path->route[3], ":"),
					 path->route[3], path->far_leaves[nth].port);
	uint32_t egress = topology_find_port(topology, name);
	struct plan_path loop = *path;

	loop.addressing.destination = path->far_leaves[nth].destination;
	loop.route[4] = port_name(topology, egress);
	loop.route[5] = port_name(topology, port_peer(topology, egress));
	loop.route_len = 6;
	for (size_t hop = loop.route_len; hop--;)
		loop.route[loop.route_len++] = loop.route[hop];
	return loop;
}

static void walk_far_leaves(const struct topology *topology, const struct plan_path *path)
{
	for (size_t i = 0; i < path->far_leaf_count; i++) {
		struct plan_path loop = far_leaf_path(topology, path, i);
		const struct addressing *to = &loop.addressing;

		walk((struct packet){ topology, to->destination, to->segments, to->segment_count },
		     loop.route, loop.route_len);
	}
}

static void check_plans(const struct topology *topology, const struct shape *shape)
{
	AUTO_FREE struct attention *links = xcalloc(topology->links.count, sizeof(*links));
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};

	assert_ok(topology_check(topology));
	assert_ok(planner_new(topology, &planner));
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (topology->nodes.items[node].role != ROLE_HOST)
			continue;
		planner_plan(planner, node, &plan);
		planner_add_far_leaves(planner, node, &plan);
		vec_for_each(path, &plan.paths) {
			add_path(topology, path, links);
			walk_far_leaves(topology, path);
		}
		check_quiet_leaves(&plan);
	}
	for (uint32_t link = 0; link < topology->links.count; link++) {
		bool uplink = !port_is_host(topology, topology->links.items[link].ends[0]);

		if (topology->links.items[link].parallel && shape->addressing == ADDRESSING_UN) {
			assert_contains(planner_gap(planner, link), "probed as a group");
			continue;
		}
		assert_null(planner_gap(planner, link));
		assert_true(links[link].probes >= 1);
		assert_true(links[link].hosts >= (uplink ? MIN(shape->hosts_per_leaf, 2) : 1));
		if (!topology->probes.loops &&
		    (!uplink ||
		     (shape->kind == SHAPE_CLOS && 2 * shape->spines >= shape->hosts_per_leaf)))
			assert_true(links[link].probes == 1);
	}
}

static struct shape random_shape(void)
{
	return (struct shape){
		.kind = random_below(5),
		.groups = 1 + random_below(3),
		.leaves = 1 + random_below(6),
		.spines = 1 + random_below(6),
		.hosts_per_leaf = 1 + random_below(6),
		.cores = 1 + random_below(3),
		.sides = { 2 + random_below(3), 1 + random_below(4) },
		.parallel = 1 + random_below(2),
		.addressing = random_below(ADDRESSING_NONE),
	};
}

/* So that three of them fill a carrier. */
static void widen(struct sid *sid)
{
	sid->len += sid->len ? 16 : 0;
}

static void every_link_gets_a_probe_per_interval_that_goes_where_it_says(void **state)
{
	for (int round = 0; round < 400; round++) {
		struct shape shape = random_shape();
		AUTO_TOPOLOGY struct topology *topology = NULL;
		bool wide = random_chance(0.3);

		assert_ok(topology_generate(&shape, &topology));
		topology->probes.loops = topology->probes.peers = random_chance(0.5);
		vec_for_each(node, &topology->nodes) {
			node->srh = true;
			if (wide)
				widen(&node->sid);
		}
		for (size_t i = 0; wide && i < topology->details.count; i++)
			widen(&topology->details.items[i].sid);
		check_plans(topology, &shape);
	}
}

static bool same_path(const struct plan_path *a, const struct plan_path *b)
{
	return a->route_len == b->route_len && !memcmp(a->route, b->route, sizeof(a->route)) &&
	       a->addressing.source_port == b->addressing.source_port;
}

static size_t count_like(const struct plan *plan, const struct plan_path *wanted)
{
	size_t count = 0;

	vec_for_each(path, &plan->paths)
		count += same_path(path, wanted);
	return count;
}

static void check_standby_paths(const struct topology *topology)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};

	assert_ok(planner_new(topology, &planner));
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		size_t standby = 0;

		if (topology->nodes.items[node].role != ROLE_HOST)
			continue;
		planner_plan(planner, node, &plan);
		vec_for_each(path, &plan.paths) {
			standby += path->standby;
			if (path->standby)
				assert_int_equal(count_like(&plan, path), 1);
		}
		assert_true(2 * standby <= plan.paths.count);
	}
}

static void standby_paths_are_new_ones_and_at_most_double_a_host(void **state)
{
	for (int round = 0; round < 100; round++) {
		struct shape shape = random_shape();
		AUTO_TOPOLOGY struct topology *topology = NULL;

		assert_ok(topology_generate(&shape, &topology));
		topology->probes.loops = random_chance(0.3);
		check_standby_paths(topology);
	}
}

static void an_uplink_has_six_or_seven_probers_in_three_racks(void **state)
{
	enum {
		LEAVES = 8,
		HOSTS = 8
	};
	struct shape shape = {
		.groups = 1, .leaves = LEAVES, .spines = 8, .hosts_per_leaf = HOSTS
	};
	uint64_t probers[LEAVES * (8 + HOSTS)] = {}; /* by link, a bit for each host */
	CLEANUP(planner_free) struct planner *planner = NULL;
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(plan_free) struct plan plan = {};

	assert_ok(topology_generate(&shape, &topology));
	assert_ok(planner_new(topology, &planner));
	for (int host = 0; host < LEAVES * HOSTS; host++) {
		AUTO_FREE char *name = xasprintf("h%d", host + 1);

		planner_plan(planner, topology_find_node(topology, name), &plan);
		vec_for_each(path, &plan.paths)
			for (size_t hop = 0; hop < path->route_len; hop++)
				probers[topology->ports
						.items[topology_find_port(topology,
									  path->route[hop])]
						.link] |= 1ULL << host;
	}
	for (uint32_t link = 0; link < topology->links.count; link++) {
		int racks = 0;

		if (port_is_host(topology, topology->links.items[link].ends[0]))
			continue;
		for (int leaf = 0; leaf < LEAVES; leaf++)
			racks += (probers[link] >> leaf * HOSTS & 0xff) != 0;
		assert_int_equal(racks, 3);
		assert_between(__builtin_popcountll(probers[link]), 6, 7);
	}
}

/* Adds the two ports of the loop's spine, in either order. Returns whether they are new. */
static bool add_port_pair(struct names *pairs, const struct plan_path *loop)
{
	bool ordered = strcmp(loop->route[3], loop->route[4]) < 0;
	AUTO_FREE char *pair =
		xasprintf("%s %s", loop->route[3 + ordered], loop->route[4 - ordered]);
	size_t count = pairs->texts.count;

	return names_add(pairs, pair, strlen(pair)) == count;
}

static size_t count_tested_pairs(const struct topology *topology)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(names_free) struct names pairs = {};
	CLEANUP(plan_free) struct plan plan = {};

	assert_ok(planner_new(topology, &planner));
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (topology->nodes.items[node].role != ROLE_HOST)
			continue;
		planner_plan(planner, node, &plan);
		planner_add_far_leaves(planner, node, &plan);
		vec_for_each(path, &plan.paths) {
			if (path->route_len == 12)
				add_port_pair(&pairs, path);
			for (size_t i = 0; i < path->far_leaf_count; i++) {
				struct plan_path loop = far_leaf_path(topology, path, i);

				assert_true(add_port_pair(&pairs, &loop));
			}
		}
	}
	return pairs.texts.count;
}

static void loops_and_far_leaves_test_every_pair_of_a_spines_ports(void **state)
{
	for (int round = 0; round < 50; round++) {
		struct shape shape = { .groups = 1 + random_below(2),
				       .leaves = 1 + random_below(20),
				       .spines = 1 + random_below(5),
				       .hosts_per_leaf = 1 + random_below(8),
				       .addressing =
					       random_chance(0.5) ? ADDRESSING_UN : ADDRESSING_UA };
		AUTO_TOPOLOGY struct topology *topology = NULL;

		assert_ok(topology_generate(&shape, &topology));
		assert_int_equal(count_tested_pairs(topology), shape.groups * shape.spines *
								       shape.leaves *
								       (shape.leaves - 1) / 2);
	}
}

static void a_node_of_32_ports_sends_48_probes_an_interval(void **state)
{
	struct shape shape = { .groups = 32, .leaves = 8, .spines = 8, .hosts_per_leaf = 8 };
	CLEANUP(planner_free) struct planner *planner = NULL;
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	double probes = 0;

	assert_ok(topology_generate(&shape, &topology));
	assert_ok(planner_new(topology, &planner));
	planner_plan(planner, topology_find_node(topology, "h1"), &plan);
	vec_for_each(path, &plan.paths)
		probes += 1.0 / MAX(path->period, path->quiet_period);
	assert_true(probes == 48);
}

static bool is_caller(const struct planner *planner, const struct topology *topology,
		      const struct plan_path *path)
{
	CLEANUP(plan_free) struct plan far = {};

	planner_plan(
		planner,
		topology->ports.items[topology_find_port(topology, path->route[path->turn])].node,
		&far);
	vec_for_each(caller, &far.callers)
		if (addr_equal(caller, &path->addressing.source))
			return true;
	return false;
}

static void without_sids_peers_are_on_the_rail_near_and_far_and_expect_it(void **state)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	size_t near = 0;
	double far = 0;

	assert_ok(topology_generate(
		&(struct shape){ 2, 5, 4, 4, SHAPE_RAIL, .addressing = ADDRESSING_NONE },
		&topology));
	assert_ok(planner_new(topology, &planner));
	planner_plan(planner, topology_find_node(topology, "h6"), &plan);
	vec_for_each(path, &plan.paths) {
		assert_string_equal(strchr(path->route[0], ':'),
				    strchr(path->route[path->turn], ':'));
		assert_true(is_caller(planner, topology, path));
		near += path->route_len == 8;
		far += path->route_len == 8 ? 0 : 1.0 / path->period;
		for (const struct plan_path *other = plan.paths.items; other < path; other++)
			assert_memory_not_equal(&other->addressing, &path->addressing,
						sizeof(path->addressing));
	}
	assert_int_equal(near, 2);
	/* On each of two ports, a quarter of what four uplinks are due. */
	assert_between(far, 2, 4);
}

RUN_TESTS(TEST(every_link_gets_a_probe_per_interval_that_goes_where_it_says),
	  TEST(a_node_of_32_ports_sends_48_probes_an_interval),
	  TEST(standby_paths_are_new_ones_and_at_most_double_a_host),
	  TEST(loops_and_far_leaves_test_every_pair_of_a_spines_ports),
	  TEST(an_uplink_has_six_or_seven_probers_in_three_racks),
	  TEST(without_sids_peers_are_on_the_rail_near_and_far_and_expect_it))
