/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The loss model: a background rate on every link, and a rate of their own on a few parts. */
#pragma once

#include "user/analysis/locate/background.h"
#include "user/analysis/locate/profile.h"

struct model {
	const struct fleet *fleet;
	struct trial *trials;
	double *rates; /* by part; 0 unless it is blamed */
	VEC(uint32_t) blamed;
	const struct background *background;
	/*
	 * The log-likelihood that a part must add, set so that chance blames
	 * none in the whole fleet.
	 */
	double price;
	struct profile profile;
};

struct fit {
	double rate;
	double gain; /* over a rate of the background's margin */
};

/* Leaves the part's profile in the model. */
struct fit model_fit(struct model *model, uint32_t part);
void model_set_rate(struct model *model, uint32_t part, double rate);
/* Gives the part its likeliest rate if that pays the price, and else none. Returns the fit. */
struct fit model_refit(struct model *model, uint32_t part);
/* Leaves in `blamed` exactly the parts that have a rate, each once. */
void model_tidy(struct model *model);

/*
 * Blames a switch instead of its links if that explains as much for less. Returns whether it did.
 */
bool model_try_switch(struct model *model, uint32_t part);
/* Blames several links instead of one that their few lossy paths share. Returns whether it did. */
bool model_try_rivals(struct model *model, uint32_t link);
/* Returns the log-likelihood by which a blamed link beats any others that could take its place. */
double model_lead_over_rivals(struct model *model, uint32_t link);
/*
 * Blames a host instead of `part`, one of its links, if all of them lose alike. Fills in `cause`.
 */
bool model_try_host(struct model *model, uint32_t part, struct cause *cause);
