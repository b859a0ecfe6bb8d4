/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The TLVs of a request (RFC 8972, RFC 9503), which are answered in place. */
#pragma once

#include "kern/reflect/admit.h"
#include "kern/reflect/reply.h"

#define MAX_TLVS 8

/* Each of these returns the flags that its TLV is to have. `offset` is that of the value. */

FP_INLINE __u8 tlv_class_of_service(fp_ctx *ctx, struct reply *reply, __u32 offset, __u32 len)
{
	__be32 value;

	if (len != sizeof(value) || !frame_copy(ctx, offset, &value, sizeof(value)))
		return FP_STAMP_TLV_MALFORMED;
	reply->dscp = be32(value) >> 26;
	value = be32((__u32)reply->dscp << 26 | reply->traffic_class << 18);
	return frame_store(ctx, offset, &value, sizeof(value)) ? 0 : FP_STAMP_TLV_MALFORMED;
}

/* See kern/trace/tracer.h. */
FP_GLOBAL int tlv_trace(fp_ctx *ctx, struct reply *reply, __u32 offset, __u32 len)
{
	struct fp_trace_request request;

	if (!reply || len != sizeof(request) || !frame_copy(ctx, offset, &request, sizeof(request)))
		return FP_STAMP_TLV_UNRECOGNISED;
	reply->hop_limit = request.reply_hop_limit;
	reply->any_port = !request.reply_hop_limit;
	reply->ticket = request.ticket;
	return 0;
}

/* A segment list is accepted if it fits in the request's headers and stays in the fabric. */
FP_GLOBAL int tlv_segments(fp_ctx *ctx, struct reply *reply, __u32 offset, __u32 len)
{
	__u32 count = len / sizeof(union fp_addr);

	if (!reply || !count || len % sizeof(union fp_addr))
		return FP_STAMP_TLV_MALFORMED;
	if (!reply->ipv6 || count > MAX_RETURN_SEGMENTS)
		return FP_STAMP_TLV_UNRECOGNISED;
	for (__u32 i = 0; i < MAX_RETURN_SEGMENTS && i < count; i++) {
		union fp_addr *segment = &reply->segments[i];

		if (!frame_copy(ctx, offset + i * sizeof(*segment), segment, sizeof(*segment)))
			return FP_STAMP_TLV_MALFORMED;
		if (i + 1 == count && addr_equal(segment, &reply->pair[0]))
			count -= !reply->encapsulated;
		else if (!address_is_in_fabric(segment))
			return FP_STAMP_TLV_UNRECOGNISED;
	}
	if (reply->outer_offset + reply_header_len(reply, count) > reply->payload_offset)
		return FP_STAMP_TLV_UNRECOGNISED;
	reply->segment_count = count;
	return 0;
}

/* A return path has one sub-TLV: a control code, or a list of SRv6 segments. */
FP_GLOBAL int tlv_return_path(fp_ctx *ctx, struct reply *reply, __u32 offset, __u32 len)
{
	struct fp_stamp_tlv sub;
	__be32 code;

	if (!reply || len < sizeof(sub) || !frame_copy(ctx, offset, &sub, sizeof(sub)) ||
	    sizeof(sub) + be16(sub.length) > len)
		return FP_STAMP_TLV_MALFORMED;
	if (sizeof(sub) + be16(sub.length) < len || reply->segment_count)
		return FP_STAMP_TLV_UNRECOGNISED;
	if (sub.type == FP_STAMP_SUB_SRV6) {
		sub.flags = tlv_segments(ctx, reply, offset + sizeof(sub), len - sizeof(sub));
	} else if (sub.type == FP_STAMP_SUB_CONTROL && sub.length == be16(sizeof(code)) &&
		   frame_copy(ctx, offset + sizeof(sub), &code, sizeof(code))) {
		/* The other choice is to reply on the arrival link, as we always do. */
		reply->unwanted = !(be32(code) & 1);
		sub.flags = 0;
	} else {
		return FP_STAMP_TLV_UNRECOGNISED;
	}
	return frame_store(ctx, offset, &sub.flags, sizeof(sub.flags)) ? sub.flags :
									 FP_STAMP_TLV_MALFORMED;
}

/* Answers the TLV at `at` in the payload. Returns the next one's position, or 0 to stop. */
FP_GLOBAL __u32 tlv_answer(fp_ctx *ctx, struct reply *reply, __u32 at)
{
	struct fp_stamp_tlv tlv;
	__u32 offset, len;

	if (!reply || at + sizeof(tlv) > reply->payload_len)
		return 0;
	offset = reply->payload_offset + at;
	/* Type 0 is reserved: this is a TWAMP sender's padding of zeros. */
	if (!frame_copy(ctx, offset, &tlv, sizeof(tlv)) || !tlv.type)
		return 0;
	len = be16(tlv.length);
	at += sizeof(tlv) + len;
	if (at > reply->payload_len)
		tlv.flags = (tlv.flags & FP_STAMP_TLV_UNRECOGNISED) | FP_STAMP_TLV_MALFORMED;
	else if (tlv.type == FP_STAMP_TLV_CLASS_OF_SERVICE)
		tlv.flags = tlv_class_of_service(ctx, reply, offset + sizeof(tlv), len);
	else if (tlv.type == FP_STAMP_TLV_RETURN_PATH)
		tlv.flags = tlv_return_path(ctx, reply, offset + sizeof(tlv), len);
	else if (tlv.type == FP_STAMP_TLV_TRACE)
		tlv.flags = tlv_trace(ctx, reply, offset + sizeof(tlv), len);
	else
		tlv.flags = tlv.type == FP_STAMP_TLV_PADDING ? 0 : FP_STAMP_TLV_UNRECOGNISED;
	if (!frame_store(ctx, offset, &tlv.flags, sizeof(tlv.flags)))
		return 0;
	return tlv.flags & FP_STAMP_TLV_MALFORMED ? 0 : at;
}

FP_INLINE void tlvs_answer(fp_ctx *ctx, struct reply *reply)
{
	__u32 at = sizeof(struct fp_stamp);

	for (int count = 0; count < MAX_TLVS && at; count++)
		at = tlv_answer(ctx, reply, at);
}
