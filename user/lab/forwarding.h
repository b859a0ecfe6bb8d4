/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stands in for a routing protocol: addresses, shortest-path routes, and each switch's SIDs. */
#pragma once

#include "user/lab/lab.h"

/* Also brings the interfaces up. */
int lab_set_up_forwarding(struct lab *lab);
