/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An instance's status as text. */
#pragma once

#include "user/model/status.h"

/* Prints the stalls, settings, ports and counters. */
void status_print(const struct status *status);
/* Prints the one line that `attach` ends with. */
void status_print_summary(const struct status *status);
