/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a job uses RDMA on a port, by the kernel's own accounting (as `rdma resource` shows). */
#pragma once

#include "loader/net/link.h"

enum rdma_use {
	RDMA_IDLE,    /* the port has no RDMA device, or only the kernel uses it */
	RDMA_IN_USE,  /* a process has a queue pair on the device */
	RDMA_UNKNOWN, /* the device may be in another namespace, or the kernel does not answer */
};

/* Covers the devices of the port, and of its bond and the bond's other members. Records no error.
 */
enum rdma_use rdma_use_of(const struct link *link);
/* A phrase for a port that is not idle, such as "has RDMA queue pairs in use". */
const char *rdma_use_text(enum rdma_use use);
