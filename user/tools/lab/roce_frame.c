// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/roce_frame.h"

#include <arpa/inet.h>
#include <endian.h>
#include <zlib.h>

#include "loader/base/checksum.h"
#include "maps/address.h"

#define HOP_LIMIT 64
#define DEFAULT_PARTITION 0xffff
#define ICRC_LEN 4
#define CNP_BECN 0x40000000U
#define CNP_RESERVED_LEN 16

/* RDMA extended transport header. */
struct reth {
	uint64_t address;
	uint32_t key;
	uint32_t length;
};

/*
 * Over eight bytes of ones, then the packet with every field that a router may change set to ones.
 */
uint32_t roce_icrc(const uint8_t *packet, size_t len)
{
	uint8_t masked[8 + sizeof(struct fp_ipv6) + sizeof(struct fp_udp) + sizeof(struct fp_bth)];
	size_t ip_len = packet[0] >> 4 == 6 ? sizeof(struct fp_ipv6) : sizeof(struct fp_ipv4);
	size_t headers_len = ip_len + sizeof(struct fp_udp) + sizeof(struct fp_bth);
	uint8_t *ip = masked + 8;

	memset(masked, 0xff, 8);
	memcpy(ip, packet, headers_len);
	if (ip_len == sizeof(struct fp_ipv6)) {
		ip[0] |= 0x0f;
		ip[1] = ip[2] = ip[3] = ip[offsetof(struct fp_ipv6, hop_limit)] = 0xff;
	} else {
		ip[offsetof(struct fp_ipv4, tos)] = ip[offsetof(struct fp_ipv4, ttl)] = 0xff;
		memset(ip + offsetof(struct fp_ipv4, checksum), 0xff, 2);
	}
	memset(ip + ip_len + offsetof(struct fp_udp, checksum), 0xff, 2);
	ip[ip_len + sizeof(struct fp_udp) + offsetof(struct fp_bth, qp)] = 0xff;
	return crc32(crc32(0, masked, 8 + headers_len), packet + headers_len, len - headers_len);
}

static void put_ipv4(uint8_t *at, const struct roce_frame *spec, size_t udp_len)
{
	struct fp_ipv4 ip = {
		.version_ihl = 0x45,
		.tos = spec->traffic_class,
		.length = htons(sizeof(ip) + udp_len),
		.fragment = htons(FP_IPV4_DONT_FRAGMENT),
		.ttl = HOP_LIMIT,
		.protocol = FP_PROTO_UDP,
		.src = htonl(be64toh(spec->src.words[1])),
		.dst = htonl(be64toh(spec->dst.words[1])),
	};

	ip.checksum = ~checksum_add(0, &ip, sizeof(ip));
	memcpy(at, &ip, sizeof(ip));
}

static void put_ipv6(uint8_t *at, const struct roce_frame *spec, size_t udp_len)
{
	/* The source port is RoCE's entropy, and Linux hashes IPv6 by the flow label. */
	struct fp_ipv6 ip = {
		.version_class_label =
			htonl(6U << 28 | spec->traffic_class << 20 | spec->source_port),
		.payload_length = htons(udp_len),
		.next = FP_PROTO_UDP,
		.hop_limit = HOP_LIMIT,
		.src = { spec->src.words[0], spec->src.words[1] },
		.dst = { spec->dst.words[0], spec->dst.words[1] },
	};

	memcpy(at, &ip, sizeof(ip));
}

/* Returns the end of the payload. */
static uint8_t *put_transport(uint8_t *at, const struct roce_frame *spec)
{
	bool ends_message = spec->opcode == FP_OP_WRITE_LAST || spec->opcode == FP_OP_WRITE_ONLY;
	size_t zeros = spec->opcode == FP_OP_CNP ? CNP_RESERVED_LEN : spec->payload_len;
	struct fp_bth bth = {
		.opcode = spec->opcode,
		.partition = htons(DEFAULT_PARTITION),
		.qp = htonl((spec->qp & FP_BTH_24_BITS) |
			    (spec->opcode == FP_OP_CNP ? CNP_BECN : 0)),
		.psn = htonl((spec->psn & FP_BTH_24_BITS) |
			     (ends_message ? FP_BTH_ACK_REQUEST : 0)),
	};

	at = mempcpy(at, &bth, sizeof(bth));
	if (spec->opcode == FP_OP_WRITE_FIRST || spec->opcode == FP_OP_WRITE_ONLY)
		at = mempcpy(at,
			     &(struct reth){ htobe64(1ULL << 32), htonl(spec->qp),
					     htonl(spec->message_len) },
			     sizeof(struct reth));
	else if (spec->opcode == FP_OP_RC_ACK)
		at = mempcpy(at, &(struct fp_aeth){ spec->syndrome }, sizeof(struct fp_aeth));
	return (uint8_t *)memset(at, 0, zeros) + zeros;
}

size_t roce_frame_build(const struct roce_frame *spec, uint8_t frame[ROCE_MAX_FRAME])
{
	bool ipv4 = addr_is_ipv4(&spec->src);
	struct fp_eth eth = { .type = htons(ipv4 ? FP_ETH_IPV4 : FP_ETH_IPV6) };
	uint8_t *ip = frame + sizeof(eth);
	uint8_t *datagram = ip + (ipv4 ? sizeof(struct fp_ipv4) : sizeof(struct fp_ipv6));
	uint8_t *end = put_transport(datagram + sizeof(struct fp_udp), spec);
	size_t udp_len = end + ICRC_LEN - datagram;
	struct fp_udp udp = { htons(spec->source_port), htons(FP_UDP_ROCE), htons(udp_len) };
	uint32_t icrc;

	memcpy(eth.dst, spec->dst_mac, FP_MAC_LEN);
	memcpy(eth.src, spec->src_mac, FP_MAC_LEN);
	memcpy(frame, &eth, sizeof(eth));
	(ipv4 ? put_ipv4 : put_ipv6)(ip, spec, udp_len);
	memcpy(datagram, &udp, sizeof(udp));
	icrc = htole32(roce_icrc(ip, end - ip));
	return (uint8_t *)mempcpy(end, &icrc, ICRC_LEN) - frame;
}
