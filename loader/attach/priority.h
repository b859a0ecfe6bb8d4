/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Chooses the priority of each class of probes, so that they share RoCE's transmit queue. */
#pragma once

#include "loader/instance/configure.h"

/* Fills in each port's `priorities`: from the settings, or else from its NIC's DCB APP table. */
void priorities_choose(struct request *request);
