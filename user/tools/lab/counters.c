// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/counters.h"

#include "loader/base/clock.h"
#include "user/collect/link/lab.h"
#include "user/lib/file.h"

#define LANES 4
#define BAD_LANE 2
#define ERRORS_PER_S 50
#define PAUSES_PER_S 1000
#define CYCLE_LEN 4
#define SHARING_PORTS 3

struct emulation {
	const struct topology *topology;
	struct snapshot snapshot; /* it has an end for each port of the topology */
};

static struct link_end *end_at(struct emulation *self, uint32_t port)
{
	return &self->snapshot.link_ends.items[port];
}

static uint64_t bytes_per_s(const struct emulation *self, uint32_t port, double load)
{
	return (uint64_t)(load * (double)port_link(self->topology, port)->speed_bps / 8);
}

static struct fp_light good_light(uint32_t port)
{
	struct fp_light light = { .low = { 250000, 500000, 20000 },
				  .high = { 3200000, 3200000, 110000 },
				  .temperature_mc = 48000,
				  .high_temperature_mc = 70000 };

	for (size_t lane = 0; lane < LANES; lane++) {
		uint32_t spread = fp_mix(port, lane) % 16;

		light.now[FP_GAUGE_RX][lane] = 950000 + 15000 * spread;
		light.now[FP_GAUGE_TX][lane] = 1400000 + 10000 * spread;
		light.now[FP_GAUGE_BIAS][lane] = 55000 + 400 * spread;
	}
	light_keep_first(&light);
	return light;
}

/* A host has what mlx5 gives, and a switch what sFlow does. */
static void add_healthy_end(struct emulation *self, uint32_t port)
{
	static const enum link_counter of_hosts[] = {
		LINK_corrected_bits, LINK_lost_codewords,  LINK_fcs_errors, LINK_link_downs,
		LINK_pauses_sent,    LINK_pauses_received, LINK_pausing_us, LINK_paused_us,
	};
	static const enum link_counter of_switches[] = {
		LINK_fcs_errors,	LINK_symbol_errors, LINK_pause_requests,
		LINK_pause_indications, LINK_paused_us,	    LINK_discards,
	};
	bool is_host = port_is_host(self->topology, port);
	struct link_end *end =
		vec_push(&self->snapshot.link_ends, link_end_named(port_name(self->topology, port),
								   is_host ? END_HOST : END_SFLOW));

	if (!port_link(self->topology, port))
		return;
	for (size_t i = 0; i < (is_host ? ARRAY_SIZE(of_hosts) : ARRAY_SIZE(of_switches)); i++)
		end->recent[is_host ? of_hosts[i] : of_switches[i]] = 0;
	end->recent_ms = 1000;
	end->speed_bps = port_link(self->topology, port)->speed_bps;
	end->recent[LINK_rx_bytes] = bytes_per_s(self, port, 0.3);
	end->light = good_light(port);
	if (!is_host) {
		end->recent[LINK_tx_bytes] = end->recent[LINK_rx_bytes];
		return;
	}
	end->part = "LAB-DR4";
	end->serial = arena_printf(&self->snapshot.arena, "LAB%05u", port);
	end->settings[SETTING_firmware] = "1.1";
}

static void add_errors(struct emulation *self, uint32_t port)
{
	struct link_end *end = end_at(self, port);

	end->recent[LINK_fcs_errors] = ERRORS_PER_S;
	if (end->source == END_HOST) {
		end->recent[LINK_lost_codewords] = ERRORS_PER_S;
		end->recent[LINK_corrected_bits] = end->speed_bps / 3000;
	} else {
		end->recent[LINK_symbol_errors] = 4ULL * ERRORS_PER_S;
	}
}

static void dim(struct emulation *self, uint32_t port, enum fp_gauge gauge)
{
	end_at(self, port)->light.now[gauge][BAD_LANE] /= 6;
}

