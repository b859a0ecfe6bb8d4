// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From a plan to what the loader wants: interfaces, and each path's headers as bytes. */
#include <arpa/inet.h>
#include <string.h>

#include "loader/attach.h"
#include "user/plan/plan.h"
#include "user/util/checksum.h"

#define HOP_LIMIT 64
/* One for all paths, so that a port's probes all come back through one receive queue. */
#define SOURCE_PORT 8621

static size_t put_ipv6(uint8_t *at, uint8_t dscp, uint8_t next, const union fp_addr *source,
		       const union fp_addr *destination)
{
	/* Not ECN-capable: a probe should be dropped, not marked, where that is the queue's policy.
	 */
	struct fp_ipv6 ip = {
		.version_class_label = htonl(6U << 28 | dscp << 22),
		.next = next,
		.hop_limit = HOP_LIMIT,
		.src = { source->words[0], source->words[1] },
		.dst = { destination->words[0], destination->words[1] },
	};

	memcpy(at, &ip, sizeof(ip));
	return sizeof(ip);
}

/* A reduced SRH: the first segment is only in the destination address. */
static size_t put_srh(uint8_t *at, const union fp_addr *segment)
{
	struct fp_srh srh = {
		.next = FP_PROTO_IPV6,
		.length = sizeof(*segment) / 8,
		.type = FP_ROUTING_SRH,
		.segments_left = 1,
	};

	memcpy(mempcpy(at, &srh, sizeof(srh)), segment, sizeof(*segment));
	return sizeof(srh) + sizeof(*segment);
}

void plan_path_request(const struct plan *plan, const struct plan_path *path,
		       struct path_request *request)
{
	struct fp_udp udp = { .src = htons(SOURCE_PORT), .dst = htons(PROBE_UDP_PORT) };
	const struct addressing *to = &path->addressing;
	uint8_t *at = request->header;

	*request = (struct path_request){
		.port = path->port,
		.period = path->period,
		.route = path->route,
		.route_len = path->route_len,
	};
	at += put_ipv6(at, plan->dscp, to->has_segment ? FP_PROTO_ROUTING : FP_PROTO_IPV6,
		       &to->source, &to->destination);
	if (to->has_segment)
		at += put_srh(at, &to->segment);
	request->inner_offset = at - request->header;
	at += put_ipv6(at, plan->dscp, FP_PROTO_UDP, &to->inner_source, &to->inner_destination);
	request->header_len = (uint8_t *)mempcpy(at, &udp, sizeof(udp)) - request->header;

	/* The two addresses and UDP lie together; the kernel adds the lengths and the payload. */
	request->checksum = checksum_add(htons(FP_PROTO_UDP), at - 2 * sizeof(union fp_addr),
					 2 * sizeof(union fp_addr) + sizeof(udp));
}

int plan_request(const struct plan *plan, struct request *request)
{
	bool has_essential[FP_MAX_PORTS] = {};
	int index_of[FP_MAX_PORTS];

	if (plan->ports.count > FP_MAX_PORTS)
		return fail_input("%s has %zu cabled ports; the limit is %d", plan->node,
				  plan->ports.count, FP_MAX_PORTS);
	for (size_t i = 0; i < plan->ports.count; i++) {
		const struct plan_port *planned = &plan->ports.items[i];
		struct port_request *port;

		index_of[i] = request_add_port(request, planned->name);
		if (index_of[i] < 0)
			return index_of[i];
		port = &request->ports[index_of[i]];
		port->speed_bps = planned->speed_bps ? planned->speed_bps : port->speed_bps;
		port->has_gateway = planned->has_gateway;
		memcpy(port->gateway_mac, planned->gateway_mac, FP_MAC_LEN);
	}

	request->node = plan->node;
	request->paths = xcalloc(plan->paths.count, sizeof(*request->paths));
	vec_for_each(path, &plan->paths) {
		struct path_request *added = &request->paths[request->path_count++];

		plan_path_request(plan, path, added);
		added->port = index_of[path->port];
		/* A port's first path over its own link alone keeps its rate, whatever the budget.
		 */
		if (path->route_len == 4 && path->period == 1)
			added->essential = !TAKE(has_essential[added->port], true);
		request->ports[added->port].probes = true;
	}
	return 0;
}
