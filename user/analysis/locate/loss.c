// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Finds the lossy parts: the set whose rates best explain every path's count of lost probes, when
 * each part blamed has a price. Parts are added greedily, refitted together, and dropped again
 * once others explain their paths.
 */
#include <math.h>

#include "user/analysis/locate/heap.h"
#include "user/analysis/locate/model.h"

/* The chance of a false finding in a report is below this, by the Chernoff and union bounds. */
#define FALSE_ALARM 0.05
/* From three losses up, a tail is at least this much thinner than Chernoff's bound on it. */
#define CHERNOFF_SLACK 4
#define MIN_PRICE 9.0
#define MAX_ROUNDS 30
#define MIN_REFUSED 1000
/* Half the 95th percentile of chi-squared with one degree of freedom. */
#define DROP_95 1.92
/* Another link is a candidate unless the odds against it are over 20 to 1. */
#define CANDIDATE_DROP 3.0
/* A fault of both directions is then called one-way about once in 10,000. */
#define DIRECTION_DROP 7.0
/* A link is drained only if the odds against the others are over 1,000 to 1. */
#define DRAIN_LEAD 7.0
#define CANDIDATE_SAMPLE 32
/* With more than this many expected back, none coming back is not chance. */
#define PLAUSIBLE_RETURNS 15

/* What one pass over the paths learns about a part. */
struct screening {
	float slope; /* of its likelihood at the margin: only if positive can blaming it gain */
	float lost;
	float expected;
};

static void screen(const struct model *model, struct screening *parts)
{
	struct survival margin = { model->background->least_margin };

	for (uint32_t path = 0; path < model->fleet->paths.count; path++) {
		const struct trial trial = model->trials[path];
		/*
		 * With the margin on a part crossed once. For one crossed more, this
		 * errs on the high side.
		 */
		double pass = trial.pass * survival_of(&margin, 1);
		float slope = (float)(trial.lost * pass / (1 - pass)) - trial.returned;
		float expected = (trial.lost + trial.returned) * (float)(1 - pass);

		for_each_crossing(crossing, model->fleet, path) {
			parts[crossing->id].slope += slope * (float)crossing->weight;
			parts[crossing->id].lost += trial.lost;
			parts[crossing->id].expected += expected;
		}
	}
}

/* Roughly its gain, as if all its paths were one. It only sets the order. */
static double promise(const struct screening *part)
{
	if (part->lost <= part->expected || part->expected <= 0)
		return 0;
	return part->lost * log(part->lost / part->expected) - (part->lost - part->expected);
}

static bool add_links(struct model *model, const struct screening *parts)
{
	AUTO_VEC_FREE heap_t heap = {};
	size_t accepted = 0, refused = 0;

	for (uint32_t part = 0; part < model->fleet->parts.count; part++)
		if (parts[part].slope > 0 && !model->rates[part] &&
		    !part_is_switch(model->fleet, part))
			heap_push(&heap, (struct ranked){ promise(&parts[part]), part });
	/*
	 * Once the suspects are mostly explained by now, screening again is
	 * cheaper than trying each.
	 */
	while (heap.count &&
	       !(accepted && refused > MIN_REFUSED + accepted + model->fleet->parts.count / 32)) {
		uint32_t part = heap_pop(&heap).part;
		struct fit fit = model_fit(model, part);

		if (fit.gain <= model->price) {
			refused++;
			continue;
		}
		if (fit.gain < heap_best(&heap) / 2) {
			heap_push(&heap, (struct ranked){ fit.gain, part });
			continue;
		}
		model_set_rate(model, part, fit.rate);
		accepted++;
	}
	return accepted;
}

/* Refits the blamed parts; then again those that moved enough to matter, and so on. */
static void settle(struct model *model)
{
	AUTO_VEC(uint32_t) moving = {};

	model_tidy(model);
	vec_for_each(part, &model->blamed)
		vec_push(&moving, *part);
	for (int round = 0; round < MAX_ROUNDS && moving.count; round++) {
		size_t kept = 0;

		vec_for_each(part, &moving) {
			double before = model->rates[*part];

			model_refit(model, *part);
			if (fabs(model->rates[*part] - before) > 0.02 * before)
				moving.items[kept++] = *part;
		}
		moving.count = kept;
	}
	model_tidy(model);
}

