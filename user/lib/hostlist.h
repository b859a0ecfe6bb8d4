/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Slurm's and pdsh's host lists: "gpu[001-004,010],login1". */
#pragma once

#include "user/lib/names.h"

#define HOSTLIST_MAX 1000000

/* Adds each name, in order. */
int hostlist_expand(const char *list, struct names *names);
