/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The usual rate of loss on a set of paths, and its spread, although some of them cross a fault. */
#pragma once

#include "user/analysis/locate/background.h"

struct sample {
	uint32_t path;
	uint32_t stratum; /* the highest that it crosses */
	uint8_t weights[LINK_TIERS];
	double probes;
	double lost;	  /* scaled up so that the losses of links in series add up */
	double crossings; /* probes times the links whose rate is being learnt */
	double lower;	  /* the losses expected on the tiers below */
	double lower_variance;
};

bool sample_stands_out(const struct sample *sample, double rate);
struct stratum stratum_estimate(const struct sample *samples, size_t count);