static bool is_blamed_at_all(const struct model *model, uint32_t part)
{
	for_each_subcomponent(sub, model->fleet, part)
		if (model->rates[sub])
			return true;
	return model->rates[part];
}

/* Every path through a switch crosses two of its links, so a third of them can stand in for it. */
static bool many_blamed(const struct model *model, uint32_t node)
{
	size_t links = 0, blamed = 0;

	for_each_link_of(link, model->fleet, node) {
		links++;
		blamed += is_blamed_at_all(model, *link);
	}
	return blamed >= 2 && 3 * blamed >= links;
}

static bool try_switch(struct model *model, const struct screening *parts, uint32_t part,
		       bool hinted)
{
	return !model->rates[part] &&
	       (hinted || (parts[part].slope > 0 && model_fit(model, part).gain > model->price)) &&
	       model_try_switch(model, part);
}

static bool add_switches(struct model *model, const struct screening *parts)
{
	bool added = false;

	for (uint32_t node = 0; node < model->fleet->nodes.count; node++) {
		uint32_t part = model->fleet->nodes.items[node].part;

		if (part == NONE)
			continue;
		added |= try_switch(model, parts, part,
				    many_blamed(model, node) || is_blamed_at_all(model, part));
		for_each_subcomponent(sub, model->fleet, part)
			added |= try_switch(model, parts, sub, many_blamed(model, node));
	}
	return added;
}

static void replace_by_rivals(struct model *model)
{
	bool replaced = false;

	model_tidy(model);
	for (size_t i = 0, count = model->blamed.count; i < count; i++)
		replaced |= model_try_rivals(model, model->blamed.items[i]);
	if (replaced)
		settle(model);
	else
		model_tidy(model);
}

static void search(struct model *model)
{
	bool added = true;

	for (int round = 0; round < MAX_ROUNDS && added; round++) {
		AUTO_FREE struct screening *parts =
			xcalloc(model->fleet->parts.count, sizeof(*parts));

		screen(model, parts);
		added = add_links(model, parts);
		if (added)
			settle(model);
		if (add_switches(model, parts)) {
			settle(model);
			added = true;
		}
	}
	replace_by_rivals(model);
}

/*
 * A direction or a class is named only where the whole part would explain clearly less. Their
 * gains over the margin will not do for that: the margin weighs twice as much on one direction.
 */
static void prefer_whole_parts(struct model *model)
{
	for (size_t i = 0, count = model->blamed.count; i < count; i++) {
		uint32_t sub = model->blamed.items[i], base = part_base(model->fleet, sub);
		struct fit own, whole;
		double own_gain;

		if (base == sub || model->rates[base])
			continue;
		own = model_fit(model, sub);
		own_gain = profile_gain(&model->profile, own.rate, 0);
		model_set_rate(model, sub, 0);
		whole = model_fit(model, base);
		if (whole.gain > model->price &&
		    profile_gain(&model->profile, whole.rate, 0) > own_gain - DIRECTION_DROP)
			model_set_rate(model, base, whole.rate);
		else
			model_set_rate(model, sub, own.rate);
	}
	settle(model);
}

/* Whether `other` lies on enough of the part's lost probes to be worth fitting in its place. */
static bool shares_losses(const struct model *model, uint32_t part, uint32_t other)
{
	double shared = 0, total = 0;
	int sampled = 0;

	for_each_path_of(user, model->fleet, part) {
		float lost = model->trials[user->id].lost;

		total += lost;
		if (lost && path_crosses(model->fleet, user->id, other))
			shared += lost;
		if (lost && ++sampled == CANDIDATE_SAMPLE)
			break;
	}
	return 4 * shared >= 3 * total;
}

static void find_candidates(struct model *model, double gain, struct cause *cause)
{
	double rate = model->rates[cause->part];
	uint32_t worst = NONE;

	for_each_path_of(user, model->fleet, cause->part)
		if (worst == NONE || model->trials[user->id].lost > model->trials[worst].lost)
			worst = user->id;
	for_each_crossing(other, model->fleet, worst) {
		if (other->id == cause->part)
			vec_push(&cause->parts, other->id);
		if (model->rates[other->id] || part_is_switch(model->fleet, other->id) ||
		    !shares_losses(model, cause->part, other->id))
			continue;
		model_set_rate(model, cause->part, 0);
		if (model_fit(model, other->id).gain > gain - CANDIDATE_DROP)
			vec_push(&cause->parts, other->id);
		model_set_rate(model, cause->part, rate);
	}
	candidates_distinct(model->fleet, cause);
	if (cause->parts.count > 1)
		cause->shape = CAUSE_AMBIGUOUS;
}

