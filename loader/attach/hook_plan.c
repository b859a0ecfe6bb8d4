// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/hook_plan.h"

#include "loader/attach/tc_hook.h"
#include "loader/attach/xdp.h"
#include "loader/net/driver.h"
#include "loader/net/rdma.h"
#include "loader/net/tcx.h"

#define TC_COSTS "using tc, which costs more for each packet and sees only what XDP passes"

/* Adds the remedy to an error about XDP that the user asked for by name. */
static int suggest_tc(int err)
{
	AUTO_FREE char *cause = xstrdup(error_message());

	error_clear();
	return fail_system(
		err, "%s; %s", cause,
		err == -EBUSY ?
			"remove it, or attach beside it with --mode tc" :
			"drivers refuse it with LRO on or at some MTUs, and --mode tc works on any interface");
}

static void fall_back_to_tc(struct port_plan *port)
{
	notice("%s; " TC_COSTS, error_message());
	error_clear();
	port->step = STEP_ADD;
	port->mode = FP_HOOK_TC;
}

static int plan_xdp(const struct instance *instance, const struct hook_plan *plan,
		    const struct link *link, struct port_plan *port)
{
	if (orphans_xdp_state(plan->orphans, link->ifindex) != HOOK_EXCLUSIVE) {
		port->doubtful = driver_may_refuse_xdp(link);
		return xdp_check(instance, link, port->mode);
	}
	/*
	 * Replacing the orphan resets the port at most once. In another mode it is removed first.
	 */
	if (port->mode == FP_HOOK_NATIVE && xdp_mode(link->ifindex) == FP_HOOK_NATIVE)
		port->step = STEP_REPLACE;
	return 0;
}

/* `auto` never takes generic XDP, which turns GRO off for the whole port and costs more than tc. */
static void plan_auto(const struct instance *instance, const struct hook_plan *plan,
		      const struct link *link, struct port_plan *port)
{
	enum rdma_use use = rdma_use_of(link);

	if (use != RDMA_IDLE) {
		notice("%s %s, and attaching native XDP may drop its carrier; " TC_COSTS,
		       link->name, rdma_use_text(use));
		port->mode = FP_HOOK_TC;
		port->spares_job = true;
		return;
	}
	port->mode = FP_HOOK_NATIVE;
	if (plan_xdp(instance, plan, link, port))
		fall_back_to_tc(port);
}

/* A hook that works stays as it is. On tcx, a program that another has overtaken moves up again. */
static int plan_hooked_port(const struct instance *instance, const struct fp_hook *hook,
			    const struct request *request, const struct link *link,
			    struct port_plan *port)
{
	AUTO_FREE char *ahead = NULL;

	if (request->settings.mode && request->settings.mode != hook->mode)
		return fail_input(
			"%s is attached in %s mode; to change that, run `fabprobe detach` first",
			link->name, hook_mode_name(hook->mode));
	if (hook->mode == FP_HOOK_TC && tcx_is_supported())
		tc_hook_list_ahead(instance, hook->ifindex, &ahead);
	if (ahead)
		*port = (struct port_plan){ .step = STEP_ADD, .mode = FP_HOOK_TC };
	return 0;
}

static int plan_port(const struct instance *instance, struct hook_plan *plan, size_t index)
{
	const struct settings *settings = &plan->request->settings;
	const struct link *link = &plan->request->ports[index].link;
	const struct fp_hook *hook = hook_find(instance, link->ifindex);
	struct port_plan *port = &plan->ports[index];
	int err = settings->samples_sent ? tc_hook_check(link, TC_EGRESS) : 0;

	if (err)
		return err;
	if (hook_state(instance, hook) != HOOK_MISSING)
		return plan_hooked_port(instance, hook, plan->request, link, port);
	if (!hook && xdp_state(instance, link->ifindex) != HOOK_MISSING) {
		*port = (struct port_plan){ .step = STEP_ADOPT, .mode = xdp_mode(link->ifindex) };
		return 0;
	}
	*port = (struct port_plan){ .step = STEP_ADD, .mode = settings->mode };
	if (!settings->mode)
		plan_auto(instance, plan, link, port);
	else if (settings->mode != FP_HOOK_TC)
		err = plan_xdp(instance, plan, link, port);
	return err ? suggest_tc(err) : 0;
}

int hook_plan_make(const struct instance *instance, struct request *request, struct hook_plan *plan)
{
	size_t entries = 0;
	int err = 0;

	plan->request = request;
	plan->orphans = orphans_find(instance->root);
	for_each_hook(hook, instance)
		entries++;
	for (size_t i = 0; i < request->port_count && !err; i++) {
		if (port_is_missing(&request->ports[i]))
			continue;
		entries += !hook_find(instance, request->ports[i].link.ifindex);
		err = plan_port(instance, plan, i);
	}
	if (!err && entries > FP_MAX_HOOKS)
		return fail_system(
			-ENOSPC, "too many interfaces are on record; run `fabprobe detach` first");
	return err;
}

