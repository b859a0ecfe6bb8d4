// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/model.h"

#include <math.h>

/* However clean the fabric, a probe or two lost is never a finding. */
#define MIN_LOST 3
#define SWITCH_ROUNDS 8

struct fit model_fit(struct model *model, uint32_t part)
{
	double margin = background_of(model->background, part)->margin;
	struct fit fit = {};

	profile_gather(&model->profile, model->fleet, model->trials, part, model->rates[part]);
	if (model->profile.lost < MIN_LOST)
		return fit;
	fit.rate = profile_peak(&model->profile, margin, model->rates[part]);
	if (fit.rate > margin)
		fit.gain = profile_gain(&model->profile, fit.rate, margin);
	return fit;
}

void model_set_rate(struct model *model, uint32_t part, double rate)
{
	struct survival change = { rate - model->rates[part] };

	if (!change.rate)
		return;
	if (!model->rates[part])
		vec_push(&model->blamed, part);
	for_each_path_of(user, model->fleet, part)
		model->trials[user->id].pass *= survival_of(&change, user->weight);
	model->rates[part] = rate;
}

struct fit model_refit(struct model *model, uint32_t part)
{
	struct fit fit = model_fit(model, part);

	model_set_rate(model, part, fit.gain > model->price ? fit.rate : 0);
	return fit;
}

void model_tidy(struct model *model)
{
	size_t kept = 0;

	vec_sort(&model->blamed, compare_u32);
	vec_for_each(part, &model->blamed)
		if (model->rates[*part] && (!kept || model->blamed.items[kept - 1] != *part))
			model->blamed.items[kept++] = *part;
	model->blamed.count = kept;
}

struct switch_link {
	double alone; /* the rate it would have if it had to explain its paths by itself */
	double before;
	uint32_t part;
};

static int by_rate_alone(const void *a, const void *b)
{
	return COMPARE(((const struct switch_link *)a)->alone,
		       ((const struct switch_link *)b)->alone);
}

typedef VEC(struct switch_link) rivals_t;

static void add_rivals(const struct model *model, uint32_t base, uint32_t except, rivals_t *rivals)
{
	if (base != except && (model->rates[base] || !part_is_switch(model->fleet, base)))
		vec_push(rivals, { .before = model->rates[base], .part = base });
	for_each_subcomponent(sub, model->fleet, base)
		if (sub != except && model->rates[sub])
			vec_push(rivals, { .before = model->rates[sub], .part = sub });
}

/*
 * The log-likelihood of the switch's paths, less the price of `part` and its rivals
 * where they are blamed.
 */
static double switch_score(const struct model *model, uint32_t part, const rivals_t *rivals)
{
	double score = model->rates[part] ? -model->price : 0;

	vec_for_each(rival, rivals)
		score -= model->rates[rival->part] ? model->price : 0;
	for_each_path_of(user, model->fleet, part_base(model->fleet, part)) {
		const struct trial *trial = &model->trials[user->id];

		if (trial->lost)
			score += trial->lost * log(MAX(1 - trial->pass, 1e-12));
		if (trial->returned)
			score += trial->returned * log(trial->pass);
	}
	return score;
}

bool model_try_switch(struct model *model, uint32_t part)
{
	AUTO_VEC_FREE rivals_t links = {};
	double before, common;

	for_each_link_of(link, model->fleet, part_node(model->fleet, part, 0))
		add_rivals(model, *link, part, &links);
	if (links.count < 2)
		return false;
	add_rivals(model, part_base(model->fleet, part), part, &links);
	before = switch_score(model, part, &links);
	/*
	 * Links that fit perfectly leave the switch nothing to gain, so they keep
	 * only what stands out.
	 */
	vec_for_each(link, &links)
		model_set_rate(model, link->part, 0);
	vec_for_each(link, &links)
		link->alone = model_fit(model, link->part).rate;
	vec_sort(&links, by_rate_alone);
	common = links.items[links.count / 2].alone;
	vec_for_each(link, &links)
		if (link->before && link->alone > 3 * common &&
		    !part_is_switch(model->fleet, link->part))
			model_set_rate(model, link->part, link->alone - common);
	for (int round = 0; round < SWITCH_ROUNDS; round++) {
		double rate = model->rates[part];

		if (fabs(model_refit(model, part).rate - rate) < 0.01 * rate)
			break;
		vec_for_each(link, &links)
			if (link->before)
				model_refit(model, link->part);
	}
	/* By a clear margin, since a link is the likelier fault. */
	if (model->rates[part] && switch_score(model, part, &links) > before + 1)
		return true;

	model_set_rate(model, part, 0);
	vec_for_each(link, &links)
		model_set_rate(model, link->part, link->before);
	return false;
}
