/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `attach`, as a transaction under the instance's lock. */
#pragma once

#include "loader/attach/detach.h"
#include "loader/instance/configure.h"

/* Adds an interface to the request unless it is there already, and returns its index. */
int request_add_port(struct request *request, const char *name);

/* If the interface does not exist, adds a port that stands in for it and is reported as stalled. */
void request_allow_missing(struct request *request, const char *name);

/* Starts an instance or reconfigures it. On failure the system is as it was. */
int attach(const char *root, struct request *request);
