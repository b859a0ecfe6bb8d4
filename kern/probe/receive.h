/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Checks a frame that claims to be one of our probes, and reads what it says about its path. */
#pragma once

#include "kern/probe/arrival.h"
#include "kern/probe/check.h"
#include "kern/probe/twamp.h"
#include "kern/rx/port.h"

/*
 * How long ago the NIC received the frame, or 0 if it does not say. Its clock was checked at
 * attach; one that has come adrift since gives an age that cannot be.
 */
FP_INLINE __u64 probe_age_ns(fp_ctx *ctx, const struct fp_config *config,
			     const struct fp_port *port, __u64 rtt_ns)
{
	__u64 stamped_ns = port->clock == FP_CLOCK_SOFTWARE ? 0 : frame_hardware_ns(ctx), age_ns;

	if (!stamped_ns)
		return 0;
	age_ns = frame_tai_ns(config) - stamped_ns -
		 (port->clock == FP_CLOCK_NIC_UTC ? config->tai_offset_ns : 0);
	return age_ns < rtt_ns ? age_ns : 0;
}

FP_INLINE void probe_time(fp_ctx *ctx, const struct fp_config *config, const struct fp_port *port,
			  const struct fp_probe *probe, struct probe_arrival *arrival)
{
	__u64 rtt_ns = arrival->heard_ns - arrival->sent_ns;
	__u64 age_ns = probe_age_ns(ctx, config, port, rtt_ns);
	__u64 held_ns = arrival->reflected ? stamp_residence_ns(&probe->stamp) : 0;

	rtt_ns -= age_ns;
	arrival->rtt_ns = held_ns < rtt_ns ? rtt_ns - held_ns : rtt_ns;
	arrival->nic_timed = age_ns != 0;
}

/* The hop limit or TTL of the IP header that starts with these bytes. */
FP_INLINE __u8 ip_hop_limit(const __u8 *ip)
{
	return ip[0] >> 4 == 4 ? ip[offsetof(struct fp_ipv4, ttl)] :
				 ip[offsetof(struct fp_ipv6, hop_limit)];
}

/* Hosts and routers start a packet's hop limit at 64, 128 or 255. */
FP_INLINE __u32 hops_from_usual_start(__u8 hop_limit)
{
	if (hop_limit > 128)
		return 255 - hop_limit;
	return (hop_limit > 64 ? 128 : 64) - hop_limit;
}

/* The routers that the probe crossed, out and back. `request_ttl` is a reflector's report, or 0. */
FP_GLOBAL __u32 probe_hops(fp_ctx *ctx, __u32 outer_offset, __u32 request_ttl)
{
	__u8 ip[offsetof(struct fp_ipv4, ttl) + 1];

	if (!frame_copy(ctx, outer_offset, ip, sizeof(ip)))
		return 0;
	return hops_from_usual_start(ip_hop_limit(ip)) +
	       (request_ttl ? hops_from_usual_start(request_ttl) : 0);
}

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_receive_tagged(fp_ctx *ctx, __u32 outer_offset, __u32 offset, __u32 reflected)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct probe_arrival arrival = { .heard_ns = fp_now_ns(), .reflected = reflected != 0 };
	const struct fp_path *path;
	const struct fp_port *port;
	struct fp_probe probe;
	__u32 id;

	if (!config || !frame_copy(ctx, offset, &probe, FP_PROBE_LEN))
		return FP_REASON_PROBE_FOREIGN;
	id = be32(probe.path_id);
	arrival.slot = FP_PATH_SLOT(id);
	arrival.seq = be32(reflected ? probe.stamp.sender_seq : probe.stamp.seq);
	arrival.reply_seq = be32(probe.stamp.seq);
	arrival.sent_ns = be64(probe.sent_ns);
	if (!id || be64(probe.tag) != probe_tag(config, id, arrival.seq, arrival.sent_ns))
		return FP_REASON_PROBE_FOREIGN;
	if (unlikely(id <= FP_MAX_FAR_LEAVES))
		return far_leaf_arrive(id, arrival.seq);
	path = fp_lookup(paths, arrival.slot);
	if (!path || path->id != id)
		return FP_REASON_PROBE_STALE;
	/* On another port the probe did not cross the links that its route names. */
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (!port_receives(port, frame_ifindex(ctx)))
		return FP_REASON_PROBE_WRONG_PORT;

	probe_time(ctx, config, port, &probe, &arrival);
	arrival.corrupt = probe_is_corrupt(ctx, offset, path, &probe, arrival.seq);
	arrival.hops = probe_hops(ctx, outer_offset, reflected ? probe.stamp.sender_ttl : 0);
	arrival.queue = frame_queue(ctx);
	return probe_arrive(&arrival);
}

/*
 * Takes a reflector's reply that lacks our tag. That is for outside peers only, which get no
 * follow-ups: our own reflectors always return the tag. Returns an enum fp_reason.
 */
FP_GLOBAL int probe_receive_untagged(fp_ctx *ctx, __u32 outer_offset, __u32 offset)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct probe_arrival arrival = { .heard_ns = fp_now_ns(), .reflected = true };
	struct fp_path_state *state;
	const struct fp_path *path;
	struct fp_stamp reply = {};
	__u64 age_ns, held_ns;

	if (!config || !frame_copy(ctx, offset, &reply, FP_TWAMP_REPLY_LEN))
		return FP_REASON_PROBE_FOREIGN;
	age_ns = twamp_age_ns(config, &reply, arrival.heard_ns);
	held_ns = stamp_residence_ns(&reply);
	arrival.slot = twamp_slot(&reply);
	arrival.seq = be32(reply.sender_seq);
	arrival.reply_seq = be32(reply.seq);
	arrival.sent_ns = arrival.heard_ns - age_ns;
	arrival.rtt_ns = held_ns < age_ns ? age_ns - held_ns : age_ns;
	path = fp_lookup(paths, arrival.slot);
	state = fp_lookup(states, arrival.slot);
	if (!path || !state || !path->id || !path->turn || path->followups ||
	    age_ns > arrival.heard_ns ||
	    !twamp_matches(config, state, arrival.seq, arrival.sent_ns))
		return FP_REASON_PROBE_FOREIGN;
	if (!port_receives(&config->ports[fp_bound(path->port, FP_MAX_PORTS)], frame_ifindex(ctx)))
		return FP_REASON_PROBE_WRONG_PORT;
	arrival.hops = probe_hops(ctx, outer_offset, reply.sender_ttl);
	arrival.queue = frame_queue(ctx);
	return probe_arrive(&arrival);
}

/* For a frame that has a probe's UDP port, or comes from a reflector's. */
FP_INLINE enum fp_reason probe_receive(fp_ctx *ctx, __u32 outer_offset, __u32 offset,
				       bool reflected)
{
	enum fp_reason reason = probe_receive_tagged(ctx, outer_offset, offset, reflected);

	if (reason == FP_REASON_PROBE_FOREIGN && reflected)
		return probe_receive_untagged(ctx, outer_offset, offset);
	return reason;
}
