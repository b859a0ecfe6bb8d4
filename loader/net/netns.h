/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Network namespaces that are kept alive by a mount on a file. */
#pragma once

#include "loader/base/base.h"

/* Creates a namespace. The caller stays in its own. */
int netns_create(const char *path);
/* Removes a namespace. One that is already gone is no error. */
int netns_remove(const char *path);
/* Returns a descriptor of the namespace. */
int netns_open(const char *path);

/* Enters the namespace, and returns the descriptor of the one left, for netns_leave(). */
int netns_enter(const char *path);
void netns_leave(const int *home);
/* `NETNS_VISIT int home = netns_enter(path);` goes back at the end of the scope. */
#define NETNS_VISIT CLEANUP(netns_leave)

/* Identifies the present namespace among all since boot. Returns 0 if the kernel does not say. */
uint64_t netns_cookie(void);
