/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An IPFIX exporter (RFC 7011): samples are summed into flows, with SRv6 as in RFC 9487. */
#pragma once
#include "maps/feed.h"
#include "user/lib/names.h"
#include "user/tools/export/datagram.h"

#define IPFIX_PORT 4739
/* When more flows than this are waiting, their records are sent early. */
#define IPFIX_MAX_FLOWS 65536

struct ipfix_flow {
	struct fp_sample first;
	uint64_t first_ms, last_ms, packets, frame_bytes;
};

struct ipfix {
	struct datagram out;
	uint32_t sequence; /* records sent so far */
	struct names keys;
	VEC(struct ipfix_flow) flows;
};

void ipfix_add(struct ipfix *ipfix, const struct fp_sample *sample, uint64_t wall_ms);
/* Sends the templates, and what each flow has carried since the last time. */
void ipfix_flush(struct ipfix *ipfix);
void ipfix_close(struct ipfix *ipfix);
