/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An acceptance's verdicts for people, for programs, and for test dashboards. */
#pragma once

#include "user/tools/accept/verdict.h"

void acceptance_print(const struct acceptance *acceptance);
/* Writes the verdicts as keys of the open object. */
void acceptance_write_fields(const struct acceptance *acceptance, struct json *json);
void acceptance_write_junit(const struct acceptance *acceptance, FILE *out);
