// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The lab's switch: uSID forwarding (RFC 9800) and injected faults, on tc so that tcpdump sees
 * every frame. Whatever is not for a SID is left to the namespace's ordinary IP forwarding.
 */
#include <stdbool.h>
#include <stddef.h>

#include <linux/bpf.h>
#include <linux/pkt_cls.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "maps/lab.h"
#include "maps/stamp.h"
#include "maps/wire.h"

/* A packet may name several of one switch's SIDs in a row. */
#define MAX_LOCAL_SIDS 4
#define LONG_FRAME 256
#define IP_OFFSET sizeof(struct fp_eth)
#define EXT_OFFSET (IP_OFFSET + sizeof(struct fp_ipv6))

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 2 * FP_LAB_MAX_LINKS);
	__type(key, __u32);
	__type(value, struct fp_lab_port);
} fp_lab_ports SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, FP_LAB_MAX_NODES);
	__type(key, __u32);
	__type(value, struct fp_lab_node);
} fp_lab_nodes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, FP_LAB_MAX_SIDS);
	__type(key, struct fp_lab_sid_key);
	__type(value, struct fp_lab_sid);
} fp_lab_sids SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct fp_lab_tap);
} fp_lab_tap SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} fp_lab_copies SEC(".maps");

enum step {
	STEP_DROP,
	STEP_NEXT, /* the destination is now the next SID */
	STEP_DECAPSULATED,
};

static struct fp_lab_port *port_of(__u32 ifindex)
{
	__u32 index = ifindex - FP_LAB_FIRST_IFINDEX;

	return bpf_map_lookup_elem(&fp_lab_ports, &index);
}

static bool chance(__u64 out_of_2_32)
{
	return out_of_2_32 && bpf_get_prandom_u32() < out_of_2_32;
}

/* Leaves the IP headers alone, as a flip there would mostly be a loss. */
static void flip_a_bit(struct __sk_buff *skb)
{
	__u32 span = skb->len > LONG_FRAME ? skb->len - LONG_FRAME + FP_PROBE_LEAST_LEN :
					     FP_PROBE_LEAST_LEN;
	__u32 offset = skb->len - 1 - bpf_get_prandom_u32() % span;
	__u8 byte;

	if (!bpf_skb_load_bytes(skb, offset, &byte, 1)) {
		byte ^= 1 << bpf_get_prandom_u32() % 8;
		bpf_skb_store_bytes(skb, offset, &byte, 1, 0);
	}
}

/* Whether a fixed choice with this chance falls on `key`. */
static bool is_chosen(__u64 key, __u64 out_of_2_32)
{
	return (__u32)fp_mix(key, 0x5eed) < out_of_2_32;
}

/* The addresses, flow label and ports. uSIDs shift the IPv6 destination, so that is left out. */
static __u64 flow_key(struct __sk_buff *skb)
{
	struct {
		struct fp_ipv6 ip;
		__u32 ports;
	} v6 = {};
	__u32 v4[3] = {};

	if (skb->protocol != bpf_htons(FP_ETH_IPV6)) {
		bpf_skb_load_bytes(skb, IP_OFFSET + sizeof(struct fp_ipv4) - 8, v4, sizeof(v4));
		return fp_mix((__u64)v4[0] << 32 | v4[1], v4[2]);
	}
	bpf_skb_load_bytes(skb, IP_OFFSET, &v6, sizeof(v6.ip) + sizeof(v6.ports));
	return fp_mix(fp_mix(v6.ip.src[0] ^ v6.ip.src[1], v6.ip.version_class_label),
		      v6.ip.next == FP_PROTO_UDP ? v6.ports : 0);
}

/* Returns whether the frame is lost. */
__noinline int fault_strikes(struct __sk_buff *skb, const struct fp_lab_fault *fault)
{
	__u8 first[2] = {};

	if (!fault || !(fault->drop | fault->drop_per_byte | fault->corrupt | fault->mtu))
		return false;
	bpf_skb_load_bytes(skb, IP_OFFSET, first, sizeof(first));
	if (fault->dscp != FP_LAB_ANY_DSCP &&
	    fault->dscp !=
		    (first[0] >> 4 == 6 ? (first[0] << 2 | first[1] >> 6) & 63 : first[1] >> 2))
		return false;
	if (fault->period_ns && bpf_ktime_get_ns() % fault->period_ns >= fault->burst_ns)
		return false;
	if (fault->flows && !is_chosen(flow_key(skb), fault->flows))
		return false;
	if (chance(fault->corrupt))
		flip_a_bit(skb);
	return (fault->mtu && skb->len > fault->mtu + IP_OFFSET) ||
	       chance(fault->drop + fault->drop_per_byte * skb->len);
}

