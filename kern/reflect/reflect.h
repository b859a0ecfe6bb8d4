/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The STAMP and TWAMP Light reflector. A request that it will not answer is passed on unchanged. */
#pragma once

#include "kern/reflect/tlv.h"
#include "kern/rx/packet.h"
#include "kern/rx/port.h"
#include "kern/trace/expiry.h"

/* PTP's lead over UTC since 2017, used where the system has no TAI offset set. */
#define USUAL_TAI_OFFSET_NS (37 * FP_NS_PER_S)
#define MAX_RESIDENCE_NS (4 * FP_NS_PER_S)

/* A mirror port, or a host that routes, also sees requests that are for others. */
FP_GLOBAL int request_is_for_us(fp_ctx *ctx, const union fp_addr *destination)
{
	const struct fp_config *config = fp_lookup(config, 0);
	__u32 index = port_of(frame_ifindex(ctx));
	__u8 macs[2][FP_MAC_LEN], difference;

	if (!config || index >= FP_MAX_PORTS || !frame_copy(ctx, 0, macs, sizeof(macs)))
		return false;
	difference = macs[1][0] & 1;
	for (int i = 0; i < FP_MAC_LEN; i++)
		difference |= macs[0][i] ^ config->ports[fp_bound(index, FP_MAX_PORTS)].mac[i];
	return !difference &&
	       (address_roles(destination) & FP_KNOWN_OWN || address_is_in_fabric(destination));
}

/*
 * Two reflectors that answered each other would never stop. TWAMP Light senders pad with noise, so
 * a reflection is recognised by a receive time just before its transmit time, or by its port.
 */
FP_INLINE bool request_is_reflection(const struct reply *reply)
{
	const struct fp_stamp *stamp = &reply->stamp;

	return (stamp->received.seconds && stamp_residence_ns(stamp) < MAX_RESIDENCE_NS) ||
	       (reply->udp.src == reply->udp.dst && !stamp->zero && stamp->sender_ttl);
}

/* Reads the request into `reply`. Returns its hop limit, or -1 if it is too short to answer. */
FP_GLOBAL int request_read(fp_ctx *ctx, const struct packet *pkt, struct reply *reply)
{
	__u8 ip[12];
	__u64 len;

	if (!pkt || !reply || !frame_copy(ctx, pkt->ip_offset, ip, sizeof(ip)) ||
	    !frame_copy(ctx, pkt->payload_offset - sizeof(reply->udp), &reply->udp,
			sizeof(reply->udp)))
		return -1;
	len = be16(reply->udp.length) - sizeof(reply->udp);
	if (len > MAX_REFLECTED_BYTES || pkt->payload_offset + len > frame_len(ctx) ||
	    pkt->payload_offset + len > pkt->claimed_len)
		return -1;
	reply->outer_offset = pkt->outer_offset;
	reply->payload_offset = pkt->payload_offset;
	reply->payload_len = len;
	reply->ipv6 = pkt->ipv6;
	reply->encapsulated = pkt->ip_offset != pkt->outer_offset;
	reply->traffic_class = pkt->ipv6 ? ip[0] << 4 | ip[1] >> 4 : ip[1];
	reply->dscp = reply->traffic_class >> 2;
	reply->flow_label = (ip[1] & 0xf) << 16 | ip[2] << 8 | ip[3];
	len = len < sizeof(reply->stamp) ? len : sizeof(reply->stamp);
	fp_opaque(len);
	if (len < FP_TWAMP_REPLY_LEN || len > sizeof(reply->stamp) ||
	    !frame_copy(ctx, pkt->payload_offset, &reply->stamp, len))
		return -1;
	return pkt->ipv6 ? ip[offsetof(struct fp_ipv6, hop_limit)] :
			   ip[offsetof(struct fp_ipv4, ttl)];
}

FP_INLINE __u64 session_tag(const struct fp_config *config, const struct reply *reply)
{
	const union fp_addr *pair = reply->pair;

	return siphash(config->key[0] ^ pair[1].words[0], config->key[1] ^ pair[1].words[1],
		       pair[0].words[0] ^ ((__u64)reply->udp.src << 16 | reply->stamp.ssid),
		       pair[0].words[1]);
}

/* Fills in all but the transmit time, in the sender's format. Returns the receive time. */
FP_GLOBAL __u64 reply_stamp(struct reply *reply, __u32 hop_limit, __u64 now_ns)
{
	const struct fp_reflector *reflector = fp_lookup(reflector, 0);
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_stamp *stamp;
	__u64 wall_ns;

	if (!reply || !reflector || !config)
		return 0;
	stamp = &reply->stamp;
	wall_ns = frame_tai_ns(config);
	if (!stamp_is_ptp(stamp))
		wall_ns -= config->tai_offset_ns;
	else if (!config->tai_offset_ns)
		wall_ns += USUAL_TAI_OFFSET_NS;
	stamp->received = stamp_time(wall_ns, stamp_is_ptp(stamp));
	stamp->sender_seq = stamp->seq;
	stamp->sender_sent = stamp->sent;
	stamp->sender_error_estimate = stamp->error_estimate;
	stamp->sender_ttl = hop_limit;
	stamp->zero = stamp->zeros[0] = stamp->zeros[1] = stamp->zeros[2] = 0;
	stamp->error_estimate =
		(stamp->error_estimate & be16(FP_STAMP_ERROR_PTP)) | be16(FP_STAMP_ERROR_ESTIMATE);
	if (!reflector->stateless)
		stamp->seq = be32(session_next(session_tag(config, reply), stamp->sender_seq,
					       now_ns / FP_NS_PER_S));
	return wall_ns;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int reflect(fp_ctx *ctx, const struct packet *pkt)
{
	struct fp_reflector *reflector = fp_lookup(reflector, 0);
	struct reply reply = {};
	__u64 now_ns;
	int hop_limit;

	if (!pkt || !reflector || !reflector->window_limit || pkt->in_transit ||
	    !packet_addresses(ctx, pkt, reply.pair) || !request_is_for_us(ctx, &reply.pair[1]))
		return FP_REASON_OTHER;
	if (!address_may_ask(&reply.pair[0]))
		return FP_REASON_STAMP_REFUSED;
	now_ns = fp_now_ns();
	hop_limit = request_read(ctx, pkt, &reply);
	if (hop_limit < 0)
		return FP_REASON_STAMP_SHORT;
	if (request_is_reflection(&reply))
		return FP_REASON_STAMP_REFLECTION;
	if (!reflect_is_within_rate(reflector, now_ns))
		return FP_REASON_STAMP_LIMITED;

	if (stamp_is_blank(&reply.stamp))
		tlvs_answer(ctx, &reply);
	else
		reply.stamp.ssid = 0;
	if (reply.unwanted ||
	    !reply_write(ctx, &reply, now_ns, reply_stamp(&reply, hop_limit, now_ns)))
		return FP_REASON_STAMP_UNANSWERED;
	if (reply.hop_limit)
		expiry_await(ctx, reply.outer_offset, reply.ticket, true);
	return FP_REASON_REFLECTED;
}
