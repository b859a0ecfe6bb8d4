// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/telemetry.h"

#include "selftests/support/test.h"

#define AGENT_BASE 0xac100000

void put_bytes(struct bytes *to, const void *data, size_t len)
{
	assert_true(to->len + len <= sizeof(to->data));
	memcpy(to->data + to->len, data, len);
	to->len += len;
}

void put_hex(struct bytes *to, const char *hex)
{
	to->len += from_hex(hex, to->data + to->len);
}

void put_words(struct bytes *to, const uint32_t *words, size_t count)
{
	for (const uint32_t *word = words; word < words + count; word++)
		put_bytes(to, (uint8_t[]){ *word >> 24, *word >> 16, *word >> 8, *word }, 4);
}

void put_item(struct bytes *to, uint32_t format, const struct bytes *body)
{
	PUT_WORDS(to, format, (body->len + 3) / 4 * 4);
	put_bytes(to, body->data, body->len);
	put_bytes(to, "\0\0\0", -body->len % 4);
}

void put_header_record(struct bytes *to, const uint8_t *frame, size_t len, uint32_t wire_len)
{
	struct bytes body;

	body.len = 0;
	PUT_WORDS(&body, 1, wire_len + 4, 4, MIN(len, 128));
	put_bytes(&body, frame, MIN(len, 128));
	put_item(to, 1, &body);
}

void put_flow_sample(struct bytes *to, uint32_t rate, uint32_t input, uint32_t output,
		     uint32_t record_count, const struct bytes *records)
{
	PUT_WORDS(to, 1, 32 + records->len, 7, input, rate, 7 * rate, 0, input, output,
		  record_count);
	put_bytes(to, records->data, records->len);
}

void switch_frame(struct bytes *frame, uint32_t agent, uint8_t protocol,
		  const struct bytes *payload)
{
	frame->len = 0;
	put_hex(frame, "020000000001 020000000002 0800");
	PUT_WORDS(frame, 0x45000000 | (20 + payload->len), 0, 0x40000000 | protocol << 16,
		  AGENT_BASE + agent, 0xc0a80001);
	put_bytes(frame, payload->data, payload->len);
}

void sflow_frame(struct bytes *frame, uint32_t agent, uint32_t sequence, uint32_t uptime_ms,
		 uint32_t sample_count, const struct bytes *samples)
{
	struct bytes udp;

	udp.len = 0;
	PUT_WORDS(&udp, 50000U << 16 | 6343, (36 + samples->len) << 16, 5, 1, AGENT_BASE + agent, 0,
		  sequence, uptime_ms, sample_count);
	put_bytes(&udp, samples->data, samples->len);
	switch_frame(frame, agent, 17, &udp);
}
