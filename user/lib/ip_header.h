/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fields that IPv4 and IPv6 headers have in common. */
#pragma once

#include <string.h>

#include "loader/base/base.h"
#include "maps/address.h"
#include "maps/wire.h"

struct header_summary {
	union fp_addr source, destination;
	uint8_t dscp;
	uint8_t next;
	uint8_t len;
};

static inline bool header_is_ipv4(const uint8_t *header)
{
	return header[0] >> 4 == 4;
}

/* The header must be whole, but for IPv4's options. */
static inline struct header_summary header_summarise(const uint8_t *header)
{
	struct header_summary summary = {};

	if (header_is_ipv4(header)) {
		summary.source = addr_from_ipv4(header + offsetof(struct fp_ipv4, src));
		summary.destination = addr_from_ipv4(header + offsetof(struct fp_ipv4, dst));
		summary.dscp = header[1] >> 2;
		summary.next = header[offsetof(struct fp_ipv4, protocol)];
		summary.len = 4 * (header[0] & 0xf);
	} else {
		memcpy(&summary.source, header + offsetof(struct fp_ipv6, src),
		       sizeof(union fp_addr));
		memcpy(&summary.destination, header + offsetof(struct fp_ipv6, dst),
		       sizeof(union fp_addr));
		summary.dscp = (header[0] << 2 | header[1] >> 6) & 63;
		summary.next = header[offsetof(struct fp_ipv6, next)];
		summary.len = sizeof(struct fp_ipv6);
	}
	return summary;
}
