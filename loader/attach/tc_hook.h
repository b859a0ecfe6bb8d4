/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An instance's programs on an interface's tc hooks. Where the kernel has tcx, a program is a
 * pinned link ahead of all others. Elsewhere it is a filter on clsact.
 */
#pragma once

#include "loader/attach/hook.h"
#include "loader/net/tc.h"

/* Fails if tc_hook_attach() is sure to. Changes nothing. */
int tc_hook_check(const struct link *link, enum tc_side side);
/* Attaches a program, in place of any that the instance has there. */
int tc_hook_attach(const struct instance *instance, struct fp_hook *hook, enum tc_side side,
		   int program_fd);
/* Removes the instance's program, and clsact too if we added it and it is now unused. */
int tc_hook_detach(const struct instance *instance, struct fp_hook *hook, enum tc_side side);

/* The state of the receive program. */
enum hook_state tc_hook_state(const struct instance *instance, uint32_t ifindex);
/* Adds to `list` the tcx programs and the filters that get packets before our receive program. */
void tc_hook_list_ahead(const struct instance *instance, uint32_t ifindex, char **list);
