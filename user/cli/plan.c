// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/planner.h"
#include "user/lib/file.h"
#include "user/lib/output/progress.h"
#include "user/lib/output/table.h"
#include "user/model/snapshot.h"

#define FLEET_PATHS_SHOWN 200
#define GAPS_SHOWN 20

static struct {
	const char *topology, *node, *out;
} args;

struct job {
	const struct topology *topology;
	struct planner *planner;
	uint32_t only; /* a host, or NONE */
	struct plan plan;
	size_t hosts, paths, far_leaves;
	bool *crossed; /* by link */
	size_t covered;
};

static void count_plan(struct job *job)
{
	job->hosts++;
	job->paths += job->plan.paths.count;
	vec_for_each(path, &job->plan.paths)
		job->far_leaves += path->far_leaf_count;
	vec_for_each(path, &job->plan.paths)
		for (size_t hop = 0; hop < path->route_len / 2 || hop < path->turn; hop++) {
			uint32_t port =
				path->route[hop] && path->route[hop + 1] ?
					topology_find_port(job->topology, path->route[hop++]) :
					NONE;

			if (port != NONE)
				job->covered += !TAKE(
					job->crossed[job->topology->ports.items[port].link], true);
		}
}

/* Plans the next host after `*node`; false at the end. Start with NONE. */
static bool plan_next(struct job *job, uint32_t *node)
{
	if (*node == NONE)
		progress_begin();
	while (++*node < job->topology->nodes.count)
		if (job->topology->nodes.items[*node].role == ROLE_HOST &&
		    (job->only == NONE || job->only == *node)) {
			if (progress_is_due())
				progress_show("planning: %s hosts done",
					      format_count(job->hosts).text);
			planner_plan(job->planner, *node, &job->plan);
			if (job->only != NONE || args.out)
				planner_add_far_leaves(job->planner, *node, &job->plan);
			count_plan(job);
			return true;
		}
	progress_end();
	return false;
}

/* A node's name is text, never a path. */
static char *file_name_of(const char *node)
{
	AUTO_FREE char *name = xcalloc(strlen(node) + 1, strlen("%2f"));
	char *end = name;

	for (const char *at = node; *at; at++)
		end += sprintf(end,
			       *at == '/' || *at == '%' || (*at == '.' && at == node) ? "%%%02x" :
											"%c",
			       *at);
	return xasprintf("%s/%s.json", args.out, name);
}

static void write_paths(const struct plan *plan, struct json *json)
{
	json_list(json, "paths");
	plan_write_paths(plan, json);
	json_list_end(json);
}

static int save_plan(const struct plan *plan)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	AUTO_FREE char *path = file_name_of(plan->node);
	int err = new_file_open(&file, path);
	struct json json;

	if (err)
		return err;
	json = json_begin(file.stream);
	plan_write_header(plan, &json);
	write_paths(plan, &json);
	json_end(&json);
	return new_file_commit(&file);
}

static int save_plans(struct job *job)
{
	int err = 0;

	if (!strcmp(args.out, "-"))
		return fail_input(
			"--out takes a folder; for one plan on stdout, give --node and --json");
	if (mkdir(args.out, 0777) && errno != EEXIST)
		return fail_errno("cannot create %s", args.out);
	for (uint32_t node = NONE; !err && plan_next(job, &node);)
		err = save_plan(&job->plan);
	return err;
}

typedef const char *(*link_remark)(const struct planner *planner, uint32_t link);

static void write_links(const struct job *job, const char *key, link_remark remark,
			struct json *json)
{
	const struct topology *topology = job->topology;

