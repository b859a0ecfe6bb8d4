// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Faint loss shows on only the few paths that were followed up. Two such paths, each with a bad
 * link of its own, may share a healthy one, and a greedy search takes that first.
 */
#include <math.h>

#include "user/analysis/locate/model.h"

/* More lossy paths than this share no link by chance. */
#define FEW_PATHS 3

struct rival {
	uint32_t part;
	struct fit fit;
};

/* Returns false if there are more than a few. */
static bool list_lossy_paths(const struct model *model, uint32_t link, id_list_t *paths)
{
	for_each_path_of(user, model->fleet, link) {
		if (model->trials[user->id].lost > 0)
			vec_push(paths, user->id);
		if (paths->count > FEW_PATHS)
			return false;
	}
	return true;
}

static struct rival find_best_rival(struct model *model, uint32_t link, const id_list_t *paths)
{
	const struct fleet *fleet = model->fleet;
	struct rival best = { .part = NONE };

	vec_for_each(path, paths)
		for_each_crossing(other, fleet, *path) {
			struct fit fit;

			if (model->rates[other->id] || part_is_switch(fleet, other->id) ||
			    part_base(fleet, other->id) == part_base(fleet, link))
				continue;
			fit = model_fit(model, other->id);
			if (fit.gain > best.fit.gain)
				best = (struct rival){ other->id, fit };
		}
	return best;
}

/* Blames the best other links in place of this one, and returns how much less they explain. */
static double blame_rivals(struct model *model, uint32_t link, id_list_t *rivals)
{
	AUTO_VEC_FREE id_list_t paths = {};
	double lead;

	if (model->fleet->parts.items[part_base(model->fleet, link)].kind != PART_LINK ||
	    !list_lossy_paths(model, link, &paths))
		return INFINITY;
	lead = model_fit(model, link).gain;
	model_set_rate(model, link, 0);
	while (rivals->count < paths.count) {
		struct rival rival = find_best_rival(model, link, &paths);
		double price = rivals->count ? model->price : 0;

		if (rival.fit.gain <= price)
			break;
		lead -= rival.fit.gain - price;
		model_set_rate(model, rival.part, rival.fit.rate);
		vec_push(rivals, rival.part);
	}
	return lead;
}

static void restore(struct model *model, uint32_t link, double rate, const id_list_t *rivals)
{
	vec_for_each(rival, rivals)
		model_set_rate(model, *rival, 0);
	model_set_rate(model, link, rate);
}

bool model_try_rivals(struct model *model, uint32_t link)
{
	AUTO_VEC_FREE id_list_t rivals = {};
	double rate = model->rates[link];

	if (blame_rivals(model, link, &rivals) < 0 && rivals.count > 1)
		return true;
	restore(model, link, rate, &rivals);
	return false;
}

double model_lead_over_rivals(struct model *model, uint32_t link)
{
	AUTO_VEC_FREE id_list_t rivals = {};
	double rate = model->rates[link], lead = blame_rivals(model, link, &rivals);

	restore(model, link, rate, &rivals);
	return lead;
}
