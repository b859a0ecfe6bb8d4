/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who suffers congestion and who causes it, by the NICs' counters alone. */
#pragma once
#include "user/model/nic.h"

/* nic_roles_sort() puts the heaviest first in each list. */
struct nic_roles {
	nics_t victims;	       /* they get marked packets, and send CNPs */
	nics_t contributors;   /* they get CNPs */
	nics_t retransmitting; /* they count time-outs or sequence errors */
};

/* Returns how fast the counter rose during the window, per second. */
double nic_rate(const struct nic *nic, enum nic_counter counter);
/* Returns whether the NIC has counted enough to have any of the roles. */
bool nic_has_role(const struct nic *nic);
void nic_roles_add(struct nic_roles *roles, const struct nic *nic);
void nic_roles_sort(struct nic_roles *roles);
void nic_roles_free(struct nic_roles *roles);
