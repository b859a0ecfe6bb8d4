/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a NIC's receive timestamps can stand in for the system's clock. */
#pragma once

#include "loader/net/link.h"
#include "maps/config.h"

/* CLOCK_TAI minus CLOCK_REALTIME. */
uint64_t tai_offset_ns(void);

/* Returns the time scale of the NIC's clock, or FP_CLOCK_SOFTWARE and why. Changes no setting. */
enum fp_clock nic_clock(const struct link *link, const char **why_not);
