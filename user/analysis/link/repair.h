/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Which part of a bad link to work on, by the light at its two ends. The table is that of Zhuo et
 * al., "Understanding and Mitigating Packet Corruption in Data Center Networks", SIGCOMM 2017.
 */
#pragma once

#include "user/analysis/link/errors.h"

struct advice {
	enum repair repair; /* REPAIR_UNKNOWN where the evidence does not decide */
	uint32_t at;	    /* the port, or NONE */
	const char *step;
};

/* How far out of line a port's gauge must be, given which directions of its link have errors. */
enum scrutiny scrutiny_of(const struct link_graph *graph, const struct reception *receptions,
			  uint32_t port, enum fp_gauge gauge);
struct advice repair_advise(const struct link_graph *graph, const struct reception *receptions,
			    uint32_t port);
