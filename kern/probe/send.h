/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns the token into one probe and sends a copy of it. */
#pragma once

#include "kern/env/env.h"
#include "kern/probe/flight.h"
#include "kern/probe/path_health.h"
#include "kern/probe/write.h"

/* What dev_queue_xmit() returns, through bpf_clone_redirect(). */
#define XMIT_DROP 1
#define XMIT_CONGESTED 2
#define ENOMEM 12
#define ENOBUFS 105

/* Drivers find the DSCP by the packet's protocol, which its copies take from the token. */
FP_INLINE bool token_become(struct __sk_buff *skb, bool ipv4)
{
	__be16 protocol = ipv4 ? be16(FP_ETH_IPV4) : be16(FP_ETH_IPV6);

	return skb->protocol == protocol || !bpf_skb_change_proto(skb, protocol, 0);
}

/* Sizes the token. Nothing downstream checks the MTU, and it can change, so ask each time. */
FP_INLINE enum fp_send_result probe_resize(struct __sk_buff *skb, __u32 ifindex, __u32 least,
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

FP_INLINE enum fp_send_result probe_transmit(struct __sk_buff *skb, __u32 ifindex, __u32 path_id)
{
	long result;

	/* The copy inherits these from the token, and they choose the transmit queue. */
	WRITE_ONCE(skb->mark, 0);
	WRITE_ONCE(skb->priority, 0);
	WRITE_ONCE(skb->queue_mapping, 0);
	bpf_set_hash(skb, path_id * 0x9e3779b9U);

	result = bpf_clone_redirect(skb, ifindex, 0);
	if (!result)
		return FP_SEND_OK;
	if (result == XMIT_DROP || result == -ENOBUFS)
		return FP_SEND_QUEUE_FULL;
	if (result == -ENOMEM)
		return FP_SEND_NO_MEMORY;
	return result == XMIT_CONGESTED ? FP_SEND_NO_CARRIER : FP_SEND_NO_DEVICE;
}

/* Returns an enum fp_send_result. */
FP_GLOBAL int probe_try(struct __sk_buff *skb, __u32 slot, __u32 timed, __u32 tick)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct probe_job job = { .slot = slot };
	enum fp_send_result result;
	const struct fp_port *port;
	__u64 flags, flight;

	if (!config || !path || !state || !config->size_count)
		return FP_SEND_NO_DEVICE;
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (!port->has_gateway)
		return FP_SEND_NO_GATEWAY;

	/* The slot staggers the large probes over the ticks. They are slower, so are not timed. */
	job.seq = state->next_seq;
	job.ip_len = config->sizes[fp_bound((job.seq + slot) % config->size_count, FP_MAX_SIZES)];
	flags = timed ? FP_FLIGHT_TIMED : 0;
	if (config->large_size && job.ip_len == config->large_size)
		flags = FP_FLIGHT_LARGE;
	if (!token_become(skb, path_is_ipv4(path)))
		return FP_SEND_NO_MEMORY;
	result = probe_resize(skb, port->ifindex, path_least_len(path), &job.ip_len);
	if (result != FP_SEND_OK)
		return result;

	job.sent_ns = fp_now_ns();
	job.tag = probe_tag(config, path->id, job.seq, job.sent_ns);
	if (probe_write(skb, &job) || probe_pad(skb, sizeof(struct fp_eth) + path_least_len(path),
						pattern_word(job.seq, job.tag)))
		return FP_SEND_NO_MEMORY;
	flight = path_launch(state, tick, flags);
	result = probe_transmit(skb, port->ifindex, path->id);
	path_launched(state, flight, result);
	return result;
}

FP_GLOBAL int probe_send(struct __sk_buff *skb, __u32 slot, __u32 timed)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	enum fp_send_result result;
	struct fp_port_state *port;

	if (!pacer || !path)
		return 0;
	path_review(slot);
	result = probe_try(skb, slot, timed, pacer->tick);

	port = &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)];
	port->results[fp_bound(result, FP_SEND_RESULTS)]++;
	if (result == FP_SEND_OK) {
		port->sent_ns = pacer->tick_ns;
	} else {
		port->failed_ns = pacer->tick_ns;
		port->last_failure = result;
	}
	return 0;
}
