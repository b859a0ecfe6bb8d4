// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/roce_frame.h"

#include "selftests/support/test.h"
#include "user/model/opcode.h"

/* A CNP from a hardware NIC, whose invariant CRC is the bytes 82 fd 00 2a. */
static void the_invariant_crc_matches_a_real_packet(void **state)
{
	uint8_t packet[64] = {};
	size_t len =
		from_hex(
			"45c2003c718c4000401191610a0011010a001201 000012b700280000 8100ffff4000011800000000",
			packet) +
		16;

	assert_int_equal(roce_icrc(packet, len), 0x2a00fd82);
}

static void over_ipv6_it_survives_a_router(void **state)
{
	struct roce_frame spec = { .src.bytes = { 0x20 },
				   .dst.bytes = { 0x21 },
				   .opcode = FP_OP_WRITE_ONLY,
				   .payload_len = 64 };
	uint8_t frame[ROCE_MAX_FRAME];
	size_t len = roce_frame_build(&spec, frame) - 14 - 4;
	uint32_t before = roce_icrc(frame + 14, len);

	assert_memory_equal(frame + 14 + len,
			    ((uint8_t[]){ before, before >> 8, before >> 16, before >> 24 }), 4);
	frame[14 + 1] |= 0x30;
	frame[14 + 7]--;
	assert_int_equal(roce_icrc(frame + 14, len), before);
	frame[14 + 8]++;
	assert_int_not_equal(roce_icrc(frame + 14, len), before);
}

static void opcodes_have_their_names(void **state)
{
	assert_string_equal(opcode_name(0x0c).text, "RC_READ_REQUEST");
	assert_string_equal(opcode_name(0x64).text, "UD_SEND_ONLY");
	assert_string_equal(opcode_name(0x81).text, "CNP");
	assert_string_equal(opcode_name(0xdc).text, "MRC_SACK");
	assert_string_equal(opcode_name(0x2c).text, "0x2c");
}

RUN_TESTS(TEST(the_invariant_crc_matches_a_real_packet), TEST(over_ipv6_it_survives_a_router),
	  TEST(opcodes_have_their_names))
