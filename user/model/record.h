/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A record of the live feed or the flight recorder, with its ids turned into names. */
#pragma once
#include "maps/feed.h"
#include "user/model/incast.h"

struct record {
	enum fp_record_kind kind;
	uint64_t time_us; /* wall-clock */
	const char *node, *port;
	const struct fp_sample *sample; /* of a sample or a header */
	const struct incast *incast;	/* of an incast; NULL if it has been overwritten */

	/* Of a path event. The route is empty if the path has left the plan. */
	const char **route;
	size_t route_len;
	const char *path_name;
	uint32_t lost, probes;
};

/* The kind's name in JSON and in `tail --only`. */
static inline const char *record_kind_name(enum fp_record_kind kind)
{
	static const char *const names[FP_RECORD_KINDS] = {
		[FP_RECORD_SAMPLE] = "sample",
		[FP_RECORD_PATH_DOWN] = "path_down",
		[FP_RECORD_PATH_LOSSY] = "path_lossy",
		[FP_RECORD_PATH_RECOVERED] = "path_recovered",
		[FP_RECORD_INCAST] = "incast",
		[FP_RECORD_HEADER] = "header",
	};

	return kind < FP_RECORD_KINDS ? names[kind] : "unknown";
}

/* Whether the kernel's record opens a struct fp_sample; otherwise it opens a struct fp_event. */
static inline bool record_has_frame(const struct fp_record *record)
{
	return record->kind == FP_RECORD_SAMPLE || record->kind == FP_RECORD_HEADER;
}
