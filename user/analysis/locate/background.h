/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The loss that the links of each tier and plane have in common, and how much they differ. */
#pragma once

#include "user/analysis/locate/cause.h"

enum link_tier {
	TIER_HOST_LINK,
	TIER_UPLINK,
	TIER_UPPER_LINK, /* between two switches that have no hosts */
	TIER_SEGMENT,	 /* the route is unknown */
	LINK_TIERS,
};

/* Strata whose rates are within this factor of the worst share its finding. */
#define TIERS_ALIKE 4

/* The links of one tier in one plane. Rates are of one link, out and back. */
struct stratum {
	double rate;
	double variance; /* of the rate from link to link */
	double margin;	 /* a link this far above the rate is not yet out of the ordinary */
	double lost;	 /* the probes that the rate was learnt from */
	double crossings;
	uint32_t links;
	uint32_t example; /* a switch in the plane */
	bool separate;	  /* its rate is its own: some path crosses it and no higher tier */
	bool borrowed;	  /* its rate was learnt together with a higher tier's */
	bool significant; /* the rate is more than chance and the lower tiers account for */
};

struct background {
	VEC(struct stratum) strata; /* LINK_TIERS for each plane in turn */
	uint32_t *stratum_of;	    /* by part; a switch has that of its lossiest links */
	double least_margin;
};

/* Learns from the paths that do not stand out. Where there are too few, the rate is 0. */
void background_learn(const struct fleet *fleet, const struct trial *trials, double min_loss,
		      struct background *background);
/* Sets each trial's chance of returning, and weighs it down where healthy links differ widely. */
void background_apply(const struct fleet *fleet, const struct background *background,
		      struct trial *trials);
/* Returns the mean loss of a link, out and back. */
double background_mean(const struct background *background);
void background_free(struct background *background);

static inline const struct stratum *background_of(const struct background *background,
						  uint32_t part)
{
	return &background->strata.items[background->stratum_of[part]];
}

static inline enum link_tier stratum_tier(const struct background *background,
					  const struct stratum *stratum)
{
	return (stratum - background->strata.items) % LINK_TIERS;
}
