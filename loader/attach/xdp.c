// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/xdp.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <string.h>
#include <xdp/libxdp.h>

#include "loader/instance/pin_root.h"
#include "loader/net/library.h"
#include "loader/net/netlink.h"
#include "loader/net/program.h"

#define AUTO_MULTIPROG CLEANUP(multiprog_close)
#define DISPATCHER_NAME "xdp_dispatcher"
#define DISPATCHER_SLOTS 10

/* What the kernel says is on an interface's XDP hook. */
struct attachment {
	uint8_t mode; /* XDP_ATTACHED_* */
	uint32_t program_id;
};

/* The programs on a hook, in running order. */
struct chain {
	struct program programs[DISPATCHER_SLOTS];
	size_t count;
	bool dispatched;
	bool hidden; /* telling whose a program is takes CAP_SYS_ADMIN */
};

static void multiprog_close(struct xdp_multiprog **attached)
{
	xdp_multiprog__close(*attached);
}

/* Returns what is on the XDP hook, or NULL. */
static struct xdp_multiprog *multiprog_get(const struct instance *instance, uint32_t ifindex)
{
	struct xdp_multiprog *attached;

	library_listen();
	/*
	 * libxdp pins under /sys/fs/bpf, where its other users look. Without
	 * that it gets our folder.
	 */
	if (instance && instance->root && !is_bpffs("/sys/fs/bpf"))
		setenv("LIBXDP_BPFFS", instance->root, false);
	attached = xdp_multiprog__get_from_ifindex((int)ifindex);
	return libxdp_get_error(attached) ? NULL : attached;
}

/* Steps through the programs in running order, from and to NULL, with or without a dispatcher. */
static struct xdp_program *next_program(const struct xdp_multiprog *attached,
					const struct xdp_program *previous)
{
	if (!attached)
		return NULL;
	if (xdp_multiprog__is_legacy(attached))
		return previous ? NULL : xdp_multiprog__main_prog(attached);
	return xdp_multiprog__next_prog(previous, attached);
}

static struct program describe(const struct xdp_program *attached)
{
	struct program program;

	program_by_id(xdp_program__id(attached), &program);
	return program;
}

static bool belongs_to(const struct instance *instance, const struct program *program)
{
	return instance && program_uses_map(program, instance->maps.manifest->id);
}

static struct xdp_program *find_ours(const struct instance *instance,
				     const struct xdp_multiprog *attached, uint32_t spared)
{
	struct xdp_program *program = NULL;

	while ((program = next_program(attached, program))) {
		struct program found = describe(program);

		if (belongs_to(instance, &found) && found.id != spared)
			break;
	}
	return program;
}

static int fail_occupied(const struct xdp_multiprog *attached, const struct link *link)
{
	const struct xdp_program *other = next_program(attached, NULL);

	if (!other)
		other = xdp_multiprog__hw_prog(attached);
	if (!other)
		other = xdp_multiprog__main_prog(attached);
	return fail_system(
		-EBUSY,
		"another XDP program is in the way on %s: %s (id %u), which cannot share the hook",
		link->name, xdp_program__name(other), xdp_program__id(other));
}

static int on_link(const struct nlmsghdr *message, void *context)
{
	const char *xdp = netlink_attribute(message, sizeof(struct ifinfomsg), IFLA_XDP, 0);
	struct attachment *attachment = context;
	const struct nlattr *field;

	if (!xdp)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(field, (const struct nlattr *)(xdp - MNL_ATTR_HDRLEN)) {
		uint16_t type = mnl_attr_get_type(field);

		if (type == IFLA_XDP_ATTACHED)
			attachment->mode = mnl_attr_get_u8(field);
		else if (type == IFLA_XDP_DRV_PROG_ID || type == IFLA_XDP_SKB_PROG_ID)
			attachment->program_id = mnl_attr_get_u32(field);
	}
	return MNL_CB_OK;
}

/* libbpf and libxdp dump every interface to find one, which readers of 64 ports cannot afford. */
static struct attachment attachment_of(uint32_t ifindex)
{
	struct attachment attachment = {};
	struct netlink_request request;
	struct ifinfomsg *info = netlink_begin(&request, RTM_GETLINK, 0, sizeof(*info));

