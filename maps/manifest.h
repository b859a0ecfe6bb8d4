/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What one instance has changed on the system. An entry is written before the change it
 * describes, so `detach` can undo an `attach` that was killed. This layout never changes: every
 * release can detach every other.
 */
#pragma once

#include "maps/types.h"

#define FP_MANIFEST_MAGIC 0x65626f7270626166ULL /* "fabprobe" */

enum fp_hook_mode {
	FP_HOOK_NONE,
	FP_HOOK_NATIVE,
	FP_HOOK_GENERIC,
	FP_HOOK_TC,
};

#define FP_HOOK_MADE_CLSACT 1
#define FP_HOOK_EGRESS 2 /* the egress sampler is attached too */
#define FP_HOOK_MADE_PROMISCUOUS 4
#define FP_HOOK_HAD_LRO 8 /* before XDP, which may turn it off */
#define FP_HOOK_HAD_HARDWARE_GRO 16
#define FP_HOOK_SPARED_JOB 32 /* it is on tc because RDMA was in use on the port */
#define FP_HOOK_IDLE_XDP \
	64 /* an upgrade moved it to tc, and left the old XDP program, turned off */

#define FP_MAX_HOOKS 128
/* The index of a port whose interface did not exist at `attach --allow-missing`. It has no hook. */
#define FP_MISSING_IFINDEX 0x7fffffff

struct fp_hook {
	__u32 ifindex; /* 0: entry unused */
	enum fp_hook_mode mode;
	__u32 flags;
	__u32 device_bound; /* it is the program that can read the NIC's timestamps */
};

struct fp_manifest {
	__u64 magic;
	__u32 layout_version;
	__u32 complete; /* the first attach finished */
	__u64 netns_cookie;
	__u64 build_id;	  /* of the programs that are attached */
	__u32 generation; /* gated XDP programs of any other generation do nothing */
	__u32 id;	  /* this map's id: a program is ours if it uses the map */
	char pacer_ifname[FP_IFNAME_LEN];
	/* Room for the old and the new set of ports while reconfiguring. */
	struct fp_hook hooks[FP_MAX_HOOKS];
};
FP_ASSERT_SIZE(struct fp_manifest, 2104);
