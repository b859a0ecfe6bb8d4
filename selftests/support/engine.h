/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The receive path in each of its builds, behind one interface. Nothing is attached anywhere. */
#pragma once

#include "loader/instance/configure.h"

enum engine_kind {
	ENGINE_NATIVE,
	ENGINE_XDP,
	ENGINE_XDP_FRAGMENTED, /* only the Ethernet header is linear, or less */
	ENGINE_TC,
};

/* BPF_PROG_TEST_RUN receives on the loopback interface. */
#define ENGINE_IFINDEX 1
#define ENGINE_MAX_FRAME 9300

struct engine {
	enum engine_kind kind;
	struct instance *instance;
	struct bpf_object *object;
	uint8_t reply[ENGINE_MAX_FRAME]; /* the frame as it came out last */
	struct fp_counters counters;	 /* as of the last engine_count() */
};

enum engine_verdict {
	ENGINE_PASSED,
	ENGINE_CONSUMED,
	ENGINE_REFLECTED,
	ENGINE_UNTESTABLE, /* TEST_RUN itself refuses so short a frame */
};

/* One port of 400G, no paths. Skips the test if this kind cannot run here. */
void engine_start(struct engine *engine, enum engine_kind kind, uint32_t sample_rate);
/* The same, sampling every packet, and taking sFlow and mirrors from 172.16.0.0/16. */
void engine_start_collecting(struct engine *engine, enum engine_kind kind);
void engine_stop(struct engine *engine);
/* Fails the test if the frame comes out changed, unless it was reflected, or in another length. */
enum engine_verdict engine_run(struct engine *engine, const uint8_t *frame, size_t len);
/* What has been counted since the last call. */
struct fp_counters engine_count(struct engine *engine);

/* One cmocka test for each kind; the function takes the kind. */
#define ENGINE_TESTS(function)                                                        \
	{ #function "/native", engine_test, test_reset, NULL,                         \
	  &(struct engine_test){ function, ENGINE_NATIVE } },                         \
		{ #function "/xdp", engine_test, test_reset, NULL,                    \
		  &(struct engine_test){ function, ENGINE_XDP } },                    \
		{ #function "/xdp_fragmented", engine_test, test_reset, NULL,         \
		  &(struct engine_test){ function, ENGINE_XDP_FRAGMENTED } },         \
	{                                                                             \
#function "/tc", engine_test, test_reset, NULL, &(struct engine_test) \
		{                                                                     \
			function, ENGINE_TC                                           \
		}                                                                     \
	}

struct engine_test {
	void (*function)(enum engine_kind kind);
	enum engine_kind kind;
};

void engine_test(void **state);
