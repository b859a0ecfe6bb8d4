/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The receive path as a library, for `replay` and tests. The counterpart of a BPF skeleton. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "maps/maps.h"

struct fp_native {
	struct fp_maps maps;
	struct fp_cpu cpu;
	__u64 now_ns;
	__u64 tai_ns;
	__u64 wall_offset_ns; /* added to now_ns for the wall clock */
	__u64 random;
	int (*listener)(void *context, const struct fp_record *record, size_t size);
	void *context;
};

struct fp_native_frame {
	const __u8 *data; /* from the Ethernet header on */
	__u32 len;
	__u32 ifindex;
	__u8 *writable;	   /* `data`, if a reply may be written there */
	__u64 hardware_ns; /* the NIC's timestamp, or 0 */
};

/* Returns NULL when out of memory. */
struct fp_native *fp_native_new(__u32 path_capacity, __u32 flow_capacity);
void fp_native_free(struct fp_native *engine);

/* Runs one frame at engine->now_ns. */
enum fp_verdict fp_native_receive(struct fp_native *engine, const struct fp_native_frame *frame);
