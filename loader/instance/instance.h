/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One set of maps, seen as plain memory: an attachment's pinned maps, or the native engine's.
 * Whatever reads an instance therefore serves `report` and `replay` alike.
 */
#pragma once

#include "loader/base/base.h"
#include "maps/maps.h"

enum map_id {
#define X(name, type, entries, flows) MAP_##name,
	FP_ARRAYS(X)
#undef X
	MAP_cpu,
	MAP_rings,
	MAP_COUNT,
};

struct instance {
	struct fp_maps maps;
	char *root; /* NULL unless pinned */
	int lock_fd;
	int fds[MAP_COUNT];
	struct fp_native *native;
};

const char *map_name(enum map_id id);
bool map_is_per_path(enum map_id id);

uint32_t instance_entries(const struct instance *instance, enum map_id id);

static inline uint32_t flow_capacity_of(uint32_t trail_entries)
{
	return trail_entries > 1 ? trail_entries * FP_FLOW_WAYS : 0;
}

/* Holds the instance's lock, shared, until it is closed or unlocked. */
int instance_open(const char *root, struct instance **instance);
/* Another command may have changed the instance meanwhile. */
int instance_lock_exclusively(struct instance *instance);
void instance_unlock(struct instance *instance);
void instance_close(struct instance **instance);
#define AUTO_INSTANCE CLEANUP(instance_close)

/* The steps of instance_open(), for `attach` and `detach`, which hold the lock themselves. */
struct instance *instance_new(const char *root, uint32_t path_capacity);
/* -ENOENT, with no error recorded, if nothing is pinned. Works on every layout. */
int instance_open_manifest(struct instance *instance);
int instance_open_maps(struct instance *instance);

/* Creates the maps of a new instance. They go away with it unless pinned. */
int instance_create_maps(struct instance *instance);
/* Creates those that it has no descriptor of, and maps them all. */
int instance_complete_maps(struct instance *instance);
/* Takes over the maps that bpftool has pinned, whose manifest is empty. */
int instance_adopt_maps(const char *root);
int instance_pin(const struct instance *instance);

/* An instance in this process's memory; it needs no privilege. */
struct instance *instance_new_native(uint32_t path_capacity, uint32_t flow_capacity);
/* Runs a frame through a native instance. Time never goes back. Returns whether it was consumed. */
bool instance_receive(struct instance *instance, const uint8_t *frame, uint32_t len,
		      uint32_t ifindex, uint64_t time_ns);

/* `size` covers the whole record, whose kind says what it is. */
typedef int (*record_handler)(void *context, const struct fp_record *record, size_t size);
/* Has a native instance hand over its records as they arise. There is a bit for each kind. */
void instance_listen(struct instance *instance, uint32_t record_kinds, record_handler handler,
		     void *context);

/* The instance's own clock, and what to add to its readings for the wall clock. */
uint64_t instance_now_ns(const struct instance *instance);
uint64_t instance_wall_offset_ns(const struct instance *instance);

/* Whether its interfaces are in the caller's network namespace. */
bool instance_is_local(const struct instance *instance);
/* An array's values and their number; none for a map that is not in memory. */
const void *instance_map_values(const struct instance *instance, enum map_id id, size_t *count);
/* Every CPU's state; the caller frees it. */
int instance_read_cpus(const struct instance *instance, struct fp_cpu **cpus, size_t *count);
int instance_counters(const struct instance *instance, struct fp_counters *sum);
/* Kernel memory of the maps, as the kernel accounts it. */
uint64_t instance_memory_bytes(const struct instance *instance);
/* A name that a path refers to, or NULL where it has none. */
const char *instance_name(const struct instance *instance, uint32_t offset);
