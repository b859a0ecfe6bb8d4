// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/hook.h"

#include <xdp/libxdp.h>

#include "loader/attach/xdp.h"
#include "loader/instance/objects.h"
#include "loader/net/tc.h"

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

struct fp_hook *hook_find(const struct instance *instance, uint32_t ifindex)
{
	struct fp_manifest *manifest = instance->maps.manifest;

	for (size_t i = 0; i < ARRAY_SIZE(manifest->hooks); i++)
		if (manifest->hooks[i].ifindex == ifindex)
			return &manifest->hooks[i];
	return NULL;
}

void hook_programs_close(struct hook_programs *programs)
{
	xdp_program__close(programs->xdp);
	object_close(&programs->xdp_object);
	object_close(&programs->tc_object);
	object_close(&programs->egress_object);
}

static int tc_add(const struct instance *instance, struct hook_programs *programs,
		  struct fp_hook *hook)
{
	int err = programs->tc_object ? 0 :
					object_start(OBJECT_RX_TC, instance, &programs->tc_object);

	if (err)
		return err;
	hook->mode = FP_HOOK_TC;
	hook->flags |= tc_has_clsact(hook->ifindex) ? 0 : FP_HOOK_MADE_CLSACT;
	return tc_attach(hook->ifindex, TC_INGRESS, instance->maps.manifest->id,
			 object_program_fd(programs->tc_object, NULL));
}

int hook_add(const struct instance *instance, struct hook_programs *programs,
	     const struct link *link, const struct settings *settings, struct fp_hook *hook)
{
	enum fp_hook_mode mode = settings->mode;
	int err;

	hook->ifindex = link->ifindex;
	hook->device_bound = false;
	if (mode == FP_HOOK_TC)
		return tc_add(instance, programs, hook);
	if (settings->nic_clock && mode != FP_HOOK_GENERIC && xdp_add_bound(instance, hook))
		return 0;
	err = xdp_add(instance, programs, link, mode, hook);
	if (!err || mode)
		return err;
	notice("%s; using tc, which costs more, and sees only what XDP passes", error_message());
	error_clear();
	return tc_add(instance, programs, hook);
}

static int egress_add(const struct instance *instance, struct hook_programs *programs,
		      struct fp_hook *hook)
{
	int err = programs->egress_object ?
			  0 :
			  object_start(OBJECT_TX_TC, instance, &programs->egress_object);

	if (err)
		return err;
	hook->flags |= FP_HOOK_EGRESS | (tc_has_clsact(hook->ifindex) ? 0 : FP_HOOK_MADE_CLSACT);
	return tc_attach(hook->ifindex, TC_EGRESS, instance->maps.manifest->id,
			 object_program_fd(programs->egress_object, NULL));
}

static void give_back_clsact(struct fp_hook *hook)
{
	if (!(hook->flags & FP_HOOK_MADE_CLSACT))
		return;
	tc_drop_unused_clsact(hook->ifindex);
	if (!tc_has_clsact(hook->ifindex))
		hook->flags &= ~FP_HOOK_MADE_CLSACT;
}

int hook_set_extras(const struct instance *instance, struct hook_programs *programs,
		    struct fp_hook *hook, bool egress, bool promiscuous)
{
	struct link link = {};
	int err = egress ? egress_add(instance, programs, hook) : 0;

	if (!egress && hook->flags & FP_HOOK_EGRESS)
		err = tc_detach(hook->ifindex, TC_EGRESS, instance->maps.manifest->id);
	if (!err && !promiscuous && hook->flags & FP_HOOK_MADE_PROMISCUOUS)
		err = link_set_promiscuous(hook->ifindex, false);
	if (err)
		return err;
	hook->flags &=
		~((egress ? 0 : FP_HOOK_EGRESS) | (promiscuous ? 0 : FP_HOOK_MADE_PROMISCUOUS));
	if (!egress && hook->mode != FP_HOOK_TC)
		give_back_clsact(hook);
	if (!promiscuous || link_by_index(hook->ifindex, &link) || link.promiscuous)
		return 0;
	hook->flags |= FP_HOOK_MADE_PROMISCUOUS;
	return link_set_promiscuous(hook->ifindex, true);
}

