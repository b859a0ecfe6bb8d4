// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/repair.h"

/* Three bad links among ports this near each other share a cable, a retimer or a card. */
#define NEAR_PORTS 3
#define LEAST_NEIGHBOURS 2

/* What one end of the link shows. */
struct side {
	uint32_t port; /* or NONE */
	const char *name;
	bool noisy, weak_laser, dim, dazzled, hot, copper;
	bool light_known;
};

static bool is_noisy(const struct reception *receptions, uint32_t port)
{
	return port != NONE && receptions[port].noisy && receptions[port].grade >= GRADE_DOUBTFUL;
}

enum scrutiny scrutiny_of(const struct link_graph *graph, const struct reception *receptions,
			  uint32_t port, enum fp_gauge gauge)
{
	/* A bent fibre dims both directions, though only one may have errors. */
	bool matters = is_noisy(receptions, graph_port(graph, port)->peer) ||
		       (gauge == FP_GAUGE_RX && is_noisy(receptions, port));

	return matters ? SCRUTINY_WITH_ERRORS : SCRUTINY_ALONE;
}

/* Light that has no yardstick could be low on every lane, and is not known to be good. */
static bool is_light_known(const struct link_end *end)
{
	const struct fp_light *light = &end->light;
	bool has_past = false;

	for (size_t lane = 0; lane < FP_LANES; lane++)
		has_past |= light->first[FP_GAUGE_RX][lane] != 0;
	/* Our metrics leave out the lanes of a module that its node has found in line. */
	if (!light_lane_count(light))
		return end->weakest_rx_nw;
	return light_weakest_rx_nw(light) && (has_past || light_has_thresholds(light, FP_GAUGE_RX));
}

static struct side side_of(const struct link_graph *graph, const struct reception *receptions,
			   uint32_t port)
{
	const struct link_end *end = graph_end(graph, port);
	struct side side = { port, port == NONE ? "the far end" : graph_port(graph, port)->name,
			     .noisy = is_noisy(receptions, port) };

	for (enum fp_gauge gauge = 0; end && gauge < FP_GAUGES; gauge++) {
		struct lane_fault fault = light_judge(&end->light, gauge,
						      scrutiny_of(graph, receptions, port, gauge));

		if (!fault.against)
			continue;
		if (gauge != FP_GAUGE_RX)
			side.weak_laser = true;
		else if (fault.value < fault.reference)
			side.dim = true;
		else
			side.dazzled = true;
	}
	side.hot = end && light_is_hot(&end->light);
	side.copper = end && end->copper;
	side.light_known = end && is_light_known(end);
	return side;
}

static bool errs_in_good_light(const struct link_graph *graph, const struct reception *receptions,
			       uint32_t port)
{
	uint32_t peer = graph_port(graph, port)->peer;
	struct side near, far;

	if (!is_noisy(receptions, port) && !is_noisy(receptions, peer))
		return false;
	near = side_of(graph, receptions, port);
	far = side_of(graph, receptions, peer);
	return !(near.weak_laser || near.dim || far.weak_laser || far.dim);
}

static bool share_a_module(const struct link_end *one, const struct link_end *other)
{
	return one && other && one->serial && other->serial && !strcmp(one->serial, other->serial);
}

static bool neighbours_err(const struct link_graph *graph, const struct reception *receptions,
			   uint32_t port)
{
	const uint32_t *own = NULL;
	size_t count = 0;
	uint32_t node;

	if (port == NONE)
		return false;
	node = graph_port(graph, port)->node;
	for_each_port_of(each, graph, node)
		if (*each == port)
			own = each;
	for_each_port_of(each, graph, node) {
		if (each == own || !errs_in_good_light(graph, receptions, *each))
			continue;
		if (share_a_module(graph_end(graph, port), graph_end(graph, *each)))
			return true;
		count += labs(each - own) <= NEAR_PORTS;
	}
	return count >= LEAST_NEIGHBOURS && !graph_owner(graph, port)->is_host;
}

#define ADVICE(its_repair, its_port, ...) \
	((struct advice){ its_repair, its_port, arena_printf(graph->arena, __VA_ARGS__) })

/* `near` is the end with errors, if only one has them. */
static struct advice advise_in_good_light(const struct link_graph *graph,
					  const struct reception *receptions,
					  const struct side *near, const struct side *far)
{
	const struct side *sides[] = { near, far };

	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		if (sides[i]->hot)
			return ADVICE(
				REPAIR_UNKNOWN, NONE,
				"check the airflow at %s, and replace its module if it stays hot",
				sides[i]->name);
		if (sides[i]->dazzled)
			return ADVICE(REPAIR_UNKNOWN, NONE,
				      "check that the module in %s is meant for so short a fibre",
				      sides[!i]->name);
		if (near->noisy && neighbours_err(graph, receptions, sides[i]->port))
			return ADVICE(
				REPAIR_REPLACE_SHARED_PART, sides[i]->port,
				"replace what %s shares with the bad links beside it: the breakout cable or module, or else the card",
				sides[i]->name);
	}
	if (near->noisy && far->noisy)
		return ADVICE(REPAIR_REPLACE_CABLE, NONE,
			      "replace the cable: both directions have errors");
	if (!near->noisy)
		return ADVICE(REPAIR_UNKNOWN, NONE,
			      "unless its ports were being reconfigured, reseat both its ends");
	if (near->copper || far->copper)
		return ADVICE(
			REPAIR_RESEAT_MODULE, near->port,
			"reseat the copper cable in %s, and replace it if that was done lately",
			near->name);
	if (near->light_known && far->light_known)
		return ADVICE(
			REPAIR_RESEAT_MODULE, near->port,
			"reseat the module in %s, and replace it if that was done lately: the light is good at both ends",
			near->name);
	return ADVICE(
		REPAIR_UNKNOWN, NONE,
		"%s the module in %s; the light at %s is not known, so the part is not either",
		near->light_known ? "reseat" : "clean and reseat", near->name,
		near->light_known ? far->name : near->name);
}

/* `near` receives too little. */
static struct advice advise_in_dim_light(const struct link_graph *graph, const struct side *near,
					 const struct side *far)
{
	if (far->dim)
		return ADVICE(
			REPAIR_REPLACE_CABLE, NONE,
			"replace the cable: both ends send enough light, and receive too little");
	if (near->noisy && far->noisy)
		return ADVICE(REPAIR_REPLACE_CABLE, NONE,
			      "replace the cable: both directions have errors");
	if (far->light_known)
		return ADVICE(
			REPAIR_CLEAN_CONNECTOR, near->port,
			"clean the connectors of the fibre that %s receives on, at that end first",
			near->name);
	return ADVICE(
		REPAIR_UNKNOWN, NONE,
		"clean the connector at %s first; the light at %s is not known, so its laser or the cable may be the cause",
		near->name, far->name);
}

struct advice repair_advise(const struct link_graph *graph, const struct reception *receptions,
			    uint32_t port)
{
	struct side sides[2] = { side_of(graph, receptions, port),
				 side_of(graph, receptions, graph_port(graph, port)->peer) };
	bool swap = sides[1].noisy && !sides[0].noisy;
	const struct side *near = &sides[swap], *far = &sides[!swap];
	const struct side *weak = far->weak_laser ? far : near;

	if (weak->weak_laser)
		return ADVICE(REPAIR_REPLACE_MODULE, weak->port,
			      "replace the module in %s: its laser is out of line", weak->name);
	if (near->dim)
		return advise_in_dim_light(graph, near, far);
	if (far->dim)
		return advise_in_dim_light(graph, far, near);
	return advise_in_good_light(graph, receptions, near, far);
}
