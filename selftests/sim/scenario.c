// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/sim/scenario.h"

#include <math.h>

#define FULL_SIZE_LINKS 2048

static bool link_is_in(const struct fabric *fabric, uint32_t link, enum tier tier)
{
	const uint32_t *ends = fabric->topology->links.items[link].ends;
	bool of_host =
		port_is_host(fabric->topology, ends[0]) || port_is_host(fabric->topology, ends[1]);

	return tier == TIER_ANY || of_host == (tier == TIER_HOST_LINKS);
}

uint32_t next_link_in(const struct fabric *fabric, uint32_t link, enum tier tier)
{
	for (; link < fabric->topology->links.count; link++)
		if (link_is_in(fabric, link, tier))
			return link;
	return NONE;
}

uint32_t leaf_end(const struct fabric *fabric, uint32_t link)
{
	const uint32_t *ends = fabric->topology->links.items[link].ends;

	return ends[port_node(fabric->topology, ends[0])->role != ROLE_LEAF];
}

uint32_t scaled(const struct fabric *fabric, uint32_t at_full_size)
{
	return DIV_ROUND_UP(at_full_size * fabric->topology->links.count, FULL_SIZE_LINKS);
}

double random_between(double low, double high)
{
	return low + (high - low) * random_unit();
}

double random_magnitude(double low, double high)
{
	return exp(random_between(log(low), log(high)));
}

uint64_t random_time(uint64_t from_ns, uint64_t until_ns)
{
	return from_ns + random_below(until_ns - from_ns);
}

static bool link_touches(const struct topology *topology, uint32_t link, uint32_t node)
{
	const uint32_t *ends = topology->links.items[link].ends;

	return topology->ports.items[ends[0]].node == node ||
	       topology->ports.items[ends[1]].node == node;
}

static bool link_is_taken(const struct fabric *fabric, uint32_t link)
{
	vec_for_each(cause, &fabric->causes) {
		if (cause->has_node && link_touches(fabric->topology, link, cause->node))
			return true;
		vec_for_each(taken, &cause->links)
			if (*taken == link)
				return true;
	}
	return false;
}

uint32_t pick_link(const struct fabric *fabric, enum tier tier)
{
	for (;;) {
		uint32_t link = random_below(fabric->topology->links.count);

		if (link_is_in(fabric, link, tier) && !link_is_taken(fabric, link))
			return link;
	}
}

static bool node_is_taken(const struct fabric *fabric, uint32_t node)
{
	vec_for_each(cause, &fabric->causes)
		if (cause->has_node && cause->node == node)
			return true;
	return false;
}

uint32_t pick_node(const struct fabric *fabric, enum role role)
{
	for (;;) {
		uint32_t node = random_below(fabric->topology->nodes.count);

		if (fabric->topology->nodes.items[node].role == role &&
		    !node_is_taken(fabric, node))
			return node;
	}
}

struct cause *add_condition(struct fabric *fabric, const char *what, const char *kinds)
{
	return fabric_add_cause(fabric, (struct cause){ .what = what, .kinds = kinds });
}

struct cause *add_link_fault(struct fabric *fabric, uint32_t link, const char *kinds)
{
	struct cause *cause = add_condition(fabric, "link", kinds);

	cause->hardware = true;
	vec_push(&cause->links, link);
	return cause;
}

struct cause *add_switch_fault(struct fabric *fabric, uint32_t node, const char *kinds)
{
	struct cause *cause = add_condition(fabric, "switch", kinds);

	cause->hardware = cause->has_node = true;
	cause->node = node;
	return cause;
}

void add_lossy_link(struct fabric *fabric, uint32_t link, double loss, uint64_t from_ns)
{
	struct impairment steady = { .from_ns = from_ns, .loss = loss };

	add_link_fault(fabric, link, "link_lossy")->loss = loss;
	if (random_chance(0.5))
		fabric_impair_link(fabric, link, steady);
	else
		fabric_impair_port(
			fabric, fabric->topology->links.items[link].ends[random_below(2)], steady);
}

void switch_host_off(struct fabric *fabric, uint32_t host, uint64_t from_ns)
{
	fabric->hosts[host].off = true;
	fabric_impair_node(fabric, host, (struct impairment){ .from_ns = from_ns, .loss = 1 });
}
