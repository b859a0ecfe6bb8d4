// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Tiers are learnt from the hosts upwards, each from the paths that go no higher, less what the
 * tiers below account for. A plane with too few such paths takes the rate of all planes together.
 */
#include "user/analysis/locate/background.h"

#include <math.h>

#include "user/analysis/locate/estimate.h"
#include "user/analysis/locate/margin.h"

/* With fewer, a fault or two would be most of the tier. */
#define MIN_PATHS 12
#define MAX_SAMPLE 200000
#define MIN_LOST_UNDER_UPLINKS 6
/* A node stands out beyond so many times what the others predict, and this much chance. */
#define NODE_RATES 4
#define NODE_DEVIATIONS 5
/* With less of the tier's losses it cannot raise the rate enough to hide. */
#define NODE_LEAST_SHARE 0.25

/* All the paths are counted, but the losses only of those that do not stand out. */
struct tally {
	size_t paths;
	double lost, lower, crossings;
};

struct learner {
	const struct fleet *fleet;
	struct background *background;
	VEC(struct sample) samples;
	bool *lossy_ports;     /* by port: its own link stands out, so all of its paths do */
	struct tally *tallies; /* by node */
	id_list_t tallied;     /* the nodes that have one */
	id_list_t top_nodes;
};

static enum link_tier tier_of(const struct fleet *fleet, uint32_t part)
{
	const struct fleet_node *nodes = fleet->nodes.items;
	uint8_t lower =
		MIN(nodes[part_node(fleet, part, 0)].tier, nodes[part_node(fleet, part, 1)].tier);

	if (fleet->parts.items[part].kind == PART_SEGMENT)
		return TIER_SEGMENT;
	return MIN(lower, TIER_UPPER_LINK);
}

static void assign_strata(const struct fleet *fleet, struct background *background)
{
	AUTO_FREE uint32_t *ends = xcalloc(fleet->nodes.count, sizeof(*ends));

	background->stratum_of = xcalloc(fleet->parts.count, sizeof(*background->stratum_of));
	for (uint32_t part = 0; part < fleet->parts.count; part++) {
		uint32_t node = part_node(fleet, part, 0), plane;

		if (part_base(fleet, part) != part)
			continue;
		if (!fleet->nodes.items[node].tier)
			node = part_node(fleet, part, 1);
		plane = fleet->nodes.items[node].plane;
		if (!ends[plane]) {
			for (int tier = 0; tier < LINK_TIERS; tier++)
				vec_push(&background->strata, { .example = plane });
			ends[plane] = background->strata.count;
		}
		background->stratum_of[part] = ends[plane] - LINK_TIERS + tier_of(fleet, part);
		background->strata.items[background->stratum_of[part]].links +=
			!part_is_switch(fleet, part);
	}
}

/* Links and unknown segments have a background; switches and sub-components add none. */
static bool has_background(const struct fleet *fleet, uint32_t part)
{
	return fleet->parts.items[part].kind == PART_LINK ||
	       fleet->parts.items[part].kind == PART_SEGMENT;
}

static void add_sample(struct learner *learner, uint32_t path, const struct trial *trial)
{
	struct sample sample = { .path = path, .stratum = NONE };

	for_each_crossing(crossing, learner->fleet, path) {
		uint32_t stratum = learner->background->stratum_of[crossing->id];

		if (!has_background(learner->fleet, crossing->id))
			continue;
		sample.weights[stratum % LINK_TIERS] += crossing->weight;
		if (sample.stratum == NONE || stratum % LINK_TIERS > sample.stratum % LINK_TIERS)
			sample.stratum = stratum;
	}
	sample.probes = trial->lost + trial->returned;
	if (sample.stratum == NONE || sample.probes <= 0)
		return;
	sample.lost = -sample.probes * log1p(-trial->lost / (sample.probes + 1));
	learner->background->strata.items[sample.stratum].separate = true;
	vec_push(&learner->samples, sample);
}

