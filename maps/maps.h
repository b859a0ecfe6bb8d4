/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The list of maps. The BPF declarations, the native engine's memory and the reader's mappings
 * are all generated from it.
 */
#pragma once

#include "maps/config.h"
#include "maps/counters.h"
#include "maps/feed.h"
#include "maps/flow.h"
#include "maps/incast.h"
#include "maps/manifest.h"
#include "maps/neighbour.h"
#include "maps/pacer.h"
#include "maps/path.h"
#include "maps/reflector.h"

/* As many entries as the instance has room for paths. */
#define FP_PER_PATH 0

/*
 * X(name, value type, entries): memory-mappable arrays, each pinned as fp_<name>.
 * Besides these there are fp_cpu (per CPU) and fp_rings (the readers' ring buffers).
 */
#define FP_ARRAYS(X)                                        \
	X(manifest, struct fp_manifest, 1)                  \
	X(config, struct fp_config, 1)                      \
	X(pacer, struct fp_pacer, 1)                        \
	X(schedule, struct fp_schedule_entry, FP_PER_PATH)  \
	X(paths, struct fp_path, FP_PER_PATH)               \
	X(names, struct fp_names, FP_PER_PATH)              \
	X(states, struct fp_path_state, FP_PER_PATH)        \
	X(history, struct fp_history, FP_PER_PATH)          \
	X(reflector, struct fp_reflector, 1)                \
	X(sessions, struct fp_session_set, FP_SESSION_SETS) \
	X(neighbours, struct fp_neighbour, FP_MAX_PORTS)    \
	X(flows, struct fp_flow_set, FP_FLOW_SETS)          \
	X(targets, struct fp_target_set, FP_TARGET_SETS)    \
	X(incasts, struct fp_incast, FP_INCAST_LOG)         \
	X(events, struct fp_event, FP_EVENT_LOG)            \
	X(feed, struct fp_feed, 1)

/* The arrays as user space sees them. */
struct fp_maps {
#define X(name, type, entries) type *name;
	FP_ARRAYS(X)
#undef X
	__u32 path_capacity;
};