int hook_plan_load(const struct instance *instance, struct hook_plan *plan)
{
	const struct settings *settings = &plan->request->settings;
	size_t native_ports = 0;
	int fd = settings->samples_sent ? hook_program(instance, &plan->programs, OBJECT_TX_TC) : 0;

	for (size_t i = 0; i < plan->request->port_count && fd >= 0; i++) {
		const struct port_plan *port = &plan->ports[i];

		native_ports += port->step == STEP_ADD && port->mode == FP_HOOK_NATIVE;
		if (port->step == STEP_REPLACE)
			fd = hook_program(instance, &plan->programs, OBJECT_RX_XDP);
		/* A port's fallback must not fail after another port has been reset. */
		else if (port->mode == FP_HOOK_TC || (!settings->mode && native_ports > 1))
			fd = hook_program(instance, &plan->programs, OBJECT_RX_TC);
	}
	return MIN(fd, 0);
}

static int add_xdp(const struct instance *instance, struct hook_plan *plan, const struct link *link,
		   struct port_plan *port)
{
	const struct settings *settings = &plan->request->settings;
	struct fp_hook *hook = hook_find(instance, link->ifindex);
	int err;

	hook_note_offloads(hook, link);
	if (port->mode == FP_HOOK_NATIVE && settings->mode)
		hook_warn_of_reset(link, "attaching native XDP");
	if (port->step == STEP_REPLACE)
		return xdp_replace(instance, hook,
				   hook_program(instance, &plan->programs, OBJECT_RX_XDP));
	if (settings->nic_clock && port->mode == FP_HOOK_NATIVE && xdp_add_bound(instance, hook))
		return 0;
	err = xdp_add(instance, &plan->programs, link, hook);
	if (!err)
		return 0;
	if (settings->mode)
		return suggest_tc(err);
	hook->flags &= ~(FP_HOOK_HAD_LRO | FP_HOOK_HAD_HARDWARE_GRO);
	fall_back_to_tc(port);
	return hook_add_tc(instance, &plan->programs, hook);
}

/* Records the port, and does all to it that leaves its traffic alone. */
static int apply_harmless(const struct instance *instance, struct hook_plan *plan, size_t index)
{
	struct port_request *wanted = &plan->request->ports[index];
	const struct port_plan *port = &plan->ports[index];
	struct fp_hook *hook = hook_find(instance, wanted->link.ifindex);
	int err = 0;

	if (port->step != STEP_KEEP) {
		wanted->lost_its_hook = hook;
		if (!hook)
			hook = hook_find(instance, 0);
		hook->ifindex = wanted->link.ifindex;
		hook->mode = port->mode;
		hook->device_bound = false;
		hook->flags |= port->spares_job ? FP_HOOK_SPARED_JOB : 0;
	}
	if (port->step == STEP_ADD && port->mode == FP_HOOK_TC)
		err = hook_add_tc(instance, &plan->programs, hook);
	return err ? err :
		     hook_set_extras(instance, &plan->programs, hook,
				     plan->request->settings.samples_sent, wanted->promiscuous);
}

static bool gets_xdp(const struct port_plan *port)
{
	return (port->step == STEP_ADD || port->step == STEP_REPLACE) && port->mode != FP_HOOK_TC;
}

static bool is_in_use(const struct link *link, const void *context)
{
	enum rdma_use use = rdma_use_of(link);

	if (use != RDMA_IDLE)
		notice("%s %s, so its orphaned XDP program stays, and passes all packets on",
		       link->name, rdma_use_text(use));
	return use != RDMA_IDLE;
}

/* If ours joins or replaces the orphan, XDP stays on and the port is not reset twice. */
static bool is_in_use_or_gets_xdp(const struct link *link, const void *context)
{
	const struct hook_plan *plan = context;

	for (size_t i = 0; i < plan->request->port_count; i++)
		if (plan->request->ports[i].link.ifindex == link->ifindex &&
		    gets_xdp(&plan->ports[i]))
			return plan->ports[i].mode == FP_HOOK_NATIVE;
	return rdma_use_of(link) != RDMA_IDLE;
}

int hook_plan_apply(const struct instance *instance, struct hook_plan *plan)
{
	AUTO_FREE char *orphans = orphans_describe(plan->orphans);
	const struct request *request = plan->request;
	int err = orphans_remove(plan->orphans, is_in_use_or_gets_xdp, plan);

	if (orphans)
		notice("removing what an earlier instance left behind: %s", orphans);
	for (size_t i = 0; i < request->port_count && !err; i++)
		if (!port_is_missing(&request->ports[i]))
			err = apply_harmless(instance, plan, i);
	/* Ports whose driver may refuse go first, so that a refusal finds the others untouched. */
	for (size_t turn = 0; turn < 2 * request->port_count && !err; turn++) {
		size_t i = turn % request->port_count;

		if (gets_xdp(&plan->ports[i]) && plan->ports[i].doubtful == (turn == i))
			err = add_xdp(instance, plan, &request->ports[i].link, &plan->ports[i]);
	}
	return err ? err : orphans_remove(plan->orphans, is_in_use, NULL);
}

void hook_plan_close(struct hook_plan *plan)
{
	hook_programs_close(&plan->programs);
	orphans_free(&plan->orphans);
}
