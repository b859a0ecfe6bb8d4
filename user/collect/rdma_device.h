/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* This machine's RDMA devices, as sysfs shows them. */
#pragma once
#include "maps/address.h"
#include "user/lib/arena.h"
#include "user/lib/vec.h"

struct rdma_port {
	const char *device;
	const char *number;
	const char *folder;    /* the port's */
	const char *interface; /* or NULL */
	bool roce;	       /* its link layer is Ethernet */
	bool software;	       /* Soft-RoCE, whose packets go through the kernel */
};

struct rdma_ports {
	VEC(struct rdma_port) list;
	struct arena arena;
};

/* `root` has a folder per device. NULL is $FABPROBE_RDMA_ROOT, or else /sys/class/infiniband. */
void rdma_ports_list(const char *root, struct rdma_ports *ports);
void rdma_ports_free(struct rdma_ports *ports);

/* The index of the port's RoCEv2 GID for an address, or -1 if it has none. */
int rdma_port_find_gid(const struct rdma_port *port, const union fp_addr *address,
		       struct arena *arena);
/* Whether RoCE can reach beyond the link from this address: it is not link-local. */
bool gid_is_routable(const union fp_addr *address);

/* The first line of a file in the folder, or NULL. */
const char *sysfs_read(const char *folder, const char *name, struct arena *arena);
