/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * While traffic runs, this process is the switches' control plane: it sends their samples as sFlow,
 * and their mirrors as ERSPAN.
 */
#pragma once
#include "user/tools/lab/lab.h"
#include "user/tools/lab/vendor.h"

/* Where the switches' agent addresses come from. */
#define LAB_AGENT_PREFIX FP_ADDR_IPV4(198, 19, 0, 0)

struct lab_agents;

/* Gives every switch an agent address, and its ports ifIndexes and mirror sessions. */
void lab_equip_switches(struct topology *topology);
/* NONE if the lab has none. */
uint32_t lab_collector(struct lab *lab);

/* `sample_rate` may be 0 for no sFlow, `vendor` NULL, and `mirrored` a switch port or NONE. */
int lab_agents_start(struct lab *lab, uint32_t sample_rate, const struct vendor *vendor,
		     uint32_t mirrored, struct lab_agents **agents);
/* Sends what the switches have handed over. */
void lab_agents_serve(struct lab_agents *agents);
void lab_agents_stop(struct lab_agents **agents);