static int by_tier_and_plane(const void *first, const void *second)
{
	const struct sample *a = first, *b = second;

	if (a->stratum % LINK_TIERS != b->stratum % LINK_TIERS)
		return COMPARE(a->stratum % LINK_TIERS, b->stratum % LINK_TIERS);
	return COMPARE(a->stratum, b->stratum);
}

/* A lower tier that no path crosses alone cannot be told from this one, and shares its rate. */
static void subtract_lower_tiers(const struct background *background, struct sample *sample)
{
	enum link_tier top = sample->stratum % LINK_TIERS;
	const struct stratum *strata = &background->strata.items[sample->stratum - top];

	for (enum link_tier tier = 0; tier <= top; tier++) {
		double crossings = sample->probes * sample->weights[tier] / WEIGHT_WHOLE;

		if (tier == top || !strata[tier].separate) {
			sample->crossings += crossings;
			continue;
		}
		sample->lower += crossings * strata[tier].rate;
		sample->lower_variance += crossings * sample->probes * strata[tier].variance;
	}
}

static void tally_add(struct tally *tally, const struct sample *sample, double rate)
{
	tally->paths++;
	if (sample_stands_out(sample, rate))
		return;
	tally->lost += sample->lost;
	tally->lower += sample->lower;
	tally->crossings += sample->crossings;
}

/* Lists the nodes at the ends of the path's top links. */
static const id_list_t *top_nodes(struct learner *learner, const struct sample *sample)
{
	const struct fleet *fleet = learner->fleet;
	uint32_t previous = NONE;

	learner->top_nodes.count = 0;
	for_each_crossing(crossing, fleet, sample->path) {
		if (!has_background(fleet, crossing->id) ||
		    learner->background->stratum_of[crossing->id] != sample->stratum)
			continue;
		for (int end = 0; end < 2; end++) {
			uint32_t node = part_node(fleet, crossing->id, end);

			if (previous == NONE || (node != part_node(fleet, previous, 0) &&
						 node != part_node(fleet, previous, 1)))
				vec_push(&learner->top_nodes, node);
		}
		previous = crossing->id;
	}
	return &learner->top_nodes;
}

/* Forgets the last tallies, and counts the paths at their top nodes. Returns the sum of all. */
static struct tally tally_by_node(struct learner *learner, const struct sample *samples,
				  size_t count, double rate)
{
	struct tally all = {};

	vec_for_each(node, &learner->tallied)
		learner->tallies[*node] = (struct tally){};
	learner->tallied.count = 0;
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		const id_list_t *nodes = top_nodes(learner, sample);

		tally_add(&all, sample, rate);
		vec_for_each(node, nodes) {
			if (!learner->tallies[*node].paths)
				vec_push(&learner->tallied, *node);
			tally_add(&learner->tallies[*node], sample, rate);
		}
	}
	return all;
}

/* Where most of the paths cross one switch or host, its fault would pass for the background. */
static bool is_dominated(const struct learner *learner, const struct tally *all)
{
	vec_for_each(node, &learner->tallied)
		if (4 * learner->tallies[*node].paths > 3 * all->paths)
			return true;
	return false;
}

/* Returns the tallied node whose paths together lose far more than the others do, or NONE. */
static uint32_t find_lossy_node(const struct learner *learner, const struct tally *all)
{
	uint32_t worst = NONE;
	double most = 0;

	vec_for_each(node, &learner->tallied) {
		const struct tally *own = &learner->tallies[*node];
		double others = MAX(all->lost - own->lost - (all->lower - own->lower), 0) + 1;
		double expected = own->lower +
				  others * own->crossings / MAX(all->crossings - own->crossings, 1);
		double excess =
			own->lost - NODE_RATES * expected - NODE_DEVIATIONS * sqrt(expected + 1);

		if (excess > most && own->lost >= NODE_LEAST_SHARE * all->lost) {
			most = excess;
			worst = *node;
		}
	}
	return worst;
}

