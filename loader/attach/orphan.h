/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Orphans: programs and pacers of ours that no pin leads to any more. They are left when the bpffs
 * is unmounted, and when a port is in another namespace during `detach` and then comes back.
 */
#pragma once

#include "loader/attach/hook.h"

/* A sentence for printf(), which takes the result of orphans_describe(). */
#define ORPHANS_TEXT \
	"an earlier instance has left orphans (%s); `fabprobe attach` or `fabprobe detach --force` removes them"

struct orphan {
	struct orphan *next;
	struct instance *instance;    /* only its manifest is open */
	struct fp_manifest *stand_in; /* for a manifest that has gone with the pins; or NULL */
	struct fp_hook hooks[FP_MAX_HOOKS];
	size_t hook_count;
	/* Its XDP programs went with libxdp's pins, and may have left their dispatchers. */
	bool lost_its_xdp;
	char *description; /* such as "the pacer fabp7q, a program on eth1" */
};

/*
 * Finds this namespace's orphans that were pinned at `root`, and all that a `detach` left behind.
 * Without CAP_SYS_ADMIN it finds only pacers. Records no error.
 */
struct orphan *orphans_find(const char *root);
void orphans_free(struct orphan **orphans);
#define AUTO_ORPHANS CLEANUP(orphans_free)

/* Lists all their parts, or returns NULL if there are no orphans. The caller frees the list. */
char *orphans_describe(const struct orphan *orphans);
/* The state of the orphans' XDP on an interface: HOOK_MISSING if they have none there. */
enum hook_state orphans_xdp_state(const struct orphan *orphans, uint32_t ifindex);

/* Says whether native XDP must stay on the port for now. */
typedef bool (*orphan_filter)(const struct link *link, const void *context);
/*
 * Stops the orphans and removes their parts. A program that `spare` keeps only passes packets on.
 */
int orphans_remove(struct orphan *orphans, orphan_filter spare, const void *context);
