// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/collecting.h"

#include <string.h>

#include "user/lib/units.h"

#define UNSET UINT64_MAX

static struct {
	uint64_t sflow_port, mirror_offset, max_flows, shortest_ns;
	bool consume;
} args = { .mirror_offset = UNSET };

const struct option collecting_options[] = {
	OPTION("sflow-port", OPTION_COUNT, &args.sflow_port, .argument = "N", .min = 1,
	       .max = 65535, .help = "the UDP port that sFlow comes to (default 6343)"),
	OPTION("mirror-offset", OPTION_COUNT, &args.mirror_offset, .argument = "BYTES", .max = 128,
	       .help = "from GRE to the mirrored frame (default: by GRE's protocol)"),
	OPTION("max-flows", OPTION_COUNT, &args.max_flows, .argument = "N", .min = 1,
	       .max = FP_MAX_FLOWS,
	       .help = "room for the switches' flows (default: by the topology)"),
	OPTION("sflow-consume", OPTION_FLAG, &args.consume,
	       .help = "drop sFlow once it is decoded, where no other collector listens"),
	OPTION("shortest-incast", OPTION_DURATION, &args.shortest_ns, .argument = "TIME",
	       .help = "give advice for switches whose sFlow would miss one this long (default 5s)"),
	{},
};

void collecting_read(struct collection *collection)
{
	collection->sflow_port = args.sflow_port;
	collection->mirror_offset = args.mirror_offset;
	collection->has_mirror_offset = args.mirror_offset != UNSET;
	collection->max_flows = args.max_flows;
	collection->consume_sflow = args.consume;
	collection->wanted_incast_ns = args.shortest_ns;
}

int prefixes_read(const char *option, const texts_t *texts, struct fp_prefix *prefixes, size_t room)
{
	if (texts->count > room)
		return fail_input("--%s is given over %zu times; use shorter prefixes", option,
				  room);
	vec_for_each(text, texts) {
		union fp_addr addr;
		int len;
		const char *expected = parse_address(*text, &addr, &len);

		if (expected)
			return fail_input("--%s is \"%s\"; write %s, such as 10.0.0.0/8", option,
					  *text, expected);
		if (len >= 0 && !strchr(*text, ':'))
			len += 96;
		*prefixes++ = prefix_of(&addr, len < 0 ? 128 : len);
	}
	return 0;
}
