/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The tracer's sender in the kernel: turns the token into one query and sends a copy of it. */
#pragma once

#include "kern/env/frame_tc.h"
#include "kern/probe/transmit.h"
#include "kern/trace/expiry.h"

/* A traced path is bare: it has one IP header, and then UDP. */
FP_INLINE void query_set_ip(__u8 *packet, const struct fp_path *path, __u32 ip_len, __u32 hop_limit)
{
	struct fp_ipv4 *ipv4 = (void *)packet;
	struct fp_ipv6 *ipv6 = (void *)packet;

	if (path_is_ipv4(path))
		ipv4->id = fp_random();
	if (hop_limit && path_is_ipv4(path))
		ipv4->ttl = hop_limit;
	else if (hop_limit)
		ipv6->hop_limit = hop_limit;
	set_ip_lengths(packet, path, ip_len);
}

/* No probe has session 0, so a query leaves the reflector's numbering of the probes alone. */
FP_INLINE void query_fill(struct fp_trace_query *query, const struct fp_config *config,
			  const struct fp_trace_request *request)
{
	__builtin_memset(query, 0, sizeof(*query));
	query->stamp.seq = be32(1);
	query->stamp.sent = stamp_time(fp_now_ns() + config->wall_offset_ns, false);
	query->stamp.error_estimate = be16(FP_STAMP_ERROR_ESTIMATE);
	query->tlv.flags = FP_STAMP_TLV_UNRECOGNISED;
	query->tlv.type = FP_STAMP_TLV_TRACE;
	query->tlv.length = be16(sizeof(*request));
	query->request = *request;
}

/* A `hop_limit` of 0 leaves the path's own. */
FP_GLOBAL int trace_transmit(fp_sender *skb, __u32 slot, __u32 hop_limit,
			     const struct fp_trace_request *request)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_trace_query *query;
	const struct fp_port *port;
	__u64 header_len, len;
	struct fp_udp *udp;

	if (!config || !path || !pacer || !request)
		return false;
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	header_len = sizeof(*udp) +
		     (path_is_ipv4(path) ? sizeof(struct fp_ipv4) : sizeof(struct fp_ipv6));
	len = sizeof(struct fp_eth) + header_len + sizeof(*query);
	frame_begin(pacer, port, path);
	query_set_ip(pacer->frame + FRAME_IP, path, header_len + sizeof(*query), hop_limit);
	query = (void *)pacer->frame + FRAME_IP + header_len;
	query_fill(query, config, request);
	udp = (struct fp_udp *)query - 1;
	udp->length = be16(sizeof(*udp) + sizeof(*query));
	udp->checksum = checksum_finish(path->checksum + 2ULL * udp->length +
					fp_sum(query, sizeof(*query)));

	if (!port->has_gateway || !token_set_protocol(skb, path_is_ipv4(path)) ||
	    bpf_skb_change_tail(skb, len, 0) ||
	    bpf_skb_store_bytes(skb, 0, pacer->frame + FRAME_LEAD, len, 0))
		return false;
	if (hop_limit)
		expiry_await(skb, sizeof(struct fp_eth), request->ticket, false);
	return token_send_copy(skb, port->ifindex, path->id,
			       priority_of(config, path->port, path->header)) == FP_SEND_OK;
}
