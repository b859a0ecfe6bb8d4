// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/tcp.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "user/lib/ip_header.h"

struct segment {
	uint32_t sequence;
	struct cursor data; /* a waiting segment owns its bytes */
	uint64_t wall_ms;
};

struct tcp_flow {
	struct bmp_stream stream;
	uint32_t first, next; /* sequence numbers */
	bool started;	      /* `next` is known */
	bool synchronised;    /* the stream knows where its messages begin */
	bool closing;
	bool has_fin; /* perhaps beyond a hole */
	uint64_t missing;
	VEC(struct segment) waiting; /* the earliest last */
};

/* This is a hash key, so it has no padding. */
struct flow_key {
	union fp_addr source, destination;
	uint64_t ports;
};

static int32_t ahead(uint32_t sequence, uint32_t of)
{
	return (int32_t)(sequence - of);
}

static void deliver(struct reassembly *self, struct tcp_flow *flow, struct segment segment)
{
	struct bmp_stream *stream = &flow->stream;
	struct cursor *data = &segment.data;

	cursor_take(data, flow->next - segment.sequence);
	flow->next += data->left;
	if (!flow->synchronised) {
		stream->offset += cursor_take(data, bmp_find_start(data->at, data->left)).left;
		flow->synchronised = data->left;
	}
	/* Other protocols also start with BMP's version byte. */
	if (flow->synchronised && !stream->messages && !stream->partial.count &&
	    data->left > BMP_HEADER_LEN && bmp_find_start(data->at, data->left))
		stream->damage = "it is not BMP";
	if (!self->err)
		self->err = bmp_feed(self->rib, stream, data->at, data->left, segment.wall_ms);
	/* A connection that never carried a BMP message is ignored without a note. */
	if (stream->damage && stream->messages) {
		rib_note(self->rib, "from %s, %s; went on at the next message that could be found",
			 format_address(&stream->address).text, stream->damage);
		bmp_restart(self->rib, stream);
		flow->synchronised = false;
	}
}

/* Gives up on as many gaps as it takes to leave at most `most` segments waiting. */
static void drain(struct reassembly *self, struct tcp_flow *flow, size_t most)
{
	while (flow->waiting.count) {
		struct segment segment = flow->waiting.items[flow->waiting.count - 1];
		int32_t gap = ahead(segment.sequence, flow->next);

		if (gap > 0 && flow->waiting.count <= most)
			return;
		if (gap > 0) {
			bmp_restart(self->rib, &flow->stream);
			flow->stream.offset += gap;
			flow->missing += gap;
			flow->next = segment.sequence;
			flow->synchronised = false;
		}
		deliver(self, flow, segment);
		self->rib->buffered -= segment.data.left;
		free((void *)segment.data.at);
		flow->waiting.count--;
	}
}

static void keep_waiting(struct reassembly *self, struct tcp_flow *flow, struct segment segment)
{
	size_t low = 0, high = flow->waiting.count;
	struct segment *items;

	segment.data.at = memcpy(xcalloc(segment.data.left, 1), segment.data.at, segment.data.left);
	self->rib->buffered += segment.data.left;
	vec_push(&flow->waiting, segment);
	items = flow->waiting.items;
	while (low < high && ahead(items[low].sequence, segment.sequence) > 0)
		low++;
	memmove(items + low + 1, items + low, (high - low) * sizeof(*items));
	items[low] = segment;
}

static void end_flow(struct reassembly *self, struct tcp_flow *flow)
{
	struct bmp_stream *stream = &flow->stream;

	drain(self, flow, 0);
	bmp_close(self->rib, stream);
	if (stream->messages && flow->missing)
		rib_note(self->rib,
			 "the capture lacks %s bytes that %s sent, so its tables may be wrong",
			 format_count(flow->missing).text, format_address(&stream->address).text);
	if (stream->messages && stream->damage)
		rib_note(self->rib, "from %s, %s", format_address(&stream->address).text,
			 stream->damage);
	vec_free(&flow->waiting);
	flow->missing = stream->messages = 0;
	stream->damage = "it has ended";
}

