// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/attach/request.h"

#include <arpa/inet.h>
#include <string.h>

#include "loader/attach/attach.h"
#include "loader/base/checksum.h"
#include "maps/address.h"

#define HOP_LIMIT 64
#define SELF_FOLLOWUPS 8
#define REFLECTED_FOLLOWUPS 2

/* Probes are not ECN-capable, so a congested queue drops them and does not just mark them. */
static uint8_t *put_ipv6(uint8_t *at, const struct addressing *to, uint8_t next,
			 const union fp_addr *source, const union fp_addr *destination)
{
	struct fp_ipv6 ip = {
		.version_class_label = htonl(6U << 28 | to->dscp << 22 | to->flow_label),
		.next = next,
		.hop_limit = HOP_LIMIT,
		.src = { source->words[0], source->words[1] },
		.dst = { destination->words[0], destination->words[1] },
	};

	return mempcpy(at, &ip, sizeof(ip));
}

static uint8_t *put_ipv4(uint8_t *at, const struct addressing *to)
{
	struct fp_ipv4 ip = { .version_ihl = 0x45,
			      .tos = to->dscp << 2,
			      .fragment = htons(FP_IPV4_DONT_FRAGMENT),
			      .ttl = HOP_LIMIT,
			      .protocol = FP_PROTO_UDP };
	uint8_t *end = mempcpy(at, &ip, sizeof(ip));

	memcpy(end - 8, to->source.bytes + 12, 4);
	memcpy(end - 4, to->destination.bytes + 12, 4);
	return end;
}

/*
 * The SRH is reduced: the first segment is only in the destination address,
 * unless it is the only one.
 */
static uint8_t *put_srh(uint8_t *at, const struct addressing *to, uint8_t next)
{
	size_t entries = MAX(to->segment_count, 1);
	struct fp_srh srh = {
		.next = next,
		.length = 2 * entries,
		.type = FP_ROUTING_SRH,
		.segments_left = to->segment_count,
		.last_entry = entries - 1,
		.flags = to->oam ? FP_SRH_OAM : 0,
	};

	at = mempcpy(at, &srh, sizeof(srh));
	while (entries--)
		at = mempcpy(at, to->segment_count ? &to->segments[entries] : &to->destination,
			     sizeof(union fp_addr));
	return at;
}

/* Returns where UDP goes. */
static uint8_t *put_ip(struct path_request *request, const struct addressing *to)
{
	uint8_t next = to->bare ? FP_PROTO_UDP : FP_PROTO_IPV6, *at = request->header;
	bool srh = to->segment_count || to->oam;

	if (addr_is_ipv4(&to->destination))
		return put_ipv4(at, to);
	at = put_ipv6(at, to, srh ? FP_PROTO_ROUTING : next, &to->source, &to->destination);
	if (srh)
		at = put_srh(at, to, next);
	if (to->bare)
		return at;
	request->inner_offset = at - request->header;
	return put_ipv6(at, to, FP_PROTO_UDP, &to->inner_source, &to->inner_destination);
}

static void put_return_path(struct path_request *request, const union fp_addr *carrier)
{
	request->tlv_len = sizeof(request->tlv);
	request->tlv = (struct fp_return_tlv){
		{ FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_RETURN_PATH,
		  htons(sizeof(struct fp_stamp_tlv) + sizeof(*carrier)) },
		{ FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_SUB_SRV6, htons(sizeof(*carrier)) },
	};
	memcpy(request->tlv.carrier, carrier, sizeof(*carrier));
}

static bool has_unknown_segment(const struct plan_path *path)
{
	for (size_t hop = 0; hop < path->route_len; hop++)
		if (!path->route[hop])
			return true;
	return false;
}

/* A flow may change only where it cannot change the route, and where the plan has not chosen it. */
static uint8_t what_varies(const struct plan_path *path)
{
	const struct addressing *to = &path->addressing;

	if (has_unknown_segment(path) || to->flow_label || to->source_port != PROBE_SOURCE_PORT ||
	    (path->turn && to->bare))
		return 0;
	/*
	 * A reflector numbers its replies by source port, and those numbers
	 * give a loss's direction.
	 */
	return FP_VARY_FLOW_LABEL | (path->turn ? 0 : FP_VARY_SOURCE_PORT);
}

