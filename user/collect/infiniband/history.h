/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a port has seen in the last day: its managers, changes of master, and waiting in INIT. */
#pragma once

#include "user/lib/state_file.h"
#include "user/model/infiniband.h"

/* Records what the ports see now, and gives them what was recorded before. No I/O. */
void ib_history_apply(struct state_file *state_file, uint64_t now_ms, struct arena *arena,
		      ib_ports_t *ports);
