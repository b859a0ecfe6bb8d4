/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `ping` and `trace` share: the path that the user has named, and a socket to probe it. */
#pragma once

#include "user/cli/command.h"
#include "user/fabric/plan/path.h"
#include "user/tools/ping/run.h"

struct target {
	struct topology *topology; /* or NULL */
	struct plan plan;	   /* holds only this node's name and port */
	struct outbound outbound;  /* empty unless the path was given by names */
	struct plan_path path;
	struct probe_socket *sock;
	struct probe_run run; /* the options set its size and timeout */
};

extern const struct option target_options[];

/* The file given with -t, or NULL. */
const char *target_topology_file(void);
/* Builds the path from the command line, and opens a socket on the port that it leaves by. */
int target_open(const struct invocation *call, struct target *target);
void target_close(struct target *target);
/* Builds a path's headers, with the entropy, class and flags that were asked for. */
void target_request(const struct plan_path *path, struct path_request *request);
/* Warns the user if the capture dropped frames. */
void target_check_missed(const struct target *target);
/* Tells the user why a host may not have answered. */
void target_hint_at_reflector(void);
