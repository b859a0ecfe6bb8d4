/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An instance's program on an XDP hook: by itself, or under libxdp's dispatcher. */
#pragma once

#include "loader/attach/hook.h"

/* Fails, naming it, if another program keeps ours off the hook in that mode. Changes nothing. */
int xdp_check(const struct instance *instance, const struct link *link, enum fp_hook_mode mode);
/* Attaches through libxdp, in the entry's mode. */
int xdp_add(const struct instance *instance, struct hook_programs *programs,
	    const struct link *link, struct fp_hook *hook);
/*
 * Attaches the program that reads the NIC's timestamps. Returns whether it could; records no error.
 */
bool xdp_add_bound(const struct instance *instance, struct fp_hook *hook);
/* Replaces, in one step, the program that has the hook to itself. The caller knows whose it is. */
int xdp_replace(const struct instance *instance, const struct fp_hook *hook, int program_fd);
/* Removes the instance's programs, except the one with the id `spared`, which may be 0. */
int xdp_remove_but(const struct instance *instance, uint32_t ifindex, uint32_t spared);

enum hook_state xdp_state(const struct instance *instance, uint32_t ifindex);
/* The mode of whatever is on the hook, or FP_HOOK_NONE. */
enum fp_hook_mode xdp_mode(uint32_t ifindex);
/* Adds to `list` the programs that are not the instance's, which may be NULL. */
void xdp_list_others(const struct instance *instance, uint32_t ifindex, char **list);
/* Adds to `list` other software's XDP programs that run before the hook's receive program. */
void xdp_list_ahead(const struct instance *instance, const struct fp_hook *hook, char **list);

/* Whether the hook has a dispatcher whose pins are gone, which leaves it running no program. */
bool xdp_has_bare_dispatcher(uint32_t ifindex);
int xdp_remove_bare_dispatcher(uint32_t ifindex);
