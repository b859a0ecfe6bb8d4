/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the collector is told beforehand: who may send, and the switches' names and speeds. */
#pragma once
#include "loader/instance/configure.h"

/* The limits that a port of this speed is judged by. */
struct fp_metering metering_of(uint64_t speed_bps);
/* The room for flows that the request needs; 0 if it collects nothing. */
uint32_t collector_table_capacity(const struct collection *collection);
/* Replaces what an earlier request declared, and keeps what the switches have sent. */
void collector_table_write(struct fp_maps *maps, const struct collection *collection);

/* These give NULL for what is not in the tables. */
struct fp_agent *collector_agent(const struct fp_maps *maps, const struct fp_agent_key *key);
const struct fp_agent *collector_agent_at(const struct fp_maps *maps, uint32_t index);
/* An sFlow agent's sub-agent 0, which holds what is known of the whole switch. */
const struct fp_agent *collector_switch(const struct fp_maps *maps, const union fp_addr *address);
const struct fp_egress *collector_port(const struct fp_maps *maps, const union fp_addr *agent,
				       uint32_t ifindex);
