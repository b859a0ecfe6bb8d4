// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The BMP parser on a buffer: split anywhere, cut anywhere, and damaged at random. */
#include "user/tools/bmp/bmp.h"

#include "selftests/support/test.h"
#include "user/tools/bmp/place.h"

#define MARKER "ffffffffffffffffffffffffffffffff"
#define PEER \
	"0000 0000000000000000 000000000000000000000000 0aff0001 0000fde8 0aff0001 6b2b4d80 00000000"
#define OPEN MARKER "002e 01 04 fde8 005a 0aff0001 11 020f 41040000fde8 4907056c6561663100"

/* Each is a type and a body. */
static const char *const session[] = {
	"04 0002 0002 7272",
	"03" PEER "00000000000000000000000000000000 00b3 8000" MARKER
	"001d 01 04 fde8 005a 0aff0063 00" OPEN,
	"00" PEER MARKER "002e 02 0000 000e 40010100 400200 4003040aff0001 200a010001 180a0200",
	"00" PEER MARKER "0047 02 0000 0030 800e2d 001946 04 0aff0001 00"
	"05 22 0000000100000007 00000000000000000000 00000000 20 0a030001 00000000 000064",
	"01" PEER "00000001 0007 0008 0000000000000003",
	"02" PEER "03" MARKER "0015 03 0604",
};

struct sample {
	uint8_t bytes[1024];
	size_t len, ends[ARRAY_SIZE(session)];
};

static struct sample make_sample(void)
{
	struct sample sample = {};

	for (size_t i = 0; i < ARRAY_SIZE(session); i++) {
		uint8_t *start = sample.bytes + sample.len;
		size_t len = 5 + from_hex(session[i], start + 5);

		start[0] = 3;
		start[4] = len;
		sample.ends[i] = sample.len += len;
	}
	return sample;
}

/* From memory of just that size, so that the sanitizers see any read beyond it. */
static int read_copy(struct rib *rib, const uint8_t *bytes, size_t len)
{
	AUTO_FREE uint8_t *copy = memcpy(xcalloc(len, 1), bytes, len);
	int err = bmp_read_buffer(rib, copy, len);

	rib_finish(rib);
	return err;
}

static void any_split_gives_the_same_session(void **state)
{
	struct sample sample = make_sample();

	for (size_t size = 1; size <= sample.len; size++) {
		AUTO_RIB struct rib rib = {};
		struct bmp_stream stream = {};

		for (size_t at = 0; at < sample.len; at += size)
			assert_ok(bmp_feed(&rib, &stream, sample.bytes + at,
					   MIN(size, sample.len - at), 0));
		assert_ok(bmp_close_only(&rib, &stream, "the sample"));
		check(!rib.notes.count, "%s", rib.notes.items[0]);
		assert_int_equal(rib.buffered, 0);
		assert_string_equal(rib.peers.items[0].name, "leaf1");
		assert_int_equal(rib.resets.count, 1);
		assert_int_equal(rib.resets.items[0].paths_lost, 3);
		assert_contains(rib.resets.items[0].reason, "administrative reset");
	}
}

static void a_cut_within_a_message_is_refused(void **state)
{
	struct sample sample = make_sample();

	for (size_t len = 1, next = 0; len <= sample.len; len++) {
		AUTO_RIB struct rib rib = {};

		if (len == sample.ends[next]) {
			assert_ok(read_copy(&rib, sample.bytes, len));
			next++;
		} else {
			assert_refused(read_copy(&rib, sample.bytes, len), "cut short");
		}
	}
}

static void damage_leaves_the_counts_consistent(void **state)
{
	for (int round = 0; round < 5000; round++) {
		CLEANUP(placement_free) struct placement placement = {};
		struct sample sample = make_sample();
		uint64_t counted = 0, held = 0, with_hop = 0;
		AUTO_RIB struct rib rib = {};

		for (int i = 0; i <= round % 4; i++)
			sample.bytes[random_below(sample.len)] = random_below(round % 2 ? 256 : 9);
		read_copy(&rib, sample.bytes, sample.ends[4 + round % 5 / 4]);
		placement_make(&rib, NULL, &placement);
		vec_for_each(peer, &rib.peers)
			for (enum view view = 0; view < VIEWS; view++)
				counted += peer->tables[view].paths;
		vec_for_each(path, &rib.paths) {
			held += path->held;
			with_hop += path->held && path->prefix_hop != NONE;
		}
		vec_for_each(prefix_hop, &rib.prefix_hops)
			with_hop -= prefix_hop->paths;
		assert_int_equal(counted, held);
		assert_int_equal(with_hop, 0);
		assert_true(placement.placed <= placement.held && placement.held <= held);
	}
}

static void too_many_peers_are_refused(void **state)
{
	struct sample sample = make_sample();
	uint8_t *statistics = sample.bytes + sample.ends[3];
	struct bmp_stream stream = {};
	AUTO_RIB struct rib rib = {};
	size_t len = sample.ends[4] - sample.ends[3];

	for (uint32_t peer = 1; peer <= RIB_MAX_PEERS; peer++) {
		memcpy(statistics + BMP_HEADER_LEN + 2, &peer, sizeof(peer));
		assert_ok(bmp_feed(&rib, &stream, statistics, len, 0));
	}
	memset(statistics + BMP_HEADER_LEN + 2, 0, sizeof(uint32_t));
	assert_refused(bmp_feed(&rib, &stream, statistics, len, 0), "limit of 500,000 peers");
}

RUN_TESTS(TEST(any_split_gives_the_same_session), TEST(a_cut_within_a_message_is_refused),
	  TEST(damage_leaves_the_counts_consistent), TEST(too_many_peers_are_refused))
