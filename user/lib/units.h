/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Quantities and addresses, from and to the way people write them. */
#pragma once

#include "loader/base/base.h"
#include "maps/address.h"

#define MIN_SPEED_BPS 1000000ULL
#define MAX_SPEED_BPS 10000000000000ULL

/* Parsers return NULL on success, or else what they expected, to follow "write" in a message. */
const char *parse_count(const char *text, uint64_t *count);
const char *parse_duration(const char *text, uint64_t *ns);
const char *parse_speed(const char *text, uint64_t *bps);
const char *parse_fraction(const char *text, double *fraction);
const char *parse_bool(const char *text, bool *value);
/* A prefix length after the address is allowed, and stored if there is a place; -1 for none. */
const char *parse_address(const char *text, union fp_addr *addr, int *prefix_len);
const char *parse_mac(const char *text, uint8_t mac[FP_MAC_LEN]);

/* Returned by value, so that `format_x(y).text` can be an argument and needs no buffer. */
struct short_text {
	char text[56];
};

struct short_text format_count(uint64_t count);
struct short_text format_duration(uint64_t ns);
struct short_text format_speed(double bps);
struct short_text format_bytes(double bytes);
struct short_text format_percent(double fraction);
/* Local time, with the date unless that is today. */
struct short_text format_time(uint64_t wall_ms);
struct short_text format_address(const union fp_addr *addr);
struct short_text format_mac(const uint8_t mac[FP_MAC_LEN]);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
