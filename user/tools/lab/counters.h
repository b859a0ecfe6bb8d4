/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Faults that show in the counters and modules of links, which a lab can only emulate. */
#pragma once

#include "user/tools/lab/lab.h"

#define COUNTER_FAULT_NAMES "none|dirty|bent|laser|loose|shared|pausing|incast|deadlock|drift"

/* In the order of those names. The port is the one that was named first. */
enum counter_fault {
	COUNTERS_NONE,
	COUNTERS_DIRTY,	   /* the connector by which the port receives */
	COUNTERS_BENT,	   /* the fibre */
	COUNTERS_LASER,	   /* the port's own has aged */
	COUNTERS_LOOSE,	   /* the port's module */
	COUNTERS_SHARED,   /* a part of its switch, which two more ports have too */
	COUNTERS_PAUSING,  /* the port's NIC has stopped receiving */
	COUNTERS_INCAST,   /* all other hosts send to it */
	COUNTERS_DEADLOCK, /* on a cycle of four switches that begins with this link */
	COUNTERS_DRIFT,	   /* its NIC has older firmware */
};

/* Replaces the fault of the port's link. All the lab's emulated counters start again from zero. */
int counter_fault_set(struct lab *lab, uint32_t port, enum counter_fault fault);
void counter_faults_clear(struct lab *lab);
