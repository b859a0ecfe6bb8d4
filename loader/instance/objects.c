// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/objects.h"

#include <bpf/libbpf.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "loader/instance/instance.h"
#include "loader/net/library.h"
#include "skel/lab_switch.h"
#include "skel/pacer.h"
#include "skel/rx_tc.h"
#include "skel/rx_xdp.h"
#include "skel/rx_xdp_hw.h"
#include "skel/tx_tc.h"

/* BPF_F_XDP_DEV_BOUND_ONLY, which the headers of Linux 6.1 lack. */
#define XDP_DEV_BOUND_ONLY (1U << 6)

static const struct {
	const char *name;
	const void *(*bytes)(size_t *size);
} embedded[] = {
	[OBJECT_RX_XDP] = { "rx_xdp", rx_xdp_bpf__elf_bytes },
	[OBJECT_RX_XDP_HW] = { "rx_xdp_hw", rx_xdp_hw_bpf__elf_bytes },
	[OBJECT_RX_TC] = { "rx_tc", rx_tc_bpf__elf_bytes },
	[OBJECT_TX_TC] = { "tx_tc", tx_tc_bpf__elf_bytes },
	[OBJECT_PACER] = { "pacer", pacer_bpf__elf_bytes },
	[OBJECT_LAB_SWITCH] = { "lab_switch", lab_switch_bpf__elf_bytes },
};

static int share_maps(struct bpf_object *object, const struct instance *instance)
{
	for (enum map_id id = 0; id < MAP_COUNT; id++) {
		struct bpf_map *map = bpf_object__find_map_by_name(object, map_name(id));
		int err = 0;

		if (instance->fds[id] >= 0)
			err = bpf_map__reuse_fd(map, instance->fds[id]);
		else
			err = bpf_map__set_max_entries(map, instance_entries(instance, id));
		if (err)
			return fail_system(err, "cannot share map %s: %s", map_name(id),
					   strerror(-err));
	}
	return 0;
}

int object_open(enum object_kind kind, const struct instance *instance, struct bpf_object **object)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = embedded[kind].name);
	CLEANUP(object_close) struct bpf_object *opened = NULL;
	size_t size;
	const void *bytes = embedded[kind].bytes(&size);
	int err;

	library_listen();
	opened = bpf_object__open_mem(bytes, size, &options);
	if (!opened)
		return fail_errno("cannot open the embedded BPF object %s", embedded[kind].name);
	err = instance ? share_maps(opened, instance) : 0;
	if (!err)
		*object = TAKE(opened, NULL);
	return err;
}

static int set_constant(struct bpf_object *object, size_t offset, uint32_t value)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, ".rodata");
	size_t size = 0;
	const void *constants = map ? bpf_map__initial_value(map, &size) : NULL;
	AUTO_FREE char *copy = xcalloc(1, size);

	if (constants && offset + sizeof(value) <= size) {
		memcpy(copy, constants, size);
		memcpy(copy + offset, &value, sizeof(value));
		if (!bpf_map__set_initial_value(map, copy, size))
			return 0;
	}
	return fail_system(-EINVAL, "cannot set a constant of the BPF object %s",
			   bpf_object__name(object));
}

int object_set_generation(struct bpf_object *object, uint32_t generation)
{
	return set_constant(object, offsetof(struct rx_xdp_bpf__rodata, fp_generation), generation);
}

int object_start_tcx(const struct instance *instance, struct bpf_object **object)
{
	CLEANUP(object_close) struct bpf_object *opened = NULL;
	int err = object_open(OBJECT_RX_TC, instance, &opened);

	if (!err)
		err = set_constant(opened, offsetof(struct rx_tc_bpf__rodata, fp_on_tcx), true);
	if (!err)
		err = object_load(opened);
	if (!err)
		*object = TAKE(opened, NULL);
	return err;
}

uint64_t objects_build_id(void)
{
	uint64_t hash = 0, word;

	for (enum object_kind kind = 0; kind < OBJECT_LAB_SWITCH; kind++) {
		size_t size;
		const char *bytes = embedded[kind].bytes(&size);

		for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word))
			hash = fp_mix(hash, *(uint64_t *)memcpy(&word, bytes + at, sizeof(word)));
	}
	return hash;
}

int object_load(struct bpf_object *object)
{
	int err = bpf_object__load(object);

	if (err == -ENOMEM)
		return fail_system(
			err,
			"the kernel has no memory for the BPF object %s; its maps count against this command's cgroup, so raise that limit (MemoryMax=, or the container's), or lower --max-paths and --max-flows",
			bpf_object__name(object));
	if (err)
		return fail_system(
			err,
			"the kernel refused the BPF object %s: %s; XDP needs Linux 6.1 and tc needs 5.15, and FABPROBE_DEBUG=1 shows the verifier's log",
			bpf_object__name(object), strerror(-err));
	return 0;
}

int object_start(enum object_kind kind, const struct instance *instance, struct bpf_object **object)
{
	CLEANUP(object_close) struct bpf_object *opened = NULL;
	int err = object_open(kind, instance, &opened);

	if (!err)
		err = object_load(opened);
	if (!err)
		*object = TAKE(opened, NULL);
	return err;
}

int object_start_bound(const struct instance *instance, uint32_t ifindex,
		       struct bpf_object **object)
{
	CLEANUP(object_close) struct bpf_object *opened = NULL;
	int err = object_open(OBJECT_RX_XDP_HW, instance, &opened);
	struct bpf_program *program;

	if (err)
		return err;
	program = bpf_object__next_program(opened, NULL);
	bpf_program__set_ifindex(program, ifindex);
	bpf_program__set_flags(program, bpf_program__flags(program) | XDP_DEV_BOUND_ONLY);
	err = object_load(opened);
	if (!err)
		*object = TAKE(opened, NULL);
	return err;
}

int object_program_fd(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(name ? bpf_object__find_program_by_name(object, name) :
				      bpf_object__next_program(object, NULL));
}

void object_close(struct bpf_object **object)
{
	bpf_object__close(*object);
	*object = NULL;
}

int privilege_check(const char *what)
{
	static const struct {
		int bit;
		const char *name;
	} needed[] = {
		{ CAP_SYS_ADMIN, "CAP_SYS_ADMIN" },
		{ CAP_NET_ADMIN, "CAP_NET_ADMIN" },
		{ CAP_NET_RAW, "CAP_NET_RAW" },
	};
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return fail_errno("cannot read this process's capabilities");
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!(sets[CAP_TO_INDEX(needed[i].bit)].effective & CAP_TO_MASK(needed[i].bit)))
			return fail_system(-EPERM, "no privilege to %s: %s is missing; run as root",
					   what, needed[i].name);
	return 0;
}
