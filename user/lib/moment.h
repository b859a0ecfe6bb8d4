/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Points in time, as people and other tools write them. */
#pragma once

#include "user/lib/units.h"

/* In the year 2248; in nanoseconds it still fits 63 bits. */
#define MAX_TIME_MS (1ULL << 43)

/*
 * "10m" or "10m ago", "now", "14:03[:10]" (the latest such time),
 * "2026-12-25[T14:03[:10]][Z|+01:00]" or Unix seconds or milliseconds. Returns NULL, or what to
 * write instead.
 */
const char *parse_moment(const char *text, uint64_t now_ms, uint64_t *wall_ms);
/* "2026-12-25 14:03:10 UTC", for text that must read the same wherever and whenever it is made. */
struct short_text format_utc(uint64_t wall_ms);
