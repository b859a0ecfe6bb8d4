/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Makes a snapshot of this node from its pinned maps. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/snapshot.h"

/* Fills an empty snapshot. Fails if the maps hold nothing of the period. */
int snapshot_collect(const struct instance *instance, const struct period *period,
		     struct snapshot *snapshot);
/* Fills in only the node's name, ports and stalls, as they are at present. */
void snapshot_diagnose(const struct instance *instance, struct snapshot *snapshot);
/* The same for a past moment: only the ports whose present trouble had begun by then. */
void snapshot_diagnose_past(const struct instance *instance, uint64_t time_ns,
			    struct snapshot *snapshot);
