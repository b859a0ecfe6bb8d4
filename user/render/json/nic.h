/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The NICs' roles in congestion, as JSON. */
#pragma once

#include "user/analysis/nic.h"
#include "user/lib/output/json.h"

/* Writes the lists "victims" and "contributors" into the open object. */
void nic_roles_write(const struct nic_roles *roles, struct json *json);
