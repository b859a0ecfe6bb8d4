// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* This node's interfaces: those that are declared, and those that look as if they should be. */
#include <net/if.h>
#include <string.h>

#include "loader/attach/hook.h"
#include "loader/net/driver.h"
#include "loader/net/rdma.h"
#include "user/tools/doctor/doctor.h"

/* RoCE's largest path MTU, with its headers. */
#define ROCE_MTU 4200

static void check_mode(struct checkup *checkup, const struct link *link, const struct fp_hook *hook)
{
	enum rdma_use use = hook ? RDMA_IDLE : rdma_use_of(link);

	if (use != RDMA_IDLE)
		checkup_find(checkup, LEVEL_INFO, KIND_xdp_mode, link->name,
			     "%s %s, so `attach` will use tc and leave its driver alone",
			     link->name, rdma_use_text(use))
			->next_step = "for native XDP, attach while no job runs";
	else if (hook && hook->mode == FP_HOOK_TC && hook->flags & FP_HOOK_SPARED_JOB)
		checkup_find(checkup, LEVEL_INFO, KIND_xdp_mode, link->name,
			     "%s is attached in tc mode, because RDMA was in use on it", link->name)
			->next_step = "for native XDP, detach and attach again while no job runs";
	else if (hook && hook->mode != FP_HOOK_NATIVE)
		checkup_find(
			checkup, LEVEL_INFO, KIND_xdp_mode, link->name,
			"%s is attached in %s mode, which costs more for each packet than native XDP",
			link->name, hook_mode_name(hook->mode));
}

static void check_other_programs(struct checkup *checkup, const struct link *link,
				 const struct fp_hook *hook)
{
	AUTO_FREE char *others = hook_others(checkup->instance, link->ifindex);
	AUTO_FREE char *ahead = hook_programs_ahead(checkup->instance, hook);

	if (ahead && hook && hook->mode == FP_HOOK_TC)
		checkup_find(checkup, LEVEL_WARN, KIND_other_programs, link->name,
			     "%s has other programs that get its packets before ours does: %s",
			     link->name, ahead)
			->next_step = AHEAD_CURE;
	else if (others)
		checkup_find(checkup, hook ? LEVEL_INFO : LEVEL_WARN, KIND_other_programs,
			     link->name, "%s has another XDP program on it: %s", link->name,
			     others);
}

static void check_offloads(struct checkup *checkup, const struct link *link,
			   const struct fp_hook *hook)
{
	if ((hook && hook->mode == FP_HOOK_NATIVE) || driver_of(link->name).stops_merging)
		return;
	for (enum offload offload = 0; offload < OFFLOADS; offload++)
		if (offload_is_on(link->name, offload))
			checkup_find(
				checkup, LEVEL_WARN, KIND_offload, link->name,
				"%s merges packets in hardware (%s), and its driver may refuse native XDP then",
				link->name, offload_name(offload))
				->next_step = arena_printf(&checkup->arena, "ethtool -K %s %s off",
							   link->name, offload_name(offload));
}

static void check_port(struct checkup *checkup, const struct link *link, uint32_t widest)
{
	const struct fp_hook *hook =
		checkup->instance ? hook_find(checkup->instance, link->ifindex) : NULL;
	const char *name = link->name;

	if (!link->up || !link->carrier)
		checkup_find(checkup, LEVEL_FAIL, KIND_port_down, name, "%s %s", name,
			     link->up ? "has no carrier" : "is administratively down")
			->next_step =
			link->up ? "reseat its cable and optics, and check the switch's port" :
				   "bring it up";
	if (link->mtu < widest)
		checkup_find(checkup, LEVEL_WARN, KIND_mtu, name,
			     "%s has an MTU of %u, and other ports here %u", name, link->mtu,
			     widest);
	else if (link->mtu < ROCE_MTU)
		checkup_find(
			checkup, LEVEL_INFO, KIND_mtu, name,
			"%s has an MTU of %u, too small for RoCE's 4,096-byte packets, so no probe tests that size",
			name, link->mtu)
			->next_step = "raise it to 4200 or more, here and on the switches";
	check_offloads(checkup, link, hook);
	if (checkup->instance && !hook)
		checkup_find(checkup, LEVEL_WARN, KIND_port_not_attached, name,
			     "%s is not attached", name);
	check_mode(checkup, link, hook);
	if (checkup->privileged)
		check_other_programs(checkup, link, hook);
}

static bool is_listed(const struct checkup *checkup, const struct link *link)
{
	struct link other;

	vec_for_each(name, &checkup->devices)
		if (!strcmp(*name, link->name) ||
		    (link->bond && !link_by_name(*name, &other) && other.bond == link->bond))
			return true;
	return false;
}

/* Whether it has the driver and speed of a declared port, which a management port seldom does. */
static bool looks_like_fabric(const struct checkup *checkup, const char *name)
{
	struct driver driver = driver_of(name);

	vec_for_each(declared, &checkup->devices)
		if (driver.name[0] && !strcmp(driver_of(*declared).name, driver.name) &&
		    link_speed_bps(*declared) == link_speed_bps(name))
			return true;
	return false;
}

static void check_undeclared(struct checkup *checkup)
{
	struct if_nameindex *all = if_nameindex();
	struct link link;

	for (const struct if_nameindex *each = all; each && each->if_index; each++)
		if (strncmp(each->if_name, "fabp", strlen("fabp")) != 0 &&
		    !link_by_index(each->if_index, &link) && link.ethernet && link.carrier &&
		    !is_listed(checkup, &link) && looks_like_fabric(checkup, link.name))
			checkup_find(
				checkup, LEVEL_WARN, KIND_undeclared_port, link.name,
				"%s is up and like the fabric's ports, but is declared nowhere",
				link.name);
	if (all)
		if_freenameindex(all);
}

void check_ports(struct checkup *checkup)
{
	AUTO_VEC(struct link) links = {};
	uint32_t widest = 0;

	vec_for_each(name, &checkup->devices) {
		struct link link;

		if (link_by_name(*name, &link)) {
			checkup_find(checkup, LEVEL_FAIL, KIND_port_missing, *name,
				     "there is no interface %s", *name);
			continue;
		}
		widest = MAX(widest, link.mtu);
		vec_push(&links, link);
	}
	vec_for_each(link, &links)
		check_port(checkup, link, widest);
	if (checkup->topology)
		check_undeclared(checkup);
	if (!checkup->devices.count)
		checkup_skip(checkup, "none is attached or named; give -t or --dev",
			     "the interfaces");
}
