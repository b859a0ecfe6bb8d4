/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which findings concern the reader: --nodes, --scope and drained parts. */
#pragma once

#include "user/analysis/report.h"

struct scope {
	const struct fleet *fleet;
	const struct report_options *options;
	bool *usable; /* by node: the chosen hosts' traffic can reach it; NULL without --nodes */
	bool *usable_links; /* the same by the topology's links; NULL without that too */
};

void scope_make(const struct fleet *fleet, const struct report_options *options,
		struct scope *scope);
void scope_free(struct scope *scope);

/* These return whether the chosen hosts can use it. `name` is a node, or a port of one. */
bool scope_has_name(const struct scope *scope, const char *name);
bool scope_has_part(const struct scope *scope, uint32_t part);
bool scope_has_topology_link(const struct scope *scope, uint32_t link);
bool scope_has_finding(const struct scope *scope, const struct finding *finding);
/* Returns whether the snapshot is in use, and is that of a chosen host. */
bool scope_has_reporter(const struct scope *scope, uint32_t reporter);

/* Returns whether --nodes was given, and no snapshot is of any other node. */
bool scope_saw_only_chosen(const struct scope *scope);

/* Returns whether the finding is about a part that the topology has drained. */
bool scope_is_drained(const struct scope *scope, const struct finding *finding);
/* Returns why the finding calls for no action here, or NULL if it does. */
const char *scope_excuse(const struct scope *scope, const struct finding *finding);
