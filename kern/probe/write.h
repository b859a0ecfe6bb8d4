/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes one probe into the token, which already has its size. */
#pragma once

#include "kern/probe/flight.h"
#include "kern/probe/job.h"
#include "kern/probe/twamp.h"

#define FRAME_LEAD 2
#define FRAME_IP (FRAME_LEAD + sizeof(struct fp_eth))
/* IPv6 in IPv6, and UDP. */
#define USUAL_PROBE_HEADERS 88

/* Both must be aligned to 8. Of an array of bytes, memcpy() copies each byte apart. */
FP_INLINE void words_copy(void *to, const void *from, const __u32 len)
{
	__builtin_memcpy((__u64 *)__builtin_assume_aligned(to, 8),
			 (const __u64 *)__builtin_assume_aligned(from, 8), len);
}

FP_INLINE void probe_fill(struct fp_probe *probe, const struct fp_config *config,
			  const struct fp_path *path, const struct probe_job *job, __u64 tag)
{
	/* Two instances on a host may probe one reflector alike, and must not share a session. */
	__u16 session = (job->slot + (config->attached_ns >> 10)) % 0xffff + 1;

	*probe = (struct fp_probe){
		.stamp = {
.seq = be32(job->seq), .sent = stamp_time(job->sent_ns + config->wall_offset_ns, false),
.error_estimate = be16(FP_STAMP_ERROR_ESTIMATE), .ssid = be16(session),
},
		.identity = { FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PROBE,
			      be16(FP_PROBE_IDENTITY_LEN) },
		.sent_ns = be64(job->sent_ns),
		.tag = be64(tag),
		.path_id = be32(job_id(job, path)),
	};
	if (path->turn)
		twamp_mark_slot(&probe->stamp.sent, job->slot);
}

FP_INLINE void set_ipv6_length(__u8 *packet, __u64 offset, __u32 ip_len)
{
	struct fp_ipv6 *ip = (void *)packet + fp_bound(offset, FP_MAX_HEADER);

	ip->payload_length = be16(ip_len - offset - sizeof(*ip));
}

FP_INLINE void set_ip_lengths(__u8 *packet, const struct fp_path *path, __u32 ip_len)
{
	struct fp_ipv4 *ip = (void *)packet;

	if (path_is_ipv4(path)) {
		ip->length = be16(ip_len);
		ip->checksum = checksum_finish(fp_sum(ip, sizeof(*ip)));
	} else {
		set_ipv6_length(packet, 0, ip_len);
		set_ipv6_length(packet, path->inner_offset, ip_len);
	}
}

FP_INLINE void set_flow_label(__u8 *packet, __u64 offset, __u32 label)
{
	struct fp_ipv6 *ip = (void *)packet + fp_bound(offset, FP_MAX_HEADER);

	ip->version_class_label = (ip->version_class_label & ~be32(0xfffff)) | be32(label);
}

FP_INLINE void set_far_leaf(__u8 *packet, __u32 id)
{
	const struct fp_far_leaf *far = fp_lookup(far_leaves, id - 1);

	if (far)
		words_copy(packet + offsetof(struct fp_ipv6, dst), &far->route.destination,
			   sizeof(far->route.destination));
}

/* The padding's own bytes add nothing. The length is in both UDP and its pseudo-header. */
FP_INLINE __be16 probe_checksum(const struct fp_path *path, const struct fp_probe *probe,
				const struct fp_stamp_tlv *padding, const struct fp_udp *udp)
{
	return checksum_finish(path->checksum + (__u16)~be16(path->source_port) + udp->src +
			       2ULL * udp->length + words_sum(padding, sizeof(*padding)) +
			       words_sum(probe, FP_PROBE_LEN));
}

