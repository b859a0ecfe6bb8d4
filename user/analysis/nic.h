/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who suffers congestion and who causes it, by the NICs' counters alone. */
#pragma once
#include "user/model/nic.h"

/* Both have the heaviest first. */
struct nic_roles {
	nics_t victims;	     /* they get marked packets, and send CNPs */
	nics_t contributors; /* they get CNPs */
};

/* Whether it has counted enough to have a role. */
bool nic_is_congested(const struct nic *nic);
void nic_roles_add(struct nic_roles *roles, const struct nic *nic);
void nic_roles_sort(struct nic_roles *roles);
void nic_roles_free(struct nic_roles *roles);
/* As the lists "victims" and "contributors" of an object that is open. */
void nic_roles_write(const struct nic_roles *roles, struct json *json);
/* Returns whether there was anything to print. */
bool nic_roles_print(const struct nic_roles *roles);
