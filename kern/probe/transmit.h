/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The pacer's sender in the kernel: turns the token into one probe and sends a copy of it. */
#pragma once

#include "kern/env/env.h"
#include "kern/probe/priority.h"
#include "kern/probe/write.h"

typedef struct __sk_buff fp_sender;

/* What dev_queue_xmit() returns, through bpf_clone_redirect(). */
#define XMIT_DROP 1
#define XMIT_CONGESTED 2
#define ENOMEM 12
#define ENOBUFS 105

/* Drivers find the DSCP by the packet's protocol, which its copies take from the token. */
FP_INLINE bool token_set_protocol(struct __sk_buff *skb, bool ipv4)
{
	__be16 protocol = ipv4 ? be16(FP_ETH_IPV4) : be16(FP_ETH_IPV6);

	return skb->protocol == protocol || !bpf_skb_change_proto(skb, protocol, 0);
}

/* Sizes the token. Nothing downstream checks the MTU, and it can change, so ask each time. */
FP_INLINE enum fp_send_result token_resize(struct __sk_buff *skb, __u32 ifindex, __u32 least,
					   __u32 *ip_len)
{
	__u32 mtu = 0;

	if (*ip_len < least)
		*ip_len = least;
	if (*ip_len > least) {
		if (bpf_check_mtu(skb, ifindex, &mtu, 0, 0) < 0)
			return FP_SEND_NO_DEVICE;
		if (mtu < least)
			return FP_SEND_TOO_BIG;
		if (*ip_len > mtu)
			*ip_len = mtu;
		if (*ip_len > FP_PROBE_MAX_IP_LEN)
			*ip_len = FP_PROBE_MAX_IP_LEN;
	}
	least += sizeof(struct fp_eth);
	/* Cut back to the headers first, so that the padding is all freshly zeroed. */
	if (skb->len != least && bpf_skb_change_tail(skb, least, 0))
		return FP_SEND_NO_MEMORY;
	if (skb->len != *ip_len + sizeof(struct fp_eth) &&
	    bpf_skb_change_tail(skb, *ip_len + sizeof(struct fp_eth), 0))
		return FP_SEND_NO_MEMORY;
	return FP_SEND_OK;
}

FP_INLINE enum fp_send_result token_send_copy(struct __sk_buff *skb, __u32 ifindex, __u32 path_id,
					      __u32 priority)
{
	long result;

	/* The copy inherits these from the token, and they choose the transmit queue. */
	WRITE_ONCE(skb->mark, 0);
	WRITE_ONCE(skb->priority, priority);
	WRITE_ONCE(skb->queue_mapping, 0);
	bpf_set_hash(skb, fp_mix(0, path_id));

	result = bpf_clone_redirect(skb, ifindex, 0);
	if (!result)
		return FP_SEND_OK;
	if (result == XMIT_DROP || result == -ENOBUFS)
		return FP_SEND_QUEUE_FULL;
	if (result == -ENOMEM)
		return FP_SEND_NO_MEMORY;
	return result == XMIT_CONGESTED ? FP_SEND_NO_CARRIER : FP_SEND_NO_DEVICE;
}

FP_INLINE enum fp_send_result probe_build(fp_sender *skb, const struct fp_path *path,
					  const struct fp_port *port, struct probe_job *job)
{
	if (!token_set_protocol(skb, path_is_ipv4(path)))
		return FP_SEND_NO_MEMORY;
	return token_resize(skb, port->ifindex, path_least_len(path), &job->ip_len);
}

FP_INLINE enum fp_send_result probe_transmit(fp_sender *skb, const struct fp_path *path,
					     const struct fp_port *port,
					     const struct probe_job *job)
{
	const struct fp_config *config = fp_lookup(config, 0);
	__u64 tag;

	if (!config)
		return FP_SEND_NO_DEVICE;
	tag = probe_tag(config, job_id(job, path), job->seq, job->sent_ns);
	if (probe_write(skb, job, tag))
		return FP_SEND_NO_MEMORY;
	if (job->ip_len > path_least_len(path) &&
	    probe_pad(skb, sizeof(struct fp_eth) + path_least_len(path),
		      pattern_word(job->seq, tag)))
		return FP_SEND_NO_MEMORY;
	return token_send_copy(skb, port->ifindex, path->id,
			       priority_of(config, path->port, path->header));
}
