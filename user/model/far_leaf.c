// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A dead far leaf's fields in JSON and in metrics. */
#include "user/model/far_leaf.h"

#include "user/lib/moment.h"
#include "user/model/path.h"

#define RECORD struct dead_far_leaf
static const struct schema_field fields[] = {
	{ "port", AS(TEXT, port), .required = true, .label = "port" },
	{ "ingress", AS(TEXT, ingress), .required = true, .label = "ingress" },
	{ "egress", AS(TEXT, egress), .required = true, .label = "egress" },
	{ "never_answered", AS(FLAG, never_answered), .label = "never_answered" },
	{ "lost", AS(COUNT, lost), .required = true, .max = SNAPSHOT_MAX_PROBES,
	  .metric = "fabprobe_far_leaf_lost",
	  .help = "Recent probes between two ports of a spine, all of which were lost." },
	{ "since_ms", AS(MS, since_ms), .required = true, .max = MAX_TIME_MS,
	  .metric = "fabprobe_far_leaf_down_timestamp_seconds",
	  .help = "When the probes between two ports of a spine stopped returning." },
};
#undef RECORD

const struct schema dead_far_leaf_schema = { SCHEMA_OF(struct dead_far_leaf, fields) };
