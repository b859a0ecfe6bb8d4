// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The prefixes that a routed fabric's reflectors answer. They are wider than today's hosts, so that
 * a host which joins is answered by those that still run the old plan.
 */
#include "user/fabric/plan/roster.h"

#define IPV4_MAPPED_BITS 96
#define IPV4_BITS 16
#define IPV6_BITS 48
/* Addresses that are scattered even more widely than this are answered one by one, as callers. */
#define MAX_WIDENING_BITS 8

static struct plan_prefix prefix_around(const union fp_addr *address, unsigned int widening)
{
	struct plan_prefix prefix = {
		.len = (addr_is_ipv4(address) ? IPV4_MAPPED_BITS + IPV4_BITS : IPV6_BITS) -
		       widening,
	};

	for (unsigned int bit = 0; bit < prefix.len; bit++)
		prefix.address.bytes[bit / 8] |= address->bytes[bit / 8] & 0x80 >> bit % 8;
	return prefix;
}

/* Returns false if there is no room. */
static bool add_prefix(struct planner *planner, struct plan_prefix prefix)
{
	vec_for_each(known, &planner->prefixes)
		if (addr_equal(&known->address, &prefix.address))
			return true;
	vec_push(&planner->prefixes, prefix);
	return planner->prefixes.count <= PLAN_MAX_PREFIXES;
}

static bool cover_hosts(struct planner *planner, unsigned int widening)
{
	vec_for_each(prober, &planner->probers) {
		const struct port_detail *detail = port_detail(planner->topology, prober->port);

		if (!port_is_plain(planner->topology, prober->port))
			continue;
		for (uint32_t i = 0; i < detail->address_count; i++)
			if (!add_prefix(planner, prefix_around(&detail->addresses[i], widening)))
				return false;
	}
	return true;
}

void plan_prefixes(struct planner *planner)
{
	for (unsigned int widening = 0; widening <= MAX_WIDENING_BITS; widening++) {
		if (cover_hosts(planner, widening))
			return;
		planner->prefixes.count = 0;
	}
}