/* Starts the pacer's frame with the path's headers as they are stored. */
FP_INLINE struct fp_eth *frame_begin(struct fp_pacer *pacer, const struct fp_port *port,
				     const struct fp_path *path)
{
	struct fp_eth *eth = (void *)pacer->frame + FRAME_LEAD;

	__builtin_memcpy(eth->dst, port->gateway_mac, FP_MAC_LEN);
	if (unlikely(path->on_link))
		__builtin_memcpy(eth->dst, path->peer_mac, FP_MAC_LEN);
	__builtin_memcpy(eth->src, port->mac, FP_MAC_LEN);
	eth->type = path_is_ipv4(path) ? be16(FP_ETH_IPV4) : be16(FP_ETH_IPV6);
	words_copy(pacer->frame + FRAME_IP, path->header, USUAL_PROBE_HEADERS);
	if (unlikely(path->header_len > USUAL_PROBE_HEADERS))
		words_copy(pacer->frame + FRAME_IP + USUAL_PROBE_HEADERS,
			   path->header + USUAL_PROBE_HEADERS, FP_MAX_HEADER - USUAL_PROBE_HEADERS);
	return eth;
}

/* Writes all but the padding's bytes. Returns 0 on success. */
FP_GLOBAL int probe_write(struct __sk_buff *skb, const struct probe_job *job, __u64 tag)
{
	const struct fp_path *path = job ? fp_lookup(paths, job->slot) : NULL;
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_stamp_tlv *padding;
	const struct fp_port *port;
	__u64 header_len, tlv_len;
	struct fp_probe *probe;
	struct fp_eth *eth;
	struct fp_udp *udp;

	if (!path || !config || !pacer)
		return -1;
	header_len = path->header_len;
	tlv_len = path->tlv_len;
	fp_opaque(header_len);
	fp_opaque(tlv_len);
	if (header_len < sizeof(*udp) || header_len > FP_MAX_HEADER || tlv_len > sizeof(path->tlv))
		return -1;

	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	eth = frame_begin(pacer, port, path);
	set_ip_lengths(pacer->frame + FRAME_IP, path, job->ip_len);
	if (unlikely(job->far_leaf_id))
		set_far_leaf(pacer->frame + FRAME_IP, job->far_leaf_id);
	if (job->flow_label) {
		set_flow_label(pacer->frame + FRAME_IP, 0, job->flow_label);
		set_flow_label(pacer->frame + FRAME_IP, path->inner_offset, job->flow_label);
	}

	probe = (void *)pacer->frame + FRAME_IP + header_len;
	probe_fill(probe, config, path, job, tag);
	if (tlv_len)
		__builtin_memcpy((void *)probe + FP_PROBE_LEN, &path->tlv, sizeof(path->tlv));
	padding = (void *)probe + FP_PROBE_LEN + tlv_len;
	*padding = (struct fp_stamp_tlv){ FP_STAMP_TLV_UNRECOGNISED, FP_STAMP_TLV_PADDING,
					  be16(job->ip_len - path_least_len(path)) };
	udp = (struct fp_udp *)probe - 1;
	udp->length = be16(job->ip_len - header_len + sizeof(*udp));
	if (job->source_port)
		udp->src = be16(job->source_port);
	udp->checksum = probe_checksum(path, probe, padding, udp);
	return bpf_skb_store_bytes(skb, 0, eth,
				   sizeof(*eth) + header_len + tlv_len + FP_PROBE_LEAST_LEN, 0);
}

/* Writes the pattern over the zeros from `offset` to the token's end. Returns 0 on success. */
FP_GLOBAL int probe_pad(struct __sk_buff *skb, __u32 offset, __u64 word)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 total = (skb->len - offset) & ~7U;

	if (!cpu || !word || !total)
		return 0;
	for (__u32 i = 0; i < PATTERN_CHUNK / 8; i++)
		cpu->scratch[i] = word;
	for (__u32 done = 0; done < PATTERN_MAX_CHUNKS * PATTERN_CHUNK && done < total;
	     done += PATTERN_CHUNK) {
		__u64 len = fp_chunk(total - done, PATTERN_CHUNK);

		if (bpf_skb_store_bytes(skb, offset + done, cpu->scratch, len, 0))
			return -1;
	}
	return 0;
}