static struct stratum estimate_without(struct learner *learner, const struct sample *samples,
				       size_t count, uint32_t left_out)
{
	AUTO_VEC(struct sample) others = {};

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		const id_list_t *nodes = top_nodes(learner, sample);
		bool crosses = false;

		vec_for_each(node, nodes)
			crosses |= *node == left_out;
		if (!crosses)
			vec_push(&others, *sample);
	}
	return stratum_estimate(others.items, others.count);
}

/*
 * Returns false if the paths cannot tell. A switch may lose too little for any one of its paths to
 * stand out, and yet raise the rate and its spread enough to hide behind them; so it is left out.
 */
static bool learn_rate(struct learner *learner, const struct sample *samples, size_t count,
		       struct stratum *found)
{
	struct tally all;
	uint32_t lossy;

	if (count < MIN_PATHS)
		return false;
	*found = stratum_estimate(samples, count);
	all = tally_by_node(learner, samples, count, found->rate);
	if (is_dominated(learner, &all))
		return false;
	lossy = find_lossy_node(learner, &all);
	if (lossy != NONE)
		*found = estimate_without(learner, samples, count, lossy);
	return true;
}

static void set_rate(struct background *background, uint32_t id, const struct stratum *found)
{
	struct stratum *strata = &background->strata.items[id - id % LINK_TIERS];

	for (enum link_tier tier = 0; tier <= id % LINK_TIERS; tier++) {
		if (tier != id % LINK_TIERS && strata[tier].separate)
			continue;
		strata[tier].rate = found->rate;
		strata[tier].variance = found->variance;
		strata[tier].lost = found->lost;
		strata[tier].crossings = found->crossings;
		strata[tier].significant = found->significant;
		strata[tier].borrowed = tier != id % LINK_TIERS;
	}
}

/* Moves the samples that are fit to learn from to the front, and returns their number. */
static size_t keep_usable(struct learner *learner, struct sample *samples, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t port = learner->fleet->paths.items[samples[i].path].port;

		if (port != NONE && learner->lossy_ports[port])
			continue;
		samples[kept] = samples[i];
		subtract_lower_tiers(learner->background, &samples[kept++]);
	}
	return kept;
}

static void learn_tier(struct learner *learner, struct sample *samples, size_t count)
{
	struct background *background = learner->background;
	enum link_tier tier = samples->stratum % LINK_TIERS;
	struct stratum found;

	count = keep_usable(learner, samples, count);
	if (learn_rate(learner, samples, count, &found))
		for (uint32_t id = tier; id < background->strata.count; id += LINK_TIERS)
			set_rate(background, id, &found);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && samples[end].stratum == samples[first].stratum)
			end++;
		if (learn_rate(learner, samples + first, end - first, &found))
			set_rate(background, samples[first].stratum, &found);
	}
	/* The lower tiers that shared this rate have one now, for higher tiers to subtract. */
	for (uint32_t id = 0; id < background->strata.count; id++)
		if (id % LINK_TIERS < tier)
			background->strata.items[id].separate |=
				background->strata.items[id - id % LINK_TIERS + tier].separate;
	for (size_t i = 0; i < count && tier == TIER_HOST_LINK; i++) {
		uint32_t port = learner->fleet->paths.items[samples[i].path].port;

		if (port != NONE &&
		    sample_stands_out(&samples[i],
				      background->strata.items[samples[i].stratum].rate))
			learner->lossy_ports[port] = true;
	}
}

/* Under lossy uplinks it takes fewer losses to believe that the host links lose about as much. */
static void join_host_links_to_uplinks(struct background *background)
{
	for (size_t first = 0; first < background->strata.count; first += LINK_TIERS) {
		struct stratum *hosts = &background->strata.items[first + TIER_HOST_LINK];
		const struct stratum *uplinks = &background->strata.items[first + TIER_UPLINK];

		hosts->significant |= uplinks->significant &&
				      hosts->lost >= MIN_LOST_UNDER_UPLINKS &&
				      TIERS_ALIKE * hosts->rate >= uplinks->rate;
	}
}

