/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the stages of the analysis, from the worst symptom to the mildest. */
#pragma once

#include "user/analysis/locate/background.h"

struct located {
	causes_t causes;
	struct background background;
	VEC(uint32_t) unanswering_hosts; /* they sent no snapshot, and reflect no probe */
	/*
	 * By part: some path that got through has crossed it. Without that it is not known healthy.
	 */
	bool *verified;
};

/* `incasts` are those of the fleet, with their ports named. */
void locate(const struct fleet *fleet, const incasts_t *incasts, double min_loss,
	    struct located *located);
void located_free(struct located *located);
