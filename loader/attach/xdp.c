// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/xdp.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <string.h>
#include <xdp/libxdp.h>

#include "loader/instance/objects.h"
#include "loader/instance/pin_root.h"

/* libxdp pins under /sys/fs/bpf, where its other users look. Without that, lend it our folder. */
static void libxdp_prepare(const struct instance *instance)
{
	library_listen();
	if (instance && !is_bpffs("/sys/fs/bpf"))
		setenv("LIBXDP_BPFFS", instance->root, false);
}

static void multiprog_close(struct xdp_multiprog **attached)
{
	xdp_multiprog__close(*attached);
}

/* What is on the XDP hook, or NULL. */
static struct xdp_multiprog *multiprog_get(const struct instance *instance, uint32_t ifindex)
{
	struct xdp_multiprog *attached;

	libxdp_prepare(instance);
	attached = xdp_multiprog__get_from_ifindex((int)ifindex);
	return libxdp_get_error(attached) ? NULL : attached;
}

static bool is_ours(const struct instance *instance, const struct xdp_program *program)
{
	uint32_t map_ids[64] = {};
	struct bpf_prog_info info = { .nr_map_ids = ARRAY_SIZE(map_ids),
				      .map_ids = (uintptr_t)map_ids };
	uint32_t info_len = sizeof(info);

	if (!instance || !program ||
	    bpf_obj_get_info_by_fd(xdp_program__fd(program), &info, &info_len))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(map_ids); i++)
		if (map_ids[i] == instance->maps.manifest->id)
			return true;
	return false;
}

static struct xdp_program *find_ours(const struct instance *instance,
				     const struct xdp_multiprog *attached, uint32_t spared)
{
	struct xdp_program *program;

	if (!attached)
		return NULL;
	if (xdp_multiprog__is_legacy(attached)) {
		program = xdp_multiprog__main_prog(attached);
		return is_ours(instance, program) ? program : NULL;
	}
	for (program = NULL; (program = xdp_multiprog__next_prog(program, attached));)
		if (is_ours(instance, program) && xdp_program__id(program) != spared)
			break;
	return program;
}

static int fail_occupied(const struct xdp_multiprog *attached, const struct link *link,
			 enum fp_hook_mode mode)
{
	const struct xdp_program *other = xdp_multiprog__main_prog(attached);

	if (!other)
		other = xdp_multiprog__hw_prog(attached);
	if (!xdp_multiprog__is_legacy(attached) && xdp_multiprog__next_prog(NULL, attached))
		other = xdp_multiprog__next_prog(NULL, attached);
	return fail_system(
		-EBUSY,
		"another XDP program is in the way on %s: %s (id %u), which cannot share the hook%s",
		link->name, xdp_program__name(other), xdp_program__id(other),
		mode ? "; remove it, or attach beside it with --mode tc" : "");
}

static int xdp_open(const struct instance *instance, struct hook_programs *programs)
{
	struct xdp_program *program;
	int err;

	if (programs->xdp)
		return 0;
	/* libxdp loads it, as a plain program or as an extension of its dispatcher. */
	err = object_open(OBJECT_RX_XDP, instance, &programs->xdp_object);
	if (!err)
		err = object_set_generation(programs->xdp_object,
					    instance->maps.manifest->generation +
						    programs->renewing);
	if (err)
		return err;
	program = xdp_program__from_bpf_obj(programs->xdp_object, "xdp.frags");
	err = (int)libxdp_get_error(program);
	if (!err) {
		programs->xdp = program;
		err = xdp_program__set_xdp_frags_support(program, true);
	}
	return err ? fail_system(err, "libxdp cannot open our program: %s", strerror(-err)) : 0;
}

static int xdp_try(struct hook_programs *programs, enum fp_hook_mode mode, struct fp_hook *hook)
{
	library_listen();
	hook->mode = mode;
	return xdp_program__attach(programs->xdp, (int)hook->ifindex,
				   mode == FP_HOOK_NATIVE ? XDP_MODE_NATIVE : XDP_MODE_SKB, 0);
}

int xdp_add(const struct instance *instance, struct hook_programs *programs,
	    const struct link *link, enum fp_hook_mode mode, struct fp_hook *hook)
{
	CLEANUP(multiprog_close)
	struct xdp_multiprog *others = multiprog_get(instance, link->ifindex);
	enum fp_hook_mode asked = mode;
	int err;

	if (others && xdp_multiprog__is_legacy(others))
		return fail_occupied(others, link, asked);
	if (others && !mode && xdp_multiprog__attach_mode(others) == XDP_MODE_SKB)
		mode = FP_HOOK_GENERIC;
	err = xdp_open(instance, programs);
	if (err)
		return err;

	err = xdp_try(programs, mode ? mode : FP_HOOK_NATIVE, hook);
	if (err == -EOPNOTSUPP && !mode) {
		notice("%s has no native XDP (%s); using generic XDP, which costs more", link->name,
		       library_why(err));
		err = xdp_try(programs, FP_HOOK_GENERIC, hook);
	}
	if (err && others)
		return fail_occupied(others, link, asked);
	if (err)
		return fail_system(
			err, "cannot attach %s XDP to %s (MTU %u): %s%s",
			hook_mode_name(hook->mode), link->name, link->mtu, library_why(err),
			asked ? "; drivers refuse it with LRO on or at some MTUs, and --mode tc works on any interface" :
				"");
	return 0;
}

