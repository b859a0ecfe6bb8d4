// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/traffic.h"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "loader/base/clock.h"
#include "loader/net/netns.h"
#include "user/lib/stop.h"
#include "user/tools/lab/agents.h"
#include "user/tools/lab/roce_frame.h"

#define MESSAGE_PACKETS 16
#define FIRST_QP 0x100
#define ACK_QP_OFFSET 0x8000
#define FIRST_SOURCE_PORT 0xc000
#define ACK_NO_CREDITS 0x1f
#define MAX_FLOWS 4096
#define PACE_NS (500 * FP_NS_PER_US)

/*
 * A host's sending socket, and a socket that swallows its RoCE so that the kernel does not object.
 */
struct endpoint {
	int sender;
	int sink;
};

struct run {
	const struct topology *topology;
	const struct traffic_job *job;
	struct endpoint endpoints[FP_LAB_MAX_NODES];
	struct lab_agents *agents;
};

static int find_host_port(const struct lab *lab, const char *name, uint32_t *port)
{
	const struct topology *topology = lab->topology;
	uint32_t node = 0;
	int err = strchr(name, ':') ? 0 : lab_find_node(lab, name, &node);

	if (err)
		return err;
	*port = strchr(name, ':') ? topology_find_port(topology, name) :
				    next_cabled(topology, topology->nodes.items[node].first_port);
	if (*port == NONE || !port_link(topology, *port) || !port_is_host(topology, *port))
		return fail_input("%s is not a cabled host or host port of the lab", name);
	return 0;
}

int traffic_add(const struct lab *lab, struct traffic_job *job, const char *from, const char *to,
		uint32_t qps, double bps)
{
	struct traffic_flow flow = { .bps = bps / qps };
	int err = find_host_port(lab, from, &flow.from);

	if (!err)
		err = find_host_port(lab, to, &flow.to);
	if (err)
		return err;
	if (flow.from == flow.to)
		return fail_input("%s would send to itself; leave it out of --from", from);
	if (job->flows.count + qps > MAX_FLOWS)
		return fail_input("that is over the limit of %d flows", MAX_FLOWS);
	while (qps--) {
		flow.qp = FIRST_QP + job->flows.count;
		vec_push(&job->flows, flow);
	}
	return 0;
}

static int open_endpoint(struct lab *lab, struct run *run, uint32_t port)
{
	struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(FP_UDP_ROCE) };
	uint32_t node = lab->topology->ports.items[port].node;
	struct endpoint *endpoint = &run->endpoints[node];
	NETNS_VISIT int home = endpoint->sender < 0 ? netns_enter(lab_netns(lab, node)) : -EEXIST;
	int on = 1;

	if (home < 0)
		return home == -EEXIST ? 0 : home;
	endpoint->sender = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	endpoint->sink = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (endpoint->sender < 0 || endpoint->sink < 0)
		return fail_errno("cannot open a socket on %s", node_name(lab->topology, node));
	/*
	 * RoCE leaves the UDP checksum out. If the port is taken, another run
	 * is swallowing already.
	 */
	setsockopt(endpoint->sink, IPPROTO_UDP, UDP_NO_CHECK6_RX, &on, sizeof(on));
	(void)!bind(endpoint->sink, (void *)&any, sizeof(any));
	return 0;
}

/* Returns the frame's length. A frame that the link drops is still sent. */
static ssize_t send_frame(const struct run *run, uint32_t from, uint32_t to,
			  struct roce_frame *spec)
{
	const struct topology *topology = run->topology;
	struct sockaddr_ll out = { .sll_family = AF_PACKET,
				   .sll_ifindex = (int)lab_ifindex(topology, from) };
	uint8_t frame[ROCE_MAX_FRAME];
	size_t len;

