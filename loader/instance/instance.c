// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/instance.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "kern/native.h"
#include "loader/base/clock.h"
#include "loader/instance/objects.h"
#include "loader/instance/pin_root.h"
#include "loader/net/netns.h"

static const struct map_kind {
	const char *name;
	size_t value_size; /* 0: not mapped into memory */
	uint32_t entries, flows;
	size_t pointer; /* offset in struct fp_maps */
} kinds[MAP_COUNT] = {
#define X(name, type, entries, flows) \
	{ "fp_" #name, sizeof(type), entries, flows, offsetof(struct fp_maps, name) },
	FP_ARRAYS(X)
#undef X
		{ "fp_cpu", 0, 1 },
	{ "fp_rings", 0, FP_FEED_SLOTS },
};

const char *map_name(enum map_id id)
{
	return kinds[id].name;
}

bool map_is_per_path(enum map_id id)
{
	return kinds[id].entries == FP_PER_PATH;
}

static void **map_pointer(struct instance *instance, enum map_id id)
{
	return (void **)((char *)&instance->maps + kinds[id].pointer);
}

uint32_t instance_entries(const struct instance *instance, enum map_id id)
{
	return fp_entries_in(&instance->maps, kinds[id].entries, kinds[id].flows);
}

static size_t map_bytes(const struct instance *instance, enum map_id id)
{
	return kinds[id].value_size * instance_entries(instance, id);
}

struct instance *instance_new(const char *root, uint32_t path_capacity)
{
	struct instance *instance = xcalloc(1, sizeof(*instance));

	instance->root = root ? xstrdup(root) : NULL;
	instance->maps.path_capacity = path_capacity;
	instance->lock_fd = -1;
	for (enum map_id id = 0; id < MAP_COUNT; id++)
		instance->fds[id] = -1;
	return instance;
}

int instance_lock_exclusively(struct instance *instance)
{
	return pin_root_flock(instance->lock_fd, instance->root, LOCK_EX);
}

void instance_unlock(struct instance *instance)
{
	flock(instance->lock_fd, LOCK_UN);
}

void instance_close(struct instance **pointer)
{
	struct instance *instance = TAKE(*pointer, NULL);

	if (!instance)
		return;
	for (enum map_id id = 0; id < MAP_COUNT; id++) {
		if (instance->fds[id] >= 0 && kinds[id].value_size && *map_pointer(instance, id))
			munmap(*map_pointer(instance, id), map_bytes(instance, id));
		close_fd(&instance->fds[id]);
	}
	close_fd(&instance->lock_fd);
	fp_native_free(instance->native);
	free(instance->root);
	free(instance);
}

/* Takes ownership of `fd`, checks that it is the expected map, and maps it into memory. */
static int adopt_map(struct instance *instance, enum map_id id, int fd)
{
	struct bpf_map_info info = {};
	uint32_t info_len = sizeof(info);
	void *memory;

	instance->fds[id] = fd;
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &info_len))
		return fail_errno("cannot inspect map %s", map_name(id));
	if (map_is_per_path(id) && !instance->maps.path_capacity)
		instance->maps.path_capacity = info.max_entries;
	if (id == MAP_trails && !instance->maps.flow_capacity)
		instance->maps.flow_capacity = flow_capacity_of(info.max_entries);
	if (id == MAP_traces)
		instance->maps.has_traces |= info.max_entries > 1;
	if (info.max_entries != instance_entries(instance, id) ||
	    (id == MAP_cpu && info.value_size != sizeof(struct fp_cpu)) ||
	    (kinds[id].value_size && info.value_size != kinds[id].value_size))
		return fail_system(
			-EPROTO,
			"%s/%s is not the map that this fabprobe expects; run `fabprobe detach`, then attach again",
			instance->root, map_name(id));
	if (!kinds[id].value_size)
		return 0;

	memory = mmap(NULL, map_bytes(instance, id),
		      instance->read_only ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return fail_errno("cannot map %s into memory", map_name(id));
	*map_pointer(instance, id) = memory;
	return 0;
}

int instance_make_writable(const struct instance *instance, enum map_id id)
{
	if (instance->read_only && mmap(*map_pointer((struct instance *)instance, id),
					map_bytes(instance, id), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_FIXED, instance->fds[id], 0) == MAP_FAILED)
		return fail_errno("cannot map %s for writing", map_name(id));
	return 0;
}

