/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* sFlow datagrams and mirrored frames as a switch would send them, sharing no code with ours. */
#pragma once
#include "loader/base/base.h"

struct bytes {
	uint8_t data[9300];
	size_t len;
};

void put_bytes(struct bytes *to, const void *data, size_t len);
void put_hex(struct bytes *to, const char *hex);
void put_words(struct bytes *to, const uint32_t *words, size_t count);
#define PUT_WORDS(to, ...)                               \
	put_words(to, (const uint32_t[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ })))

/* Adds a sample or a record: its format, its length, and the body padded to a word. */
void put_item(struct bytes *to, uint32_t format, const struct bytes *body);
/* A raw header record of an Ethernet frame of `wire_len` bytes, cut to 128. */
void put_header_record(struct bytes *to, const uint8_t *frame, size_t len, uint32_t wire_len);
/* A compact flow sample that was taken at its input. */
void put_flow_sample(struct bytes *to, uint32_t rate, uint32_t input, uint32_t output,
		     uint32_t record_count, const struct bytes *records);

/* Switch N has the address 172.16.0.0 + N. These replace `frame`. */
void sflow_frame(struct bytes *frame, uint32_t agent, uint32_t sequence, uint32_t uptime_ms,
		 uint32_t sample_count, const struct bytes *samples);
/* `protocol` is UDP or GRE, and `payload` starts with that header. */
void switch_frame(struct bytes *frame, uint32_t agent, uint8_t protocol,
		  const struct bytes *payload);
