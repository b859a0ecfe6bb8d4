/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stands in for a routing protocol: addresses, shortest-path routes, and each switch's SIDs. */
#pragma once

#include "loader/attach/lab_switch.h"
#include "user/tools/lab/lab.h"

/*
 * Also brings the interfaces up. Generic XDP ignores packets that tc has redirected, and veth
 * carries that mark along; so for that mode the kernel routes to hosts' SIDs, which clears it.
 */
int lab_set_up_forwarding(struct lab *lab, const struct lab_options *options);
/* Routes to SIDs afresh, and perhaps to hosts, round the links that the tables mark withdrawn. */
int lab_reroute(struct lab *lab, struct lab_switch *tables, bool hosts_too);
/* Brings every interface back up, with the addresses and routes that it lost by going down. */
int lab_restore_routes(struct lab *lab, bool linux_switches);
