/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Replaces an instance's programs while they run, and with them any map that has to change. */
#pragma once
#include "loader/instance/instance.h"

/*
 * `instance` has its manifest open and its capacities set to the least that are wanted. On success
 * all its maps are open, and of this release. The pacer may have been left held. See
 * hooks_renew() for `may_change_mode`.
 */
int instance_renew(struct instance *instance, bool may_change_mode);
