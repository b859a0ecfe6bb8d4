/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Options that mean the same in several commands. */
#pragma once

#include "loader/instance/configure.h"
#include "user/cli/command.h"

#define TOPOLOGY_OPTION(value, help)                              \
	{                                                         \
		"topology", "FILE", OPTION_TEXT, value, help, 't' \
	}

#define INTERVAL_OPTION(value)                                                               \
	{                                                                                    \
		"interval", "TIME", OPTION_DURATION, value,                                  \
			"between probes of a link (default 1ms)", .min = 100 * FP_NS_PER_US, \
								  .max = FP_NS_PER_S         \
	}

#define SAMPLE_OPTION(value, usual)                                                      \
	{                                                                                \
		"sample", "N", OPTION_COUNT, value,                                      \
			"sample 1 in N RoCE packets, or none for 0 (default " usual ")", \
			.max = MAX_SAMPLE_RATE                                           \
	}

#define THRESHOLD_OPTION(value)                                                             \
	{                                                                                   \
		"incast-threshold", "LOAD", OPTION_FRACTION, value,                         \
			"the share of a port's speed that an incast exceeds (default 80%)", \
			.min = 10, .max = 100                                               \
	}

/* In the order of enum fp_hook_mode. */
#define MODE_OPTION(value)                                                                        \
	{                                                                                         \
		"mode", "auto|native|generic|tc", OPTION_CHOICE, value,                           \
			"where to receive: auto is native XDP, or generic if the driver has none" \
	}

#define STAMP_PORT_OPTION(value)                                                                   \
	{                                                                                          \
		"stamp-port", "N", OPTION_COUNT, value,                                            \
			"the UDP port of reflectors, ours and others' (default 862)", .min = 1,    \
										      .max = 65535 \
	}

#define PAYLOAD_OPTION(value)                                                               \
	{                                                                                   \
		"payload", NULL, OPTION_FLAG, value,                                        \
			"keep RDMA addresses, keys and payload, which are otherwise zeroed" \
	}

#define RDMA_ROOT_OPTION(value)                                                      \
	{                                                                            \
		"rdma-root", "DIR", OPTION_TEXT, value,                              \
			"where the RDMA devices are (default /sys/class/infiniband)" \
	}

#define TOP_OPTION(value)                                                                   \
	{                                                                                   \
		"top", "N", OPTION_COUNT, value,                                            \
			"show the N largest flows, or all for 0 (default 30; JSON has all)" \
	}

/* `period` is a struct period. */
#define PERIOD_OPTIONS(period)                                                           \
	{ "window",                                                                      \
	  "TIME",                                                                        \
	  OPTION_DURATION,                                                               \
	  &(period).window_ns,                                                           \
	  "how far to look back (default 10s, and every incast on record)",              \
	  .min = FP_NS_PER_S,                                                            \
	  .max = 366ULL * 86400 * FP_NS_PER_S },                                         \
		{ "since", "WHEN", OPTION_MOMENT, &(period).since_ms,                    \
		  "start there: 10m (ago), 14:03, 2026-12-25T14:03:00Z" },               \
	{                                                                                \
		"until", "WHEN", OPTION_MOMENT, &(period).until_ms, "end there, not now" \
	}

extern const char *lab_name;
/* Just --lab, which sets lab_name. */
extern const struct option lab_options[];
