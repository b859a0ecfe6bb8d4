/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a port's counters did during a window. No process runs to watch them, so `attach` and each
 * snapshot leave a reading in the maps, and a window is judged by the readings around it.
 */
#pragma once

#include "user/collect/span.h"

struct port_changes {
	uint64_t span_ns; /* between the two readings; 0 if there are not two */
	uint64_t dropped; /* packets that the NIC's rings or a CPU's backlog had no room for */
	bool was_reset;	  /* the port lost carrier, and its own driver was the cause */
};

/* Takes a reading of each port that exists. */
void port_readings_take(const struct instance *instance);
/* Stores one reading, as that does. */
void port_readings_add(struct fp_receiver *receiver, const struct fp_port_reading *reading);
struct port_changes port_changes_during(const struct fp_receiver *receiver,
					const struct span *span);