static int open_pin(struct instance *instance, enum map_id id)
{
	AUTO_FREE char *path = xasprintf("%s/%s", instance->root, map_name(id));
	int fd;

	if (id == MAP_manifest && access(path, F_OK) && errno == ENOENT)
		return -ENOENT;
	fd = bpf_obj_get(path);
	if (fd == -EACCES || fd == -EPERM)
		return fail_system(fd, "no privilege to read %s; run as root", path);
	if (fd < 0)
		return fail_errno("cannot open %s", path);
	return adopt_map(instance, id, fd);
}

int instance_open_manifest(struct instance *instance)
{
	return open_pin(instance, MAP_manifest);
}

int instance_use_manifest(struct instance *instance, int fd)
{
	return adopt_map(instance, MAP_manifest, fd);
}

static int open_other_pins(struct instance *instance)
{
	int err = 0;

	for (enum map_id id = 0; id < MAP_COUNT && !err; id++)
		if (id != MAP_manifest)
			err = open_pin(instance, id);
	return err;
}

int instance_open_maps(struct instance *instance)
{
	const struct fp_manifest *manifest = instance->maps.manifest;

	if (!manifest->magic)
		return fail_system(
			-EPROTO,
			"the maps in %s are loaded but not configured; run `fabprobe attach`",
			instance->root);
	if (manifest->layout_version != FP_LAYOUT_VERSION)
		return fail_system(
			-EPROTO,
			"the maps in %s have layout %u, and this fabprobe reads layout %d; %s",
			instance->root, manifest->layout_version, FP_LAYOUT_VERSION,
			manifest->layout_version < FP_LAYOUT_VERSION ?
				"`fabprobe attach` migrates them" :
				"use the release that attached them, or `fabprobe detach`");
	if (!manifest->complete)
		return fail_system(-EPROTO,
				   "an `attach` or `detach` of %s was interrupted; run it again",
				   instance->root);
	return open_other_pins(instance);
}

int instance_open(const char *root, struct instance **opened)
{
	AUTO_INSTANCE struct instance *instance = instance_new(root, 0);
	int err = instance->lock_fd = pin_root_lock(root, LOCK_SH, false);

	instance->read_only = true;
	if (err >= 0)
		err = instance_open_manifest(instance);
	if (err == -ENOENT)
		return fail_system(
			err,
			"nothing is attached at %s; run `fabprobe attach`, or name the instance with --pin-root",
			root);
	if (!err)
		err = instance_open_maps(instance);
	if (!err)
		*opened = TAKE(instance, NULL);
	return err;
}

static int claim_maps(struct instance *instance)
{
	struct bpf_map_info info = {};
	uint32_t info_len = sizeof(info);

	if (bpf_obj_get_info_by_fd(instance->fds[MAP_manifest], &info, &info_len))
		return fail_errno("cannot inspect map %s", map_name(MAP_manifest));
	if (getrandom(instance->maps.config->key, sizeof(instance->maps.config->key), 0) < 0)
		return fail_errno("cannot draw the probe key");
	*instance->maps.manifest = (struct fp_manifest){
		.magic = FP_MANIFEST_MAGIC,
		.layout_version = FP_LAYOUT_VERSION,
		.netns_cookie = netns_cookie(),
		.build_id = objects_build_id(),
		.generation = 1,
		.id = info.id,
	};
	return 0;
}

static int create_missing(struct instance *instance)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;
	/* Every object declares every map, with the types that make `bpftool map dump` readable. */
	int err = object_open(OBJECT_PACER, instance, &object);

	if (err)
		return err;
	bpf_program__set_autoload(bpf_object__next_program(object, NULL), false);
	err = object_load(object);
	for (enum map_id id = 0; id < MAP_COUNT && !err; id++)
		if (instance->fds[id] < 0)
			instance->fds[id] =
				fcntl(bpf_object__find_map_fd_by_name(object, map_name(id)),
				      F_DUPFD_CLOEXEC, 3);
	return err;
}

int instance_complete_maps(struct instance *instance)
{
	bool missing = false;
	int err;

	for (enum map_id id = 0; id < MAP_COUNT; id++)
		missing |= instance->fds[id] < 0;
	err = missing ? create_missing(instance) : 0;
	for (enum map_id id = 0; id < MAP_COUNT && !err; id++)
		if (id != MAP_manifest || !instance->maps.manifest)
			err = adopt_map(instance, id, instance->fds[id]);
	return err;
}

int instance_create_maps(struct instance *instance)
{
	int err = instance_complete_maps(instance);

	return err ? err : claim_maps(instance);
}

