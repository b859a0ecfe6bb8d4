/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sampling coverage in words. */
#pragma once
#include "user/model/coverage.h"

/* One sentence on what a sample source can see, or NULL if there is no such source. */
const char *coverage_text(const struct sampling_coverage *sampling, enum sample_source source,
			  struct arena *arena);
/* Prints that sentence for each source that is in use. */
void sampling_coverage_print(const struct sampling_coverage *sampling);
/* Prints what to set on each sFlow agent that falls short. */
void agents_print_advice(const agents_t *agents);
