/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A TWAMP Light reflector need not copy a probe's padding, where its path id and tag are. It does
 * copy the sequence number and the timestamp. So a probe for a reflector carries its slot in the
 * timestamp's last microsecond, and a reply counts if both of those match a probe in flight.
 */
#pragma once

#include "kern/probe/flight.h"
#include "kern/probe/stamp.h"

#define TWAMP_SLOT_MASK 0xfffU

FP_INLINE void twamp_mark_slot(struct fp_stamp_time *sent, __u32 slot)
{
	sent->fraction = (sent->fraction & ~be32(TWAMP_SLOT_MASK)) | be32(slot & TWAMP_SLOT_MASK);
}

FP_INLINE __u32 twamp_slot(const struct fp_stamp *reply)
{
	return be32(reply->sender_sent.fraction) & TWAMP_SLOT_MASK;
}

/* How long ago the probe was sent, by its timestamp; huge if that makes no sense. */
FP_INLINE __u64 twamp_age_ns(const struct fp_config *config, const struct fp_stamp *reply,
			     __u64 now_ns)
{
	__u64 wall_ns = now_ns + config->wall_offset_ns;
	__u32 seconds =
		wall_ns / FP_NS_PER_S + FP_NTP_UNIX_EPOCH - be32(reply->sender_sent.seconds);
	__u64 fraction = be32(reply->sender_sent.fraction) & ~TWAMP_SLOT_MASK;

	return seconds * FP_NS_PER_S + wall_ns % FP_NS_PER_S - (fraction * FP_NS_PER_S >> 32);
}

/* Whether the path's probe `seq` is on record, and its tick began shortly before `sent_ns`. */
FP_INLINE bool twamp_matches(const struct fp_config *config, struct fp_path_state *state, __u32 seq,
			     __u64 sent_ns)
{
	__u32 after_ms =
		(sent_ns / FP_NS_PER_MS + 1 - *departure_of(state, seq)) & FP_DEPARTURE_MS_MASK;

	return (__u32)READ_ONCE(*flight_of(state, seq)) == seq &&
	       after_ms <= config->timeout_ticks * config->interval_ns / FP_NS_PER_MS;
}
