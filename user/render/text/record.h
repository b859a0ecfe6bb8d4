/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Records of the live feed and the flight recorder, a line each. */
#pragma once

#include "loader/instance/instance.h"
#include "user/lib/arena.h"

const char *record_kind_name(enum fp_record_kind kind);
const char *record_port_name(const struct instance *instance, const struct fp_record *record);

/* `record` opens a struct fp_sample or a struct fp_event, by its kind. */
void record_write(const struct instance *instance, const struct fp_record *record);
/* What it says besides its time and its kind. */
const char *record_text(const struct instance *instance, const struct fp_record *record,
			struct arena *arena);
void record_print(const struct instance *instance, const struct fp_record *record);

/* Whether it is a struct fp_sample; if not, it is a struct fp_event. */
static inline bool record_has_frame(const struct fp_record *record)
{
	return record->kind == FP_RECORD_SAMPLE || record->kind == FP_RECORD_HEADER;
}
