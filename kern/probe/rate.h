/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps two recent readings of the pacer's counters, from which a reader gets the achieved rate. */
#pragma once

#include "kern/env/env.h"

FP_GLOBAL int rate_mark_if_due(__u64 interval_ns)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_rate_mark mark, *newer;

	if (!pacer)
		return 0;
	newer = &pacer->rate_marks[1];
	if (newer->time_ns &&
	    pacer->tick_ns < newer->time_ns + fp_rate_mark_spacing_ns(interval_ns))
		return 0;
	mark = (struct fp_rate_mark){ pacer->tick_ns, pacer->tick, fp_probes_sent(pacer) };
	pacer->rate_marks[0] = newer->time_ns ? *newer : mark;
	*newer = mark;
	return 0;
}
