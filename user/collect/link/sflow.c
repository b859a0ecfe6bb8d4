// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/link/sflow.h"

#include "loader/instance/collector_table.h"
#include "user/collect/flow_hops.h"

/* Some agents read their optics far less often than their counters. */
#define LIGHT_STALE_NS (900 * FP_NS_PER_S)
/* Steady errors are told from a burst, and a deadlock from a stall, by two intervals. */
#define LEAST_INTERVALS 2

struct gatherer {
	const struct fp_maps *maps;
	struct arena *arena;
	link_ends_t *ends;
	uint64_t now_ns, window_ns;
	struct names pausing;	  /* the keys of the ports that have counted pauses */
	VEC(size_t) pausing_ends; /* their places among the ends */
};

static const enum link_counter polled_counters[FP_POLLED_COUNTERS] = {
	[FP_POLLED_IN_ERRORS] = LINK_input_errors,
	[FP_POLLED_OUT_DISCARDS] = LINK_discards,
	[FP_POLLED_FCS_ERRORS] = LINK_fcs_errors,
	[FP_POLLED_SYMBOL_ERRORS] = LINK_symbol_errors,
	[FP_POLLED_PFC_REQUESTS] = LINK_pause_requests,
	[FP_POLLED_PFC_INDICATIONS] = LINK_pause_indications,
	[FP_POLLED_PAUSE_US] = LINK_paused_us,
	[FP_POLLED_STORMS] = LINK_storms,
};

static struct fp_link_reading reading_of(const struct fp_switch_poll *poll)
{
	struct fp_link_reading reading = { poll->time_ns };

	memset(reading.values, 0xff, sizeof(reading.values));
	reading.values[LINK_rx_bytes] = poll->in_octets;
	reading.values[LINK_tx_bytes] = poll->out_octets;
	for (enum fp_polled polled = 0; polled < FP_POLLED_COUNTERS; polled++)
		if (poll->counters[polled] != FP_NOT_POLLED)
			reading.values[polled_counters[polled]] = poll->counters[polled];
	return reading;
}

/* Returns false if the port is no longer polled. */
static bool take_polls(const struct gatherer *self, const struct fp_switch_link *link,
		       struct link_end *end)
{
	struct fp_link_reading readings[FP_SWITCH_POLLS];
	bool was_down[FP_SWITCH_POLLS];
	size_t count = 0, baseline;

	for (uint64_t age = MIN(link->poll_count, FP_SWITCH_POLLS); age; age--) {
		const struct fp_switch_poll *poll =
			&link->polls[(link->poll_count - age) % FP_SWITCH_POLLS];

		if (!poll->time_ns || (count && poll->time_ns <= readings[count - 1].time_ns))
			continue;
		was_down[count] = poll->was_down;
		readings[count++] = reading_of(poll);
	}
	if (!count || readings[count - 1].time_ns + FP_AGENT_SILENCE_NS < self->now_ns)
		return false;
	baseline = MIN(link_readings_baseline(readings, count, self->window_ns),
		       count - 1 - MIN(count - 1, LEAST_INTERVALS));
	link_end_set_counts(end, readings, count, baseline);
	for (size_t i = baseline; i < count; i++)
		end->down |= was_down[i];
	return true;
}

static const char *name_of(const struct gatherer *self, const union fp_addr *agent,
			   uint32_t ifindex)
{
	const char *node = agent_node_name(self->maps, agent, self->arena);
	const char *port = agent_port_name(self->maps, agent, ifindex, self->arena);
	char *name = arena_printf(self->arena, "%s", node ? node : format_address(agent).text);

	/* A port's name is split at its first colon, so an IPv6 address cannot keep its own. */
	for (char *colon = strchr(name, ':'); colon; colon = strchr(colon, ':'))
		*colon = '-';
	if (port)
		return arena_printf(self->arena, "%s:%s", name, port);
	return arena_printf(self->arena, "%s:%u", name, ifindex);
}

