/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Replaces the programs on an instance's hooks while they run. */
#pragma once

#include "loader/attach/hook.h"

/* Has the kernel verify the new programs, against the instance's maps. Changes nothing. */
int hooks_prepare_renewal(const struct instance *instance, struct hook_programs *programs);
/*
 * Puts the new programs in the place of the old ones. If the driver might reset a port that a job
 * is using, the port moves to tc where `may_change_mode` and the old program allow; else this
 * warns.
 */
int hooks_renew(const struct instance *instance, struct hook_programs *programs,
		bool may_change_mode);
