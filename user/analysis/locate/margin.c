// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/margin.h"

#include <math.h>

/* Healthy links differ by a few times their mean, or by more where their spread says so. */
#define MARGIN_RATES 2
/*
 * Where a link expects few losses, chance outweighs that, and the price of blame allows for chance.
 */
#define LEAST_MARGIN_RATES 0.5
#define MARGIN_RATES_PER_LOSS 0.1
#define MARGIN_DEVIATIONS 6
#define DOUBT_DEVIATIONS 3
/* Even on a spotless fabric, unless a lower --min-loss asks for less. */
#define USUAL_MARGIN 1e-5

/*
 * The paths that end at a leaf may have few probes. What they get wrong of the host links' rate is
 * made up by the uplinks', so either may be off by that error, but by no more than the other's
 * rate.
 */
static double doubt_between_tiers(const struct background *background,
				  const struct stratum *stratum)
{
	enum link_tier tier = stratum_tier(background, stratum);
	const struct stratum *strata = stratum - tier, *hosts = &strata[TIER_HOST_LINK];

	if (tier > TIER_UPLINK || hosts->borrowed || hosts->crossings <= 0)
		return 0;
	return MIN(DOUBT_DEVIATIONS * sqrt(hosts->lost + 1) / hosts->crossings,
		   strata[tier == TIER_UPLINK ? TIER_HOST_LINK : TIER_UPLINK].rate);
}

void background_set_margins(const struct fleet *fleet, double crossings, double min_loss,
			    struct background *background)
{
	background->least_margin = INFINITY;
	vec_for_each(stratum, &background->strata) {
		double rates =
			LEAST_MARGIN_RATES + MARGIN_RATES_PER_LOSS * stratum->rate * crossings;

		stratum->margin = MAX(MIN(rates, MARGIN_RATES) * stratum->rate,
				      MARGIN_DEVIATIONS * sqrt(stratum->variance));
		stratum->margin += doubt_between_tiers(background, stratum);
		stratum->margin = MAX(stratum->margin,
				      MAX(MIN(USUAL_MARGIN, min_loss / 2), LEAST_BACKGROUND));
		if (stratum->links)
			background->least_margin = MIN(background->least_margin, stratum->margin);
	}
	for (uint32_t part = 0; part < fleet->parts.count; part++) {
		uint32_t *stratum = &background->stratum_of[part];

		*stratum = background->stratum_of[part_base(fleet, part)];
		if (fleet->parts.items[part].kind != PART_SWITCH)
			continue;
		for_each_link_of(link, fleet, part_node(fleet, part, 0))
			if (background_of(background, *link)->margin >
			    background->strata.items[*stratum].margin)
				*stratum = background->stratum_of[*link];
	}
}