int hook_remove(const struct instance *instance, struct fp_hook *hook)
{
	int err = hook_set_extras(instance, NULL, hook, false, false);

	if (err)
		return err;
	if (hook->mode == FP_HOOK_TC)
		err = tc_detach(hook->ifindex, TC_INGRESS, instance->maps.manifest->id);
	else
		err = xdp_remove_but(instance, hook->ifindex, 0);
	if (err)
		return err;
	give_back_clsact(hook);
	*hook = (struct fp_hook){};
	return 0;
}

enum hook_state hook_state(const struct instance *instance, const struct fp_hook *hook)
{
	if (!hook)
		return HOOK_MISSING;
	if (!instance_is_local(instance))
		return HOOK_UNKNOWN;
	if (hook->mode != FP_HOOK_TC)
		return xdp_state(instance, hook->ifindex);
	if (tc_is_attached(hook->ifindex, TC_INGRESS, instance->maps.manifest->id))
		return HOOK_SHARED;
	return HOOK_MISSING;
}

void hook_renewal_close(struct hook_renewal *renewal)
{
	hook_programs_close(&renewal->programs);
	object_close(&renewal->direct);
}

#define for_each_hook(hook, instance)                                                         \
	for (struct fp_hook *hook = (instance)->maps.manifest->hooks;                         \
	     hook <                                                                           \
	     (instance)->maps.manifest->hooks + ARRAY_SIZE((instance)->maps.manifest->hooks); \
	     hook++)                                                                          \
		if (hook->ifindex)

static bool is_dispatched(const struct instance *instance, const struct fp_hook *hook)
{
	return hook->mode != FP_HOOK_TC && hook_state(instance, hook) == HOOK_SHARED;
}

int hook_renewal_prepare(const struct instance *instance, struct hook_renewal *renewal)
{
	int err = 0;

	renewal->programs.renewing = true;
	for_each_hook(hook, instance) {
		struct bpf_object **object =
			hook->mode == FP_HOOK_TC ? &renewal->programs.tc_object : &renewal->direct;

		if (!err && !*object)
			err = object_start(hook->mode == FP_HOOK_TC ? OBJECT_RX_TC : OBJECT_RX_XDP,
					   instance, object);
	}
	return err;
}

static int renew_hook(const struct instance *instance, struct hook_renewal *renewal,
		      struct fp_hook *hook)
{
	CLEANUP(object_close) struct bpf_object *bound = NULL;
	struct link link;
	int err;

	if (hook_state(instance, hook) == HOOK_MISSING || link_by_index(hook->ifindex, &link))
		return 0;
	if (hook->mode == FP_HOOK_TC)
		return tc_add(instance, &renewal->programs, hook);
	if (is_dispatched(instance, hook))
		return xdp_add(instance, &renewal->programs, &link, hook->mode, hook);
	err = hook->device_bound ? object_start_bound(instance, hook->ifindex, &bound) : 0;
	return err ? err :
		     xdp_replace(instance, hook,
				 object_program_fd(bound ? bound : renewal->direct, NULL));
}

int hook_renewal_finish(const struct instance *instance, struct hook_renewal *renewal)
{
	int err = 0;

	for_each_hook(hook, instance)
		err = err ? err : renew_hook(instance, renewal, hook);
	if (err)
		return err;
	instance->maps.manifest->generation++;
	for_each_hook(hook, instance)
		if (!err && renewal->programs.xdp && is_dispatched(instance, hook))
			err = xdp_remove_but(instance, hook->ifindex,
					     xdp_program__id(renewal->programs.xdp));
	return err;
}
