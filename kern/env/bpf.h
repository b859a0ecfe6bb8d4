/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The BPF environment: map declarations and helpers. Include kern/env/env.h instead. */
#pragma once

#include <linux/bpf.h>
#include <linux/pkt_cls.h>

#include <bpf/bpf_helpers.h>

#include "maps/maps.h"

/*
 * The verifier checks a global function once, not once per path that reaches it. In return it
 * assumes nothing about the arguments, which is why such functions test theirs for NULL.
 * Stock kernels allow 8 frames and 512 bytes of stack in all, and the incast detector needs all 8.
 */
#define FP_GLOBAL __attribute__((noinline))

/* Keeps the compiler from moving a bounds check to a copy that the verifier does not track. */
#define fp_opaque(x) asm volatile("" : "+r"(x))

#define DEFAULT_ENTRIES(entries) \
	((entries) == FP_PER_PATH || (entries) == FP_PER_TRACED_PATH ? FP_DEFAULT_PATHS : (entries))

#define X(name, value_type, entries, flows)                    \
	struct {                                               \
		__uint(type, BPF_MAP_TYPE_ARRAY);              \
		__uint(map_flags, BPF_F_MMAPABLE);             \
		__uint(max_entries, DEFAULT_ENTRIES(entries)); \
		__type(key, __u32);                            \
		__type(value, value_type);                     \
	} fp_##name SEC(".maps");
FP_ARRAYS(X)
#undef X

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct fp_cpu);
} fp_cpu SEC(".maps");

/* Readers bring their own rings, so the feed takes no memory until somebody listens. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, FP_FEED_SLOTS);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, 65536);
		});
} fp_rings SEC(".maps");

#define fp_lookup(name, index)                                                   \
	({                                                                       \
		__u32 key_ = (index);                                            \
		(typeof(fp_##name.value))bpf_map_lookup_elem(&fp_##name, &key_); \
	})

#define fp_this_cpu() fp_lookup(cpu, 0)
#define fp_now_ns() bpf_ktime_get_ns()
#define fp_tai_ns() bpf_ktime_get_tai_ns()
/* A partial Internet checksum. `len` is a multiple of 4. */
#define fp_sum(data, len) ((long)(__u32)bpf_csum_diff(NULL, 0, (__be32 *)(data), len, 0))
#define fp_random() bpf_get_prandom_u32()

/* Wakes the reader only if the record is urgent or the ring is filling: a wake-up is an IPI. */
static __always_inline bool fp_ring_write(__u32 slot, void *record, __u32 size, __u32 wake_bytes)
{
	void *ring = bpf_map_lookup_elem(&fp_rings, &slot);
	__u64 flags = BPF_RB_NO_WAKEUP;
	__u64 waiting;

	if (!ring)
		return false;
	waiting = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);
	if (!wake_bytes || (waiting <= wake_bytes && waiting + 2ULL * size > wake_bytes))
		flags = BPF_RB_FORCE_WAKEUP;
	return !bpf_ringbuf_output(ring, record, size, flags);
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
