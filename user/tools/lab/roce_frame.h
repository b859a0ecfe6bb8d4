/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Builds valid RoCEv2 frames, invariant CRC included. */
#pragma once

#include "loader/base/base.h"
#include "maps/wire.h"

#define ROCE_MAX_PAYLOAD 4096
#define ROCE_MAX_FRAME (ROCE_MAX_PAYLOAD + 128)

struct roce_frame {
	uint8_t dst_mac[FP_MAC_LEN];
	uint8_t src_mac[FP_MAC_LEN];
	union fp_addr src;
	union fp_addr dst;
	uint8_t traffic_class; /* DSCP and ECN */
	uint16_t source_port;
	uint8_t opcode;
	uint32_t qp;
	uint32_t psn;
	uint32_t message_len; /* for a WRITE's first packet */
	uint8_t syndrome;     /* for an acknowledgement */
	uint16_t payload_len; /* a multiple of 4 */
};

/* Returns the frame's length. */
size_t roce_frame_build(const struct roce_frame *spec, uint8_t frame[ROCE_MAX_FRAME]);

/* The invariant CRC of an IP packet that runs up to where the CRC goes. */
uint32_t roce_icrc(const uint8_t *packet, size_t len);
