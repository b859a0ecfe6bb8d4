/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The list of maps. The BPF declarations, the native engine's memory and the reader's mappings
 * are all generated from it.
 */
#pragma once
#include "maps/collector.h"
#include "maps/config.h"
#include "maps/counters.h"
#include "maps/far_leaf.h"
#include "maps/feed.h"
#include "maps/flow.h"
#include "maps/gateway.h"
#include "maps/incast.h"
#include "maps/link.h"
#include "maps/manifest.h"
#include "maps/neighbour.h"
#include "maps/nic.h"
#include "maps/pacer.h"
#include "maps/path.h"
#include "maps/receiver.h"
#include "maps/reflector.h"
#include "maps/trace.h"

/* As many entries as the instance has room for paths. */
#define FP_PER_PATH 0
/* The same once the instance has had a path to trace, and one until then. */
#define FP_PER_TRACED_PATH 0xffffffffU
#define FP_FIXED 0

/*
 * X(name, value type, entries, flows): memory-mappable arrays, each pinned as fp_<name>. Where
 * switches' traffic is collected, an array grows to an entry for so many flows of the room.
 * Besides these there are fp_cpu (per CPU) and fp_rings (the readers' ring buffers).
 */
#define FP_ARRAYS(X)                                                              \
	X(manifest, struct fp_manifest, 1, FP_FIXED)                              \
	X(config, struct fp_config, 1, FP_FIXED)                                  \
	X(pacer, struct fp_pacer, 1, FP_FIXED)                                    \
	X(schedule, struct fp_schedule_entry, FP_PER_PATH, FP_FIXED)              \
	X(paths, struct fp_path, FP_PER_PATH, FP_FIXED)                           \
	X(names, struct fp_names, FP_PER_PATH, FP_FIXED)                          \
	X(states, struct fp_path_state, FP_PER_PATH, FP_FIXED)                    \
	X(history, struct fp_history, FP_PER_PATH, FP_FIXED)                      \
	X(far_leaves, struct fp_far_leaf, FP_MAX_FAR_LEAVES, FP_FIXED)            \
	X(traces, struct fp_trace, FP_PER_TRACED_PATH, FP_FIXED)                  \
	X(tracer, struct fp_tracer, 1, FP_FIXED)                                  \
	X(receivers, struct fp_receiver, FP_MAX_PORTS, FP_FIXED)                  \
	X(reflector, struct fp_reflector, 1, FP_FIXED)                            \
	X(sessions, struct fp_session_set, FP_SESSION_SETS, FP_FIXED)             \
	X(neighbours, struct fp_neighbour, FP_MAX_PORTS, FP_FIXED)                \
	X(gateways, struct fp_gateways, 1, FP_FIXED)                              \
	X(nics, struct fp_nics, 1, FP_FIXED)                                      \
	X(own_links, struct fp_own_link, FP_MAX_PORTS, FP_FIXED)                  \
	X(collector, struct fp_collector, 1, FP_FIXED)                            \
	X(trails, struct fp_hop_set, 1, FP_FLOW_WAYS)                             \
	X(agents, struct fp_agent_set, 1, 256)                                    \
	X(flows, struct fp_flow_set, FP_LOCAL_FLOWS / FP_FLOW_WAYS, FP_FLOW_WAYS) \
	X(egresses, struct fp_egress_set, 128, 16)                                \
	X(switch_links, struct fp_switch_link_set, 1, 16)                         \
	X(watches, struct fp_incast, 64, 512)                                     \
	X(poll_senders, struct fp_incast, 1, 128)                                 \
	X(destinations, struct fp_destination_set, 1, 4)                          \
	X(incasts, struct fp_incast, FP_INCAST_LOG, 1024)                         \
	X(events, struct fp_event, FP_EVENT_LOG, FP_FIXED)                        \
	X(feed, struct fp_feed, 1, FP_FIXED)

/* The arrays as user space sees them. */
struct fp_maps {
#define X(name, type, entries, flows) type *name;
	FP_ARRAYS(X)
#undef X
	__u32 path_capacity;
	/* 0 unless it collects; else a power of two, at least FP_LOCAL_FLOWS. */
	__u32 flow_capacity;
	bool has_traces;
};

static inline __u32 fp_entries_of(__u32 entries, __u32 flows, __u32 path_capacity,
				  __u32 flow_capacity)
{
	if (entries == FP_PER_PATH)
		return path_capacity;
	return flows && flow_capacity / flows > entries ? flow_capacity / flows : entries;
}

#define X(name, type, entries, flows)                                                   \
	static inline __u32 fp_entries_##name(__u32 path_capacity, __u32 flow_capacity) \
	{                                                                               \
		return fp_entries_of(entries, flows, path_capacity, flow_capacity);     \
	}
FP_ARRAYS(X)
#undef X

/* The same for an instance's own arrays, of which one depends on whether it traces routes. */
static inline __u32 fp_entries_in(const struct fp_maps *maps, __u32 entries, __u32 flows)
{
	if (entries == FP_PER_TRACED_PATH)
		return maps->has_traces ? maps->path_capacity : 1;
	return fp_entries_of(entries, flows, maps->path_capacity, maps->flow_capacity);
}

#define X(name, type, entries, flows)                                        \
	static inline __u32 fp_entries_in_##name(const struct fp_maps *maps) \
	{                                                                    \
		return fp_entries_in(maps, entries, flows);                  \
	}
FP_ARRAYS(X)
#undef X

#define fp_entries(maps, name) fp_entries_in_##name(maps)
