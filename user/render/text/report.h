/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A report for programs, and for people. */
#pragma once

#include "user/analysis/report.h"

void report_write(const struct report *report, FILE *out);
/* As keys of an object that is open. */
void finding_write_fields(const struct finding *finding, struct json *json);

/* "85 of 7,527 probes lost on 2 paths from 2 nodes" */
const char *finding_evidence_text(const struct finding *finding, struct arena *arena);
void report_print(const struct report *report);
/* One node's paths, worst first. */
void paths_print(const struct snapshot *snapshot);
