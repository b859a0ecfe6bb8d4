/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frames spelled out in hex from the standards, sharing no definition with the parser. */
#pragma once

#include "loader/base/base.h"
#include "maps/counters.h"

struct layer {
	const char *hex;
	enum fp_reason cut; /* what a frame counts as if it ends in the first `needed` bytes */
	size_t needed;
	size_t length_at;   /* of a 16-bit length to fill in, if not 0 */
	size_t length_from; /* it counts from here to the frame's end */
};

#define MACS "020000000001 020000000002"
#define V4_PAIR "0a000001 0a000002"
#define V6_PAIR "20010db8000000000000000000000001 20010db8000000000000000000000002"
#define OUTER_PAIR "20010db8000100000000000000000009 fcbbbbbb010000000000000000000000"
#define SEGMENT "fcbbbbbb002000100000000000000000"

#define ETH(type)                                  \
	{                                          \
		MACS type, FP_REASON_SHORT_ETH, 14 \
	}
#define VLAN(type)                                  \
	{                                           \
		"6064" type, FP_REASON_SHORT_ETH, 4 \
	}
#define IPV4_WITH(first, tos, fragment, protocol, options)                           \
	{                                                                            \
		first tos "0000 0001" fragment "40" protocol "0000" V4_PAIR options, \
			FP_REASON_SHORT_IP, 20, 2, 0                                 \
	}
#define IPV4(protocol) IPV4_WITH("45", "02", "4000", protocol, "")
#define IPV6_WITH(first, next, pair)                                       \
	{                                                                  \
		first "0000" next "40" pair, FP_REASON_SHORT_IP, 40, 4, 40 \
	}
#define IPV6(next) IPV6_WITH("60200000", next, V6_PAIR)
#define OUTER(next) IPV6_WITH("60000000", next, OUTER_PAIR)
#define EXTENSION(hex)                      \
	{                                   \
		hex, FP_REASON_SHORT_EXT, 8 \
	}
#define SRH(next) EXTENSION(next "02 04 00 00 00 0000" SEGMENT)
#define UDP(port)                                                     \
	{                                                             \
		"c000" port "0000 0000", FP_REASON_SHORT_UDP, 8, 4, 0 \
	}
#define ROCE_UDP UDP("12b7")
#define BTH(opcode)                                                           \
	{                                                                     \
		opcode "00 ffff 00 000123 80 000456", FP_REASON_SHORT_BTH, 12 \
	}
#define AETH(syndrome)                                     \
	{                                                  \
		syndrome "000001", FP_REASON_SHORT_AETH, 4 \
	}
#define PAYLOAD                                              \
	{                                                    \
		"0123456789abcdef 0123456789abcdef deadbeef" \
	}

#define MAX_LAYERS 10

/* Stacks the layers, then `padding` more bytes. Returns the length. */
size_t layers_build(const struct layer layers[MAX_LAYERS], size_t padding, uint8_t *frame);
/* What the first `len` bytes count as, if the whole frame counts as `whole`. */
enum fp_reason layers_reason(const struct layer layers[MAX_LAYERS], size_t len,
			     enum fp_reason whole);
