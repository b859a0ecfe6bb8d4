/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One probe, as the tick hands it to a sender. The sender is transmit.h in the kernel, and a model
 * of the fabric in tests. Before it includes tick.h it defines the type fp_sender and:
 *
 *	probe_build(sender, path, port, job)	gives job->ip_len its real value
 *	probe_transmit(sender, path, port, job)	sends the probe
 *
 * Both return an enum fp_send_result.
 */
#pragma once

#include "kern/env/env.h"

struct probe_job {
	__u64 sent_ns; /* set after probe_build() */
	__u32 slot;
	__u32 seq;
	__u32 ip_len; /* until probe_build(), 0 means the least and FP_SIZE_MTU the most */

	/* These replace the values in the path's header, unless they are 0. */
	__u32 flow_label;
	__u32 source_port;
	__u32 far_leaf_id; /* it gives the destination, and stands for the path's id */
};

FP_INLINE __u32 job_id(const struct probe_job *job, const struct fp_path *path)
{
	return job->far_leaf_id ? job->far_leaf_id : path->id;
}

FP_INLINE bool path_is_ipv4(const struct fp_path *path)
{
	return path->header[0] >> 4 == 4;
}

/* The length of the path's smallest probe, from the outer IP header on. */
FP_INLINE __u32 path_least_len(const struct fp_path *path)
{
	return path->header_len + path->tlv_len + FP_PROBE_LEAST_LEN;
}