static struct fp_lab_sid *sid_lookup(__u32 node, const struct fp_ipv6 *ip)
{
	struct fp_lab_sid_key key = { .prefix_bits = 32 + 128, .node = node };

	__builtin_memcpy(key.addr, ip->dst, sizeof(key.addr));
	return bpf_map_lookup_elem(&fp_lab_sids, &key);
}

/* Drops the active uSID from the carrier. Returns false if it was the last. */
static bool carrier_shift(struct fp_ipv6 *ip, const struct fp_lab_sid *sid)
{
	unsigned __int128 addr =
		(unsigned __int128)bpf_be64_to_cpu(ip->dst[0]) << 64 | bpf_be64_to_cpu(ip->dst[1]);
	unsigned __int128 tail = 0, rest;

	for (__u32 i = 16; i > sid->block_bytes; i--)
		tail = tail << 8 | 0xff;
	rest = addr & tail;
	for (__u32 i = 0; i < 16 && i < sid->usid_bytes; i++)
		rest <<= 8;
	rest &= tail;
	if (!rest)
		return false;
	addr = (addr & ~tail) | rest;
	ip->dst[0] = bpf_cpu_to_be64((__u64)(addr >> 64));
	ip->dst[1] = bpf_cpu_to_be64((__u64)addr);
	return true;
}

static enum step decapsulate(struct __sk_buff *skb, __u32 outer_len)
{
	if (bpf_skb_adjust_room(skb, -(__s32)outer_len, BPF_ADJ_ROOM_MAC, 0))
		return STEP_DROP;
	return STEP_DECAPSULATED;
}

/* Executes one local SID. Returns an enum step. */
__noinline int sid_execute(struct __sk_buff *skb, struct fp_ipv6 *ip, const struct fp_lab_sid *sid)
{
	__u32 outer_len = sizeof(*ip);
	struct fp_srh srh;
	__u8 next;

	if (!ip || !sid)
		return STEP_DROP;
	if (sid->action != FP_LAB_UDT6 && carrier_shift(ip, sid))
		return STEP_NEXT;

	next = ip->next;
	if (next == FP_PROTO_ROUTING) {
		if (bpf_skb_load_bytes(skb, EXT_OFFSET, &srh, sizeof(srh)) ||
		    srh.type != FP_ROUTING_SRH || srh.segments_left > srh.last_entry + 1)
			return STEP_DROP;
		if (srh.segments_left--) {
			if (sid->action == FP_LAB_UDT6 ||
			    bpf_skb_load_bytes(skb,
					       EXT_OFFSET + sizeof(srh) + 16ULL * srh.segments_left,
					       ip->dst, sizeof(ip->dst)) ||
			    bpf_skb_store_bytes(skb, EXT_OFFSET, &srh, sizeof(srh), 0))
				return STEP_DROP;
			return STEP_NEXT;
		}
		next = srh.next;
		outer_len += (srh.length + 1) * 8;
	}
	if (next != FP_PROTO_IPV6 || (sid->action != FP_LAB_UDT6 && !sid->usd))
		return STEP_DROP;
	return decapsulate(skb, outer_len);
}

/* Some faults of a switch depend on the egress port, and so strike only once that is known. */
static bool strikes_on_egress(const struct fp_lab_fault *fault)
{
	return fault->transit || fault->port_pairs;
}

static bool concerns_ports(const struct fp_lab_fault *fault, __u32 ingress, __u32 egress)
{
	if (!strikes_on_egress(fault) || (fault->transit && ingress == egress))
		return false;
	return !fault->port_pairs || is_chosen((__u64)ingress << 32 | egress, fault->port_pairs);
}

/* Sends the frame to one of the SID's next hops, chosen by flow label as ECMP would. */
static int forward(struct __sk_buff *skb, const struct fp_lab_sid *sid, __u32 flow)
{
	__u32 mixed = (flow + sid->ifindexes[0]) * 0x9e3779b9U;
	__u64 choice =
		sid->next_hops ? ((mixed ^ mixed >> 15) * 0x85ebca6bU >> 16) % sid->next_hops : 0;
	const struct fp_lab_port *port;
	const struct fp_lab_node *node;
	__u32 ifindex;

	barrier_var(choice);
	ifindex = sid->ifindexes[choice % FP_LAB_MAX_NEXT_HOPS];
	port = port_of(ifindex);
	node = port ? bpf_map_lookup_elem(&fp_lab_nodes, &port->node) : NULL;
	if (!node ||
	    (concerns_ports(&node->fault, skb->ifindex, ifindex) &&
	     fault_strikes(skb, &node->fault)) ||
	    bpf_skb_store_bytes(skb, 0, port->peer_mac, 2 * FP_MAC_LEN, 0))
		return TC_ACT_SHOT;
	return bpf_redirect(ifindex, 0);
}

