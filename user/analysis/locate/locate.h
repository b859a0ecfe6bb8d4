/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the stages of the analysis, from the worst symptom to the mildest. */
#pragma once

#include "user/analysis/locate/cause.h"

struct located {
	causes_t causes;
	double background;
	/* By part: some path that got through has crossed it. Without that it is not known healthy.
	 */
	bool *verified;
};

void locate(const struct fleet *fleet, double min_loss, struct located *located);
void located_free(struct located *located);
