/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Has the kernel trace every routed path at once, and waits for the result. */
#pragma once

#include "user/tools/ping/learn.h"

/* `topology` may be NULL. It serves only to tell of an address that it lacks. */
int routes_retrace(struct instance *instance, const struct topology *topology,
		   struct learnt_routes *learnt);
