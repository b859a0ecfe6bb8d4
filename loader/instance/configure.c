// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/configure.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "loader/instance/collector_table.h"
#include "loader/instance/path_table.h"
#include "loader/instance/reflector_table.h"
#include "loader/instance/trace_table.h"

struct settings settings_default(void)
{
	return (struct settings){
		.interval_ns = DEFAULT_INTERVAL_NS,
		.timeout_ns = DEFAULT_TIMEOUT_NS,
		.followup_bps = DEFAULT_FOLLOWUP_BPS,
		.sample_rate = DEFAULT_SAMPLE_RATE,
		.incast_threshold = DEFAULT_INCAST_THRESHOLD,
		.cpu = -1,
		.stamp_port = FP_UDP_STAMP,
		/* Bit errors hit long frames far more often. Size 0 is the smallest there is. */
		.size_count = 8,
		.sizes = { [7] = FP_SIZE_MTU },
	};
}

int settings_choose_cpu(struct settings *settings, uint64_t cpu)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	settings->cpu = cpu == ANY_CPU ? -1 : (int)cpu;
	if (settings->cpu >= cpus)
		return fail_input("--cpu is %d; this machine's CPUs are 0 to %ld", settings->cpu,
				  cpus - 1);
	return 0;
}

int configure_check(const struct request *request, uint32_t path_capacity)
{
	const struct settings *settings = &request->settings;

	if (strlen(request->node) >= FP_NAME_LEN)
		return fail_input("the node name is longer than %d bytes", FP_NAME_LEN - 1);
	for (size_t i = 0; i < request->path_count; i++) {
		const struct link *link = &request->ports[request->paths[i].port].link;
		uint32_t least = request->paths[i].header_len + request->paths[i].tlv_len +
				 FP_PROBE_LEAST_LEN;

		for (size_t j = 0; j < settings->size_count; j++) {
			uint32_t size = settings->sizes[j];

			if (size && size < least)
				return fail_input(
					"--size %u is too small: a probe's headers take %u bytes",
					size, least);
			if (size != FP_SIZE_MTU && size > link->mtu)
				return fail_input("--size %u exceeds the MTU of %s, which is %u",
						  size, link->name, link->mtu);
		}
	}
	if (reflector_table_check(&request->reflection))
		return -EINVAL;
	return path_table_check(request, path_capacity);
}

static int port_named(const struct fp_config *config, const char *name)
{
	for (int i = 0; i < FP_MAX_PORTS; i++)
		if (!strcmp(config->ports[i].name, name))
			return i;
	return -1;
}

/* Records name a port by its index, so a port keeps its own, and unused ones go first. */
static void place_ports(const struct fp_config *config, const struct request *request,
			int *index_of)
{
	bool taken[FP_MAX_PORTS] = {};

	for (size_t i = 0; i < request->port_count; i++) {
		index_of[i] = port_named(config, request->ports[i].link.name);
		if (index_of[i] >= 0)
			taken[index_of[i]] = true;
	}
	for (size_t i = 0; i < request->port_count; i++)
		for (int try = 0; index_of[i] < 0 && try < 2 * FP_MAX_PORTS; try++) {
			int index = try % FP_MAX_PORTS;

			if (!taken[index] &&
			    (try >= FP_MAX_PORTS || !config->ports[index].name[0])) {
				index_of[i] = index;
				taken[index] = true;
			}
		}
}

static void write_port(struct fp_port *entry, const struct port_request *wanted)
{
	struct fp_port port = {
		.ifindex = wanted->link.ifindex,
		.has_gateway = wanted->has_gateway,
		.metering = metering_of(wanted->speed_bps),
		.clock = wanted->clock,
		.carrier_changes = entry->ifindex == wanted->link.ifindex ?
					   entry->carrier_changes :
					   wanted->link.carrier_changes,
	};

	COPY_TEXT(port.name, wanted->link.name);
	COPY_TEXT(port.nic, wanted->nic);
	COPY_TEXT(port.mirrors, wanted->mirrors ? wanted->mirrors : "");
	memcpy(port.kin, wanted->bond_members, sizeof(port.kin));
	memcpy(port.mac, wanted->link.mac, FP_MAC_LEN);
	memcpy(port.gateway_mac, wanted->gateway_mac, FP_MAC_LEN);
	memcpy(port.router_mac, wanted->router_mac, FP_MAC_LEN);
	/* A leaf that does not answer just now is still the leaf we knew. */
	if (!port.has_gateway && entry->has_gateway && entry->ifindex == port.ifindex) {
		port.has_gateway = true;
		memcpy(port.gateway_mac, entry->gateway_mac, FP_MAC_LEN);
	}
	/*
	 * While probes go to the router we knew, another in its place must still count as a change.
	 */
	if (entry->ifindex == port.ifindex &&
	    !memcmp(entry->router_mac, port.gateway_mac, FP_MAC_LEN))
		memcpy(port.router_mac, entry->router_mac, FP_MAC_LEN);
	*entry = port;
}