/* Returns how many probes cross the usual link, out and back. */
static double crossings_per_link(const struct learner *learner)
{
	double crossings = 0, links = 0;

	vec_for_each(sample, &learner->samples)
		crossings += sample->probes * learner->fleet->paths.items[sample->path].link_weight;
	vec_for_each(stratum, &learner->background->strata)
		links += stratum->links;
	if (!learner->samples.count)
		return 0;
	return crossings / WEIGHT_WHOLE / links * (double)learner->fleet->paths.count /
	       (double)learner->samples.count;
}

void background_learn(const struct fleet *fleet, const struct trial *trials, double min_loss,
		      struct background *background)
{
	/* The stride is odd, so as not to fall into step with the order of a node's paths. */
	size_t stride = fleet->paths.count / MAX_SAMPLE | 1;
	struct learner learner = {
		.fleet = fleet,
		.background = background,
		.lossy_ports = xcalloc(fleet->ports.count, sizeof(bool)),
		.tallies = xcalloc(fleet->nodes.count, sizeof(struct tally)),
	};

	*background = (struct background){};
	assign_strata(fleet, background);
	for (size_t path = 0; path < fleet->paths.count;
	     path += stride + (stride > 1 && learner.samples.count % 2))
		add_sample(&learner, path, &trials[path]);
	vec_sort(&learner.samples, by_tier_and_plane);
	for (size_t first = 0, end = 0; first < learner.samples.count; first = end) {
		struct sample *samples = learner.samples.items;

		while (end < learner.samples.count &&
		       samples[end].stratum % LINK_TIERS == samples[first].stratum % LINK_TIERS)
			end++;
		learn_tier(&learner, samples + first, end - first);
	}
	join_host_links_to_uplinks(background);
	background_set_margins(fleet, crossings_per_link(&learner), min_loss, background);
	vec_free(&learner.samples);
	free(learner.lossy_ports);
	free(learner.tallies);
	vec_free(&learner.tallied);
	vec_free(&learner.top_nodes);
}

/*
 * Where healthy links differ, a path's count varies by more than chance, and more probes say no
 * more about a fault. Dividing its counts by that dispersion makes the likelihood allow for it.
 */
static void weigh_down(struct trial *trial, double rate, double variance)
{
	double probes = trial->lost + trial->returned;
	double dispersion = 1 + probes * probes * variance / MAX(probes * rate, trial->lost);

	trial->lost /= (float)dispersion;
	trial->returned /= (float)dispersion;
}

void background_apply(const struct fleet *fleet, const struct background *background,
		      struct trial *trials)
{
	double last_rate = 0, pass = 1;

	for (uint32_t path = 0; path < fleet->paths.count; path++) {
		double rate = 0, variance = 0;

		for_each_crossing(crossing, fleet, path) {
			const struct stratum *stratum = background_of(background, crossing->id);

			if (!has_background(fleet, crossing->id))
				continue;
			rate += MAX(stratum->rate, LEAST_BACKGROUND) * crossing->weight /
				WEIGHT_WHOLE;
			variance += stratum->variance * crossing->weight / WEIGHT_WHOLE;
		}
		rate = MAX(rate, LEAST_BACKGROUND);
		if (rate != last_rate)
			pass = exp(-rate);
		last_rate = rate;
		trials[path].pass = pass;
		if (variance > 0 && trials[path].lost + trials[path].returned > 0)
			weigh_down(&trials[path], rate, variance);
	}
}

double background_mean(const struct background *background)
{
	double sum = 0, links = 0;

	vec_for_each(stratum, &background->strata) {
		sum += stratum->rate * stratum->links;
		links += stratum->links;
	}
	return links > 0 ? -expm1(-sum / links) : 0;
}

void background_free(struct background *background)
{
	vec_free(&background->strata);
	free(TAKE(background->stratum_of, NULL));
}
