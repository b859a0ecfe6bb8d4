// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Writes the snapshots that a fabric's hosts would, with every field that they write:
 *
 *	simulate TOPOLOGY [NODE:PORT=LOSS | SWITCH=LOSS]...
 */
#include <string.h>

#include "loader/base/clock.h"
#include "selftests/support/random.h"
#include "selftests/support/sim.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/planner.h"

#define PROBES 10000
#define BACKGROUND 2e-6
#define DELAYED 0.0007

static int add_fault(struct sim *sim, char *fault)
{
	char *name = strsep(&fault, "=");
	uint32_t port = topology_find_port(sim->topology, name),
		 node = topology_find_node(sim->topology, name);
	double loss;

	if (!fault || parse_fraction(fault, &loss) ||
	    (port == NONE ? node == NONE : !port_link(sim->topology, port)))
		return fail_input("%s is not a link or switch of the topology followed by =LOSS",
				  name);
	sim_break(sim,
		  port == NONE ? sim_node_part(sim, node) : sim->topology->ports.items[port].link,
		  loss);
	return 0;
}

static void add_path(struct sim *sim, struct plan_path *planned, struct snapshot *snapshot)
{
	struct snapshot_path *path =
		vec_push(&snapshot->paths, { planned->route, planned->route_len });
	double loss = sim_route_loss(sim, planned->route, planned->route_len);
	uint64_t floor_ns = 2000 * planned->route_len + random_below(1000);
	uint64_t sent = PROBES / planned->period;

	path->destination = arena_strdup(&snapshot->arena,
					 format_address(&planned->addressing.destination).text);
	path->counts = (struct probe_counts){ .sent = sent,
					      .large_sent = sent / 8,
					      .large_lost = random_binomial(sent / 8, loss),
					      .delayed = random_binomial(sent, DELAYED),
					      .variants = sent / FP_VARIANT_PROBES };
	path->counts.lost = path->counts.large_lost + random_binomial(sent - sent / 8, loss);
	path->counts.loss_events = loss == 1 ? 0 : path->counts.lost;
	path->state = loss == 1 ? PATH_DOWN : path->counts.lost > 2 ? PATH_LOSSY : PATH_UP;
	path->dscp = planned->addressing.dscp;
	path->has_dscp = true;
	if (loss < 1) {
		path->hops = path->least_hops = planned->route_len / 2 - 1;
		path->rtt = (struct path_rtt){ sent / 24 + random_below(sent / 100), floor_ns,
					       floor_ns + random_below(50000),
					       floor_ns / 1024 * 1152, floor_ns / 2048 * 4608 };
	}
	if (planned->route_len == 4)
		vec_push(&snapshot->ports, { planned->route[0] });
}

static int simulate(struct sim *sim, char **faults)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	uint64_t time_ms = wall_ns() / FP_NS_PER_MS;
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	CLEANUP(plan_free) struct plan plan = {};
	int err = planner_new(sim->topology, &planner);

	sim_heal(sim, BACKGROUND, BACKGROUND);
	while (*faults && !err)
		err = add_fault(sim, *faults++);
	for (uint32_t node = 0; node < sim->topology->nodes.count && !err; node++) {
		if (sim->topology->nodes.items[node].role != ROLE_HOST)
			continue;
		planner_plan(planner, node, &plan);
		snapshot_reset(&snapshot);
		snapshot.node = plan.node;
		snapshot.time_ms = time_ms;
		snapshot.window_ms = 10000;
		vec_for_each(path, &plan.paths)
			add_path(sim, path, &snapshot);
		snapshot_write(&snapshot, stdout);
	}
	return err;
}

int main(int argc, char **argv)
{
	struct topology *topology = NULL;
	struct sim sim;
	int err = argc > 1 ?
			  topology_load(argv[1], &topology) :
			  fail_input("usage: simulate TOPOLOGY [NODE:PORT=LOSS | SWITCH=LOSS]...");

	if (!err) {
		sim_begin(&sim, topology);
		err = simulate(&sim, argv + 2);
		sim_free(&sim);
	}
	if (err)
		notice("%s", error_message());
	return error_status();
}
