/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an interface's driver does about XDP, and the offloads that XDP affects. */
#pragma once

#include "loader/net/link.h"

/* From the drivers' source in Linux 6.1 and 6.12. All flags are false for any other driver. */
struct driver {
	char name[32]; /* empty if the interface does not say */
	bool has_rdma;
	bool swaps_in_place; /* replacing one XDP program by another does not reset the port */
	bool stops_merging;  /* it turns LRO and hardware GRO off by itself while XDP is on */
};

struct driver driver_of(const char *interface);

/* The offloads that merge packets before XDP would see them. */
enum offload {
	OFFLOAD_LRO,
	OFFLOAD_HARDWARE_GRO,
	OFFLOADS,
};

/* The name that `ethtool -K` takes. */
const char *offload_name(enum offload offload);
bool offload_is_on(const char *interface, enum offload offload);
/* Records no error. */
int offload_turn_on(const char *interface, enum offload offload);

/* Whether there is a sign, short of trying, that the driver will refuse native XDP. */
bool driver_may_refuse_xdp(const struct link *link);
