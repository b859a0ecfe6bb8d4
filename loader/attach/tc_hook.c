// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/tc_hook.h"

#include <bpf/bpf.h>
#include <stdio.h>

#include "loader/net/program.h"
#include "loader/net/tcx.h"

/* Every release's `detach` unpins whatever starts with fp_, and that detaches a link. */
static char *link_pin(const struct instance *instance, uint32_t ifindex, enum tc_side side)
{
	return xasprintf("%s/fp_%s_%u", instance->root, side == TC_INGRESS ? "ingress" : "egress",
			 ifindex);
}

static bool is_ours(const struct instance *instance, uint32_t program_id)
{
	struct program program;

	return !program_by_id(program_id, &program) &&
	       program_uses_map(&program, instance->maps.manifest->id);
}

/* Lists other software's programs up to ours, and returns whether ours is in the chain. */
static bool list_chain_ahead(const struct instance *instance, const struct tcx_chain *chain,
			     char **list)
{
	for (uint32_t i = 0; i < chain->count; i++) {
		struct program program;

		if (program_by_id(chain->program_ids[i], &program))
			continue;
		if (program_uses_map(&program, instance->maps.manifest->id))
			return true;
		if (!program_is_fabprobes(&program))
			program_list_add(list, &program);
	}
	return false;
}

static int detach_links(const struct instance *instance, const struct tcx_chain *chain)
{
	for (uint32_t i = 0; i < chain->count; i++) {
		int err = is_ours(instance, chain->program_ids[i]) ?
				  tcx_detach(chain->link_ids[i]) :
				  0;

		if (err)
			return fail_system(err, "cannot detach our tcx link %u: %s",
					   chain->link_ids[i], strerror(-err));
	}
	return 0;
}

static int attach_link(const struct instance *instance, uint32_t ifindex, enum tc_side side,
		       int program_fd)
{
	AUTO_FREE char *pin = link_pin(instance, ifindex, side), *ahead = NULL;
	AUTO_FREE char *spare = xasprintf("%s/fp_new", instance->root);
	AUTO_CLOSE int old_link = bpf_obj_get(pin), new_link = -1;
	struct tcx_chain before;

	tcx_query(ifindex, side, &before);
	if (old_link >= 0 && list_chain_ahead(instance, &before, &ahead) && !ahead &&
	    !bpf_link_update(old_link, program_fd, NULL))
		return 0;
	new_link = tcx_attach_first(ifindex, side, program_fd);
	if (new_link < 0)
		return fail_system(new_link, "cannot attach a tcx program to interface %u: %s",
				   ifindex, strerror(-new_link));
	/* A command that was killed may have left the spare name taken. */
	unlink(spare);
	if (bpf_obj_pin(new_link, spare) || rename(spare, pin))
		return fail_errno("cannot pin %s", pin);
	return detach_links(instance, &before);
}

static int detach_filter(const struct instance *instance, struct fp_hook *hook, enum tc_side side)
{
	int err = tc_detach(hook->ifindex, side, instance->maps.manifest->id);

	if (err || !(hook->flags & FP_HOOK_MADE_CLSACT))
		return err;
	tc_drop_unused_clsact(hook->ifindex);
	if (!tc_has_clsact(hook->ifindex))
		hook->flags &= ~FP_HOOK_MADE_CLSACT;
	return 0;
}

int tc_hook_check(const struct link *link, enum tc_side side)
{
	if (!tcx_is_supported() && tc_lacks_side(link->ifindex, side))
		return fail_system(
			-EBUSY,
			"%s has an `ingress` qdisc, which takes no egress program; replace it with `clsact`",
			link->name);
	return 0;
}

int tc_hook_attach(const struct instance *instance, struct fp_hook *hook, enum tc_side side,
		   int program_fd)
{
	int err;

	if (!tcx_is_supported()) {
		if (!tc_has_clsact(hook->ifindex))
			hook->flags |= FP_HOOK_MADE_CLSACT;
		return tc_attach(hook->ifindex, side, instance->maps.manifest->id, program_fd);
	}
	err = attach_link(instance, hook->ifindex, side, program_fd);
	/* Release 0.1.0 attaches filters on every kernel. */
	return err ? err : detach_filter(instance, hook, side);
}

int tc_hook_detach(const struct instance *instance, struct fp_hook *hook, enum tc_side side)
{
	AUTO_FREE char *pin = instance->root ? link_pin(instance, hook->ifindex, side) : NULL;
	struct tcx_chain chain;
	int err;

	tcx_query(hook->ifindex, side, &chain);
	err = detach_links(instance, &chain);
	if (err)
		return err;
	/* This also takes the program off an interface that has moved to another namespace. */
	if (pin)
		unlink(pin);
	return detach_filter(instance, hook, side);
}

enum hook_state tc_hook_state(const struct instance *instance, uint32_t ifindex)
{
	struct tcx_chain chain;
	struct program program;
	bool hidden = tcx_query(ifindex, TC_INGRESS, &chain);
	AUTO_FREE char *pin = instance->root ? link_pin(instance, ifindex, TC_INGRESS) : NULL;

	for (uint32_t i = 0; i < chain.count; i++) {
		hidden |= program_by_id(chain.program_ids[i], &program) == -EPERM;
		if (program_uses_map(&program, instance->maps.manifest->id))
			return HOOK_SHARED;
	}
	if (tc_is_attached(ifindex, TC_INGRESS, instance->maps.manifest->id))
		return HOOK_SHARED;
	return hidden && pin && !access(pin, F_OK) ? HOOK_UNKNOWN : HOOK_MISSING;
}

void tc_hook_list_ahead(const struct instance *instance, uint32_t ifindex, char **list)
{
	struct tcx_chain chain;

	tcx_query(ifindex, TC_INGRESS, &chain);
	if (!list_chain_ahead(instance, &chain, list) &&
	    tc_is_attached(ifindex, TC_INGRESS, instance->maps.manifest->id))
		tc_list_filters_ahead(ifindex, list);
}
