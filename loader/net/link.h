/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Network interfaces of the present namespace. */
#pragma once

#include "loader/base/base.h"
#include "maps/types.h"

struct link {
	char name[FP_IFNAME_LEN];
	uint32_t ifindex;
	uint32_t mtu;
	uint32_t bond; /* the bond that it is, or is a member of; else 0 */
	uint32_t carrier_changes;
	uint8_t mac[FP_MAC_LEN];
	bool ethernet;
	bool up; /* administratively */
	bool carrier;
	bool promiscuous; /* by an administrator's request, not for a capture */
};

/* Both return -ENODEV, and record no error, if there is no such interface. */
int link_by_name(const char *name, struct link *link);
int link_by_index(uint32_t ifindex, struct link *link);

/* The interface that has the addresses and routes: a member of a bond has none of its own. */
static inline uint32_t link_routed_ifindex(const struct link *link)
{
	return link->bond ? link->bond : link->ifindex;
}

/* Lists as many members of the link's bond as fit, and leaves the rest of `members` alone. */
void link_bond_members(const struct link *link, uint32_t *members, size_t room);

/* Makes an ioctl whose request points to its data. Records no error. */
int link_ioctl(const char *name, unsigned long command, void *data);
/* Returns 0 if the driver does not say. */
uint64_t link_speed_bps(const char *name);
/* Names the port's adapter by its bus address without the function, or by "" if that is unknown. */
void link_adapter(const char *name, char *adapter, size_t size);

struct veth_end {
	const char *name;
	uint32_t ifindex;   /* 0: any */
	const uint8_t *mac; /* NULL: random */
	int netns_fd;	    /* -1: this one */
	uint32_t queues;    /* 0: one */
};

int link_add_veth(const struct veth_end ends[2], uint32_t mtu);
int link_set_up(uint32_t ifindex);
/* Sets promiscuous mode. An interface that is gone is no error. */
int link_set_promiscuous(uint32_t ifindex, bool on);
/* Turns GRO on, without which a veth drops what its peer sends by XDP_TX. */
int link_enable_gro(const char *name);
/* Has the kernel compute checksums. A veth that offloads them never does, and nobody checks. */
int link_disable_tx_checksums(const char *name);
int link_set_alias(uint32_t ifindex, const char *alias);
/* Returns the alias, which the caller frees, or NULL. */
char *link_alias(const char *name);
/* Deletes an interface. One that is already gone is no error. */
int link_delete(const char *name);

/* Writes /proc/sys/net/PATH. Records no error. */
int net_sysctl(const char *path, const char *value);
/* Reads the number in net.FAMILY.conf.NAME.KEY. Records no error. */
int link_sysctl_read(const char *family, const char *name, const char *key, long *value);
/* Writes net.FAMILY.conf.NAME.KEY. Records no error. */
int link_sysctl(const char *family, const char *name, const char *key, const char *value);
/* Steers the interface's received packets to one CPU, by RPS. -1 undoes that. */
int link_steer(const char *name, int cpu);
