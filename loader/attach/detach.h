/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `detach`, as a transaction under the instance's lock. */
#pragma once

#include "loader/instance/instance.h"

/*
 * Removes all that the instance made. Returns 1 if there was nothing to remove.
 * Without `force`, this refuses an instance of another network namespace, and only reports orphans.
 * With it, such an instance is unpinned, for when its namespace is gone, and orphans are removed.
 */
int detach(const char *root, bool force);

/* Removes the pacer and every hook, and leaves the pins. Needs only the manifest. */
int instance_dismantle(struct instance *instance);
/* Records that the instance at `root` belongs to another network namespace. */
int fail_elsewhere(const char *root, const char *cure);
