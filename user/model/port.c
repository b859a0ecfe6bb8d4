// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Ports' and stalls' fields in JSON and in metrics. */
#include "user/model/port.h"

#define METRIC_CARRIER "fabprobe_port_carrier"
#define METRIC_NEIGHBOUR "fabprobe_port_neighbour_info"

static const char *const source_names[] = { "lldp", "sid" };

static bool is_known(const void *neighbour)
{
	return ((const struct neighbour *)neighbour)->node;
}

/* The series has no label for the source, but only LLDP gives a chassis. */
static void take_source(const struct series *series, void *record, struct arena *arena)
{
	struct neighbour *neighbour = record;

	neighbour->by_sid = !neighbour->chassis;
}

static const struct schema_codec source_codec = { .take = take_source };

#define RECORD struct neighbour
static const struct schema_field neighbour_fields[] = {
	{ "node", AS(TEXT, node), .required = true, .label = "neighbour",
	  .label_of = METRIC_NEIGHBOUR },
	{ "port", AS(TEXT, port), .required = true, .label = "neighbour_port",
	  .label_of = METRIC_NEIGHBOUR },
	{ "description", AS(TEXT, description), .label = "description",
	  .label_of = METRIC_NEIGHBOUR },
	{ "chassis", AS(TEXT, chassis), .label = "chassis", .label_of = METRIC_NEIGHBOUR },
	{ "source", AS_CHOICE(by_sid, source_names), .always = true },
	{ NULL, AS_INFO, .is_exposed = is_known, .codec = &source_codec, .metric = METRIC_NEIGHBOUR,
	  .help = "The port's neighbour: from LLDP if it has a chassis, else from its SIDs." },
};
#undef RECORD

static const struct schema neighbour_schema = { SCHEMA_OF(struct neighbour, neighbour_fields) };

#define RECORD struct snapshot_port
static const struct schema_field port_fields[] = {
	{ "port", AS(TEXT, name), .required = true, .label = "port" },
	{ "nic", AS(TEXT, nic), .label = "nic", .label_of = METRIC_CARRIER },
	{ "carrier", AS(FLAG, no_carrier), .inverted = true, .always = true,
	  .metric = METRIC_CARRIER, .help = "Whether the port has carrier." },
	{ "rx_dropped", AS(COUNT, rx_dropped) },
	{ "rx_dropped_ms", AS(MS, rx_dropped_ms) },
	{ "neighbour", AS_OBJECT(neighbour, neighbour_schema) },
};
#undef RECORD

const struct schema port_schema = { SCHEMA_OF(struct snapshot_port, port_fields) };

#define RECORD struct snapshot_stall
static const struct schema_field stall_fields[] = {
	{ "port", AS(TEXT, port), .label = "port" },
	{ "message", AS(TEXT, message), .required = true, .label = "message" },
	{ "cure", AS(TEXT, cure), .label = "cure" },
	{ "lossy", AS(FLAG, lossy), .metric = "fabprobe_host_lossy",
	  .help = "The stall is that the host drops some of what it receives." },
	{ NULL, AS_INFO, .metric = "fabprobe_probing_stalled",
	  .help = "Probing is not working, for a reason on the node itself." },
};
#undef RECORD

const struct schema stall_schema = { SCHEMA_OF(struct snapshot_stall, stall_fields) };