static void add_cause(struct model *model, uint32_t part, double min_loss, causes_t *causes)
{
	struct cause cause = { .symptom = SYMPTOM_LOSS, .part = part, .node = NONE };
	bool is_switch = part_is_switch(model->fleet, part);
	struct fit fit = model_fit(model, part);
	double own = is_switch ? 0 : background_of(model->background, part)->rate;

	cause.rate = fit.rate;
	cause.loss = -expm1(-fit.rate - own);
	if (cause.loss < min_loss || !fit.gain)
		return;
	cause.loss_low = -expm1(-profile_bound(&model->profile, fit.rate, 0, DROP_95) - own);
	cause.loss_high =
		-expm1(-profile_bound(&model->profile, fit.rate, 2 * MAX_RATE, DROP_95) - own);
	if (!is_switch)
		find_candidates(model, fit.gain, &cause);
	cause.has_rival =
		cause.shape == CAUSE_PART && model_lead_over_rivals(model, part) < DRAIN_LEAD;
	vec_push(causes, cause);
}

static bool is_host_link(const struct fleet *fleet, uint32_t part)
{
	enum part_kind kind = fleet->parts.items[part].kind;

	return (kind == PART_LINK || kind == PART_DIRECTION) && part_touches_host(fleet, part);
}

/* Adds the hosts that lose on all of their links, and marks those links as dealt with. */
static void add_hosts(struct model *model, double min_loss, bool *done, causes_t *causes)
{
	for (size_t i = 0, count = model->blamed.count; i < count; i++) {
		uint32_t part = model->blamed.items[i];
		struct cause cause;

		if (done[part] || !is_host_link(model->fleet, part) ||
		    !model_try_host(model, part, &cause))
			continue;
		vec_for_each(link, &cause.parts)
			done[*link] = true;
		if (cause.loss >= min_loss)
			vec_push(causes, cause);
		else
			vec_free(&cause.parts);
	}
}

static void add_causes(struct model *model, const struct loss_question *question, causes_t *causes)
{
	AUTO_FREE bool *done = xcalloc(model->fleet->parts.count, sizeof(*done));
	size_t count = model->blamed.count;

	if (question->hosts)
		add_hosts(model, question->min_loss, done, causes);
	for (size_t i = 0; i < count; i++)
		if (!done[model->blamed.items[i]])
			add_cause(model, model->blamed.items[i], question->min_loss, causes);
}

/* Leaving out the paths that lost everything would flatter the parts that they cross. */
static void admit_withheld(struct model *model, const struct loss_question *question)
{
	bool any = false;

	for (size_t i = 0; i < question->withheld_count; i++) {
		const struct fleet_path *path = &model->fleet->paths.items[question->withheld[i]];
		struct trial *trial = &model->trials[question->withheld[i]];

		if (path->state != PATH_UNSTATED ||
		    trial->pass * (double)path->sent > PLAUSIBLE_RETURNS)
			continue;
		trial->lost = (float)path->lost;
		trial->returned = (float)(path->sent - path->lost);
		any = true;
	}
	if (any)
		settle(model);
}

void loss_locate(const struct fleet *fleet, const struct loss_question *question, causes_t *causes)
{
	struct model model = {
		.fleet = fleet,
		.trials = question->trials,
		.rates = xcalloc(fleet->parts.count, sizeof(double)),
		.background = question->background,
		.price = MAX(log((double)fleet->parts.count / FALSE_ALARM / CHERNOFF_SLACK),
			     MIN_PRICE),
	};

	background_apply(fleet, question->background, question->trials);
	search(&model);
	if (fleet->subcomponent_starts)
		prefer_whole_parts(&model);
	admit_withheld(&model, question);
	add_causes(&model, question, causes);
	free(model.rates);
	vec_free(&model.blamed);
	vec_free(&model.profile.terms);
}
