/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An instance's status as JSON. */
#pragma once

#include "user/model/status.h"

/* Writes one object to stdout. */
void status_write(const struct status *status);
