/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Records of the live feed as JSON Lines. */
#pragma once
#include "user/model/record.h"

/* Writes the record to stdout as one line. */
void record_write(const struct record *record);
