// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * ecmp_simulator SEED SHAPE GROUPS LEAVES SPINES HOSTS CORES links|everything WINDOW_S
 *
 * A routed fabric in which 1% of the links are lossy, and the routes change every minute: another
 * 1% of the links between switches are withdrawn, or else every switch also takes a new hash seed.
 * Each host runs the real plan, tracer and collector, and the real analysis is scored as JSON.
 */
#include <math.h>

#include "selftests/support/traced_host.h"
#include "user/analysis/report.h"
#include "user/fabric/generate.h"
#include "user/fabric/plan/planner.h"

#define EPOCH_NS (60 * FP_NS_PER_S)
#define EPOCHS 4
#define SECONDS (EPOCHS * EPOCH_NS / FP_NS_PER_S)
#define LOSSY_SHARE 0.01
#define WITHDRAWN_SHARE 0.01
#define LEAST_LOSS 0.005
#define MOST_LOSS 0.05
#define BACKGROUND_LOSS 1e-6
#define FAR UINT8_MAX

static struct {
	struct topology *topology;
	bool reseeds;
	double *loss; /* by port: of what leaves by it */
	bool *lossy;  /* by link */
	bool *withdrawn[EPOCHS];
	uint8_t **distances[EPOCHS];	 /* by leaf, made when first needed; then by node */
	uint32_t (*errors)[SECONDS + 1]; /* by node */
	uint64_t probes, trace_packets;
} fabric;

/* A path's two legs, in the epoch that they were last worked out for. */
struct cached_path {
	struct true_leg legs[FP_DIRECTIONS];
	uint32_t epoch; /* plus one */
};

struct host_context {
	const struct plan *plan;
	struct cached_path *paths;
};

static bool is_routed_over(uint32_t port, uint32_t epoch)
{
	const struct topology *topology = fabric.topology;

	return !port_is_host(topology, port_peer(topology, port)) &&
	       !fabric.withdrawn[epoch][topology->ports.items[port].link];
}

static const uint8_t *distances_to(uint32_t leaf, uint32_t epoch)
{
	const struct topology *topology = fabric.topology;
	uint8_t *distance = fabric.distances[epoch][leaf];
	AUTO_VEC(uint32_t) queue = {};

	if (distance)
		return distance;
	distance = memset(xcalloc(topology->nodes.count, 1), FAR, topology->nodes.count);
	distance[leaf] = 0;
	vec_push(&queue, leaf);
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = queue.items[head];

		for_each_cabled_port(port, topology, node)
			if (is_routed_over(port, epoch) &&
			    distance[port_peer_node(topology, port)] == FAR)
				distance[*vec_push(&queue, port_peer_node(topology, port))] =
					distance[node] + 1;
	}
	return fabric.distances[epoch][leaf] = distance;
}

/* Plain modulo hashing, so that all of a switch's flows move when one of its next hops goes. */
static uint32_t next_port(uint32_t node, uint32_t to, uint64_t flow, uint32_t epoch)
{
	const struct topology *topology = fabric.topology;
	AUTO_VEC(uint32_t) ports = {};
	const uint8_t *distance;

	if (node == port_peer_node(topology, to))
		return port_peer(topology, to);
	distance = distances_to(port_peer_node(topology, to), epoch);
	for_each_cabled_port(port, topology, node)
		if (is_routed_over(port, epoch) &&
		    distance[port_peer_node(topology, port)] < distance[node])
			vec_push(&ports, port);
	if (!ports.count)
		return NONE;
	return ports.items[fp_mix(fp_mix(flow, node), fabric.reseeds ? epoch : 0) % ports.count];
}

static void route_leg(struct true_leg *leg, uint32_t from, uint32_t to, uint64_t flow,
		      uint32_t epoch)
{
	const struct topology *topology = fabric.topology;
	double reach = 1;

	*leg = (struct true_leg){};
	for (uint32_t port = from; port != NONE && leg->count <= FP_TRACED_HOPS;) {
		uint32_t entered = port_peer(topology, port), node = port_peer_node(topology, port);

		leg->reach[leg->count] = reach *= 1 - fabric.loss[port];
		if (entered == to)
			return;
		leg->answers[leg->count] = *port_address(topology, entered, true);
		leg->switches[leg->count++] = node;
		port = next_port(node, to, flow, epoch);
	}
}

