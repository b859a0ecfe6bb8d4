/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Remembers the packets that are meant to expire on their way, to recognise their ICMP errors. */
#pragma once

#include "kern/probe/siphash.h"

/* Switches answer from their CPU. */
#define EXPIRY_TIMEOUT_NS (300 * FP_NS_PER_MS)

/* The start of a query or of its reply. An ICMPv6 error quotes all of this. */
struct quote_ipv6 {
	struct fp_ipv6 ip;
	struct fp_udp udp;
	__be32 seq;
	struct fp_stamp_time sent;
};

/* An ICMPv4 error may end after the UDP header. */
struct quote_ipv4 {
	struct fp_ipv4 ip;
	struct fp_udp udp;
};

/*
 * A keyed hash of the UDP packet at `offset`: of its flow, its checksum, and its IPv4 id or its
 * timestamp. The checksum covers a secret ticket and the id is random, so a forger has 32 bits to
 * guess. Returns 0 for any other packet.
 */
FP_GLOBAL __u64 expiry_key(fp_ctx *ctx, __u32 offset)
{
	const struct fp_config *config = fp_lookup(config, 0);
	union {
		struct quote_ipv4 v4;
		struct quote_ipv6 v6;
	} quote;
	const struct fp_udp *udp = &quote.v4.udp;
	__u64 addresses;

	if (!config || !frame_copy(ctx, offset, &quote.v4, sizeof(quote.v4)))
		return 0;
	if (quote.v4.ip.version_ihl == 0x45 && quote.v4.ip.protocol == FP_PROTO_UDP) {
		addresses =
			fp_mix((__u64)quote.v4.ip.src << 32 | quote.v4.ip.dst, 0) + quote.v4.ip.id;
	} else if (quote.v4.ip.version_ihl >> 4 == 6 &&
		   frame_copy(ctx, offset, &quote.v6, sizeof(quote.v6)) &&
		   quote.v6.ip.next == FP_PROTO_UDP) {
		udp = &quote.v6.udp;
		addresses = fp_mix(fp_mix(config->key[0], quote.v6.ip.src[0]), quote.v6.ip.src[1]);
		addresses = fp_mix(fp_mix(addresses, quote.v6.ip.dst[0]), quote.v6.ip.dst[1]) +
			    quote.v6.sent.fraction;
	} else {
		return 0;
	}
	return siphash(config->key[0], config->key[1], addresses,
		       (__u64)udp->src << 32 | (__u64)udp->dst << 16 | udp->checksum) |
	       1ULL << 63;
}

/* Awaits the error for the packet at `offset`. A collision costs the older packet a retry. */
FP_GLOBAL int expiry_await(fp_ctx *ctx, __u32 offset, __u64 ticket, __u32 relayed)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	__u64 key = expiry_key(ctx, offset);
	struct fp_expiry *expiry;

	if (!tracer || !key)
		return 0;
	expiry = &tracer->expiries[fp_bound(key, FP_EXPIRIES)];
	fp_publish(&expiry->key, 0);
	expiry->ticket = ticket;
	expiry->relayed = relayed;
	expiry->deadline_ns = fp_now_ns() + EXPIRY_TIMEOUT_NS;
	fp_publish(&expiry->key, key);
	return 0;
}

/* Copies the entry that awaits the packet quoted at `offset`. Each can be taken only once. */
FP_GLOBAL int expiry_take(fp_ctx *ctx, __u32 offset, struct fp_expiry *taken)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	__u64 key = expiry_key(ctx, offset);
	struct fp_expiry *expiry;

	if (!tracer || !key || !taken)
		return false;
	expiry = &tracer->expiries[fp_bound(key, FP_EXPIRIES)];
	*taken = *expiry;
	return taken->key == key && fp_now_ns() <= taken->deadline_ns &&
	       fp_claim(&expiry->key, key, 0);
}
