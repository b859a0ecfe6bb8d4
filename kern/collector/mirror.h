/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packets mirrored over GRE: ERSPAN I, II and III, plain Ethernet, and Spectrum's variant. */
#pragma once
#include "kern/collector/inner.h"
#include "kern/roce/roce.h"

#define ERSPAN_II_LEN 8
#define ERSPAN_III_LEN 12
#define ERSPAN_SUBHEADER_LEN 8
#define ERSPAN_SESSION_MASK 0x3ff
#define ERSPAN_FRAME_IP 2
#define SPECTRUM_LEN 22

struct tunnel {
	struct fp_agent_key key;
	__u32 sequence;
	__u32 sequenced;
};

/* Steps the CPU's inner frame over the header that follows GRE. Returns an enum fp_reason. */
FP_GLOBAL int mirror_unwrap(fp_ctx *ctx, struct tunnel *tunnel, __u32 protocol, __u32 fixed_offset)
{
	bool type_ii = protocol == FP_GRE_ERSPAN && tunnel && tunnel->sequenced;
	struct fp_cpu *cpu = fp_this_cpu();
	__u8 erspan[ERSPAN_III_LEN];
	__u32 len = 0;

	if (!cpu || !tunnel || !frame_copy(ctx, cpu->inner.offset, erspan, sizeof(erspan)))
		return FP_REASON_MIRROR_BAD;
	if (fixed_offset != FP_MIRROR_OFFSET_BY_PROTOCOL) {
		len = fixed_offset;
	} else if (protocol == FP_GRE_SPECTRUM) {
		len = SPECTRUM_LEN;
	} else if (type_ii || protocol == FP_GRE_ERSPAN_III) {
		__u8 frame_type = type_ii ? 0 : erspan[10] >> 2 & 0x1f;

		if (erspan[0] >> 4 != (type_ii ? 1 : 2) ||
		    (frame_type && frame_type != ERSPAN_FRAME_IP))
			return FP_REASON_MIRROR_BAD;
		tunnel->key.number = (erspan[2] << 8 | erspan[3]) & ERSPAN_SESSION_MASK;
		cpu->inner.bare_ip = frame_type;
		len = type_ii ? ERSPAN_II_LEN :
				ERSPAN_III_LEN + (erspan[11] & 1) * ERSPAN_SUBHEADER_LEN;
	}
	cpu->inner.offset += len;
	return FP_REASON_MIRROR;
}

FP_INLINE bool gre_is_mirror(const struct fp_gre *gre)
{
	__u16 protocol = be16(gre->protocol);

	return !(gre->flags & ~be16(FP_GRE_CHECKSUM | FP_GRE_KEY | FP_GRE_SEQUENCE)) &&
	       (protocol == FP_GRE_ERSPAN || protocol == FP_GRE_ERSPAN_III ||
		protocol == FP_GRE_ETHERNET || protocol == FP_GRE_SPECTRUM);
}

/* Finds the CPU's inner frame. Returns an enum fp_reason. */
FP_GLOBAL int mirror_open(fp_ctx *ctx, const struct packet *outer, struct tunnel *tunnel)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	enum fp_reason reason;
	__u32 offset, end;
	struct fp_gre gre;
	__be32 word = 0;

	if (!outer || !tunnel || !collector || !cpu || !collector->mirror.count ||
	    !frame_copy(ctx, outer->payload_offset, &gre, sizeof(gre)) || !gre_is_mirror(&gre))
		return FP_REASON_OTHER;
	if (!packet_addresses(ctx, outer, cpu->sample.pair) ||
	    !sender_is_allowed(&collector->mirror, &cpu->sample.src))
		return FP_REASON_MIRROR_REFUSED;
	tunnel->key = (struct fp_agent_key){ .addr = cpu->sample.src, .kind = FP_AGENT_MIRROR };
	offset = outer->payload_offset + sizeof(gre) +
		 (gre.flags & be16(FP_GRE_CHECKSUM) ? sizeof(word) : 0);
	if (gre.flags & be16(FP_GRE_KEY)) {
		frame_copy(ctx, offset, &word, sizeof(word));
		tunnel->key.number = be32(word);
		offset += sizeof(word);
	}
	if (gre.flags & be16(FP_GRE_SEQUENCE)) {
		tunnel->sequenced = frame_copy(ctx, offset, &word, sizeof(word));
		tunnel->sequence = be32(word);
		offset += sizeof(word);
	}
	cpu->inner = (struct fp_inner){ .offset = offset };
	reason = mirror_unwrap(ctx, tunnel, be16(gre.protocol), collector->mirror_offset);
	end = frame_len(ctx) < outer->claimed_len ? frame_len(ctx) : outer->claimed_len;
	if (cpu->inner.offset + sizeof(struct fp_eth) > end)
		return FP_REASON_MIRROR_BAD;
	cpu->inner.len = end - cpu->inner.offset;
	return reason;
}

FP_GLOBAL int mirror_account(fp_ctx *ctx, __u32 index)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct packet pkt = {};
	struct fp_cpu *cpu = fp_this_cpu();

	pkt.vantage = FP_SEEN_MIRRORED;
	if (!config || !cpu)
		return 0;
	if (reason_shows_roce(inner_parse(ctx, &pkt))) {
		/* Each session has meters of its own, as its port may have another speed. */
		pkt.pair_hash += index * 0x9e3779b9U;
		roce_receive(ctx, config, cpu, &pkt, cpu->inner.wire_len);
	} else if (config->sample_rate && fp_random() % config->sample_rate == 0) {
		cpu->sample.record.port = port_of(frame_ifindex(ctx));
		cpu->sample.rate = config->sample_rate;
		inner_publish_other(ctx, cpu, FP_SEEN_MIRRORED);
	}
	return 0;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int mirror_receive(fp_ctx *ctx, const struct packet *outer)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct tunnel tunnel = {};
	enum fp_reason reason = mirror_open(ctx, outer, &tunnel);
	struct fp_agent *agent;
	__u32 index;

	if (reason != FP_REASON_MIRROR || !cpu)
		return reason;
	cpu->sample.record.time_ns = fp_now_ns();
	index = agent_enter(&tunnel.key, cpu->sample.record.time_ns);
	agent = agent_at(index);
	if (!agent)
		return FP_REASON_AGENTS_FULL;
	agent->last_ns = cpu->sample.record.time_ns;
	/* Some switches set the sequence flag but never count, so a repeat is not dropped. */
	agent_follow(agent, tunnel.sequenced ? tunnel.sequence : agent->sequence + 1, 0);
	cpu->sample.point = (struct fp_point){ .address = tunnel.key.addr,
					       .agent = index,
					       .output = agent->ifindex,
					       .trunk = agent->trunk };
	mirror_account(ctx, index);
	return reason;
}
