/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The verdict on a job, for programs. */
#pragma once

#include "user/analysis/job/job.h"

void job_write(const struct job_question *question, const struct job_answer *answer, FILE *out);