/* A peer outside the topology may be a router, which polices what reaches its CPU. */
static uint8_t followups_of(const struct plan_path *path)
{
	const char *far = path->turn ? path->route[path->turn - 1] : NULL;

	if (!path->turn)
		return SELF_FOLLOWUPS;
	return far && !strcmp(strchrnul(far, ':'), ":stamp") ? 0 : REFLECTED_FOLLOWUPS;
}

void plan_path_request(const struct plan_path *path, uint16_t stamp_port,
		       struct path_request *request)
{
	const struct addressing *to = &path->addressing;
	struct fp_udp udp = { htons(to->source_port),
			      htons(path->turn ? stamp_port : PROBE_UDP_PORT) };
	uint16_t sum = htons(FP_PROTO_UDP);

	*request = (struct path_request){
		.port = path->port,
		.period = path->period,
		.quiet_period = path->quiet_period,
		.route = path->route,
		.route_len = path->route_len,
		.via = path->via,
		.turn = path->turn,
		.learnable = path->turn && to->bare,
		.destination = to->destination,
		.varies = what_varies(path),
		.followups = followups_of(path),
		.far_leaves = path->far_leaves,
		.far_leaf_count = path->far_leaf_count,
	};
	/* Tracing takes the help of one of our own reflectors. */
	request->traced = request->learnable && request->followups && has_unknown_segment(path) &&
			  !to->segment_count && !to->oam && !to->return_carrier.words[0];
	request->header_len =
		(uint8_t *)mempcpy(put_ip(request, to), &udp, sizeof(udp)) - request->header;
	if (to->return_carrier.words[0])
		put_return_path(request, &to->return_carrier);
	/* The pacer adds the lengths and the payload. Mapping an IPv4 address keeps its sum. */
	sum = checksum_add(sum, &to->inner_source, sizeof(to->inner_source));
	sum = checksum_add(sum, &to->inner_destination, sizeof(to->inner_destination));
	sum = checksum_add(sum, &udp, sizeof(udp));
	request->checksum = checksum_add(sum, &request->tlv, request->tlv_len);
}

static int add_ports(const struct plan *plan, struct request *request, int *index_of)
{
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
	return 0;
}

void plan_request_paths(const struct plan *plan, const int *index_of, struct request *request)
{
	struct reflection *reflection = &request->reflection;
	bool has_essential[FP_MAX_PORTS] = {};

	request->node = plan->node;
	request->plan_id = plan->id;
	request->planned_sweep_ns = plan->sweep_ns ? plan->sweep_ns : DEFAULT_SWEEP_NS;
	request->paths = xcalloc(plan->paths.count, sizeof(*request->paths));
	vec_for_each(path, &plan->paths) {
		struct path_request *added = &request->paths[request->path_count++];
		struct port_request *port = &request->ports[index_of[path->port]];

		plan_path_request(path, request->settings.stamp_port, added);
		added->port = index_of[path->port];
		/* A port's first path probes its own link, and is exempt from the budget. */
		added->essential = !TAKE(has_essential[added->port], true) && path->period == 1;
		port->probes = true;
		if (added->learnable) {
			port->several_peers |=
				!addr_is_zero(&port->peer) &&
				!addr_equal(&port->peer, &path->addressing.destination);
			port->peer = path->addressing.destination;
		}
	}
	reflection->senders = plan->callers.items;
	reflection->sender_count = plan->callers.count;
	vec_for_each(prefix, &plan->prefixes)
		if (reflection->prefix_count < FP_REFLECT_PREFIXES)
			reflection->prefixes[reflection->prefix_count++] =
				prefix_of(&prefix->address, prefix->len);
	for (size_t i = 0; i < MIN(plan->blocks.count, FP_REFLECT_BLOCKS); i++)
		reflection->blocks[reflection->block_count++] =
			prefix_of(&plan->blocks.items[i], plan->block_bits);
}

int plan_request(const struct plan *plan, struct request *request)
{
	int index_of[FP_MAX_PORTS];
	int err = add_ports(plan, request, index_of);

	if (!err)
		plan_request_paths(plan, index_of, request);
	return err;
}