static void add_port(struct gatherer *self, const struct fp_egress *port,
		     const struct fp_switch_link *shared)
{
	struct link_end end = link_end_named(NULL, END_SFLOW);
	struct fp_switch_link link = *shared;

	if (!take_polls(self, &link, &end))
		return;
	end.port = name_of(self, &port->key.addr, port->key.index);
	end.agent = arena_strdup(self->arena, format_address(&port->key.addr).text);
	end.ifindex = port->key.index;
	end.speed_bps = port->speed_bps;
	if (link.light_ns && self->now_ns < link.light_ns + LIGHT_STALE_NS) {
		end.light = link.light;
		end.weakest_rx_nw = light_weakest_rx_nw(&end.light);
	}
	if ((end_count(&end, LINK_pause_requests) || end_count(&end, LINK_pause_indications)) &&
	    names_add(&self->pausing, (const char *)&port->key, sizeof(port->key)) ==
		    self->pausing_ends.count)
		vec_push(&self->pausing_ends, self->ends->count);
	vec_push(self->ends, end);
}

static void add_feed(struct gatherer *self, const struct fp_hop *hop, struct names *turns)
{
	const struct fp_agent *agent = collector_agent_at(self->maps, hop->agent);
	struct fp_egress_key key = { .index = hop->input, .kind = FP_EGRESS_SFLOW };
	size_t known = turns->texts.count;
	const char **feeds;
	struct link_end *end;
	uint32_t turn[2];

	if (!hop->packets || !hop->output || !agent)
		return;
	key.addr = agent->key.addr;
	turn[0] = names_find(&self->pausing, (const char *)&key, sizeof(key));
	turn[1] = hop->output;
	if (turn[0] == NONE || names_add(turns, (const char *)turn, sizeof(turn)) < known)
		return;
	end = &self->ends->items[self->pausing_ends.items[turn[0]]];
	/* The list doubles whenever its length is a power of two. */
	if (!(end->feed_count & (end->feed_count - 1))) {
		feeds = arena_alloc(self->arena, (2 * end->feed_count + 1) * sizeof(*feeds));
		for (size_t i = 0; i < end->feed_count; i++)
			feeds[i] = end->feeds[i];
		end->feeds = feeds;
	}
	end->feeds[end->feed_count++] = name_of(self, &key.addr, hop->output);
}

/* A flow that a storm has stopped is no longer sampled, so those of the last minutes count. */
static void add_feeds(struct gatherer *self)
{
	const struct fp_maps *maps = self->maps;
	CLEANUP(names_free) struct names turns = {};

	for (size_t set = 0; set < MIN(fp_entries(maps, flows), fp_entries(maps, trails)); set++)
		for (size_t way = 0; way < FP_FLOW_WAYS; way++) {
			const struct fp_flow *flow = &maps->flows[set].ways[way];

			if (!flow->tag || flow->key.vantage != FP_SEEN_BY_SFLOW ||
			    flow->last_ns + FP_AGENT_SILENCE_NS < self->now_ns)
				continue;
			for (size_t hop = 0; hop < FP_FLOW_HOPS; hop++)
				add_feed(self, &maps->trails[set].ways[way][hop], &turns);
		}
}

void sflow_links_collect(const struct instance *instance, uint64_t window_ns, struct arena *arena,
			 link_ends_t *ends)
{
	const struct fp_maps *maps = &instance->maps;
	struct gatherer self = { maps, arena, ends, instance_now_ns(instance), window_ns };

	for (size_t set = 0; maps->flow_capacity && set < fp_entries(maps, switch_links); set++)
		for (size_t way = 0; way < FP_EGRESS_WAYS; way++) {
			const struct fp_switch_link *link = &maps->switch_links[set].ways[way];

			if (link->tag && link->tag == maps->egresses[set].tags[way])
				add_port(&self, &maps->egresses[set].ways[way], link);
		}
	if (self.pausing_ends.count)
		add_feeds(&self);
	names_free(&self.pausing);
	vec_free(&self.pausing_ends);
}
