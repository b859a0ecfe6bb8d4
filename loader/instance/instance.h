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
	bool read_only; /* a write to a map faults, unless instance_make_writable() allowed it */
	struct fp_native *native;
};

/* The map's name, which is also that of its pin. */
const char *map_name(enum map_id id);
/* Whether the map has an entry for each path slot. */
bool map_is_per_path(enum map_id id);
/* The number of entries that the map has at the instance's capacities. */
uint32_t instance_entries(const struct instance *instance, enum map_id id);

/* An instance's flow capacity, from the size of its map of flow hops. */
static inline uint32_t flow_capacity_of(uint32_t hop_sets)
{
	return hop_sets > 1 ? hop_sets * FP_FLOW_WAYS : 0;
}

/*
 * Opens a pinned instance for a reader. The maps are read-only, and the instance's lock is held,
 * shared, until it is closed or unlocked. Do one or the other before printing.
 */
int instance_open(const char *root, struct instance **instance);
/* Lets a reader write to one map. Pointers into the map stay valid. */
int instance_make_writable(const struct instance *instance, enum map_id id);
/* Takes the lock for writing. Another command may have changed the instance during the wait. */
int instance_lock_exclusively(struct instance *instance);
void instance_unlock(struct instance *instance);
void instance_close(struct instance **instance);
#define AUTO_INSTANCE CLEANUP(instance_close)

/* The steps of instance_open(), for `attach` and `detach`, which lock and write for themselves. */
struct instance *instance_new(const char *root, uint32_t path_capacity);
/* Works on every layout. Returns -ENOENT, and records no error, if nothing is pinned. */
int instance_open_manifest(struct instance *instance);
/* The same for a manifest that need not be pinned. Takes ownership of `fd`. */
int instance_use_manifest(struct instance *instance, int fd);
int instance_open_maps(struct instance *instance);

/* Creates the maps of a new instance. They go away with it unless they are pinned. */
int instance_create_maps(struct instance *instance);
/* Creates the maps that the instance has no descriptor of, and maps all of them into memory. */
int instance_complete_maps(struct instance *instance);
/* Takes over the maps that bpftool has pinned, whose manifest is empty. */
int instance_adopt_maps(const char *root);
/* Pins every map in the instance's folder. */
int instance_pin(const struct instance *instance);

/* Makes an instance in this process's memory, which needs no privilege. */
struct instance *instance_new_native(uint32_t path_capacity, uint32_t flow_capacity);
/* Runs a frame through a native instance. Time never goes back. Returns whether it was consumed. */
bool instance_receive(struct instance *instance, const uint8_t *frame, uint32_t len,
		      uint32_t ifindex, uint64_t time_ns);

/* `size` covers the whole record, whose kind says what it is. */
typedef int (*record_handler)(void *context, const struct fp_record *record, size_t size);
/* Makes a native instance pass its records to `handler`. `record_kinds` has a bit for each kind. */
void instance_listen(struct instance *instance, uint32_t record_kinds, record_handler handler,
		     void *context);

/* The instance's own clock, and what to add to its readings for the wall clock. */
uint64_t instance_now_ns(const struct instance *instance);
uint64_t instance_wall_offset_ns(const struct instance *instance);

/* Whether the instance's interfaces are in the caller's network namespace. */
bool instance_is_local(const struct instance *instance);
/* Returns an array's values and their number, or NULL for a map that is not in memory. */
const void *instance_map_values(const struct instance *instance, enum map_id id, size_t *count);
/* Reads every CPU's state. The caller frees it. */
int instance_read_cpus(const struct instance *instance, struct fp_cpu **cpus, size_t *count);
/* Sums the counters of all CPUs. */
int instance_counters(const struct instance *instance, struct fp_counters *sum);
/* The maps' memory, as the kernel accounts it. */
uint64_t instance_memory_bytes(const struct instance *instance);
/* Returns the name at an offset that a path holds, or NULL for the offset of no name. */
const char *instance_name(const struct instance *instance, uint32_t offset);