	info->ifi_index = (int)ifindex;
	netlink_send(&request, on_link, &attachment);
	return attachment;
}

enum fp_hook_mode xdp_mode(uint32_t ifindex)
{
	uint8_t mode = attachment_of(ifindex).mode;

	if (mode == XDP_ATTACHED_NONE)
		return FP_HOOK_NONE;
	return mode == XDP_ATTACHED_SKB ? FP_HOOK_GENERIC : FP_HOOK_NATIVE;
}

/* Reads a dispatcher's programs from the pins that libxdp's protocol gives them. */
static void read_dispatcher_pins(uint32_t ifindex, uint32_t dispatcher_id, struct chain *chain)
{
	while (chain->count < DISPATCHER_SLOTS) {
		AUTO_FREE char *pin = xasprintf("/sys/fs/bpf/xdp/dispatch-%u-%u/prog%zu-prog",
						ifindex, dispatcher_id, chain->count);
		AUTO_CLOSE int fd = bpf_obj_get(pin);
		struct bpf_prog_info info = {};
		uint32_t info_len = sizeof(info);

		if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &info_len))
			return;
		program_by_id(info.id, &chain->programs[chain->count++]);
		chain->dispatched = true;
	}
}

static void chain_read(const struct instance *instance, uint32_t ifindex, struct chain *chain)
{
	uint32_t id = attachment_of(ifindex).program_id;
	AUTO_MULTIPROG struct xdp_multiprog *attached = NULL;

	*chain = (struct chain){};
	if (!id)
		return;
	chain->hidden = program_by_id(id, &chain->programs[0]) == -EPERM;
	if (strcmp(chain->programs[0].name, DISPATCHER_NAME) != 0) {
		chain->count = !chain->hidden;
		return;
	}
	read_dispatcher_pins(ifindex, id, chain);
	/* The pins are somewhere else, or gone. */
	if (!chain->count)
		attached = multiprog_get(instance, ifindex);
	for (struct xdp_program *each = NULL;
	     (each = next_program(attached, each)) && chain->count < DISPATCHER_SLOTS;) {
		chain->programs[chain->count++] = describe(each);
		chain->dispatched = !xdp_multiprog__is_legacy(attached);
	}
}

int xdp_check(const struct instance *instance, const struct link *link, enum fp_hook_mode mode)
{
	AUTO_MULTIPROG struct xdp_multiprog *others = multiprog_get(instance, link->ifindex);

	if (others && (xdp_multiprog__is_legacy(others) || xdp_mode(link->ifindex) != mode))
		return fail_occupied(others, link);
	return 0;
}

