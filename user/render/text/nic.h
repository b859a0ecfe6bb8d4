/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The NICs' roles in congestion, as a table. */
#pragma once

#include "user/analysis/nic.h"

/* Returns whether there was anything to print. */
bool nic_roles_print(const struct nic_roles *roles);
/* Prints the NICs that count time-outs or sequence errors, if any do. */
void nic_retransmits_print(const nics_t *nics);
