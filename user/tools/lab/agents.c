// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/agents.h"

#include <arpa/inet.h>

#include "loader/attach/lab_switch.h"
#include "loader/base/clock.h"
#include "loader/net/netns.h"
#include "user/tools/export/sflow.h"

#define FLUSH_NS (5 * FP_NS_PER_MS)
#define ERSPAN_TRUNCATED 0x0400

struct lab_agents {
	const struct topology *topology;
	struct lab_switch *tables;
	uint32_t sample_rate, mirrored;
	uint64_t flushed_ns;
	struct sflow_agent sflow[FP_LAB_MAX_NODES];
	/* With no vendor unless one is imitated. */
	struct vendor_switch imitations[FP_LAB_MAX_NODES];
	struct datagram erspan;
	uint32_t erspan_sequence;
};

void lab_equip_switches(struct topology *topology)
{
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		union fp_addr spare = LAB_AGENT_PREFIX, *agent = &topology->nodes.items[node].agent;
		uint32_t number = 0;

		if (topology->nodes.items[node].role == ROLE_HOST)
			continue;
		spare.bytes[14] = (node + 1) >> 8;
		spare.bytes[15] = node + 1;
		*agent = spare;
		for_each_cabled_port(port, topology, node) {
			struct port_detail *detail = topology_edit_port(topology, port);

			detail->ifindex = detail->mirror_session = ++number;
			detail->mirrored = true;
		}
	}
}

uint32_t lab_collector(struct lab *lab)
{
	char number[16] = "";

	return readlink(lab_path(lab, "collector"), number, sizeof(number) - 1) > 0 ?
		       strtoul(number, NULL, 10) % lab->topology->nodes.count :
		       NONE;
}

static uint32_t port_at(const struct topology *topology, uint32_t ifindex)
{
	uint32_t index = ifindex - FP_LAB_FIRST_IFINDEX;

	return index / 2 < topology->links.count ?
		       topology->links.items[index / 2].ends[index % 2] :
		       NONE;
}

static void send_erspan(struct lab_agents *self, const struct fp_lab_copy *copy)
{
	datagram_number(&self->erspan, (uint32_t)FP_GRE_SEQUENCE << 16 | FP_GRE_ERSPAN, 4);
	datagram_number(&self->erspan, self->erspan_sequence++, 4);
	datagram_number(&self->erspan, 1 << 12, 2);
	datagram_number(&self->erspan,
			(copy->len > copy->captured ? ERSPAN_TRUNCATED : 0) |
				port_detail(self->topology, self->mirrored)->mirror_session,
			2);
	datagram_number(&self->erspan, port_detail(self->topology, self->mirrored)->ifindex, 4);
	datagram_put(&self->erspan, copy->data, copy->captured);
	datagram_send(&self->erspan);
}

static int on_copy(void *context, void *data, size_t size)
{
	struct lab_agents *self = context;
	const struct fp_lab_copy *copy = data;
	uint32_t input = port_at(self->topology, copy->input),
		 output = port_at(self->topology, copy->output);
	struct fp_sample sample = { .rate = self->sample_rate,
				    .frame_len = copy->len,
				    .captured = copy->captured };
	uint32_t node;

	if (copy->mirrored && self->mirrored == output)
		send_erspan(self, copy);
	if (!copy->sampled || !self->sample_rate || input == NONE || output == NONE)
		return 0;
	sample.point = (struct fp_point){ .input = port_detail(self->topology, input)->ifindex,
					  .output = port_detail(self->topology, output)->ifindex,
					  .leaving = true };
	memcpy(sample.data, copy->data, copy->captured);
	node = self->topology->ports.items[output].node;
	if (self->imitations[node].vendor)
		vendor_forward(&self->imitations[node], &sample);
	else
		sflow_add(&self->sflow[node], &sample);
	return 0;
}

static struct sockaddr_in socket_address(const union fp_addr *address, uint16_t port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { htonl(be64toh(address->words[1])) } };
}

