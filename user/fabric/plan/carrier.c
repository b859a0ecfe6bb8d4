// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/plan/carrier.h"

#include <string.h>

static bool in_one_block(const struct step *a, const struct step *b, size_t block_bytes)
{
	return !memcmp(&a->sid->addr, &b->sid->addr, block_bytes);
}

/* Where the carrier that starts at `first` can end at the latest, or `first` if it cannot. */
static size_t carrier_end(const struct steps *steps, size_t first, size_t block_bytes,
			  const char **problem)
{
	size_t end = first, used = block_bytes;

	*problem =
		"its uSIDs do not fit in one address; mark the switches that take an SRH with `srh: true`";
	for (size_t i = first; i < steps->count; i++) {
		used += steps->items[i].sid->len / 8 - block_bytes;
		if (!in_one_block(&steps->items[first], &steps->items[i], block_bytes)) {
			*problem =
				"its SIDs are not all in the leaf's block; give each plane one block";
			break;
		}
		if (used > sizeof(union fp_addr))
			break;
		if (steps->items[i].takes_srh || i + 1 == steps->count)
			end = i + 1;
	}
	return end;
}

static bool lies_within(const struct sid *inner, const struct sid *outer)
{
	return inner->len > outer->len && !memcmp(&inner->addr, &outer->addr, outer->len / 8);
}

/* A SID within its switch's locator starts with that switch's uN, which need not come twice. */
static void drop_implied_steps(const struct steps *all, struct steps *needed)
{
	needed->count = 0;
	for (size_t i = 0; i < all->count; i++)
		if (i + 1 == all->count || !lies_within(all->items[i + 1].sid, all->items[i].sid))
			needed->items[needed->count++] = all->items[i];
}

const char *carriers_pack(const struct steps *steps, uint32_t block_bits,
			  struct addressing *addressing, uint8_t *last_bits)
{
	size_t block_bytes = block_bits / 8, carriers = 0;
	struct steps needed;
	const char *problem;

	drop_implied_steps(steps, &needed);
	steps = &needed;
	for (size_t first = 0, end; first < steps->count; first = end) {
		union fp_addr carrier = {};
		uint8_t *at = mempcpy(carrier.bytes, &steps->items[first].sid->addr, block_bytes);

		end = carrier_end(steps, first, block_bytes, &problem);
		if (end == first)
			return problem;
		if (carriers > PLAN_MAX_SEGMENTS)
			return "it needs an SRH of over 4 segments";
		for (const struct step *step = steps->items + first; step < steps->items + end;
		     step++)
			at = mempcpy(at, step->sid->addr.bytes + block_bytes,
				     step->sid->len / 8 - block_bytes);
		*(carriers ? &addressing->segments[carriers - 1] : &addressing->destination) =
			carrier;
		addressing->segment_count = carriers++;
		if (last_bits)
			*last_bits = 8 * (at - carrier.bytes);
	}
	return NULL;
}

bool carrier_prefix(const struct topology *topology, const uint32_t *ports, size_t count,
		    bool pin_last, struct sid *prefix)
{
	struct steps steps = { { { &port_node(topology, ports[0])->sid } } };
	struct addressing addressing;

	steps.count = steps.items[0].sid->len != 0;
	for (size_t i = 0; i < count; i++) {
		const struct sid *adjacency = &port_detail(topology, ports[i])->sid;
		const struct sid *far = &port_node(topology, port_peer(topology, ports[i]))->sid;
		bool pin = !far->len || (pin_last && i + 1 == count && adjacency->len &&
					 port_link(topology, ports[i])->parallel);

		if ((pin && !adjacency->len) || steps.count == MAX_STEPS)
			return false;
		steps.items[steps.count++].sid = pin ? adjacency : far;
	}
	if (carriers_pack(&steps, topology->block_bits, &addressing, &prefix->len))
		return false;
	prefix->addr = addressing.destination;
	return true;
}
