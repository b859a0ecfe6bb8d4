// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/export/ipfix.h"

#include <arpa/inet.h>

#include "loader/base/clock.h"
#include "maps/address.h"
#include "maps/wire.h"

/* A collector's socket holds about a hundred datagrams, and a flush may be thousands. */
#define MESSAGE_GAP_NS (100 * FP_NS_PER_US)
#define VERSION 10
#define TEMPLATE_SET 2
#define FIRST_TEMPLATE 256
#define MAX_RECORD_LEN 400
#define VARIABLE 0xffff
#define ENTERPRISE 0x8000
/* RFC 5612's number for examples: IANA has no element for a queue pair, and we have no number. */
#define ENTERPRISE_NUMBER 32473

enum element {
	OCTETS = 1,
	PACKETS = 2,
	PROTOCOL = 4,
	TRAFFIC_CLASS = 5,
	SOURCE_PORT = 7,
	SOURCE_IPV4 = 8,
	INGRESS = 10,
	DESTINATION_PORT = 11,
	DESTINATION_IPV4 = 12,
	EGRESS = 14,
	SOURCE_IPV6 = 27,
	DESTINATION_IPV6 = 28,
	START_MS = 152,
	END_MS = 153,
	LAYER2_OCTETS = 352,
	SRH_FLAGS = 492,
	SRH_TAG = 493,
	ACTIVE_SEGMENT = 495,
	SEGMENT_LIST = 497,
	SEGMENTS_LEFT = 498,
	QUEUE_PAIR = ENTERPRISE | 1,
};

/* A template's number has a bit for each of these shapes of packet. */
enum shape {
	SHAPE_IPV6 = 1,
	SHAPE_SRV6 = 2,
	SHAPES = 4
};

static const struct {
	enum element element;
	uint16_t len;
	uint8_t mask, shape; /* a template has the field if its masked shape is this */
} fields[] = {
	{ SOURCE_IPV4, 4, SHAPE_IPV6 },
	{ DESTINATION_IPV4, 4, SHAPE_IPV6 },
	{ SOURCE_IPV6, 16, SHAPE_IPV6, SHAPE_IPV6 },
	{ DESTINATION_IPV6, 16, SHAPE_IPV6, SHAPE_IPV6 },
	{ PROTOCOL, 1 },
	{ TRAFFIC_CLASS, 1 },
	{ SOURCE_PORT, 2 },
	{ DESTINATION_PORT, 2 },
	{ INGRESS, 4 },
	{ EGRESS, 4 },
	{ PACKETS, 8 },
	{ OCTETS, 8 },
	{ LAYER2_OCTETS, 8 },
	{ START_MS, 8 },
	{ END_MS, 8 },
	{ QUEUE_PAIR, 4 },
	{ ACTIVE_SEGMENT, 16, SHAPE_SRV6, SHAPE_SRV6 },
	{ SRH_FLAGS, 1, SHAPE_SRV6, SHAPE_SRV6 },
	{ SRH_TAG, 2, SHAPE_SRV6, SHAPE_SRV6 },
	{ SEGMENTS_LEFT, 1, SHAPE_SRV6, SHAPE_SRV6 },
	{ SEGMENT_LIST, VARIABLE, SHAPE_SRV6, SHAPE_SRV6 },
};

/* What lies before the innermost IP header. */
struct outside {
	size_t link_len;
	bool srv6;
	union fp_addr active;
	struct fp_srh srh;
	const uint8_t *segments;
	size_t segments_len;
};

static struct outside outside_of(const struct fp_sample *sample)
{
	struct outside outside = { sizeof(struct fp_eth) };
	const uint8_t *data = sample->data, *at;
	struct fp_ipv6 ip;

	/* The parser has accepted this frame, so any EtherType but IP's is a VLAN tag. */
	for (int tags = 0;
	     tags < 2 &&
	     (data[outside.link_len - 2] << 8 | data[outside.link_len - 1]) != FP_ETH_IPV4 &&
	     (data[outside.link_len - 2] << 8 | data[outside.link_len - 1]) != FP_ETH_IPV6;
	     tags++)
		outside.link_len += sizeof(struct fp_vlan);
	memcpy(&ip, data + outside.link_len, sizeof(ip));
	at = data + outside.link_len + sizeof(ip);
	if (data[outside.link_len] >> 4 != 6)
		return outside;
	outside.active = (union fp_addr){ .words = { ip.dst[0], ip.dst[1] } };
	outside.srv6 = ip.next == FP_PROTO_IPV6 || ip.next == FP_PROTO_IPV4;
	if (ip.next == FP_PROTO_ROUTING && at[offsetof(struct fp_srh, type)] == FP_ROUTING_SRH) {
		memcpy(&outside.srh, at, sizeof(outside.srh));
		outside.srv6 = true;
		outside.segments = at + sizeof(outside.srh);
		outside.segments_len =
			16 * MIN(outside.srh.last_entry + 1UL,
				 (size_t)(data + sizeof(sample->data) - outside.segments) / 16);
	}
	return outside;
}

