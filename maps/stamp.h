/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* STAMP (RFC 8762, RFC 8972, RFC 9503), and our probe, which is a STAMP packet. */
#pragma once

#include "maps/wire.h"

#define FP_UDP_STAMP 862

/* NTP's format has a binary fraction; PTP's has nanoseconds, and counts from 1970 in TAI. */
struct fp_stamp_time {
	__be32 seconds;
	__be32 fraction;
} FP_WIRE;

#define FP_NTP_UNIX_EPOCH 2208988800ULL
#define FP_STAMP_ERROR_PTP 0x4000
/* Not synchronised, and good to about a second. */
#define FP_STAMP_ERROR_ESTIMATE (32 << 8 | 1)

/* In a sender's packet all from `received` on is zero; TWAMP Light pads from `ssid` on. */
struct fp_stamp {
	__be32 seq;
	struct fp_stamp_time sent;
	__be16 error_estimate;
	__be16 ssid;
	struct fp_stamp_time received;
	__be32 sender_seq;
	struct fp_stamp_time sender_sent;
	__be16 sender_error_estimate;
	__be16 zero;
	__u8 sender_ttl;
	__u8 zeros[3];
} FP_WIRE;
_Static_assert(sizeof(struct fp_stamp) == 44, "STAMP's base packet");

/* A TWAMP Light reply ends after sender_ttl. */
#define FP_TWAMP_REPLY_LEN 41

#define FP_STAMP_TLV_UNRECOGNISED 0x80
#define FP_STAMP_TLV_MALFORMED 0x40

#define FP_STAMP_TLV_PADDING 1
#define FP_STAMP_TLV_CLASS_OF_SERVICE 4
#define FP_STAMP_TLV_RETURN_PATH 10
#define FP_STAMP_TLV_PROBE 250 /* experimental range */
/* Within a return path. */
#define FP_STAMP_SUB_CONTROL 1
#define FP_STAMP_SUB_SRV6 4

struct fp_stamp_tlv {
	__u8 flags;
	__u8 type;
	__be16 length;
} FP_WIRE;

/* A return path of one carrier. */
struct fp_return_tlv {
	struct fp_stamp_tlv path;
	struct fp_stamp_tlv segments;
	__u8 carrier[16];
} FP_WIRE;

/* A return path may follow; then comes a padding TLV, which ends the packet. */
struct fp_probe {
	struct fp_stamp stamp;
	struct fp_stamp_tlv identity;
	__be64 sent_ns; /* CLOCK_MONOTONIC, so that a step of the wall clock changes no RTT */
	__be64 tag;	/* SipHash of path_id, seq and sent_ns */
	__be32 path_id;
} FP_WIRE;

/* Without the tail padding that BPF gives the structure. */
#define FP_PROBE_LEN 68
#define FP_PROBE_IDENTITY_LEN 20
#define FP_PROBE_LEAST_LEN (FP_PROBE_LEN + sizeof(struct fp_stamp_tlv))
#define FP_PROBE_MAX_IP_LEN 16000