void path_forget_flights(struct fp_path_state *state)
{
	state->silent = 0;
	for (__u64 *flight = state->flights; flight < state->flights + FP_FLIGHTS; flight++)
		if (*flight >> FP_FLIGHT_FATE_SHIFT == FP_FATE_PENDING)
			*flight = (uint32_t)*flight;
}

/* What the port has been losing since it last heard a probe was our doing, not the fabric's. */
static void excuse_port(struct fp_maps *maps, int index)
{
	for (uint32_t slot = 0; slot < maps->path_capacity; slot++) {
		struct fp_path_state *state = &maps->states[slot];

		if (!maps->paths[slot].id || maps->paths[slot].port != index)
			continue;
		__sync_fetch_and_add(&state->to_file.excused, TAKE(state->lost_run, 0));
		path_forget_flights(state);
	}
}

static void write_ports(struct fp_maps *maps, const struct request *request, const int *index_of)
{
	bool used[FP_MAX_PORTS] = {};

	for (size_t i = 0; i < request->port_count; i++) {
		struct fp_port *port = &maps->config->ports[index_of[i]], old = *port;

		write_port(port, &request->ports[i]);
		maps->config->priorities[index_of[i]] = request->ports[i].priorities;
		if (request->ports[i].lost_its_hook || port->ifindex != old.ifindex ||
		    memcmp(port->mac, old.mac, FP_MAC_LEN) != 0 ||
		    memcmp(port->gateway_mac, old.gateway_mac, FP_MAC_LEN) != 0)
			excuse_port(maps, index_of[i]);
		if (port->ifindex != old.ifindex) {
			maps->neighbours[index_of[i]] = (struct fp_neighbour){};
			maps->receivers[index_of[i]] = (struct fp_receiver){};
		}
		used[index_of[i]] = true;
	}
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (!used[i]) {
			maps->config->ports[i].ifindex = 0;
			maps->pacer->ports[i] = (struct fp_port_state){};
		}
}

static void write_sizes(struct fp_config *config, const struct settings *settings)
{
	uint16_t least = UINT16_MAX, most = 0;

	for (size_t i = 0; i < settings->size_count; i++) {
		least = MIN(least, settings->sizes[i]);
		most = MAX(most, settings->sizes[i]);
	}
	memcpy(config->sizes, settings->sizes, sizeof(config->sizes));
	config->size_count = settings->size_count;
	config->large_size = most > least ? most : 0;
	config->small_size = least;
}

/* Follow-up probes may all leave by one port, and never take over a hundredth of its speed. */
static uint32_t followup_bytes_per_tick(const struct request *request)
{
	uint64_t bps = request->settings.followup_bps;
	double bytes;

	for (size_t i = 0; i < request->port_count; i++)
		if (request->ports[i].probes && request->ports[i].speed_bps)
			bps = MIN(bps, request->ports[i].speed_bps / 100);
	bytes = (double)bps / 8 * (double)request->settings.interval_ns / FP_NS_PER_S;
	return (uint32_t)MIN(bytes, UINT32_MAX);
}

void configure(struct instance *instance, const struct request *request)
{
	const struct settings *settings = &request->settings;
	uint64_t timeout_ticks = DIV_ROUND_UP(settings->timeout_ns, settings->interval_ns);
	struct fp_config *config = instance->maps.config;
	int index_of[FP_MAX_PORTS];

	COPY_TEXT(config->node, request->node);
	COPY_TEXT(config->pin_root, instance->root ? instance->root : "");
	config->probe_port = htobe16(PROBE_UDP_PORT);
	config->stamp_port = htobe16(settings->stamp_port);
	config->plan_id = request->plan_id;
	config->tai_offset_ns = request->tai_offset_ns;
	config->stop_ns =
		settings->lifetime_ns ? instance_now_ns(instance) + settings->lifetime_ns : 0;
	config->interval_ns = settings->interval_ns;
	config->timeout_ticks = MIN(MAX(timeout_ticks, 2), FP_MAX_TIMEOUT_TICKS);
	config->pacer_cpu = settings->cpu;
	config->incast_permille = lround(settings->incast_threshold * 1000);
	config->wall_offset_ns = instance_wall_offset_ns(instance);
	if (!config->attached_ns)
		config->attached_ns = instance_now_ns(instance);
	memset(instance->maps.pacer->rate_marks, 0, sizeof(instance->maps.pacer->rate_marks));
	write_sizes(config, settings);
	config->followup_bytes_per_tick = followup_bytes_per_tick(request);
	place_ports(config, request, index_of);
	write_ports(&instance->maps, request, index_of);
	path_table_write(instance, request, index_of);
	trace_table_write(&instance->maps, request, instance_now_ns(instance));
	reflector_table_write(instance->maps.reflector, &request->reflection);
	collector_table_write(&instance->maps, &request->collection);
	COPY_TEXT(instance->maps.nics->root, request->rdma_root ? request->rdma_root : "");
	config->sample_rate = settings->sample_rate;
}