	lab_mac(topology, from, spec->src_mac);
	lab_mac(topology, port_peer(topology, from), spec->dst_mac);
	spec->src = *port_address(topology, from, !run->job->ipv6);
	spec->dst = *port_address(topology, to, !run->job->ipv6);
	spec->traffic_class = MAX(topology->dscp, 0) << 2 | FP_ECN_ECT0;
	len = roce_frame_build(spec, frame);
	if (sendto(run->endpoints[topology->ports.items[from].node].sender, frame, len, 0,
		   (void *)&out, sizeof(out)) >= 0 ||
	    errno == ENOBUFS)
		return (ssize_t)len;
	if (errno == EMSGSIZE)
		return fail_input("a payload of %u bytes does not fit the lab's MTU; lower --size",
				  run->job->payload_len);
	return fail_errno("cannot send from %s", port_name(topology, from));
}

static uint8_t write_opcode(uint32_t position)
{
	if (!position)
		return FP_OP_WRITE_FIRST;
	return position < MESSAGE_PACKETS - 1 ? FP_OP_WRITE_MIDDLE : FP_OP_WRITE_LAST;
}

static int send_next(const struct run *run, struct traffic_flow *flow)
{
	uint32_t position = flow->packets % MESSAGE_PACKETS;
	struct roce_frame spec = {
		.source_port = FIRST_SOURCE_PORT + flow->qp,
		.opcode = write_opcode(position),
		.qp = flow->qp,
		.psn = flow->packets,
		.message_len = MESSAGE_PACKETS * run->job->payload_len,
		.payload_len = run->job->payload_len,
	};
	ssize_t len = send_frame(run, flow->from, flow->to, &spec);

	if (len < 0)
		return (int)len;
	flow->packets++;
	flow->bytes += len;
	if (spec.opcode != FP_OP_WRITE_LAST)
		return 0;
	spec.opcode = FP_OP_RC_ACK;
	spec.qp += ACK_QP_OFFSET;
	spec.syndrome = ACK_NO_CREDITS;
	spec.payload_len = 0;
	len = send_frame(run, flow->to, flow->from, &spec);
	return len < 0 ? (int)len : 0;
}

static int pace(const struct run *run, struct traffic_job *job)
{
	uint64_t start_ns = monotonic_ns(), elapsed_ns;

	while ((elapsed_ns = monotonic_ns() - start_ns) < job->duration_ns && !stop_requested()) {
		bool idle = true;

		vec_for_each(flow, &job->flows) {
			int err;

			if (8.0 * (double)flow->bytes >
			    flow->bps * (double)elapsed_ns / FP_NS_PER_S)
				continue;
			err = send_next(run, flow);
			if (err)
				return err;
			idle = false;
		}
		if (run->agents)
			lab_agents_serve(run->agents);
		if (idle)
			sleep_ns(PACE_NS);
	}
	return 0;
}

static int start_agents(struct lab *lab, struct run *run)
{
	const char *name = run->job->mirrored;
	uint32_t mirrored = name ? topology_find_port(lab->topology, name) : NONE;

	if (name && (mirrored == NONE || !port_detail(lab->topology, mirrored)->mirrored ||
		     lab_collector(lab) == NONE))
		return fail_input(
			"--mirror is %s; write a switch's node:port, in a lab that was brought up with --collector",
			name);
	return lab_collector(lab) == NONE ?
		       0 :
		       lab_agents_start(lab, run->job->sflow_rate, run->job->vendor, mirrored,
					&run->agents);
}

int traffic_run(struct lab *lab, struct traffic_job *job)
{
	struct run run = { lab->topology, job };
	int err = 0;

	/* This process stands in for NICs, whose rate does not sag when the CPUs are busy. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	memset(run.endpoints, -1, sizeof(run.endpoints));
	vec_for_each(flow, &job->flows) {
		if (!err)
			err = open_endpoint(lab, &run, flow->from);
		if (!err)
			err = open_endpoint(lab, &run, flow->to);
	}
	if (!err)
		err = start_agents(lab, &run);
	if (!err)
		err = pace(&run, job);
	lab_agents_stop(&run.agents);
	for (size_t node = 0; node < ARRAY_SIZE(run.endpoints); node++) {
		close_fd(&run.endpoints[node].sender);
		close_fd(&run.endpoints[node].sink);
	}
	return err;
}
