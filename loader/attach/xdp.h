/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Our program on an XDP hook: by itself, or under libxdp's dispatcher. For hook.c. */
#pragma once

#include "loader/attach/hook.h"

int xdp_add(const struct instance *instance, struct hook_programs *programs,
	    const struct link *link, enum fp_hook_mode mode, struct fp_hook *hook);
/* The program that can read the NIC's timestamps. Returns whether it could; records no error. */
bool xdp_add_bound(const struct instance *instance, struct fp_hook *hook);
/* Removes ours but for the one with the id `spared`, which may be 0. */
int xdp_remove_but(const struct instance *instance, uint32_t ifindex, uint32_t spared);
/* In one step, where ours has the hook to itself. */
int xdp_replace(const struct instance *instance, const struct fp_hook *hook, int program_fd);
enum hook_state xdp_state(const struct instance *instance, uint32_t ifindex);
