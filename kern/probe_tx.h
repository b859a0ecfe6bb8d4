/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns the token into one probe and sends a copy of it. */
#pragma once

#include "kern/env.h"
#include "kern/flight.h"
#include "kern/path_health.h"

#define NTP_UNIX_EPOCH 2208988800ULL
/* Not synchronised, NTP format, good to about a second: the offset is only taken at attach. */
#define STAMP_ERROR_ESTIMATE (32 << 8 | 1)

#define FRAME_LEAD 2
#define FRAME_IP (FRAME_LEAD + sizeof(struct fp_eth))

/* What dev_queue_xmit() returns, through bpf_clone_redirect(). */
#define XMIT_DROP 1
#define XMIT_CONGESTED 2
#define ENOMEM 12
#define ENOBUFS 105

struct probe_job {
	__u64 sent_ns;
	__u32 slot;
	__u32 seq;
	__u32 ip_len;
	__u32 reserved;
};

FP_INLINE void probe_fill(struct fp_probe *probe, const struct fp_config *config,
			  const struct fp_path *path, const struct probe_job *job)
{
	__u64 wall_ns = job->sent_ns + config->wall_offset_ns;

	*probe = (struct fp_probe){
		.seq = be32(job->seq),
		.ntp_seconds = be32(wall_ns / FP_NS_PER_S + NTP_UNIX_EPOCH),
		.ntp_fraction = be32(((wall_ns % FP_NS_PER_S) << 32) / FP_NS_PER_S),
		.error_estimate = be16(STAMP_ERROR_ESTIMATE),
		.ssid = be16(job->slot % 0xffff + 1),
		.identity = { FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PROBE,
			      be16(offsetof(struct fp_probe, padding) -
				   offsetof(struct fp_probe, sent_ns)) },
		.sent_ns = be64(job->sent_ns),
		.tag = be64(probe_tag(config, path->id, job->seq, job->sent_ns)),
		.path_id = be32(path->id),
		.padding = { FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PADDING,
			     be16(job->ip_len - path->header_len - sizeof(*probe)) },
	};
}

/* The padding is zeros and adds nothing. The length is in both UDP and its pseudo-header. */
FP_INLINE __be16 probe_checksum(const struct fp_path *path, const struct fp_probe *probe,
				__be16 udp_len)
{
	const __u32 *words = (const __u32 *)probe;
	__u64 sum = path->checksum + 2ULL * udp_len;

	for (__u32 i = 0; i < sizeof(*probe) / sizeof(*words); i++)
		sum += words[i];
	for (int folds = 0; folds < 3; folds++)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum == 0xffff ? sum : ~sum;
}

FP_INLINE void set_payload_length(__u8 *packet, __u64 offset, __u32 ip_len)
{
	struct fp_ipv6 *ip = (void *)packet + fp_bound(offset, FP_MAX_HEADER);

	ip->payload_length = be16(ip_len - offset - sizeof(*ip));
}

/* Writes the frame's headers and STAMP payload into the token. Returns 0 on success. */
FP_GLOBAL int probe_write(struct __sk_buff *skb, const struct probe_job *job)
{
	const struct fp_path *path = job ? fp_lookup(paths, job->slot) : NULL;
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_port *port;
	struct fp_probe *probe;
	struct fp_eth *eth;
	struct fp_udp *udp;
	__u64 header_len;

	if (!path || !config || !pacer)
		return -1;
	header_len = path->header_len;
	fp_opaque(header_len);
	if (header_len < sizeof(*udp) || header_len > FP_MAX_HEADER)
		return -1;

	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	eth = (void *)pacer->frame + FRAME_LEAD;
	__builtin_memcpy(eth->dst, port->gateway_mac, FP_MAC_LEN);
	__builtin_memcpy(eth->src, port->mac, FP_MAC_LEN);
	eth->type = be16(FP_ETH_IPV6);
	__builtin_memcpy(pacer->frame + FRAME_IP, path->header, FP_MAX_HEADER);
	set_payload_length(pacer->frame + FRAME_IP, 0, job->ip_len);
	set_payload_length(pacer->frame + FRAME_IP, path->inner_offset, job->ip_len);

	probe = (void *)pacer->frame + FRAME_IP + header_len;
	probe_fill(probe, config, path, job);
	udp = (struct fp_udp *)probe - 1;
	udp->length = be16(job->ip_len - header_len + sizeof(*udp));
	udp->checksum = probe_checksum(path, probe, udp->length);
	return bpf_skb_store_bytes(skb, 0, eth, sizeof(*eth) + header_len + sizeof(*probe), 0);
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
	result = probe_resize(skb, port->ifindex, path->header_len + sizeof(struct fp_probe),
			      &job.ip_len);
	if (result != FP_SEND_OK)
		return result;

	job.sent_ns = fp_now_ns();
	if (probe_write(skb, &job))
		return FP_SEND_NO_MEMORY;
	flight = path_launch(state, tick, flags);
	result = probe_transmit(skb, port->ifindex, path->id);
	path_launched(state, flight, result);
	return result;
}

FP_INLINE void probe_send(struct __sk_buff *skb, struct fp_pacer *pacer, __u32 slot, bool timed)
{
	const struct fp_path *path = fp_lookup(paths, slot);
	enum fp_send_result result;
	struct fp_port_state *port;

	if (!path)
		return;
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
}
