// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/switch_model.h"

#include <math.h>
#include <stdio.h>

#include "selftests/support/test.h"

#define STEP_S 0.005
#define DATAGRAM_BYTES 1400
#define FCS 4
#define VXLAN_BYTES 50
#define JUMBO_FRAME 9014
#define FIRST_INPUT 33
#define IN 0
#define OUT 1

/* RoCE's frames over IPv4, and the share of the packets that each makes up. */
static const struct frame_kind {
	uint8_t opcode;
	uint32_t len;
	double share;
} frame_kinds[] = {
	{ 0x07, 4154, 0.80 },
	{ 0x06, 4170, 0.06 },
	{ 0x08, 1522, 0.06 },
	{ 0x11, 62, 0.08 },
};

void model_add_senders(struct switch_model *model, uint32_t senders, uint32_t to, uint32_t output,
		       double load)
{
	for (uint32_t i = 0; i < senders; i++) {
		uint32_t number = model->stream_count++;

		assert_true(number < MODEL_STREAMS);
		model->streams[number] = (struct model_stream){
			.from = number + 1,
			.to = to,
			.input = FIRST_INPUT + number % (MODEL_PORTS + 1 - FIRST_INPUT),
			.output = output,
			.load = load / senders,
		};
	}
}

void model_set_load(struct switch_model *model, uint32_t output, double load)
{
	struct model_stream *end = model->streams + model->stream_count;
	uint32_t count = 0;

	for (struct model_stream *stream = model->streams; stream < end; stream++)
		count += stream->output == output;
	for (struct model_stream *stream = model->streams; stream < end; stream++)
		if (stream->output == output)
			stream->load = load / count;
}

static void flush(struct switch_model *model)
{
	static struct bytes udp, frame;

	if (!model->pending_count)
		return;
	udp.len = 0;
	PUT_WORDS(&udp, 50000U << 16 | 6343, (36 + model->pending.len) << 16, 5, 1,
		  0xac100000 + model->agent, model->sub_agent, ++model->sequence,
		  86400000 + (uint32_t)(1000 * model->now_s), model->pending_count);
	put_bytes(&udp, model->pending.data, model->pending.len);
	switch_frame(&frame, model->sender ? model->sender : model->agent, 17, &udp);
	model->pending.len = model->pending_count = 0;
	model->deliver(&frame, model->now_s);
}

static void send_sample(struct switch_model *model, uint32_t format, const struct bytes *body)
{
	if (model->pending.len + body->len > DATAGRAM_BYTES)
		flush(model);
	put_item(&model->pending, format, body);
	model->pending_count++;
}

static void put_ip(struct bytes *to, uint32_t frame_len, uint8_t protocol, uint32_t src,
		   uint32_t dst)
{
	put_bytes(to, "\2\0\0\0\0\1\2\0\0\0\0\2\x08\0", 14);
	PUT_WORDS(to, 0x456a0000 | (frame_len - 14), 0x4000, 0x3e000000 | protocol << 16, src, dst);
}

/* Writes the first bytes of one of the stream's frames, and returns its length. */
static uint32_t draw_frame(const struct model_stream *stream, struct bytes *to)
{
	static const uint8_t payload[256];
	const struct frame_kind *kind = frame_kinds;
	uint32_t len;

	for (double left = random_unit();
	     kind + 1 < frame_kinds + ARRAY_SIZE(frame_kinds) && (left -= kind->share) > 0;)
		kind++;
	len = stream->tcp ? JUMBO_FRAME : kind->len;
	to->len = 0;
	if (stream->vni) {
		put_ip(to, len + VXLAN_BYTES, 17, 0xc6336401, 0xc6336402);
		PUT_WORDS(to, 51000U << 16 | 4789, (len + 16) << 16, 0x08000000, stream->vni << 8);
	}
	put_ip(to, len, stream->tcp ? 6 : 17, 0x0a000000 + stream->from, 0x0a000000 + stream->to);
	PUT_WORDS(to, (50000 + stream->from) << 16 | (stream->tcp ? 2049 : 4791), (len - 34) << 16,
		  kind->opcode << 24 | 0xffff, 0x100 + stream->from, random_below(1 << 24));
	put_bytes(to, payload, sizeof(payload));
	return len + (stream->vni ? VXLAN_BYTES : 0);
}

static double mean_frame_len(const struct model_stream *stream)
{
	double len = 0;

	for (size_t i = 0; i < ARRAY_SIZE(frame_kinds); i++)
		len += frame_kinds[i].share * frame_kinds[i].len;
	return (stream->tcp ? JUMBO_FRAME : len) + (stream->vni ? VXLAN_BYTES : 0) + FCS;
}

static uint32_t reported_output(const struct switch_model *model, uint32_t output)
{
	if (model->no_output_port)
		return 0;
	return output <= model->lag_members ? MODEL_LAG_IFINDEX : output;
}

/* The ASIC has picked a packet at port `source`. */
static void take_sample(struct switch_model *model, const struct model_stream *stream,
			uint32_t source)
{
	struct model_port *port = &model->ports[source];
	static struct bytes headers, record, body;
	uint32_t len, kept;

	if (model->policer && model->tokens < 1)
		return;
	model->tokens--;
	if (model->agent_drops && random_chance(model->agent_drops)) {
		port->drops++;
		return;
	}
	len = draw_frame(stream, &headers);
	kept = MIN(model->header_len ? model->header_len : 128, len);
	port->made_up_pool += model->rate;
	record.len = body.len = 0;
	PUT_WORDS(&record, 1, (model->short_frame_length ? kept : len) + FCS, FCS, kept);
	put_bytes(&record, headers.data, kept);
	PUT_WORDS(&body, ++port->sequence, source, model->rate,
		  model->real_pool ? (uint32_t)(uint64_t)port->pool : port->made_up_pool,
		  port->drops, stream->input, reported_output(model, stream->output), 1);
	put_item(&body, 1, &record);
	send_sample(model, 1, &body);
}