int instance_adopt_maps(const char *root)
{
	AUTO_INSTANCE struct instance *instance = instance_new(root, 0);
	int err = instance_open_manifest(instance);

	if (!err)
		err = open_other_pins(instance);
	if (!err)
		err = claim_maps(instance);
	if (!err)
		instance->maps.manifest->complete = true;
	return err;
}

int instance_pin(const struct instance *instance)
{
	/* The manifest is first, so that `detach` recognises whatever part of this got done. */
	for (enum map_id id = 0; id < MAP_COUNT; id++) {
		AUTO_FREE char *path = xasprintf("%s/%s", instance->root, map_name(id));

		if (bpf_obj_pin(instance->fds[id], path))
			return fail_errno("cannot pin %s", path);
	}
	return 0;
}

struct instance *instance_new_native(uint32_t path_capacity, uint32_t flow_capacity)
{
	struct instance *instance = instance_new(NULL, path_capacity);

	instance->native = fp_native_new(path_capacity, flow_capacity);
	if (!instance->native) {
		notice("out of memory");
		exit(EXIT_REFUSED);
	}
	instance->maps = instance->native->maps;
	return instance;
}

bool instance_receive(struct instance *instance, const uint8_t *frame, uint32_t len,
		      uint32_t ifindex, uint64_t time_ns)
{
	instance->native->now_ns = MAX(instance->native->now_ns, time_ns);
	return fp_native_receive(instance->native,
				 &(struct fp_native_frame){ frame, len, ifindex }) != FP_PASS;
}

uint64_t instance_now_ns(const struct instance *instance)
{
	return instance->native ? instance->native->now_ns : monotonic_ns();
}

uint64_t instance_wall_offset_ns(const struct instance *instance)
{
	return instance->native ? instance->native->wall_offset_ns : wall_ns() - monotonic_ns();
}

bool instance_is_local(const struct instance *instance)
{
	return !instance->native && instance->maps.manifest->netns_cookie == netns_cookie();
}

const void *instance_map_values(const struct instance *instance, enum map_id id, size_t *count)
{
	*count = kinds[id].value_size ? instance_entries(instance, id) : 0;
	return *count ? *map_pointer((struct instance *)instance, id) : NULL;
}

int instance_read_cpus(const struct instance *instance, struct fp_cpu **cpus, size_t *count)
{
	int possible = instance->native ? 1 : libbpf_num_possible_cpus();
	AUTO_FREE struct fp_cpu *values = xcalloc(MAX(possible, 1), sizeof(*values));
	uint32_t key = 0;

	if (instance->native)
		values[0] = instance->native->cpu;
	else if (possible < 0 || bpf_map_lookup_elem(instance->fds[MAP_cpu], &key, values))
		return fail_errno("cannot read map %s", map_name(MAP_cpu));
	*cpus = TAKE(values, NULL);
	*count = possible;
	return 0;
}

int instance_counters(const struct instance *instance, struct fp_counters *sum)
{
	AUTO_FREE struct fp_cpu *cpus = NULL;
	size_t count = 0;
	int err = instance_read_cpus(instance, &cpus, &count);

	*sum = (struct fp_counters){};
	for (size_t cpu = 0; cpu < count; cpu++)
		for (size_t word = 0; word < sizeof(*sum) / sizeof(__u64); word++)
			((__u64 *)sum)[word] += ((const __u64 *)&cpus[cpu].counters)[word];
	return err;
}

static uint64_t map_memory_bytes(int fd)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	FILE *file = fopen(path, "re");
	uint64_t bytes = 0;
	char line[128];

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "memlock:", strlen("memlock:")))
			bytes = strtoull(line + strlen("memlock:"), NULL, 10);
	fclose(file);
	return bytes;
}

uint64_t instance_memory_bytes(const struct instance *instance)
{
	uint64_t bytes = 0;

	for (enum map_id id = 0; id < MAP_COUNT; id++)
		bytes += map_memory_bytes(instance->fds[id]);
	return bytes;
}

const char *instance_name(const struct instance *instance, uint32_t offset)
{
	/* The pool's last byte is never written, so every string in it ends. */
	return offset < instance->maps.path_capacity * sizeof(struct fp_names) ?
		       (char *)instance->maps.names + offset :
		       NULL;
}

void instance_listen(struct instance *instance, uint32_t record_kinds, record_handler handler,
		     void *context)
{
	instance->native->listener = handler;
	instance->native->context = context;
	instance->maps.feed->leases[0] =
		(struct fp_lease){ .expires_ns = UINT64_MAX, .kinds = record_kinds };
}
