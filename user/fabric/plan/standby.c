// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Slow standby paths, which keep a link between switches covered while hosts are off. An uplink
 * gets a third prober far from its first two, and two loops that go on through its spine to other
 * leaves. Those leaves' loops cross it in turn, so it is still probed when its whole rack is off,
 * and the spine is tested between different ports. A link further up gets two more probers.
 *
 * No host port gets more standby paths than it has other paths.
 */
#include "user/fabric/plan/roster.h"

#define STANDBY_PERIOD 8
#define MAX_CREW 8
/* How many host ports are asked, before a link does without. */
#define MAX_TRIES 16

/* The hosts whose probes have a link as their first uplink or as their far end. */
struct crew {
	uint32_t hosts[MAX_CREW];
	uint32_t count;
	uint32_t first_prober; /* a host port */
	uint32_t near_port;    /* the link's end that is nearer to the hosts */
};

struct standby {
	struct planner *planner;
	const struct topology *topology;
	struct crew *crews; /* by link */
	uint32_t *room;	    /* by host port: how many more paths it may take */
	uint32_t *seats;    /* by host port: its index among its leaf's probers */
};

static struct crew *crew_at(const struct standby *standby, uint32_t port)
{
	return &standby->crews[standby->topology->ports.items[port].link];
}

static bool crew_has(const struct crew *crew, uint32_t host)
{
	for (uint32_t i = 0; i < crew->count; i++)
		if (crew->hosts[i] == host)
			return true;
	return false;
}

static void crew_join(struct standby *standby, uint32_t port, uint32_t prober)
{
	struct crew *crew = crew_at(standby, port);

	if (!crew->count) {
		crew->first_prober = prober;
		crew->near_port = port;
	}
	if (crew->count < MAX_CREW)
		crew->hosts[crew->count++] = standby->topology->ports.items[prober].node;
}

static void take_stock(struct standby *standby)
{
	const struct planner *planner = standby->planner;

	for (uint32_t node = 0; node < standby->topology->nodes.count; node++)
		for (uint32_t seat = 0; seat < planner->switches[node].prober_count; seat++) {
			standby->seats[prober_at(planner, node, seat)->port] = seat;
			standby->room[prober_at(planner, node, seat)->port] = 1;
		}
	vec_for_each(duty, &planner->duties) {
		const struct outbound *outbound = &duty->outbound;
		uint32_t last = outbound->ports[outbound->count - 1];

		standby->room[outbound->ports[0]] += duty->variants;
		if (!port_is_host(standby->topology, port_peer(standby->topology, last)))
			crew_join(standby, last, outbound->ports[0]);
	}
}

static bool is_planned(const struct planner *planner, const struct outbound *outbound)
{
	for (uint32_t i = planner->first_duty[outbound->ports[0]]; i != NONE;
	     i = planner->duties.items[i].next)
		if (!memcmp(&planner->duties.items[i].outbound, outbound, sizeof(*outbound)))
			return true;
	return false;
}

/* `port` is that of the link which the path is for. With `fresh`, the host must be new to it. */
static bool try_path(struct standby *standby, const struct outbound *outbound, uint32_t port,
		     bool fresh)
{
	struct duty duty = {
		.outbound = *outbound,
		.peer = NONE,
		.variants = 1,
		.period = STANDBY_PERIOD,
		.standby = true,
	};
	uint32_t prober = outbound->ports[0];

	if (!standby->room[prober] ||
	    (fresh &&
	     crew_has(crew_at(standby, port), standby->topology->ports.items[prober].node)))
		return false;
	if (is_planned(standby->planner, outbound) || roster_assign(standby->planner, duty))
		return false;
	standby->room[prober]--;
	crew_join(standby, port, prober);
	return true;
}

/*
 * Finds a sender under the uplink's leaf, from so many quarters of the rack past its first prober.
 */
static bool find_sender(struct standby *standby, struct outbound outbound, uint32_t quarters,
			bool fresh)
{
	uint32_t uplink = outbound.ports[1], leaf = standby->topology->ports.items[uplink].node;
	uint32_t seats = standby->planner->switches[leaf].prober_count;
	uint32_t seat =
		standby->seats[crew_at(standby, uplink)->first_prober] + seats * quarters / 4;

	/* First probers come in pairs of neighbours, and so the load is shared within a pair. */
	if (standby->room[prober_at(standby->planner, leaf, seat + 1)->port] >
	    standby->room[prober_at(standby->planner, leaf, seat)->port])
		seat++;
	for (uint32_t i = 0; i < MIN(seats, MAX_TRIES); i++) {
		outbound.ports[0] = prober_at(standby->planner, leaf, seat + i)->port;
		if (try_path(standby, &outbound, uplink, fresh))
			return true;
	}
	return false;
}