static int xdp_open(const struct instance *instance, struct hook_programs *programs)
{
	struct xdp_program *program;
	int err;

	if (programs->xdp)
		return 0;
	/* libxdp loads the object, as a plain program or as an extension of its dispatcher. */
	object_close(&programs->xdp_object);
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

int xdp_add(const struct instance *instance, struct hook_programs *programs,
	    const struct link *link, struct fp_hook *hook)
{
	AUTO_MULTIPROG struct xdp_multiprog *others = multiprog_get(instance, link->ifindex);
	int err = xdp_open(instance, programs);

	if (err)
		return err;
	library_find_dispatcher();
	library_listen();
	err = xdp_program__attach(programs->xdp, (int)hook->ifindex,
				  hook->mode == FP_HOOK_NATIVE ? XDP_MODE_NATIVE : XDP_MODE_SKB, 0);
	if (err && others && !find_ours(instance, others, 0))
		return fail_occupied(others, link);
	if (err)
		return fail_system(err, "cannot attach %s XDP to %s (MTU %u): %s",
				   hook_mode_name(hook->mode), link->name, link->mtu,
				   library_why(err));
	return 0;
}

/* libxdp's dispatcher cannot host a program that is bound to its device, so this bypasses it. */
bool xdp_add_bound(const struct instance *instance, struct fp_hook *hook)
{
	CLEANUP(object_close) struct bpf_object *object = NULL;

	hook->device_bound =
		!object_start_bound(instance, hook->ifindex, &object) &&
		!bpf_xdp_attach((int)hook->ifindex, object_program_fd(object, NULL),
				XDP_FLAGS_DRV_MODE | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL);
	error_clear();
	return hook->device_bound;
}

int xdp_replace(const struct instance *instance, const struct fp_hook *hook, int program_fd)
{
	AUTO_MULTIPROG struct xdp_multiprog *attached = multiprog_get(instance, hook->ifindex);
	const struct xdp_program *old = next_program(attached, NULL);
	uint32_t mode = hook->mode == FP_HOOK_GENERIC ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE;
	LIBBPF_OPTS(bpf_xdp_attach_opts, options, .old_prog_fd = old ? xdp_program__fd(old) : -1);
	int err =
		bpf_xdp_attach((int)hook->ifindex, program_fd, XDP_FLAGS_REPLACE | mode, &options);

	if (err)
		return fail_system(err, "cannot replace our XDP program on interface %u: %s",
				   hook->ifindex, library_why(err));
	return 0;
}

static int fail_to_remove(int err, uint32_t ifindex)
{
	return fail_system(err, "cannot remove our XDP program from interface %u: %s", ifindex,
			   library_why(err));
}

int xdp_remove_but(const struct instance *instance, uint32_t ifindex, uint32_t spared)
{
	library_find_dispatcher();
	/* After an upgrade that was killed, the instance may have two programs there. */
	for (;;) {
		AUTO_MULTIPROG struct xdp_multiprog *attached = multiprog_get(instance, ifindex);
		struct xdp_program *ours = find_ours(instance, attached, spared);
		int err;

		if (!ours)
			return 0;
		/* Both calls tell the kernel which program to expect, so they remove no other. */
		if (xdp_multiprog__is_legacy(attached))
			err = xdp_multiprog__detach(attached);
		else
			err = xdp_program__detach(ours, (int)ifindex,
						  xdp_multiprog__attach_mode(attached), 0);
		if (err)
			return fail_to_remove(err, ifindex);
	}
}

enum hook_state xdp_state(const struct instance *instance, uint32_t ifindex)
{
	struct chain chain;

	chain_read(instance, ifindex, &chain);
	for (size_t i = 0; i < chain.count; i++)
		if (belongs_to(instance, &chain.programs[i]))
			return chain.dispatched ? HOOK_SHARED : HOOK_EXCLUSIVE;
	return chain.hidden ? HOOK_UNKNOWN : HOOK_MISSING;
}

void xdp_list_others(const struct instance *instance, uint32_t ifindex, char **list)
{
	struct chain chain;

	chain_read(instance, ifindex, &chain);
	for (size_t i = 0; i < chain.count; i++)
		if (!belongs_to(instance, &chain.programs[i]))
			program_list_add(list, &chain.programs[i]);
}

void xdp_list_ahead(const struct instance *instance, const struct fp_hook *hook, char **list)
{
	struct chain chain;

	chain_read(instance, hook->ifindex, &chain);
	for (size_t i = 0; i < chain.count; i++) {
		if (hook->mode != FP_HOOK_TC && belongs_to(instance, &chain.programs[i]))
			return;
		if (!program_is_fabprobes(&chain.programs[i]))
			program_list_add(list, &chain.programs[i]);
	}
}

/* libxdp calls a dispatcher "legacy" when it cannot find the pins of its programs. */
static bool is_bare_dispatcher(const struct xdp_multiprog *attached)
{
	const struct xdp_program *first = next_program(attached, NULL);

	return first && xdp_multiprog__is_legacy(attached) &&
	       !strcmp(describe(first).name, DISPATCHER_NAME);
}

bool xdp_has_bare_dispatcher(uint32_t ifindex)
{
	AUTO_MULTIPROG struct xdp_multiprog *attached = multiprog_get(NULL, ifindex);

	return is_bare_dispatcher(attached);
}

int xdp_remove_bare_dispatcher(uint32_t ifindex)
{
	AUTO_MULTIPROG struct xdp_multiprog *attached = multiprog_get(NULL, ifindex);
	int err = is_bare_dispatcher(attached) ? xdp_multiprog__detach(attached) : 0;

	return err ? fail_to_remove(err, ifindex) : 0;
}