/* Sets what leaves by a port, and for how much of the time its peer pauses it. */
static void hold(struct emulation *self, uint32_t port, double paused, double load)
{
	struct link_end *near = end_at(self, port);
	struct link_end *far = end_at(self, port_peer(self->topology, port));
	uint64_t frames = paused ? PAUSES_PER_S : 0, time_us = (uint64_t)(1e6 * paused);

	near->recent[near->source == END_HOST ? LINK_pauses_received : LINK_pause_indications] =
		frames;
	near->recent[LINK_paused_us] = time_us;
	far->recent[far->source == END_HOST ? LINK_pauses_sent : LINK_pause_requests] = frames;
	far->recent[LINK_rx_bytes] = bytes_per_s(self, port, load);
	if (far->source == END_HOST)
		far->recent[LINK_pausing_us] = time_us;
	if (near->source != END_HOST)
		near->recent[LINK_tx_bytes] = far->recent[LINK_rx_bytes];
}

/* Pauses every port on a shortest route to the host's port, but for the last. */
static void hold_senders(struct emulation *self, uint32_t target, double paused)
{
	const struct topology *topology = self->topology;
	AUTO_FREE uint32_t *distances = xcalloc(topology->nodes.count, sizeof(*distances));
	AUTO_VEC(uint32_t) queue = {};

	distances[topology->ports.items[target].node] = 1;
	distances[*vec_push(&queue, port_peer_node(topology, target))] = 2;
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = queue.items[head];

		for_each_cabled_port(port, topology, node) {
			uint32_t sender = port_peer_node(topology, port);

			if (!distances[sender] && topology->nodes.items[sender].role != ROLE_HOST)
				vec_push(&queue, sender);
			if (!distances[sender])
				distances[sender] = distances[node] + 1;
			if (distances[sender] > distances[node])
				hold(self, port_peer(topology, port), paused, 0.3 * (1 - paused));
		}
	}
}

/* Extends a walk over switches until it is back at its start. */
static bool close_cycle(const struct topology *topology, uint32_t *cycle, size_t len)
{
	uint32_t at = port_peer_node(topology, cycle[len - 1]);

	if (topology->nodes.items[at].role == ROLE_HOST)
		return false;
	for (size_t i = 0; i < len; i++)
		if (topology->ports.items[cycle[i]].node == at)
			return !i && len == CYCLE_LEN;
	if (len == CYCLE_LEN)
		return false;
	for_each_cabled_port(port, topology, at) {
		cycle[len] = port;
		if (close_cycle(topology, cycle, len + 1))
			return true;
	}
	return false;
}

static int add_deadlock(struct emulation *self, uint32_t port)
{
	const struct topology *topology = self->topology;
	uint32_t cycle[CYCLE_LEN] = { port };

	if (port_is_host(topology, port) || !close_cycle(topology, cycle, 1))
		return fail_input("%s is on no cycle of four switches, so it cannot deadlock",
				  port_name(topology, port));
	vec_for_each(end, &self->snapshot.link_ends)
		end->intervals = 2;
	for (size_t i = 0; i < CYCLE_LEN; i++) {
		hold(self, cycle[i], 1, 0);
		for_each_cabled_port(each, topology, topology->ports.items[cycle[i]].node)
			if (port_is_host(topology, port_peer(topology, each)))
				hold(self, port_peer(topology, each), 1, 0);
	}
	return 0;
}

static int add_shared(struct emulation *self, uint32_t first)
{
	size_t count = 0;

	for (uint32_t port = first; port != NONE && count < SHARING_PORTS; count++) {
		add_errors(self, port);
		port = next_cabled(self->topology, self->topology->ports.items[port].next);
	}
	if (count < SHARING_PORTS || port_is_host(self->topology, first))
		return fail_input("--counters shared is for a switch's port that two more follow");
	return 0;
}

static int add_host_fault(struct emulation *self, uint32_t port, enum counter_fault fault)
{
	uint32_t peer = port_peer(self->topology, port);

	if (!port_is_host(self->topology, port) || port_is_host(self->topology, peer))
		return fail_input("pausing, incast and drift are a host's; name its port first");
	if (fault == COUNTERS_DRIFT) {
		end_at(self, port)->settings[SETTING_firmware] = "1.0";
	} else if (fault == COUNTERS_INCAST) {
		hold(self, peer, 0, 0.98);
		hold_senders(self, port, 0.4);
	} else {
		hold(self, peer, 0.95, 0.02);
		hold_senders(self, port, 0.9);
	}
	return 0;
}

