// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/tier.h"

#include <math.h>

#include "user/analysis/describe.h"

struct lossy_tiers {
	uint32_t tiers;	      /* a bit for each enum link_tier */
	uint32_t sound_tiers; /* likewise, those that the same planes have besides */
	size_t planes, sound_planes;
	uint32_t example; /* a switch of the first plane */
	double links, rate_sum, variance_sum;
};

static bool is_lossy(const struct stratum *stratum, double least, double below)
{
	return stratum->links && stratum->significant && stratum->rate >= least &&
	       stratum->rate < below;
}

static struct lossy_tiers collect(const struct background *background, double least, double below)
{
	struct lossy_tiers found = {};

	for (size_t first = 0; first < background->strata.count; first += LINK_TIERS) {
		uint32_t lossy = 0, present = 0;

		for (enum link_tier tier = 0; tier < LINK_TIERS; tier++) {
			const struct stratum *stratum = &background->strata.items[first + tier];
			double links = stratum->links;

			present |= (links > 0) << tier;
			if (!is_lossy(stratum, least, below))
				continue;
			lossy |= 1U << tier;
			found.links += links;
			found.rate_sum += links * stratum->rate;
			found.variance_sum += pow(links / stratum->crossings, 2) * stratum->lost +
					      links * stratum->variance;
		}
		found.sound_planes += present && !lossy;
		if (lossy && !found.planes++)
			found.example = background->strata.items[first].example;
		found.tiers |= lossy;
		found.sound_tiers |= lossy ? present & ~lossy : 0;
	}
	return found;
}

static const char *tiers_text(const struct fleet *fleet, const struct lossy_tiers *found,
			      struct arena *arena)
{
	static const char *const names[LINK_TIERS] = {
		[TIER_HOST_LINK] = "host links",
		[TIER_UPLINK] = "leaf uplinks",
		[TIER_UPPER_LINK] = "links above the spines",
		[TIER_SEGMENT] = "routes between leaves",
	};
	const char *example = names_text(&fleet->node_names, found->example), *text = NULL;

	for (enum link_tier tier = 0; tier < LINK_TIERS; tier++)
		if (found->tiers >> tier & 1)
			text = text ? arena_printf(arena, "%s and %s", text, names[tier]) :
				      names[tier];
	if (!(found->sound_tiers & ~found->tiers))
		text = "links";
	if (!found->sound_planes)
		return arena_printf(arena, "all %s", text);
	if (found->planes == 1)
		return arena_printf(arena, "all %s in the plane of %s", text, example);
	return arena_printf(arena, "all %s in %zu planes, among them that of %s,", text,
			    found->planes, example);
}

static struct finding describe_tiers(const struct fleet *fleet, const struct lossy_tiers *found,
				     struct arena *arena)
{
	double rate = found->rate_sum / found->links;
	double error = 1.96 * sqrt(found->variance_sum) / found->links;
	struct finding finding = {
		.kind = KIND_tier_lossy,
		.tier = tiers_text(fleet, found, arena),
		.has_loss = true,
		.loss = -expm1(-rate),
		.loss_low = -expm1(-MAX(rate - error, 0)),
		.loss_high = -expm1(-rate - error),
		.severity = found->rate_sum,
	};

	finding.level = finding.loss >= FAILING_LOSS ? LEVEL_FAIL : LEVEL_WARN;
	finding.message = arena_printf(arena, "%s lose about %s of probes each (the mean of %s)",
				       finding.tier, format_percent(finding.loss).text,
				       format_count((uint64_t)found->links).text);
	return finding;
}

void tier_findings(const struct fleet *fleet, const struct background *background, double min_loss,
		   struct arena *arena, findings_t *findings)
{
	for (double below = INFINITY;;) {
		struct lossy_tiers found;
		double worst = 0;

		vec_for_each(stratum, &background->strata)
			if (is_lossy(stratum, min_loss, below))
				worst = MAX(worst, stratum->rate);
		if (worst <= 0)
			return;
		found = collect(background, MAX(worst / TIERS_ALIKE, min_loss), below);
		findings_add(findings, describe_tiers(fleet, &found, arena));
		below = worst / TIERS_ALIKE;
	}
}
