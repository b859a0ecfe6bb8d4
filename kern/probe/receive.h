/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Checks a frame that claims to be one of our probes, and reads what it says about its path. */
#pragma once

#include "kern/probe/arrival.h"
#include "kern/probe/check.h"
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
			  const struct fp_probe *probe, __u64 now_ns, struct probe_arrival *arrival)
{
	__u64 rtt_ns = now_ns - arrival->sent_ns;
	__u64 age_ns = probe_age_ns(ctx, config, port, rtt_ns);
	__u64 held_ns = arrival->reflected ? stamp_residence_ns(&probe->stamp) : 0;

	rtt_ns -= age_ns;
	arrival->rtt_ns = held_ns < rtt_ns ? rtt_ns - held_ns : rtt_ns;
	arrival->nic_timed = age_ns != 0;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_receive(fp_ctx *ctx, __u32 offset, __u32 reflected)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct probe_arrival arrival = { .reflected = reflected != 0 };
	__u64 now_ns = fp_now_ns();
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
	path = fp_lookup(paths, arrival.slot);
	if (!path || path->id != id)
		return FP_REASON_PROBE_STALE;
	/* On another port the probe did not cross the links that its route names. */
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (!port_receives(port, frame_ifindex(ctx)))
		return FP_REASON_PROBE_WRONG_PORT;

	probe_time(ctx, config, port, &probe, now_ns, &arrival);
	arrival.corrupt = probe_is_corrupt(ctx, offset, path, &probe, arrival.seq);
	return probe_arrive(&arrival);
}
