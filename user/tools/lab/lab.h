/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A fabric in network namespaces: one per node, a veth pair per link. All that a lab is lies in
 * one folder, so any later command can find it:
 *
 *	/run/fabprobe/NAME/topology.yaml
 *	/run/fabprobe/NAME/ns/N		the namespace of the N-th node
 *	/run/fabprobe/NAME/bpf/		a bpffs: the switches' tables, and host N's pins in N/
 */
#pragma once

#include "loader/instance/configure.h"
#include "loader/net/route.h"
#include "maps/lab.h"
#include "user/collect/link/lab.h"
#include "user/fabric/topology.h"
#include "user/model/snapshot.h"

/* What veth on a small machine can carry with time to spare; nothing is shaped to it. */
#define LAB_DEFAULT_SPEED_BPS 100000000ULL
/* Holds RoCE's largest path MTU. */
#define LAB_DEFAULT_MTU 4200

struct lab {
	const char *name;
	const char *folder;
	struct topology *topology;
	struct arena arena;
};

struct lab_options {
	uint64_t speed_bps;
	uint32_t mtu;
	struct settings settings;
	bool no_attach;
	bool linux_switches; /* seg6local, instead of our program */
	bool no_lldp;
	const char *swapped[2]; /* ports whose cables are plugged in each other's place; or NULLs */
	const char *collector;	/* the host that gets the switches' sFlow and mirrors, or NULL */
	uint32_t queues;
};

/* NULL is $FABPROBE_LAB, or else "lab". */
int lab_init(struct lab *lab, const char *name);
/* The same, and reads the topology of a lab that is up. */
int lab_open(struct lab *lab, const char *name);
void lab_close(struct lab *lab);
#define AUTO_LAB CLEANUP(lab_close)

/* Builds lab->topology. On failure nothing is left. */
int lab_up(struct lab *lab, const struct lab_options *options);
/* Returns 1 if there was no such lab. Copes with one that is half built. */
int lab_down(struct lab *lab);

/* These live as long as the lab is open. */
const char *lab_path(struct lab *lab, const char *name);
const char *lab_netns(struct lab *lab, uint32_t node);
const char *lab_pin_root(struct lab *lab, uint32_t node);

int lab_find_node(const struct lab *lab, const char *name, uint32_t *node);
/* Of a cabled port. */
uint32_t lab_ifindex(const struct topology *topology, uint32_t port);
void lab_mac(const struct topology *topology, uint32_t port, uint8_t mac[FP_MAC_LEN]);
/* How to reach the far end of a port. */
struct next_hop lab_next_hop(const struct topology *topology, uint32_t port);

/* Gives each host that is attached a turn. The snapshot is valid only during the call. */
int lab_each_snapshot(struct lab *lab, const struct period *period,
		      int (*take)(void *context, const struct snapshot *snapshot), void *context);

/* Has every switch port send one LLDP frame. */
int lab_announce(struct lab *lab);
