/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Which processes use RDMA, and on which ports, by the kernel's own accounting (as
 * `rdma resource` shows).
 */
#pragma once

#include "loader/net/link.h"

enum rdma_use {
	RDMA_IDLE,    /* the port has no RDMA device, or only the kernel uses it */
	RDMA_IN_USE,  /* a process has a queue pair on the device */
	RDMA_UNKNOWN, /* the device may be in another namespace, or the kernel does not answer */
};

/*
 * Covers the devices of the port, and of its bond and the bond's other members. Records no error.
 */
enum rdma_use rdma_use_of(const struct link *link);

struct rdma_queue_pair {
	const char *device; /* "mlx5_0"; good only during the call */
	uint32_t port;	    /* 0 until the queue pair is bound to one */
	uint32_t number;
	uint32_t pid;
};

/*
 * Calls `each` for the queue pairs of the processes that are visible from here. Records no error.
 */
void rdma_list_queue_pairs(void (*each)(const struct rdma_queue_pair *queue_pair, void *context),
			   void *context);

/* A phrase for a port that is not idle, such as "has RDMA queue pairs in use". */
const char *rdma_use_text(enum rdma_use use);
