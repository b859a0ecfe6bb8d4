/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Options that mean the same in several commands. */
#pragma once

#include "loader/instance/configure.h"
#include "user/cli/command.h"

#define TOPOLOGY_OPTION(value, text) \
	OPTION("topology", OPTION_TEXT, value, .letter = 't', .argument = "FILE", .help = text)

#define INTERVAL_OPTION(value)                                                                    \
	OPTION("interval", OPTION_DURATION, value, .argument = "TIME", .min = 100 * FP_NS_PER_US, \
	       .max = FP_NS_PER_S, .help = "between probes of a link (default 1ms)")

/* `value` starts as ANY_CPU. */
#define CPU_OPTION(value, text) \
	OPTION("cpu", OPTION_COUNT, value, .argument = "N", .max = INT16_MAX, .help = text)

#define SAMPLE_OPTION(value, usual)                                                    \
	OPTION("sample", OPTION_COUNT, value, .argument = "N", .max = MAX_SAMPLE_RATE, \
	       .help = "sample 1 in N RoCE packets, or none for 0 (default " usual ")")

#define THRESHOLD_OPTION(value)                                                           \
	OPTION("incast-threshold", OPTION_FRACTION, value, .argument = "LOAD", .min = 10, \
	       .max = 100,                                                                \
	       .help = "the share of a port's speed that an incast exceeds (default 80%)")

/* In the order of enum fp_hook_mode. */
#define MODE_OPTION(value)                                                         \
	OPTION("mode", OPTION_CHOICE, value, .argument = "auto|native|generic|tc", \
	       .help = "where to receive: auto is native XDP, or generic if the driver has none")

#define STAMP_PORT_OPTION(value)                                                           \
	OPTION("stamp-port", OPTION_COUNT, value, .argument = "N", .min = 1, .max = 65535, \
	       .help = "the UDP port of reflectors, ours and others' (default 862)")

#define DB_OPTION(value)                                     \
	OPTION("db", OPTION_TEXT, value, .argument = "FILE", \
	       .help = "the journal of incidents and drains (default: fabprobe.db in the folder for state)")

#define MIN_SHARE_OPTION(value)                                          \
	OPTION("min-share", OPTION_FRACTION, value, .argument = "SHARE", \
	       .help = "the share of its paths that a drain must leave each leaf (default 75%)")

#define PAYLOAD_OPTION(value)                 \
	OPTION("payload", OPTION_FLAG, value, \
	       .help = "keep RDMA addresses, keys and payload, which are otherwise zeroed")

#define RDMA_ROOT_OPTION(value)                                    \
	OPTION("rdma-root", OPTION_TEXT, value, .argument = "DIR", \
	       .help = "where the RDMA devices are (default /sys/class/infiniband)")

#define TOP_OPTION(value)                                   \
	OPTION("top", OPTION_COUNT, value, .argument = "N", \
	       .help = "show the N largest flows, or all for 0 (default 30; JSON has all)")

#define CHUNKED_OPTION(value)                 \
	OPTION("chunked", OPTION_FLAG, value, \
	       .help = "print the JSON compressed, in short lines that srun and pdsh pass on whole")

/* `period` is a struct period. */
#define PERIOD_OPTIONS(period)                                                            \
	OPTION("window", OPTION_DURATION, &(period).window_ns, .argument = "TIME",        \
	       .min = FP_NS_PER_S, .max = 366ULL * 86400 * FP_NS_PER_S,                   \
	       .help = "how far to look back (default 10s, and every incast on record)"), \
		OPTION("since", OPTION_MOMENT, &(period).since_ms, .argument = "WHEN",    \
		       .help = "start there: 10m (ago), 14:03, 2026-12-25T14:03:00Z"),    \
		OPTION("until", OPTION_MOMENT, &(period).until_ms, .argument = "WHEN",    \
		       .help = "end there, not now")

extern const char *lab_name;
/* Just --lab, which sets lab_name. */
extern const struct option lab_options[];
