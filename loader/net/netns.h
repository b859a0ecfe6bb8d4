/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Network namespaces that are kept alive by a mount on a file. */
#pragma once

#include "loader/base/base.h"

/* Leaves the caller in the namespace it was in. */
int netns_create(const char *path);
/* A namespace that is already gone is no error. */
int netns_remove(const char *path);
/* Returns a descriptor. */
int netns_open(const char *path);

/* Enters the namespace, and returns the descriptor of the one left, for netns_leave(). */
int netns_enter(const char *path);
void netns_leave(const int *home);
/* `NETNS_VISIT int home = netns_enter(path);` goes back at the end of the scope. */
#define NETNS_VISIT CLEANUP(netns_leave)

/* Tells this namespace from every other since boot; 0 if unknown. */
uint64_t netns_cookie(void);
