/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The loss model: a background rate on every link, and a rate of their own on a few parts. */
#pragma once

#include "user/analysis/locate/profile.h"

struct model {
	const struct fleet *fleet;
	struct trial *trials;
	double *rates; /* by part; 0 unless it is blamed */
	VEC(uint32_t) blamed;
	/* Healthy links differ: up to this much over the background is no evidence of a fault. */
	double margin;
	/* The log-likelihood that a part must add, set so that chance blames none in the whole
	 * fleet. */
	double price;
	struct profile profile;
};

struct fit {
	double rate;
	double gain; /* over a rate of `margin` */
};

/* Leaves the part's profile in the model. */
struct fit model_fit(struct model *model, uint32_t part);
void model_set_rate(struct model *model, uint32_t part, double rate);
/* Gives the part its likeliest rate if that pays the price, and else none. Returns the fit. */
struct fit model_refit(struct model *model, uint32_t part);
/* Leaves in `blamed` exactly the parts that have a rate, each once. */
void model_tidy(struct model *model);

/* Blames a switch instead of its links if that explains as much for less. Returns whether it did.
 */
bool model_try_switch(struct model *model, uint32_t part);
