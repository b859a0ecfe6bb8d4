/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stands in for a routing protocol: addresses, shortest-path routes, and each switch's SIDs. */
#pragma once

#include "user/lab/lab.h"

/*
 * Also brings the interfaces up. Generic XDP ignores packets that tc has redirected, and veth
 * carries that mark along; `for_generic_xdp` has the kernel route to hosts' SIDs, which clears it.
 */
int lab_set_up_forwarding(struct lab *lab, bool for_generic_xdp);
/* Brings every interface back up, with the addresses and routes that it lost by going down. */
int lab_restore_routes(struct lab *lab);