static const struct true_leg *true_leg_of(struct traced_host *host, uint32_t slot,
					  enum fp_direction way)
{
	const struct host_context *context = host->context;
	const struct plan_path *path = &context->plan->paths.items[slot];
	uint32_t epoch = MIN(host->time_ns / EPOCH_NS, EPOCHS - 1), from, to;
	struct cached_path *cached = &context->paths[slot];
	uint64_t flow;

	if (TAKE(cached->epoch, epoch + 1) != epoch + 1) {
		from = topology_find_port(fabric.topology, path->route[0]);
		to = topology_find_port(fabric.topology, path->route[path->turn]);
		flow = fp_mix((uint64_t)from << 32 | to, path->addressing.source_port);
		route_leg(&cached->legs[FP_OUT], from, to, flow, epoch);
		route_leg(&cached->legs[FP_BACK], to, from, ~flow, epoch);
	}
	return &cached->legs[way];
}

static void count_error(struct traced_host *host, uint32_t responder)
{
	fabric.errors[responder][host->time_ns / FP_NS_PER_S]++;
}

/* As often as not, a lossy link loses in one direction only. */
static void break_links(void)
{
	const struct topology *topology = fabric.topology;

	vec_for_each(link, &topology->links) {
		size_t id = link - topology->links.items;
		double loss = LEAST_LOSS * pow(MOST_LOSS / LEAST_LOSS, random_unit());
		uint64_t ways = random_below(4);

		fabric.lossy[id] = random_unit() < LOSSY_SHARE;
		for (uint64_t end = 0; end < 2; end++) {
			fabric.loss[link->ends[end]] = BACKGROUND_LOSS * random_unit();
			if (fabric.lossy[id] && ways != end)
				fabric.loss[link->ends[end]] = ways < 2 ? loss : loss / 2;
		}
		for (size_t epoch = 0; epoch < EPOCHS; epoch++)
			fabric.withdrawn[epoch][id] = !fabric.lossy[id] &&
						      !port_is_host(topology, link->ends[0]) &&
						      random_unit() < WITHDRAWN_SHARE;
	}
}

static void set_up(void)
{
	const struct topology *topology = fabric.topology;

	fabric.loss = xcalloc(topology->ports.count, sizeof(*fabric.loss));
	fabric.lossy = xcalloc(topology->links.count, sizeof(*fabric.lossy));
	fabric.errors = xcalloc(topology->nodes.count, sizeof(*fabric.errors));
	for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
		fabric.withdrawn[epoch] = xcalloc(topology->links.count, sizeof(bool));
		fabric.distances[epoch] = xcalloc(topology->nodes.count, sizeof(uint8_t *));
	}
	break_links();
}

/* All hosts attach in the same instant, which is the worst case for the switches. */
static int run_host(const struct plan *plan, uint64_t end_ns, uint64_t window_ns,
		    struct fleet *fleet)
{
	AUTO_FREE struct cached_path *paths = xcalloc(plan->paths.count, sizeof(*paths));
	struct traced_host host = { .leg = true_leg_of,
				    .on_error = count_error,
				    .context = &(struct host_context){ plan, paths } };
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	int err;

	traced_host_attach(&host, plan);
	traced_host_run_until(&host, end_ns);
	err = snapshot_collect(host.instance, &(struct period){ .window_ns = window_ns },
			       &snapshot);
	instance_close(&host.instance);
	fabric.probes += host.probes;
	fabric.trace_packets += host.trace_packets;
	return err ? err : fleet_add(fleet, &snapshot);
}

struct score {
	size_t lossy, named, blamed_healthy, withdrawn, bypassed, falsely_bypassed, others;
};

static void score_finding(const struct finding *finding, uint32_t epoch, struct score *score)
{
	const struct topology *topology = fabric.topology;
	uint32_t port =
		finding->link.ends[0] ? topology_find_port(topology, finding->link.ends[0]) : NONE;
	uint32_t link = port == NONE ? NONE : topology->ports.items[port].link;

	if (link != NONE && finding->kind == KIND_link_bypassed) {
		/* It takes a sweep to see that a link is back. */
		score->bypassed += fabric.withdrawn[epoch][link];
		score->falsely_bypassed +=
			!fabric.withdrawn[epoch][link] && !fabric.withdrawn[epoch - 1][link];
	} else if (link != NONE && fabric.lossy[link]) {
		score->named++;
	} else if (link != NONE || finding->action == ACTION_DRAIN) {
		score->blamed_healthy++;
		fprintf(stderr, "healthy: %s\n", finding->message);
	} else {
		score->others++;
	}
}

