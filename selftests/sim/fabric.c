// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/sim/fabric.h"

#include <math.h>

#include "selftests/support/random.h"

static uint32_t *new_index(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void fabric_init(struct fabric *fabric, struct topology *topology)
{
	*fabric = (struct fabric){
		.topology = topology,
		.at_port = new_index(topology->ports.count),
		.at_node = new_index(topology->nodes.count),
		.hosts = xcalloc(topology->nodes.count, sizeof(struct host_traits)),
		.key = random_below(UINT64_MAX),
	};
}

void fabric_free(struct fabric *fabric)
{
	vec_for_each(cause, &fabric->causes)
		vec_free(&cause->links);
	vec_free(&fabric->causes);
	vec_free(&fabric->impairments);
	free(fabric->at_port);
	free(fabric->at_node);
	free(fabric->hosts);
	topology_free(&fabric->topology);
}

struct cause *fabric_add_cause(struct fabric *fabric, struct cause cause)
{
	return vec_push(&fabric->causes, cause);
}

static void draw_key(struct bursts *bursts)
{
	if (!bursts->key)
		bursts->key = 1 + random_below(UINT64_MAX);
}

static void impair(struct fabric *fabric, uint32_t *first, struct impairment impairment)
{
	draw_key(&impairment.bursts);
	if (!impairment.until_ns)
		impairment.until_ns = NEVER;
	impairment.cause = fabric->causes.count - 1;
	impairment.next = TAKE(*first, fabric->impairments.count);
	vec_push(&fabric->impairments, impairment);
}

void fabric_impair_port(struct fabric *fabric, uint32_t port, struct impairment impairment)
{
	impair(fabric, &fabric->at_port[port], impairment);
}

void fabric_impair_node(struct fabric *fabric, uint32_t node, struct impairment impairment)
{
	impair(fabric, &fabric->at_node[node], impairment);
}

void fabric_impair_link(struct fabric *fabric, uint32_t link, struct impairment impairment)
{
	draw_key(&impairment.bursts);
	impairment.loss = 1 - sqrt(1 - impairment.loss);
	for (int end = 0; end < 2; end++)
		fabric_impair_port(fabric, fabric->topology->links.items[link].ends[end],
				   impairment);
}

struct burst burst_near(const struct bursts *bursts, uint64_t time_ns)
{
	uint64_t phase_ns = bursts->key % bursts->period_ns;
	uint64_t period = (time_ns + phase_ns) / bursts->period_ns;
	uint64_t hash = fp_mix(bursts->key, period);
	uint64_t length_ns = bursts->length_ns / 2 + fp_mix(hash, 1) % (bursts->length_ns + 1);
	uint64_t ramp_ns = fp_mix(hash, 2) % (bursts->ramp_ns + 1);
	uint64_t slack_ns = bursts->period_ns - length_ns - 2 * ramp_ns;
	uint64_t start_ns = period * bursts->period_ns + ramp_ns + fp_mix(hash, 3) % slack_ns;

	/* What would have come before time 0 is cut off. */
	return (struct burst){
		.start_ns = start_ns - MIN(start_ns, phase_ns),
		.end_ns = start_ns + length_ns - MIN(start_ns + length_ns, phase_ns),
		.ramp_ns = ramp_ns,
		.period_end_ns = (period + 1) * bursts->period_ns - phase_ns,
	};
}

static struct activity ramp_at(const struct burst *burst, uint64_t away_ns, uint64_t time_ns)
{
	return (struct activity){ .queue = 1 - (double)away_ns / (double)burst->ramp_ns,
				  .until_ns = time_ns };
}

static struct activity burst_at(const struct bursts *bursts, uint64_t time_ns)
{
	struct burst burst = burst_near(bursts, time_ns);

	if (time_ns + burst.ramp_ns < burst.start_ns)
		return (struct activity){ .until_ns = burst.start_ns - burst.ramp_ns };
	if (time_ns < burst.start_ns)
		return ramp_at(&burst, burst.start_ns - time_ns, time_ns);
	if (time_ns < burst.end_ns)
		return (struct activity){ .dropping = true, .queue = 1, .until_ns = burst.end_ns };
	if (time_ns < burst.end_ns + burst.ramp_ns)
		return ramp_at(&burst, time_ns - burst.end_ns, time_ns);
	return (struct activity){ .until_ns = burst.period_end_ns };
}

struct activity impairment_at(const struct impairment *impairment, uint64_t time_ns)
{
	struct activity activity = { .dropping = true, .queue = 1, .until_ns = NEVER };

	if (time_ns < impairment->from_ns)
		return (struct activity){ .until_ns = impairment->from_ns };
	if (time_ns >= impairment->until_ns)
		return (struct activity){ .until_ns = NEVER };
	if (impairment->bursts.period_ns)
		activity = burst_at(&impairment->bursts, time_ns);
	activity.until_ns = MIN(activity.until_ns, impairment->until_ns);
	return activity;
}

bool impairment_acts_before(const struct impairment *impairment, uint64_t time_ns)
{
	struct activity activity = {};

	while (activity.until_ns < time_ns) {
		uint64_t now_ns = activity.until_ns;

		activity = impairment_at(impairment, now_ns);
		if (activity.dropping || activity.until_ns == now_ns)
			return true;
	}
	return false;
}