/* Parallel links that are probed as a group have a gap, and many paths already. */
static bool wants_standby(const struct standby *standby, uint32_t link)
{
	return standby->crews[link].count && !standby->planner->gaps[link];
}

static uint32_t depth_at(const struct standby *standby, uint32_t port)
{
	return standby->planner->switches[standby->topology->ports.items[port].node].depth;
}

/* One more prober for each link that begins at a leaf, or else for each further up. */
static void add_probers(struct standby *standby, bool at_leaves)
{
	for (uint32_t link = 0; link < standby->topology->links.count; link++) {
		uint32_t port = standby->crews[link].near_port;
		struct outbound outbound = { .ports[1] = port, .count = 2 };

		if (!wants_standby(standby, link) || (depth_at(standby, port) == 1) != at_leaves)
			continue;
		if (at_leaves)
			find_sender(standby, outbound, 2, true);
		for (int tries = at_leaves ? 0 : MAX_TRIES; tries; tries--) {
			outbound = next_outbound(standby->planner, port);
			if (try_path(standby, &outbound, port, true))
				break;
		}
	}
}

typedef VEC(uint32_t) ports_t;

/* A spine's ports toward leaves, on links in service that those leaves' hosts probe. */
static void list_downlinks(const struct standby *standby, uint32_t spine, ports_t *downlinks)
{
	const struct topology *topology = standby->topology;

	downlinks->count = 0;
	for_each_cabled_port(port, topology, spine)
		if (wants_standby(standby, topology->ports.items[port].link) &&
		    crew_at(standby, port)->near_port == port_peer(topology, port) &&
		    depth_at(standby, port_peer(topology, port)) == 1 &&
		    !link_is_drained(topology, port_link(topology, port)))
			vec_push(downlinks, port);
}

/* In by each downlink, and out by the one `stride` further on. */
static void add_loops_of(struct standby *standby, const ports_t *downlinks, size_t stride,
			 uint32_t quarters)
{
	const struct topology *topology = standby->topology;

	for (size_t i = 0; i < downlinks->count; i++) {
		uint32_t in = downlinks->items[i];
		uint32_t out = downlinks->items[(i + stride) % downlinks->count];
		struct outbound loop = { .ports = { NONE, port_peer(topology, in), out },
					 .count = 3 };

		if (port_peer_node(topology, in) != port_peer_node(topology, out) &&
		    !find_sender(standby, loop, quarters, true))
			find_sender(standby, loop, quarters, false);
	}
}

/*
 * Strides differ from spine to spine, so that a rack is probed from many others. The first lies in
 * the first half of the ring and the second in the other, and they never test the same port pairs.
 * 0 means that there is none.
 */
static size_t stride_of(size_t downlinks, uint32_t spine_rank, bool second)
{
	size_t half = downlinks / 2, rest = downlinks - 1 - half, first, back;

	if (!half)
		return 0;
	first = 1 + spine_rank % half;
	if (!second)
		return first;
	back = rest ? 1 + (first + rest / 2) % rest : first;
	return back == first ? 0 : downlinks - back;
}

static void add_loops(struct standby *standby, bool second)
{
	AUTO_VEC_FREE ports_t downlinks = {};
	uint32_t rank = 0;

	for (uint32_t node = 0; node < standby->topology->nodes.count; node++) {
		size_t stride;

		if (!standby->planner->switches[node].depth)
			continue;
		list_downlinks(standby, node, &downlinks);
		stride = stride_of(downlinks.count, rank, second);
		rank += downlinks.count > 0;
		if (stride)
			add_loops_of(standby, &downlinks, stride, second ? 3 : 1);
	}
}

void plan_standby(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_FREE struct crew *crews = xcalloc(topology->links.count, sizeof(*crews));
	AUTO_FREE uint32_t *room = xcalloc(topology->ports.count, sizeof(*room));
	AUTO_FREE uint32_t *seats = xcalloc(topology->ports.count, sizeof(*seats));
	struct standby standby = { .planner = planner,
				   .topology = topology,
				   .crews = crews,
				   .room = room,
				   .seats = seats };

	take_stock(&standby);
	/* The most useful come first, as host ports run out of room. */
	add_loops(&standby, false);
	add_probers(&standby, false);
	add_probers(&standby, true);
	add_probers(&standby, false);
	add_loops(&standby, true);
}
