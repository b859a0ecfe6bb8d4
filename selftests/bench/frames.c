// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The traffic that costs are measured on. */
#include <string.h>

#include "loader/base/checksum.h"
#include "selftests/bench/bench.h"
#include "selftests/support/layers.h"

#define IPV4_SOURCE_AT 26
#define IPV4_CHECKSUM_AT 24
#define IPV4_QP_AT 47

static const struct {
	const char *name;
	size_t payload;
	struct layer layers[MAX_LAYERS];
} kinds[] = {
	{ "tcp", 1024, { ETH("0800"), IPV4("06") } },
	{ "udp6", 1024, { ETH("86dd"), IPV6("11"), UDP("01bb") } },
	{ "roce", 1024, { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("07") } },
	/* As long as a linear frame can be. */
	{ "roce-long", 3400, { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("07") } },
	{ "roce-tagged", 1024, { ETH("8100"), VLAN("0800"), IPV4("11"), ROCE_UDP, BTH("07") } },
	{ "roce-srv6-long", 3300, { ETH("86dd"), OUTER("29"), IPV6("11"), ROCE_UDP, BTH("07") } },
	{ "roce-srv6", 1024, { ETH("86dd"), OUTER("29"), IPV6("11"), ROCE_UDP, BTH("07") } },
};

/* Up to 256 sources send, each on a QP for every 256 frames. */
static void plain_frame(const char *kind, uint32_t nth, struct bytes *frame)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(kinds) && strcmp(kinds[i].name, kind) != 0)
		i++;
	require(i < ARRAY_SIZE(kinds), kind);
	frame->len = layers_build(kinds[i].layers, kinds[i].payload, frame->data);
	/* For another host, so that the stack is soon done with it. */
	frame->data[5] = 0xff;
	if (frame->data[12] == 0x08) {
		frame->data[IPV4_SOURCE_AT + 2] = nth;
		frame->data[IPV4_QP_AT + 1] = nth >> 8;
	}
}

static void sampled_roce(uint32_t nth, struct bytes *frame)
{
	struct bytes samples = {};

	for (uint32_t i = 0; i < BENCH_SAMPLES; i++) {
		uint32_t flow = nth * BENCH_SAMPLES + i;
		struct bytes records = {};

		plain_frame("roce", flow, frame);
		put_header_record(&records, frame->data, frame->len, 4154);
		put_flow_sample(&samples, 1000, 1 + flow % 32, 33 + flow / 32 % 32, 1, &records);
	}
	sflow_frame(frame, 1 + nth % BENCH_AGENTS, 0, 1000, BENCH_SAMPLES, &samples);
}

static void stamp_request(uint32_t nth, struct bytes *frame)
{
	struct bytes udp = {};

	PUT_WORDS(&udp, 50000U << 16 | 862, 52 << 16, 1 + nth, 0xe0000000, 0, 0x00010001, 0, 0, 0,
		  0, 0, 0, 0);
	switch_frame(frame, 1 + nth % BENCH_AGENTS, 17, &udp);
}

void bench_frame(const char *kind, uint32_t nth, struct bytes *frame)
{
	uint16_t checksum;

	if (!strcmp(kind, "sflow"))
		sampled_roce(nth, frame);
	else if (!strcmp(kind, "stamp"))
		stamp_request(nth, frame);
	else
		plain_frame(kind, nth, frame);
	if (frame->data[12] != 0x08)
		return;
	checksum = ~checksum_add(0, frame->data + 14, 20);
	memcpy(frame->data + IPV4_CHECKSUM_AT, &checksum, sizeof(checksum));
}