	json_list(json, key);
	for (uint32_t id = 0; id < topology->links.count; id++) {
		const uint32_t *ends = topology->links.items[id].ends;

		if (!remark(job->planner, id))
			continue;
		json_object(json, NULL);
		json_texts(json, "link",
			   (const char *[]){ port_name(topology, ends[0]),
					     port_name(topology, ends[1]) },
			   2);
		json_text(json, "reason", remark(job->planner, id));
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_sweep(struct planned_sweep sweep, struct json *json)
{
	if (!sweep.duration_ns)
		return;
	json_object(json, "tracing");
	json_count(json, "sweep_ms", sweep.duration_ns / FP_NS_PER_MS);
	json_number(json, "icmp_errors_per_second", sweep.errors_per_second);
	json_object_end(json);
}

static void write_json(struct job *job)
{
	const struct topology *topology = job->topology;
	struct json json = json_begin(stdout);

	json_list(&json, "paths");
	for (uint32_t node = NONE; !args.out && plan_next(job, &node);)
		plan_write_paths(&job->plan, &json);
	json_list_end(&json);
	/* That makes one node's JSON a plan for `attach --plan`. */
	if (job->only != NONE && !args.out)
		plan_write_header(&job->plan, &json);

	json_object(&json, "coverage");
	json_count(&json, "links", topology->links.count);
	json_count(&json, "covered", job->covered);
	write_links(job, "uncovered", planner_gap, &json);
	write_links(job, "indistinct", planner_doubt, &json);
	json_object_end(&json);
	write_sweep(planner_sweep(job->planner), &json);
	json_end(&json);
}

static void print_paths(struct job *job)
{
	struct table table = TABLE("PATH", "DESTINATION", "EVERY");
	size_t shown = 0;

	for (uint32_t node = NONE; plan_next(job, &node);)
		vec_for_each(path, &job->plan.paths) {
			if (job->only == NONE && shown == FLEET_PATHS_SHOWN)
				break;
			table_text(&table, route_text(path->route, path->route_len, path->turn,
						      path->via, &table.arena));
			table_text(&table, format_address(&path->addressing.destination).text);
			if (path->quiet_period)
				table_printf(&table, "%u intervals; %u after a loss",
					     path->quiet_period, path->period);
			else
				table_printf(&table, "%u interval%s", path->period,
					     plural(path->period));
			shown++;
		}
	if (!shown) {
		say("No paths: no host has a peer to probe, or a switch that turns its probes round.");
		return;
	}
	table_print(&table);
	if (shown < job->paths)
		say("And %s more; see them with --node or --json.",
		    format_count(job->paths - shown).text);
	say_blank();
}

static void print_links(const struct job *job, const char *what, link_remark remark)
{
	const struct topology *topology = job->topology;
	size_t count = 0;

	for (uint32_t id = 0; id < topology->links.count; id++)
		if (remark(job->planner, id) && ++count <= GAPS_SHOWN)
			say_in(COLOUR_YELLOW, "%s: %s - %s: %s.", what,
			       port_name(topology, topology->links.items[id].ends[0]),
			       port_name(topology, topology->links.items[id].ends[1]),
			       remark(job->planner, id));
	if (count > GAPS_SHOWN)
		say("And %s more of those; --json lists them all.",
		    format_count(count - GAPS_SHOWN).text);
}

/* The links that routed probes cross get a line of their own. */
static const char *real_gap(const struct planner *planner, uint32_t link)
{
	const char *gap = planner_gap(planner, link);

	return gap && strcmp(gap, GAP_ROUTED) != 0 ? gap : NULL;
}

static void print_sweep(const struct job *job)
{
	struct planned_sweep sweep = planner_sweep(job->planner);
	size_t routed = 0;

	if (!sweep.duration_ns)
		return;
	for (uint32_t link = 0; link < job->topology->links.count; link++)
		routed += planner_gap(job->planner, link) && !real_gap(job->planner, link);
	if (routed)
		say("The switches spread them over %s more.", format_count(routed).text);
	say("The hosts trace every route in %s, and a losing one in half that; the busiest switch sends up to %.0f ICMP errors a second.",
	    format_duration(sweep.duration_ns).text, ceil(sweep.errors_per_second));
}

static void print_coverage(const struct job *job)
{
	const struct topology *topology = job->topology;

	say("%s path%s from %s host%s cross %s of the fabric's %s links.",
	    format_count(job->paths).text, plural(job->paths), format_count(job->hosts).text,
	    plural(job->hosts), format_count(job->covered).text,
	    format_count(topology->links.count).text);
	if (job->far_leaves)
		say("Probes to far leaves take turns at %s more pair%s of spine ports.",
		    format_count(job->far_leaves).text, plural(job->far_leaves));
	print_sweep(job);
	print_links(job, "Not covered", real_gap);
	print_links(job, "Not told apart", planner_doubt);
	if (args.out)
		say("Each host's plan is in %s, for `fabprobe attach --plan`.", args.out);
}

static int run_job(struct job *job, bool json)
{
	int err = planner_new(job->topology, &job->planner);

	if (!err && args.node)
		err = planner_find_host(job->topology, args.node, &job->only);
	if (!err && args.out)
		err = save_plans(job);
	if (err)
		return err;
	if (json) {
		write_json(job);
		return 0;
	}
	if (!args.out)
		print_paths(job);
	print_coverage(job);
	return 0;
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	struct job job = { .only = NONE };
	int err;

	if (!args.topology)
		return fail_input("`fabprobe plan` needs a topology: -t FILE");
	err = topology_load(args.topology, &topology);
	if (err)
		return err;
	job.topology = topology;
	job.crossed = xcalloc(topology->links.count, sizeof(bool));
	err = run_job(&job, call->json);
	planner_free(&job.planner);
	plan_free(&job.plan);
	free(job.crossed);
	return err;
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "only this host's paths"),
	OPTION("out", OPTION_TEXT, &args.out, .argument = "DIR",
	       .help = "write each host's plan there as NAME.json"),
	{},
};

const struct command plan_command = {
	.name = "plan",
	.summary = "show the probe paths for a topology, and which links they cover",
	.options = options,
	.examples = EXAMPLES("fabprobe plan -t fabric.yaml",
			     "fabprobe plan -t fabric.yaml --out plans"),
	.run = run,
};
