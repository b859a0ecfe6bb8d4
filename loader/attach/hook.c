// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/hook.h"

#include <xdp/libxdp.h>

#include "loader/attach/tc_hook.h"
#include "loader/attach/xdp.h"
#include "loader/net/driver.h"
#include "loader/net/rdma.h"
#include "loader/net/tcx.h"

static const uint32_t offload_flags[OFFLOADS] = {
	[OFFLOAD_LRO] = FP_HOOK_HAD_LRO,
	[OFFLOAD_HARDWARE_GRO] = FP_HOOK_HAD_HARDWARE_GRO,
};

const char *hook_mode_name(enum fp_hook_mode mode)
{
	static const char *const names[] = { "auto", "native", "generic", "tc" };

	return mode < ARRAY_SIZE(names) ? names[mode] : "unknown";
}

const char *hook_state_name(enum hook_state state)
{
	static const char *const names[] = { "missing", "exclusive", "shared", "unknown" };

	return names[state];
}

int hook_program(const struct instance *instance, struct hook_programs *programs,
		 enum object_kind kind)
{
	struct bpf_object **object = &programs->direct_xdp_object;
	int err = 0;

	if (kind == OBJECT_RX_TC)
		object = &programs->tc_object;
	else if (kind == OBJECT_TX_TC)
		object = &programs->egress_object;
	if (!*object && kind == OBJECT_RX_TC && tcx_is_supported())
		err = object_start_tcx(instance, object);
	else if (!*object)
		err = object_start(kind, instance, object);
	return err ? err : object_program_fd(*object, NULL);
}

void hook_programs_close(struct hook_programs *programs)
{
	xdp_program__close(programs->xdp);
	object_close(&programs->xdp_object);
	object_close(&programs->direct_xdp_object);
	object_close(&programs->tc_object);
	object_close(&programs->egress_object);
}

struct fp_hook *hook_find(const struct instance *instance, uint32_t ifindex)
{
	struct fp_manifest *manifest = instance->maps.manifest;

	for (size_t i = 0; i < FP_MAX_HOOKS; i++)
		if (manifest->hooks[i].ifindex == ifindex)
			return &manifest->hooks[i];
	return NULL;
}

enum hook_state hook_state(const struct instance *instance, const struct fp_hook *hook)
{
	if (!hook)
		return HOOK_MISSING;
	if (!instance_is_local(instance))
		return HOOK_UNKNOWN;
	if (hook->mode == FP_HOOK_TC)
		return tc_hook_state(instance, hook->ifindex);
	return xdp_state(instance, hook->ifindex);
}

char *hook_others(const struct instance *instance, uint32_t ifindex)
{
	char *list = NULL;

	xdp_list_others(instance, ifindex, &list);
	return list;
}

char *hook_programs_ahead(const struct instance *instance, const struct fp_hook *hook)
{
	char *list = NULL;

	if (!hook || !instance_is_local(instance))
		return NULL;
	xdp_list_ahead(instance, hook, &list);
	if (hook->mode == FP_HOOK_TC)
		tc_hook_list_ahead(instance, hook->ifindex, &list);
	return list;
}

int hook_add_tc(const struct instance *instance, struct hook_programs *programs,
		struct fp_hook *hook)
{
	int program_fd = hook_program(instance, programs, OBJECT_RX_TC);

	if (program_fd < 0)
		return program_fd;
	hook->mode = FP_HOOK_TC;
	hook->device_bound = false;
	return tc_hook_attach(instance, hook, TC_INGRESS, program_fd);
}

void hook_note_offloads(struct fp_hook *hook, const struct link *link)
{
	for (enum offload offload = 0; offload < OFFLOADS; offload++)
		if (offload_is_on(link->name, offload))
			hook->flags |= offload_flags[offload];
}

static void restore_offloads(const struct fp_hook *hook)
{
	struct link link;

	for (enum offload offload = 0; offload < OFFLOADS; offload++)
		if (hook->flags & offload_flags[offload] && !link_by_index(hook->ifindex, &link) &&
		    !offload_is_on(link.name, offload) && offload_turn_on(link.name, offload))
			notice("XDP turned %s off on %s, and the driver will not turn it on again",
			       offload_name(offload), link.name);
}

static int set_egress(const struct instance *instance, struct hook_programs *programs,
		      struct fp_hook *hook, bool wanted)
{
	int program_fd = wanted ? hook_program(instance, programs, OBJECT_TX_TC) : 0;
	int err = 0;

	if (program_fd < 0)
		return program_fd;
	if (wanted) {
		hook->flags |= FP_HOOK_EGRESS;
		return tc_hook_attach(instance, hook, TC_EGRESS, program_fd);
	}
	if (hook->flags & FP_HOOK_EGRESS)
		err = tc_hook_detach(instance, hook, TC_EGRESS);
	if (!err)
		hook->flags &= ~FP_HOOK_EGRESS;
	return err;
}

static int set_promiscuous(struct fp_hook *hook, bool wanted)
{
	struct link link;
	int err = 0;

	if (wanted) {
		if (link_by_index(hook->ifindex, &link) || link.promiscuous)
			return 0;
		hook->flags |= FP_HOOK_MADE_PROMISCUOUS;
		return link_set_promiscuous(hook->ifindex, true);
	}
	if (hook->flags & FP_HOOK_MADE_PROMISCUOUS)
		err = link_set_promiscuous(hook->ifindex, false);
	if (!err)
		hook->flags &= ~FP_HOOK_MADE_PROMISCUOUS;
	return err;
}

int hook_set_extras(const struct instance *instance, struct hook_programs *programs,
		    struct fp_hook *hook, bool egress, bool promiscuous)
{
	int err = set_egress(instance, programs, hook, egress);

	return err ? err : set_promiscuous(hook, promiscuous);
}

bool hook_is_in_driver(const struct fp_hook *hook)
{
	return hook->mode == FP_HOOK_NATIVE || hook->flags & FP_HOOK_IDLE_XDP;
}

int hook_remove(const struct instance *instance, struct fp_hook *hook)
{
	int err = hook_set_extras(instance, NULL, hook, false, false);

	if (!err && hook->mode == FP_HOOK_TC)
		err = tc_hook_detach(instance, hook, TC_INGRESS);
	if (!err && (hook->mode != FP_HOOK_TC || hook->flags & FP_HOOK_IDLE_XDP))
		err = xdp_remove_but(instance, hook->ifindex, 0);
	if (err)
		return err;
	restore_offloads(hook);
	*hook = (struct fp_hook){};
	return 0;
}

void hook_warn_of_reset(const struct link *link, const char *action)
{
	enum rdma_use use = rdma_use_of(link);

	if (use != RDMA_IDLE)
		notice("warning: %s %s, and %s may drop its carrier for a moment", link->name,
		       rdma_use_text(use), action);
}