static void write_score(const struct report *report, const struct planner *planner, uint64_t end_ns)
{
	const struct topology *topology = fabric.topology;
	struct json json = json_begin(stdout);
	uint32_t epoch = end_ns / EPOCH_NS, most_errors = 0;
	struct score score = {};
	size_t unprobed = 0;

	for (size_t link = 0; link < topology->links.count; link++) {
		score.lossy += fabric.lossy[link];
		score.withdrawn += fabric.withdrawn[epoch][link];
	}
	vec_for_each(finding, &report->findings)
		score_finding(finding, epoch, &score);
	vec_for_each(unknown, &report->unknown) {
		uint32_t port = topology_find_port(topology, unknown->link.ends[0]);

		unprobed += unknown->unprobed &&
			    !fabric.withdrawn[epoch][topology->ports.items[port].link];
	}
	for (size_t node = 0; node < topology->nodes.count; node++)
		for (size_t second = 0; second <= SECONDS; second++)
			most_errors = MAX(most_errors, fabric.errors[node][second]);
	json_count(&json, "links", topology->links.count);
	json_count(&json, "lossy", score.lossy);
	json_count(&json, "named", score.named);
	json_count(&json, "blamed_healthy", score.blamed_healthy);
	json_count(&json, "withdrawn", score.withdrawn);
	json_count(&json, "bypassed", score.bypassed);
	json_count(&json, "falsely_bypassed", score.falsely_bypassed);
	json_count(&json, "other_findings", score.others);
	json_count(&json, "on_no_route", unprobed);
	json_count(&json, "since_change_ms", end_ns % EPOCH_NS / FP_NS_PER_MS);
	json_count(&json, "sweep_ms", planner_sweep(planner).duration_ns / FP_NS_PER_MS);
	json_count(&json, "most_errors_in_a_second", most_errors);
	/* Every probe is answered, so the hosts send twice as many packets as probes. */
	json_number(&json, "added_packets",
		    (double)fabric.trace_packets / 2 / (double)fabric.probes);
	json_end(&json);
}

static int simulate(uint64_t window_ns)
{
	const struct topology *topology = fabric.topology;
	uint64_t end_ns = (EPOCHS - 1) * EPOCH_NS + random_below(EPOCH_NS);
	AUTO_FLEET struct fleet fleet = { .topology = topology };
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	AUTO_REPORT struct report report = {};
	int err = planner_new(topology, &planner);

	for (uint32_t node = 0; node < topology->nodes.count && !err; node++) {
		if (topology->nodes.items[node].role != ROLE_HOST)
			continue;
		planner_plan(planner, node, &plan);
		err = run_host(&plan, end_ns, window_ns, &fleet);
	}
	if (err)
		return err;
	fleet_finish(&fleet);
	report_make(&fleet,
		    &(struct report_options){ .topology = topology, .min_loss = DEFAULT_MIN_LOSS },
		    &report);
	write_score(&report, planner, end_ns);
	return 0;
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}

int main(int argc, char **argv)
{
	struct shape shape = { .addressing = ADDRESSING_NONE };
	int err;

	if (argc != 10) {
		fputs("usage: ecmp_simulator SEED clos|clos3 GROUPS LEAVES SPINES HOSTS CORES links|everything WINDOW_S\n",
		      stderr);
		return 2;
	}
	random_seed(number(argv[1]));
	shape.kind = strcmp(argv[2], "clos3") != 0 ? SHAPE_CLOS : SHAPE_CLOS3;
	shape.groups = number(argv[3]);
	shape.leaves = number(argv[4]);
	shape.spines = number(argv[5]);
	shape.hosts_per_leaf = number(argv[6]);
	shape.cores = number(argv[7]);
	fabric.reseeds = !strcmp(argv[8], "everything");
	err = topology_generate(&shape, &fabric.topology);
	if (!err) {
		set_up();
		err = simulate(number(argv[9]) * FP_NS_PER_S);
	}
	if (err)
		fprintf(stderr, "%s\n", error_message());
	return err ? 2 : 0;
}