/* Uniform on 1 to 2N - 1, as the sFlow specification suggests. */
static double draw_skip(uint32_t rate)
{
	return (double)(1 + random_below(2ULL * rate - 1));
}

static void pass_packets(struct switch_model *model, const struct model_stream *stream, int side,
			 double packets)
{
	uint32_t source = side == IN ? stream->input : stream->output;
	struct model_port *port = &model->ports[source];
	double *countdown = &port->countdown[side];

	if (!*countdown)
		*countdown = draw_skip(model->rate);
	while (packets >= *countdown) {
		packets -= *countdown;
		port->pool += *countdown;
		take_sample(model, stream, source);
		*countdown = draw_skip(model->rate);
	}
	*countdown -= packets;
	port->pool += packets;
}

/* A sender holds its bytes back in one step of three, and then makes up for it. */
static void step_stream(struct switch_model *model, struct model_stream *stream)
{
	double bytes = stream->owed_bytes += stream->load * MODEL_PORT_BPS / 8 * STEP_S;

	model->ports[stream->input].used = model->ports[stream->output].used = true;
	if (random_below(3) == 0)
		return;
	stream->owed_bytes = 0;
	model->ports[stream->input].octets[IN] += bytes;
	model->ports[stream->output].octets[OUT] += bytes;
	if (model->direction != MODEL_EGRESS)
		pass_packets(model, stream, IN, bytes / mean_frame_len(stream));
	if (model->direction != MODEL_INGRESS)
		pass_packets(model, stream, OUT, bytes / mean_frame_len(stream));
}

static void put_u64(struct bytes *to, double value)
{
	PUT_WORDS(to, (uint64_t)value >> 32, (uint32_t)(uint64_t)value);
}

static void put_string_record(struct bytes *to, uint32_t format, const char *text,
			      size_t more_words)
{
	static struct bytes record;

	record.len = 0;
	PUT_WORDS(&record, strlen(text));
	put_bytes(&record, text, strlen(text));
	put_bytes(&record, (const uint8_t[64]){}, -record.len % 4 + 4 * more_words);
	put_item(to, format, &record);
}

static void poll_port(struct switch_model *model, uint32_t ifindex)
{
	const struct model_port *port = &model->ports[ifindex];
	bool in_lag = model->lag_records && ifindex <= model->lag_members;
	static struct bytes body;
	char name[32];

	body.len = 0;
	PUT_WORDS(&body, 1, ifindex, 1 + in_lag + !!model->host_name, 1, 88, ifindex, 6);
	put_u64(&body, MODEL_PORT_BPS);
	PUT_WORDS(&body, 1, 3);
	put_u64(&body, 1e15 + port->published[IN]);
	PUT_WORDS(&body, 0, 0, 0, 0, 0, 0);
	put_u64(&body, 1e15 + port->published[OUT]);
	PUT_WORDS(&body, 0, 0, 0, 0, 0, 0);
	if (in_lag)
		PUT_WORDS(&body, 7, 56, 0, 0, 0, 0, MODEL_LAG_IFINDEX, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	snprintf(name, sizeof(name), "Ethernet%u", ifindex - 1);
	if (model->host_name)
		put_string_record(&body, 1005, name, 0);
	send_sample(model, 2, &body);
	if (!model->host_name || ifindex != model->streams[0].output)
		return;
	/* hsflowd's host_descr: the name, a UUID, the machine, the system and its release. */
	body.len = 0;
	PUT_WORDS(&body, 1, 2 << 24 | 1, 1);
	put_string_record(&body, 2000, model->host_name, 7);
	send_sample(model, 2, &body);
}

static void step_counters(struct switch_model *model)
{
	bool refresh = model->now_s >= model->next_refresh_s;

	if (refresh)
		model->next_refresh_s = model->now_s + 1 + 0.02 * random_unit();
	for (uint32_t ifindex = 1; ifindex <= MODEL_PORTS; ifindex++) {
		struct model_port *port = &model->ports[ifindex];

		if (!port->used)
			continue;
		if (refresh)
			memcpy(port->published, port->octets, sizeof(port->octets));
		if (!port->next_poll_s)
			port->next_poll_s = model->now_s + model->poll_s * random_unit();
		if (model->now_s < port->next_poll_s)
			continue;
		port->next_poll_s += model->poll_s;
		poll_port(model, ifindex);
	}
}

void model_run(struct switch_model *model, double seconds)
{
	for (long steps = lround(seconds / STEP_S); steps > 0; steps--) {
		size_t first = random_below(model->stream_count);

		model->now_s += STEP_S;
		model->tokens =
			fmin(fmax(model->tokens, 0) + model->policer * STEP_S, model->policer);
		/* In turn from a random one, or the first would have all the policer's tokens. */
		for (size_t i = 0; i < model->stream_count; i++)
			step_stream(model, &model->streams[(first + i) % model->stream_count]);
		if (model->now_s < model->next_flush_s)
			continue;
		model->next_flush_s =
			model->now_s + (model->flush_s ? model->flush_s : 0.01) - STEP_S / 2;
		if (model->poll_s)
			step_counters(model);
		flush(model);
	}
}
