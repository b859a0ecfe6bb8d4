/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The two clocks. The maps keep CLOCK_MONOTONIC; people and other nodes get the wall clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "maps/types.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * FP_NS_PER_S + now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t wall_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}

static inline uint64_t wall_ms(void)
{
	return wall_ns() / FP_NS_PER_MS;
}

/* Returns early if a signal is handled. */
static inline void sleep_ns(uint64_t duration_ns)
{
	struct timespec duration = { (time_t)(duration_ns / FP_NS_PER_S),
				     (long)(duration_ns % FP_NS_PER_S) };

	nanosleep(&duration, NULL);
}