/* libxdp's dispatcher cannot host a program that is bound to its device, so this takes the hook
 * whole. */
bool xdp_add_bound(const struct instance *instance, struct fp_hook *hook)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;

	hook->mode = FP_HOOK_NATIVE;
	hook->device_bound =
		!object_start_bound(instance, hook->ifindex, &object) &&
		!bpf_xdp_attach((int)hook->ifindex, object_program_fd(object, NULL),
				XDP_FLAGS_DRV_MODE | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL);
	error_clear();
	return hook->device_bound;
}

bool hook_adopt(const struct instance *instance, const struct link *link, struct fp_hook *hook)
{
	CLEANUP(multiprog_close)
	struct xdp_multiprog *attached = multiprog_get(instance, link->ifindex);

	if (!find_ours(instance, attached, 0))
		return false;
	hook->mode = xdp_multiprog__attach_mode(attached) == XDP_MODE_SKB ? FP_HOOK_GENERIC :
									    FP_HOOK_NATIVE;
	hook->ifindex = link->ifindex;
	return true;
}

/* Returns 1 if there was one. */
static int remove_one(const struct instance *instance, uint32_t ifindex, uint32_t spared)
{
	CLEANUP(multiprog_close) struct xdp_multiprog *attached = multiprog_get(instance, ifindex);
	struct xdp_program *ours = find_ours(instance, attached, spared);
	int err;

	if (!ours)
		return 0;
	/* Either way the kernel is told which program we expect, and refuses if it has changed. */
	if (xdp_multiprog__is_legacy(attached))
		err = xdp_multiprog__detach(attached);
	else
		err = xdp_program__detach(ours, (int)ifindex, xdp_multiprog__attach_mode(attached),
					  0);
	if (err)
		return fail_system(err, "cannot remove our XDP program from interface %u: %s",
				   ifindex, library_why(err));
	return 1;
}

enum hook_state xdp_state(const struct instance *instance, uint32_t ifindex)
{
	CLEANUP(multiprog_close) struct xdp_multiprog *attached = multiprog_get(instance, ifindex);
	LIBBPF_OPTS(bpf_xdp_query_opts, query);

	if (find_ours(instance, attached, 0))
		return xdp_multiprog__is_legacy(attached) ? HOOK_EXCLUSIVE : HOOK_SHARED;
	/* Telling whose program it is takes CAP_SYS_ADMIN; seeing that there is none does not. */
	if (!attached && !bpf_xdp_query((int)ifindex, 0, &query) && query.attach_mode)
		return HOOK_UNKNOWN;
	return HOOK_MISSING;
}

static void name_other(const struct instance *instance, const struct xdp_program *program,
		       char **names)
{
	AUTO_FREE char *before = program && !is_ours(instance, program) ? TAKE(*names, NULL) : NULL;

	if (program && !is_ours(instance, program))
		*names = xasprintf("%s%s%s (id %u)", before ? before : "", before ? ", " : "",
				   xdp_program__name(program), xdp_program__id(program));
}

char *hook_others(const struct instance *instance, uint32_t ifindex)
{
	CLEANUP(multiprog_close) struct xdp_multiprog *attached = multiprog_get(instance, ifindex);
	char *names = NULL;

	if (attached && xdp_multiprog__is_legacy(attached))
		name_other(instance, xdp_multiprog__main_prog(attached), &names);
	else
		for (struct xdp_program *program = NULL;
		     attached && (program = xdp_multiprog__next_prog(program, attached));)
			name_other(instance, program, &names);
	return names;
}

int xdp_remove_but(const struct instance *instance, uint32_t ifindex, uint32_t spared)
{
	int result;

	/* After a renewal that was killed there may be two. */
	while ((result = remove_one(instance, ifindex, spared)) > 0)
		;
	return result;
}

int xdp_replace(const struct instance *instance, const struct fp_hook *hook, int program_fd)
{
	CLEANUP(multiprog_close)
	struct xdp_multiprog *attached = multiprog_get(instance, hook->ifindex);
	struct xdp_program *ours = find_ours(instance, attached, 0);
	LIBBPF_OPTS(bpf_xdp_attach_opts, options, .old_prog_fd = ours ? xdp_program__fd(ours) : 0);
	int err = ours ? bpf_xdp_attach((int)hook->ifindex, program_fd,
					XDP_FLAGS_REPLACE | (hook->mode == FP_HOOK_GENERIC ?
								     XDP_FLAGS_SKB_MODE :
								     XDP_FLAGS_DRV_MODE),
					&options) :
			 0;

	return err ? fail_system(err, "cannot replace our XDP program on interface %u: %s",
				 hook->ifindex, library_why(err)) :
		     0;
}
