/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `attach` and `detach`, each as a transaction under the instance's lock. */
#pragma once

#include "loader/instance/configure.h"

/* Adds an interface to the request unless it is there already, and returns its index. */
int request_add_port(struct request *request, const char *name);

/* Starts an instance or reconfigures it. On failure the system is as it was. */
int attach(const char *root, struct request *request);

/*
 * Removes all that the instance made. Returns 1 if there was none. An instance of another
 * network namespace is refused; `force` unpins it all the same, for when that namespace is gone.
 */
int detach(const char *root, bool force);
