// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/hook_renew.h"

#include <xdp/libxdp.h>

#include "loader/attach/xdp.h"
#include "loader/net/driver.h"
#include "loader/net/rdma.h"

static bool is_dispatched(const struct instance *instance, const struct fp_hook *hook)
{
	return hook->mode != FP_HOOK_TC && hook_state(instance, hook) == HOOK_SHARED;
}

static bool swap_may_reset(const struct fp_hook *hook, const struct link *link)
{
	return hook->mode == FP_HOOK_NATIVE && !driver_of(link->name).swaps_in_place;
}

int hooks_prepare_renewal(const struct instance *instance, struct hook_programs *programs)
{
	struct link link;
	int fd = 0;

	programs->renewing = true;
	for_each_hook(hook, instance) {
		if (fd >= 0 && hook->mode != FP_HOOK_TC)
			fd = hook_program(instance, programs, OBJECT_RX_XDP);
		if (fd >= 0 && (hook->mode == FP_HOOK_TC || (!link_by_index(hook->ifindex, &link) &&
							     swap_may_reset(hook, &link))))
			fd = hook_program(instance, programs, OBJECT_RX_TC);
	}
	return MIN(fd, 0);
}

/*
 * A program under the dispatcher works only in its own generation. So it can stay where it is and
 * pass everything on to a new program on tc, and the driver is not involved.
 */
static bool moves_to_tc(const struct instance *instance, struct fp_hook *hook,
			const struct link *link)
{
	enum rdma_use use = is_dispatched(instance, hook) ? rdma_use_of(link) : RDMA_IDLE;

	if (use == RDMA_IDLE)
		return false;
	notice("%s %s, and its driver may reset it to replace XDP; the new program runs on tc, and the old one stays idle until `detach`",
	       link->name, rdma_use_text(use));
	hook->flags |= FP_HOOK_IDLE_XDP | FP_HOOK_SPARED_JOB;
	return true;
}

static int renew_hook(const struct instance *instance, struct hook_programs *programs,
		      struct fp_hook *hook, bool may_change_mode)
{
	CLEANUP(object_close) struct bpf_object *bound = NULL;
	struct link link;
	int err;

	if (hook_state(instance, hook) == HOOK_MISSING || link_by_index(hook->ifindex, &link))
		return 0;
	if (hook->mode == FP_HOOK_TC ||
	    (swap_may_reset(hook, &link) && may_change_mode && moves_to_tc(instance, hook, &link)))
		return hook_add_tc(instance, programs, hook);
	if (swap_may_reset(hook, &link))
		notice("warning: the %s driver may drop the carrier of %s to replace its XDP program",
		       driver_of(link.name).name, link.name);
	if (is_dispatched(instance, hook))
		return xdp_add(instance, programs, &link, hook);
	if (!hook->device_bound)
		return xdp_replace(instance, hook, hook_program(instance, programs, OBJECT_RX_XDP));
	err = object_start_bound(instance, hook->ifindex, &bound);
	return err ? err : xdp_replace(instance, hook, object_program_fd(bound, NULL));
}

int hooks_renew(const struct instance *instance, struct hook_programs *programs,
		bool may_change_mode)
{
	int err = 0;

	for_each_hook(hook, instance)
		if (!err)
			err = renew_hook(instance, programs, hook, may_change_mode);
	if (err)
		return err;
	/* Under a dispatcher, this turns the old programs off and the new ones on in one step. */
	instance->maps.manifest->generation++;
	for_each_hook(hook, instance)
		if (!err && programs->xdp && is_dispatched(instance, hook))
			err = xdp_remove_but(instance, hook->ifindex,
					     xdp_program__id(programs->xdp));
	return err;
}
