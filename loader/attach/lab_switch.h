/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The lab's switch program and its tables (see kern/lab_switch.bpf.c). */
#pragma once

#include "loader/base/base.h"
#include "maps/lab.h"

struct lab_switch;

/* Loads the program and pins its tables in `folder`. */
int lab_switch_create(const char *folder, struct lab_switch **lab_switch);
/* Opens the pinned tables of a running lab; enough to change faults. */
int lab_switch_open(const char *folder, struct lab_switch **lab_switch);
void lab_switch_close(struct lab_switch **lab_switch);

/* Makes an interface of the present namespace a switch port. */
int lab_switch_add_port(struct lab_switch *lab_switch, uint32_t ifindex,
			const struct fp_lab_port *port, bool on_egress);
int lab_switch_add_sid(struct lab_switch *lab_switch, uint32_t node, const union fp_addr *prefix,
		       uint32_t prefix_len, const struct fp_lab_sid *sid);

/* A port's fault applies to the packets that enter by it. */
int lab_switch_port_fault(struct lab_switch *lab_switch, uint32_t ifindex,
			  const struct fp_lab_fault *fault);
/* False also if the table cannot be read. */
bool lab_switch_port_is_withdrawn(struct lab_switch *lab_switch, uint32_t ifindex);
int lab_switch_node_fault(struct lab_switch *lab_switch, uint32_t node,
			  const struct fp_lab_fault *fault);

/*
 * Makes the switches copy packets until `lab_switch` is closed. lab_switch_drain() passes each
 * copy, a struct fp_lab_copy, to `each`.
 */
int lab_switch_tap(struct lab_switch *lab_switch, const struct fp_lab_tap *tap,
		   int (*each)(void *context, void *copy, size_t size), void *context);
void lab_switch_drain(struct lab_switch *lab_switch);
