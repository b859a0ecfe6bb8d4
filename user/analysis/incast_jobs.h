/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Joins incasts, wherever they were sampled, with the queue pairs that their receivers list. */
#pragma once

#include "user/analysis/fleet/fleet.h"

void incasts_name_jobs(const struct fleet *fleet, incasts_t *incasts);