/* From a switch's agent address to the collector, through the fabric. */
static int open_socket(struct lab *lab, uint32_t node, bool gre, int *fd)
{
	const struct topology *topology = lab->topology;
	uint32_t collector =
		next_cabled(topology, topology->nodes.items[lab_collector(lab)].first_port);
	struct sockaddr_in from = socket_address(&topology->nodes.items[node].agent, 0),
			   to = socket_address(port_address(topology, collector, true),
					       FP_UDP_SFLOW);
	NETNS_VISIT int home = netns_enter(lab_netns(lab, node));

	if (home < 0)
		return home;
	*fd = socket(AF_INET, (gre ? SOCK_RAW : SOCK_DGRAM) | SOCK_CLOEXEC, gre ? FP_PROTO_GRE : 0);
	if (*fd < 0 || bind(*fd, (void *)&from, sizeof(from)))
		return fail_errno("cannot open a socket on %s", node_name(topology, node));
	/* A switch of another plane has no route, and stays silent. */
	(void)!connect(*fd, (void *)&to, sizeof(to));
	return 0;
}

static void imitate(struct lab_agents *self, const struct vendor *vendor)
{
	const struct topology *topology = self->topology;

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		struct vendor_switch *imitation = &self->imitations[node];

		if (topology->nodes.items[node].role == ROLE_HOST)
			continue;
		*imitation = (struct vendor_switch){ .vendor = vendor,
						     .agent = &self->sflow[node],
						     .rate = self->sample_rate };
		for_each_cabled_port(port, topology, node)
			vec_push(&imitation->ports,
				 { .ifindex = port_detail(topology, port)->ifindex,
				   .speed_bps = port_link(topology, port)->speed_bps });
	}
}

int lab_agents_start(struct lab *lab, uint32_t sample_rate, const struct vendor *vendor,
		     uint32_t mirrored, struct lab_agents **started)
{
	CLEANUP(lab_agents_stop) struct lab_agents *self = xcalloc(1, sizeof(*self));
	const struct topology *topology = self->topology = lab->topology;
	int err = 0;

	self->sample_rate = sample_rate;
	self->mirrored = mirrored;
	self->erspan.fd = -1;
	if (vendor && sample_rate) {
		imitate(self, vendor);
		sample_rate = 1;
	}
	for (uint32_t node = 0; node < FP_LAB_MAX_NODES; node++)
		self->sflow[node].out.fd = -1;
	for (uint32_t node = 0; node < topology->nodes.count && !err; node++) {
		self->sflow[node].address = topology->nodes.items[node].agent;
		if (topology->nodes.items[node].role != ROLE_HOST)
			err = open_socket(lab, node, false, &self->sflow[node].out.fd);
	}
	if (!err && mirrored != NONE)
		err = open_socket(lab, topology->ports.items[mirrored].node, true,
				  &self->erspan.fd);
	if (!err)
		err = lab_switch_open(lab_path(lab, "bpf"), &self->tables);
	if (!err)
		err = lab_switch_tap(
			self->tables,
			&(struct fp_lab_tap){ sample_rate,
					      mirrored == NONE ? 0 :
								 lab_ifindex(topology, mirrored) },
			on_copy, self);
	if (!err)
		*started = TAKE(self, NULL);
	return err;
}

static void flush(struct lab_agents *self)
{
	self->flushed_ns = monotonic_ns();
	for (uint32_t node = 0; node < self->topology->nodes.count; node++) {
		if (self->imitations[node].vendor)
			vendor_poll(&self->imitations[node]);
		sflow_flush(&self->sflow[node]);
	}
}

void lab_agents_serve(struct lab_agents *self)
{
	lab_switch_drain(self->tables);
	if (monotonic_ns() > self->flushed_ns + FLUSH_NS)
		flush(self);
}

void lab_agents_stop(struct lab_agents **pointer)
{
	struct lab_agents *self = TAKE(*pointer, NULL);

	if (!self)
		return;
	if (self->tables)
		lab_switch_drain(self->tables);
	flush(self);
	lab_switch_close(&self->tables);
	for (uint32_t node = 0; node < FP_LAB_MAX_NODES; node++) {
		sflow_close(&self->sflow[node]);
		vec_free(&self->imitations[node].ports);
	}
	datagram_close(&self->erspan);
	free(self);
}
