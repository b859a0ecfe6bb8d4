/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Records of the live feed and the flight recorder, a line each. */
#pragma once
#include "user/model/record.h"

/* What the record says besides its time and its kind. */
const char *record_text(const struct record *record, struct arena *arena);
/* Prints its time, its kind and that text. */
void record_print(const struct record *record);
