/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Adds to a log of the host's own trouble. Two CPUs at once may blur an entry, which is harmless.
 */
#pragma once

#include "kern/env/env.h"

FP_INLINE void trouble_note(struct fp_trouble_log *log, __u64 from_ns, __u64 to_ns, __u64 losing_ns)
{
	struct fp_trouble *entry =
		&log->entries[fp_bound((log->count - 1) % FP_TROUBLES, FP_TROUBLES)];

	if (log->count && from_ns < entry->to_ns + FP_TROUBLE_GAP_NS) {
		entry->from_ns = from_ns < entry->from_ns ? from_ns : entry->from_ns;
		entry->to_ns = to_ns > entry->to_ns ? to_ns : entry->to_ns;
		entry->losing_ns += losing_ns;
		return;
	}
	log->entries[fp_bound(log->count % FP_TROUBLES, FP_TROUBLES)] =
		(struct fp_trouble){ from_ns, to_ns, losing_ns };
	log->count++;
}
