/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A lab's veths have no optics and no pauses, so `lab fault --counters` leaves a file of them. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/snapshot.h"

#define LAB_ROOT "/run/fabprobe"
/* In a lab's folder: a snapshot of when the faults began, with each end's counts for a second. */
#define LAB_COUNTERS_FILE "counters.json"

/* If the instance is a lab host's, gives it its own emulated ends and those of every switch. */
void lab_links_collect(const struct instance *instance, struct snapshot *snapshot);
