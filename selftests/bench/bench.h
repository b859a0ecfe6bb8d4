/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the programs that measure cost share. */
#pragma once

#include <sched.h>
#include <stdio.h>

#include "loader/base/clock.h"
#include "selftests/support/telemetry.h"

static inline void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "failed: %s: %s\n", what, error_message() ? error_message() : "");
	perror("the last system error");
	exit(1);
}

static inline void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	require(!sched_setaffinity(0, sizeof(set), &set), "pinning to a CPU");
}

/* sFlow comes from this many switches in turn, with this many samples in a datagram. */
#define BENCH_AGENTS 64
#define BENCH_SAMPLES 7

/* The `nth` frame of a kind that frames.c names. All of one kind are equally long. */
void bench_frame(const char *kind, uint32_t nth, struct bytes *frame);