void ipfix_add(struct ipfix *ipfix, const struct fp_sample *sample, uint64_t wall_ms)
{
	const union fp_addr key[] = { sample->src,
				      sample->dst,
				      outside_of(sample).active,
				      { .words = { sample->qp, (uint64_t)sample->point.input << 32 |
								       sample->point.output } } };
	uint32_t id = names_add(&ipfix->keys, (const char *)key, sizeof(key));
	struct ipfix_flow *flow = id < ipfix->flows.count ?
					  &ipfix->flows.items[id] :
					  vec_push(&ipfix->flows, { *sample, wall_ms });

	flow->last_ms = wall_ms;
	flow->packets += sample->rate;
	flow->frame_bytes += (uint64_t)sample->rate * sample->frame_len;
	if (ipfix->flows.count == IPFIX_MAX_FLOWS)
		ipfix_flush(ipfix);
}

static uint64_t number_of(const struct ipfix_flow *flow, const struct outside *outside,
			  enum element element)
{
	const struct fp_sample *sample = &flow->first;
	const uint64_t numbers[] = {
		[OCTETS] = flow->frame_bytes - flow->packets * outside->link_len,
		[PACKETS] = flow->packets,
		[PROTOCOL] = FP_PROTO_UDP,
		[TRAFFIC_CLASS] = sample->dscp << 2,
		[SOURCE_PORT] = sample->entropy & 0xffff,
		[DESTINATION_PORT] = sample->port,
		[SOURCE_IPV4] = be64toh(sample->src.words[1]),
		[DESTINATION_IPV4] = be64toh(sample->dst.words[1]),
		[INGRESS] = sample->point.input,
		[EGRESS] = sample->point.output,
		[START_MS] = flow->first_ms,
		[END_MS] = flow->last_ms,
		[LAYER2_OCTETS] = flow->frame_bytes,
		[SRH_FLAGS] = outside->srh.flags,
		[SRH_TAG] = ntohs(outside->srh.tag),
		[SEGMENTS_LEFT] = outside->srh.segments_left,
	};

	return element == QUEUE_PAIR ? sample->qp : numbers[element];
}

static void put_record(struct datagram *out, const struct ipfix_flow *flow)
{
	struct outside outside = outside_of(&flow->first);
	unsigned int shape =
		(addr_is_ipv4(&flow->first.src) ? 0 : SHAPE_IPV6) | (outside.srv6 ? SHAPE_SRV6 : 0);
	size_t start = out->len;

	datagram_number(out, (FIRST_TEMPLATE + shape) << 16, 4);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		enum element element = fields[i].element;

		if ((shape & fields[i].mask) != fields[i].shape)
			continue;
		if (element == SEGMENT_LIST) {
			datagram_number(out, outside.segments_len, 1);
			datagram_put(out, outside.segments ? outside.segments : flow->first.data,
				     outside.segments_len);
		} else if (element == SOURCE_IPV6) {
			datagram_put(out, &flow->first.src, sizeof(union fp_addr));
		} else if (element == DESTINATION_IPV6) {
			datagram_put(out, &flow->first.dst, sizeof(union fp_addr));
		} else if (fields[i].len == sizeof(union fp_addr)) {
			datagram_put(out, &outside.active, sizeof(union fp_addr));
		} else {
			datagram_number(out, number_of(flow, &outside, element), fields[i].len);
		}
	}
	datagram_patch(out, start + 2, out->len - start, 2);
}

static void put_template(struct datagram *out, unsigned int shape)
{
	size_t start = out->len, count = 0;

	datagram_number(out, (uint64_t)TEMPLATE_SET << 48 | (FIRST_TEMPLATE + shape) << 16, 8);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if ((shape & fields[i].mask) != fields[i].shape)
			continue;
		count++;
		datagram_number(out, (uint32_t)fields[i].element << 16 | fields[i].len, 4);
		if (fields[i].element & ENTERPRISE)
			datagram_number(out, ENTERPRISE_NUMBER, 4);
	}
	datagram_patch(out, start + 2, out->len - start, 2);
	datagram_patch(out, start + 6, count, 2);
}

static void begin_message(struct ipfix *ipfix)
{
	datagram_number(&ipfix->out, VERSION << 16, 4);
	datagram_number(&ipfix->out, wall_ns() / FP_NS_PER_S, 4);
	datagram_number(&ipfix->out, ipfix->sequence, 4);
	datagram_number(&ipfix->out, 0, 4);
}

static void end_message(struct ipfix *ipfix)
{
	datagram_patch(&ipfix->out, 2, ipfix->out.len, 2);
	datagram_send(&ipfix->out);
}

void ipfix_flush(struct ipfix *ipfix)
{
	begin_message(ipfix);
	for (unsigned int shape = 0; shape < SHAPES; shape++)
		put_template(&ipfix->out, shape);
	vec_for_each(flow, &ipfix->flows) {
		if (ipfix->out.len + MAX_RECORD_LEN > DATAGRAM_LEN) {
			end_message(ipfix);
			sleep_ns(MESSAGE_GAP_NS);
			begin_message(ipfix);
		}
		put_record(&ipfix->out, flow);
		ipfix->sequence++;
	}
	end_message(ipfix);
	ipfix->flows.count = 0;
	names_free(&ipfix->keys);
	ipfix->keys = (struct names){};
}

void ipfix_close(struct ipfix *ipfix)
{
	datagram_close(&ipfix->out);
	names_free(&ipfix->keys);
	vec_free(&ipfix->flows);
}
