/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Headers as they appear on the wire. */
#pragma once

#include "maps/types.h"

/* BPF loads unaligned words as they are, and would split those of a packed struct into bytes. */
#ifdef __bpf__
#define FP_WIRE
#else
#define FP_WIRE __attribute__((packed))
#endif

#define FP_ETH_IPV4 0x0800
#define FP_ETH_ARP 0x0806
#define FP_ETH_IPV6 0x86dd
#define FP_ETH_VLAN 0x8100
#define FP_ETH_QINQ 0x88a8
#define FP_ETH_QINQ_OLD 0x9100
#define FP_ETH_PAUSE 0x8808
#define FP_ETH_LLDP 0x88cc
#define FP_LLDP_NEAREST_BRIDGE 0x0180c200000eULL

struct fp_eth {
	__u8 dst[FP_MAC_LEN];
	__u8 src[FP_MAC_LEN];
	__be16 type;
} FP_WIRE;

struct fp_vlan {
	__be16 tci;
	__be16 type;
} FP_WIRE;

/* For IPv4 over Ethernet. Its addresses are not aligned, so it is packed for BPF too. */
struct fp_arp {
	__be16 hardware;
	__be16 protocol;
	__u8 hardware_len;
	__u8 protocol_len;
	__be16 operation;
	__u8 sender_mac[FP_MAC_LEN];
	__be32 sender;
	__u8 target_mac[FP_MAC_LEN];
	__be32 target;
} __attribute__((packed));

#define FP_PROTO_HOP_BY_HOP 0
#define FP_PROTO_ICMP 1
#define FP_PROTO_IPV4 4
#define FP_PROTO_TCP 6
#define FP_PROTO_UDP 17
#define FP_PROTO_IPV6 41
#define FP_PROTO_ROUTING 43
#define FP_PROTO_FRAGMENT 44
#define FP_PROTO_GRE 47
#define FP_PROTO_ICMPV6 58
#define FP_PROTO_NONE 59
#define FP_PROTO_DEST_OPTS 60

#define FP_ECN_MASK 3
#define FP_ECN_ECT0 2
#define FP_ECN_CE 3

#define FP_IPV4_DONT_FRAGMENT 0x4000
#define FP_IPV4_FRAGMENT_MASK 0x3fff
#define FP_IPV4_OFFSET_MASK 0x1fff

struct fp_ipv4 {
	__u8 version_ihl;
	__u8 tos;
	__be16 length;
	__be16 id;
	__be16 fragment;
	__u8 ttl;
	__u8 protocol;
	__be16 checksum;
	__be32 src;
	__be32 dst;
} FP_WIRE;

struct fp_ipv6 {
	__be32 version_class_label;
	__be16 payload_length;
	__u8 next;
	__u8 hop_limit;
	__u64 src[2];
	__u64 dst[2];
} FP_WIRE;

#define FP_ROUTING_SRH 4
#define FP_SRH_OAM 0x20

/* The first eight bytes of any IPv6 extension header, named as in an SRH (RFC 8754). */
struct fp_srh {
	__u8 next;
	__u8 length; /* in 8 bytes, less one */
	__u8 type;
	__u8 segments_left;
	__u8 last_entry;
	__u8 flags;
	__be16 tag;
} FP_WIRE;

struct fp_udp {
	__be16 src;
	__be16 dst;
	__be16 length;
	__be16 checksum;
} FP_WIRE;

#define FP_ICMP_TIME_EXCEEDED 11
#define FP_ICMPV6_TIME_EXCEEDED 3

/* An error's header, in ICMP and ICMPv6 alike. The start of the offending packet follows. */
struct fp_icmp {
	__u8 type;
	__u8 code;
	__be16 checksum;
	__be32 unused;
} FP_WIRE;

#define FP_GRE_CHECKSUM 0x8000
#define FP_GRE_KEY 0x2000
#define FP_GRE_SEQUENCE 0x1000

#define FP_GRE_ETHERNET 0x6558
#define FP_GRE_ERSPAN 0x88be /* type II if it has a sequence number, else type I */
#define FP_GRE_ERSPAN_III 0x22eb
#define FP_GRE_SPECTRUM 0x8949

struct fp_gre {
	__be16 flags;
	__be16 protocol;
} FP_WIRE;

#define FP_DSCPS 64
#define FP_UDP_ROCE 4791
#define FP_UDP_VXLAN 4789
#define FP_UDP_MRC 4971

/* InfiniBand's base transport header. */
/* RFC 7348. */
#define FP_VXLAN_HAS_VNI 0x08

struct fp_vxlan {
	__u8 flags;
	__u8 reserved[3];
	__be32 vni; /* in the top 24 bits */
} FP_WIRE;

struct fp_bth {
	__u8 opcode;
	__u8 flags;
	__be16 partition;
	__be32 qp;  /* FECN, BECN and 24 bits of destination QP */
	__be32 psn; /* ack request and 24 bits of sequence number */
} FP_WIRE;

#define FP_BTH_24_BITS 0xffffff
#define FP_BTH_ACK_REQUEST 0x80000000U

#define FP_BTH_RESENT_SHIFT 29

#define FP_TRANSPORT_MRC 6 /* an opcode's top three bits */
#define FP_OP_WRITE_FIRST 0x06
#define FP_OP_WRITE_MIDDLE 0x07
#define FP_OP_WRITE_LAST 0x08
#define FP_OP_WRITE_ONLY 0x0a
#define FP_OP_RC_ACK 0x11
#define FP_OP_CNP 0x81
#define FP_OP_XRC_ACK 0xb1
#define FP_OP_MRC_ACK 0xd1
#define FP_OP_MRC_NACK 0xdd

/* Or the start of an MRC NACK's header. */
struct fp_aeth {
	__u8 syndrome;
	__u8 reserved;
	__u8 nack_reason;
	__u8 message;
} FP_WIRE;

#define FP_AETH_KIND_MASK 0xe0
#define FP_AETH_RNR_NAK 0x20
#define FP_AETH_NAK 0x60
#define FP_NACK_TRIMMED_LAST_HOP 2