static int add_fault(struct emulation *self, uint32_t port, enum counter_fault fault)
{
	uint32_t peer = port_peer(self->topology, port);

	switch (fault) {
	case COUNTERS_NONE:
		return 0;
	case COUNTERS_DEADLOCK:
		return add_deadlock(self, port);
	case COUNTERS_SHARED:
		return add_shared(self, port);
	case COUNTERS_LASER:
		dim(self, port, FP_GAUGE_TX);
		dim(self, peer, FP_GAUGE_RX);
		add_errors(self, peer);
		return 0;
	case COUNTERS_BENT:
	case COUNTERS_DIRTY:
	case COUNTERS_LOOSE:
		if (fault == COUNTERS_BENT)
			dim(self, peer, FP_GAUGE_RX);
		if (fault != COUNTERS_LOOSE)
			dim(self, port, FP_GAUGE_RX);
		add_errors(self, port);
		return 0;
	default:
		return add_host_fault(self, port, fault);
	}
}

/* A port's fault is kept as the target of a symbolic link. */
static const char *fault_path(struct lab *lab, uint32_t port)
{
	return lab_path(lab, arena_printf(&lab->arena, "counters.%u", port));
}

static enum counter_fault fault_at(struct lab *lab, uint32_t port)
{
	char digit;

	if (readlink(fault_path(lab, port), &digit, 1) != 1 || digit < '0' ||
	    digit > '0' + COUNTERS_DRIFT)
		return COUNTERS_NONE;
	return digit - '0';
}

static int save(struct lab *lab, struct snapshot *snapshot)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, lab_path(lab, LAB_COUNTERS_FILE));

	if (err)
		return err;
	vec_for_each(end, &snapshot->link_ends)
		end->weakest_rx_nw = light_weakest_rx_nw(&end->light);
	snapshot->node = lab->name;
	snapshot->time_ms = wall_ns() / FP_NS_PER_MS;
	snapshot_write(snapshot, file.stream);
	return new_file_commit(&file);
}

/* Writes the file as it would be with this fault on the port's link. */
static int emulate(struct lab *lab, uint32_t changed, enum counter_fault new_fault)
{
	struct emulation self = { lab->topology };
	uint32_t ports = lab->topology->ports.count;
	bool any = false;
	int err = 0;

	for (uint32_t port = 0; port < ports; port++)
		add_healthy_end(&self, port);
	for (uint32_t port = 0; port < ports && !err; port++) {
		enum counter_fault fault = port == changed ? new_fault : fault_at(lab, port);

		if (!fault || port == port_peer(lab->topology, changed))
			continue;
		any = true;
		err = add_fault(&self, port, fault);
	}
	if (!err && any)
		err = save(lab, &self.snapshot);
	else if (!err)
		unlink(lab_path(lab, LAB_COUNTERS_FILE));
	snapshot_free(&self.snapshot);
	return err;
}

int counter_fault_set(struct lab *lab, uint32_t port, enum counter_fault fault)
{
	uint32_t peer = port_peer(lab->topology, port);
	const char digit[] = { (char)('0' + fault), '\0' };
	int err =
		fault || fault_at(lab, port) || fault_at(lab, peer) ? emulate(lab, port, fault) : 0;

	if (err)
		return err;
	unlink(fault_path(lab, peer));
	unlink(fault_path(lab, port));
	if (fault && symlink(digit, fault_path(lab, port)))
		return fail_errno("cannot write %s", fault_path(lab, port));
	return 0;
}

void counter_faults_clear(struct lab *lab)
{
	for (uint32_t port = 0; port < lab->topology->ports.count; port++)
		unlink(fault_path(lab, port));
	unlink(lab_path(lab, LAB_COUNTERS_FILE));
}