static void take_segment(struct reassembly *self, struct tcp_flow *flow, struct segment segment,
			 uint8_t flags)
{
	segment.sequence += !!(flags & TH_SYN);
	if (flags & TH_SYN && (!flow->started || segment.sequence != flow->first)) {
		end_flow(self, flow);
		*flow = (struct tcp_flow){ { flow->stream.address }, .synchronised = true };
	}
	if (!flow->started && (segment.data.left || flags & TH_SYN)) {
		flow->first = flow->next = segment.sequence;
		flow->started = true;
	}
	if (segment.data.left && !flow->stream.damage) {
		if (ahead(segment.sequence, flow->next) > 0)
			keep_waiting(self, flow, segment);
		else
			deliver(self, flow, segment);
		drain(self, flow, self->rib->buffered > BMP_MAX_BUFFERED / 2 ? 0 : TCP_MAX_WAITING);
	}
	flow->has_fin |= flags & (TH_FIN | TH_RST);
	flow->closing |=
		flags & TH_RST || (flags & TH_FIN && ahead(segment.sequence, flow->next) <= 0);
	if (flow->closing && !flow->waiting.count)
		end_flow(self, flow);
}

/* Leaves the cursor at the TCP header and what follows it, if that is what the frame has. */
static bool find_tcp(struct reassembly *self, struct cursor *frame, struct flow_key *key)
{
	struct header_summary ip;
	size_t type, len;
	bool ipv4;

	cursor_take(frame, 2 * FP_MAC_LEN);
	while ((type = cursor_number(frame, 2)) == FP_ETH_VLAN || type == FP_ETH_QINQ)
		cursor_take(frame, 2);
	ipv4 = type == FP_ETH_IPV4;
	if ((!ipv4 && type != FP_ETH_IPV6) ||
	    frame->left < (ipv4 ? sizeof(struct fp_ipv4) : sizeof(struct fp_ipv6)) ||
	    header_is_ipv4(frame->at) != ipv4)
		return false;
	if (ipv4 && (frame->at[6] << 8 | frame->at[7]) & FP_IPV4_FRAGMENT_MASK)
		return false;
	ip = header_summarise(frame->at);
	len = cursor_number(&(struct cursor){ frame->at + (ipv4 ? 2 : 4), 2 }, 2);
	if (!len) /* Segmentation offload may leave the length zero. */
		len = frame->left;
	else if (!ipv4)
		len += ip.len;
	self->snapped += len > frame->left && ip.next == IPPROTO_TCP;
	frame->left = MIN(frame->left, len);
	cursor_take(frame, ip.len);
	while (!ipv4 && frame->left &&
	       (ip.next == FP_PROTO_HOP_BY_HOP || ip.next == FP_PROTO_ROUTING ||
		ip.next == FP_PROTO_DEST_OPTS)) {
		ip.next = cursor_number(frame, 1);
		cursor_take(frame, 8 * cursor_number(frame, 1) + 6);
	}
	*key = (struct flow_key){ ip.source, ip.destination };
	return ip.next == IPPROTO_TCP && frame->left >= sizeof(struct tcphdr);
}

/* What a router said on a connection that it has closed comes before what it says on the next. */
static void end_previous(struct reassembly *self, uint32_t id, const union fp_addr *source)
{
	uint32_t sender = names_add(&self->senders, (const char *)source, sizeof(*source));
	struct tcp_flow *previous;

	if (sender == self->latest.count)
		vec_push(&self->latest, id);
	previous = &self->flows.items[TAKE(self->latest.items[sender], id)];
	if (previous != &self->flows.items[id] && previous->has_fin && previous->waiting.count)
		end_flow(self, previous);
}

void reassembly_frame(void *context, const uint8_t *frame, uint32_t len, uint64_t wall_ns)
{
	struct segment segment = { .data = { frame, len }, .wall_ms = wall_ns / FP_NS_PER_MS };
	struct reassembly *self = context;
	struct flow_key key;
	struct tcphdr tcp;
	uint32_t id;

	self->frames++;
	if (self->err || !find_tcp(self, &segment.data, &key))
		return;
	memcpy(&tcp, segment.data.at, sizeof(tcp));
	cursor_take(&segment.data, MAX(4UL * tcp.th_off, sizeof(tcp)));
	segment.sequence = ntohl(tcp.th_seq);
	key.ports = (uint64_t)tcp.th_sport << 16 | tcp.th_dport;
	id = names_add(&self->keys, (const char *)&key, sizeof(key));
	if (id >= TCP_MAX_FLOWS) {
		self->err = fail_input(
			"the capture is over the limit of %s TCP flows; filter it by the BMP port",
			format_count(TCP_MAX_FLOWS).text);
		return;
	}
	if (id == self->flows.count)
		vec_push(&self->flows, { { key.source } });
	self->segments++;
	if (segment.data.left)
		end_previous(self, id, &key.source);
	take_segment(self, &self->flows.items[id], segment, tcp.th_flags);
}

void reassembly_end(struct reassembly *self)
{
	names_free(&self->senders);
	vec_free(&self->latest);
	vec_for_each(flow, &self->flows)
		end_flow(self, flow);
	vec_free(&self->flows);
	names_free(&self->keys);
}