static int route_sids(struct __sk_buff *skb, __u32 node, struct fp_ipv6 *ip)
{
	const struct fp_lab_sid *sid = sid_lookup(node, ip);

	/* The kernel sends the ICMP error for one that has run out of hops. */
	if (!sid || ip->hop_limit-- <= 1)
		return TC_ACT_OK;

	for (int i = 0; i < MAX_LOCAL_SIDS && sid && sid->action != FP_LAB_FORWARD; i++) {
		enum step step = sid_execute(skb, ip, sid);

		if (step == STEP_DROP)
			return TC_ACT_SHOT;
		if (step == STEP_DECAPSULATED)
			return sid->action == FP_LAB_UA ? forward(skb, sid, 0) : TC_ACT_OK;
		if (sid->action == FP_LAB_UA)
			break;
		sid = sid_lookup(node, ip);
	}
	if (bpf_skb_store_bytes(skb, IP_OFFSET, ip, sizeof(*ip), 0))
		return TC_ACT_SHOT;
	return sid ? forward(skb, sid, bpf_ntohl(ip->version_class_label)) : TC_ACT_OK;
}

/* A switch that has stopped forwarding still answers for itself. */
static bool is_link_local(const struct fp_ipv6 *ip)
{
	const __u8 *dst = (const __u8 *)ip->dst;

	return dst[0] == 0xff || (dst[0] == 0xfe && dst[1] == 0x80);
}

SEC("tc")
int fp_lab_ingress(struct __sk_buff *skb)
{
	const struct fp_lab_port *port = port_of(skb->ifindex);
	const struct fp_lab_node *node;
	struct fp_ipv6 ip;
	bool ipv6;

	if (!port || fault_strikes(skb, &port->fault))
		return TC_ACT_SHOT;
	ipv6 = skb->protocol == bpf_htons(FP_ETH_IPV6) &&
	       !bpf_skb_load_bytes(skb, IP_OFFSET, &ip, sizeof(ip));
	if (ipv6 && is_link_local(&ip))
		return TC_ACT_OK;

	node = bpf_map_lookup_elem(&fp_lab_nodes, &port->node);
	/* Like a real router, it routes only what is addressed to its own MAC. */
	if (!node || (!strikes_on_egress(&node->fault) && fault_strikes(skb, &node->fault)) ||
	    skb->pkt_type)
		return TC_ACT_SHOT;
	return ipv6 ? route_sids(skb, port->node, &ip) : TC_ACT_OK;
}

/* As `lab traffic` sends it: with no options and no extension header. */
static bool is_roce(struct __sk_buff *skb)
{
	__u32 udp = IP_OFFSET + (skb->protocol == bpf_htons(FP_ETH_IPV6) ? sizeof(struct fp_ipv6) :
									   sizeof(struct fp_ipv4));
	__be16 port;

	return !bpf_skb_load_bytes(skb, udp + offsetof(struct fp_udp, dst), &port, sizeof(port)) &&
	       port == bpf_htons(FP_UDP_ROCE);
}

static void tap(struct __sk_buff *skb)
{
	const __u32 zero = 0;
	const struct fp_lab_tap *wanted = bpf_map_lookup_elem(&fp_lab_tap, &zero);
	struct fp_lab_copy copy = { skb->ingress_ifindex, skb->ifindex, skb->len };
	__u64 len = skb->len < sizeof(copy.data) ? skb->len : sizeof(copy.data);

	if (!wanted)
		return;
	copy.sampled = wanted->sample_rate && bpf_get_prandom_u32() % wanted->sample_rate == 0;
	copy.mirrored = wanted->mirrored == skb->ifindex;
	copy.captured = len;
	len--;
	barrier_var(len);
	if ((copy.sampled || copy.mirrored) && is_roce(skb) &&
	    !bpf_skb_load_bytes(skb, 0, copy.data, len % sizeof(copy.data) + 1))
		bpf_ringbuf_output(&fp_lab_copies, &copy, sizeof(copy), BPF_RB_NO_WAKEUP);
}

/* A host has no program of the lab's to lose packets on arrival, so its leaf does that for it. */
SEC("tc")
int fp_lab_egress(struct __sk_buff *skb)
{
	const struct fp_lab_port *own = port_of(skb->ifindex), *far = port_of(skb->ifindex ^ 1);

	tap(skb);
	return !own || !far || (own->faces_host && fault_strikes(skb, &far->fault)) ? TC_ACT_SHOT :
										      TC_ACT_OK;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
