// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A host that drops what it receives looks like a lossy link on each of its ports. */
#include <math.h>

#include "user/analysis/locate/model.h"

/* Heavier loss on every port is a failing adapter, which causes_group() finds. */
#define MAX_HOST_RATE 0.05
/* A host's ports carry different loads, so their rates may differ by this factor. */
#define PORT_SPREAD 1.5

struct host_port {
	uint32_t part;
	double before, own;
	double gain; /* of its own rate, over none */
};

typedef VEC(struct host_port) host_ports_t;

static bool leaves_host(const struct fleet *fleet, uint32_t direction, uint32_t host)
{
	return part_node(fleet, direction, (int)fleet->parts.items[direction].ends[1]) == host;
}

/* Returns the part of `link` that corresponds to `like`: the whole, or the same direction. */
static uint32_t counterpart(const struct fleet *fleet, uint32_t link, uint32_t like, uint32_t host)
{
	for_each_subcomponent(sub, fleet, link)
		if (fleet->parts.items[like].kind == PART_DIRECTION &&
		    fleet->parts.items[sub].kind == PART_DIRECTION &&
		    leaves_host(fleet, sub, host) == leaves_host(fleet, like, host))
			return sub;
	return link;
}

/* Returns whichever part of the link is blamed, if any is. */
static uint32_t part_to_try(const struct model *model, uint32_t link, uint32_t like, uint32_t host)
{
	for_each_subcomponent(sub, model->fleet, link)
		if (model->rates[sub])
			return sub;
	return model->rates[link] ? link : counterpart(model->fleet, link, like, host);
}

/* Returns the rate that the ports have in common, or 0 if separate faults explain them better. */
static double common_rate(struct model *model, host_ports_t *ports)
{
	double lost = 0, exposure = 0, apart = 0, together = -model->price, common;

	vec_for_each(port, ports) {
		model_fit(model, port->part);
		port->own = profile_peak(&model->profile, 0, port->before);
		port->gain = profile_gain(&model->profile, port->own, 0);
		lost += port->own * model->profile.returned;
		exposure += model->profile.returned;
		apart += port->before ? port->gain - model->price : 0;
	}
	common = exposure > 0 ? lost / exposure : 0;
	vec_for_each(port, ports) {
		double allowed = MIN(MAX(port->own, common / PORT_SPREAD), common * PORT_SPREAD);

		/* A port that carried no probe, or lost none, is no evidence against the host. */
		model_fit(model, port->part);
		if (model->profile.lost <= 0)
			return 0;
		together += profile_gain(&model->profile, allowed, 0);
	}
	return together > apart && common < MAX_HOST_RATE ? common : 0;
}

bool model_try_host(struct model *model, uint32_t part, struct cause *cause)
{
	const struct fleet *fleet = model->fleet;
	uint32_t host =
		part_node(fleet, part, fleet->nodes.items[part_node(fleet, part, 0)].tier > 0);
	AUTO_VEC_FREE host_ports_t ports = {};
	double rate, lost = 0;

	for_each_link_of(link, fleet, host) {
		uint32_t own = part_to_try(model, *link, part, host);

		vec_push(&ports, { .part = own, .before = model->rates[own] });
	}
	rate = ports.count > 1 ? common_rate(model, &ports) : 0;
	if (!rate)
		return false;
	*cause = (struct cause){
		.symptom = SYMPTOM_LOSS,
		.shape = CAUSE_HOST,
		.part = part,
		.node = host,
		.rate = rate,
	};
	vec_for_each(port, &ports) {
		model_fit(model, port->part);
		lost += model->profile.lost;
		model_set_rate(model, port->part, rate);
		vec_push(&cause->parts, port->part);
	}
	cause_set_loss(cause, -expm1(-rate), lost);
	return true;
}
