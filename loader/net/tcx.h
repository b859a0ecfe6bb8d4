/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * tcx, the tc hook of Linux 6.6 and later. Its programs run in a chosen order, and before all the
 * filters on clsact. Debian 12's headers and libbpf do not know it. Nothing here records an error.
 */
#pragma once

#include "loader/net/tc.h"

#define TCX_MAX_PROGRAMS 64

/* The programs on one side of an interface, in the order in which they run. */
struct tcx_chain {
	uint32_t program_ids[TCX_MAX_PROGRAMS];
	uint32_t link_ids[TCX_MAX_PROGRAMS]; /* 0 for a program that was attached without a link */
	uint32_t count;
};

/* Takes CAP_NET_ADMIN. On a kernel without tcx, the chain is empty. */
int tcx_query(uint32_t ifindex, enum tc_side side, struct tcx_chain *chain);
/* Takes CAP_NET_ADMIN. */
bool tcx_is_supported(void);
/* Attaches a program ahead of all others, and returns the descriptor of its link. */
int tcx_attach_first(uint32_t ifindex, enum tc_side side, int program_fd);
/* Detaches a link's program at once, whoever still holds the link. */
int tcx_detach(uint32_t link_id);
