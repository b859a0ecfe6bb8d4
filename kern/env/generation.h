/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* During an upgrade a hook may hold both the old and the new program. Only one may act. */
#pragma once
#include "kern/env/env.h"

#ifdef __bpf__
/* Set by the loader where a program cannot be replaced in one step. 0: always active. */
const volatile __u32 fp_generation = 0;
#else
#define fp_generation 0
#endif

FP_INLINE bool generation_is_current(void)
{
	const struct fp_manifest *manifest;

	if (!fp_generation)
		return true;
	manifest = fp_lookup(manifest, 0);
	return manifest && manifest->generation == fp_generation;
}
