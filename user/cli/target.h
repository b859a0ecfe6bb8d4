/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `ping` and `trace` share: the one path that the user has named, and a wire to send along it.
 */
#pragma once

#include "user/cli/command.h"
#include "user/fabric/plan/path.h"
#include "user/tools/ping/run.h"

struct target {
	struct topology *topology; /* or NULL */
	struct plan plan;	   /* for this node's name and its port */
	struct outbound outbound;  /* empty unless it was given by names */
	struct plan_path path;
	struct wire *wire;
	struct volley volley; /* has the size and the timeout */
};

extern const struct option target_options[];

/* The file given with -t, or NULL. */
const char *target_topology_file(void);
int target_open(const struct invocation *call, struct target *target);
void target_close(struct target *target);
/* The headers for a path, with the entropy, class and flags that were asked for. */
void target_request(const struct plan_path *path, struct path_request *request);
/* Says so if this process missed frames. */
void target_check_missed(const struct target *target);
/* For when a host has not answered. */
void target_hint_at_reflector(void);
