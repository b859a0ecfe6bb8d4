// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/drain.h"

#include "loader/base/clock.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/fabric/import/import.h"
#include "user/lib/moment.h"
#include "user/lib/output/table.h"
#include "user/render/json/incident.h"
#include "user/render/text/incident.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/incidents.h"
#include "user/tools/journal/journal.h"

#define LOSSES_SHOWN 10
#define JOBS_SHOWN 20

static struct {
	const char *topology, *db, *reason;
	uint64_t duration_ns, at_ms;
	double min_share;
	bool dry_run, force;
} args = { .duration_ns = 4 * 3600ULL * FP_NS_PER_S, .min_share = DEFAULT_MIN_SHARE };

static bool goes_ahead(const struct drain_assessment *assessment)
{
	return assessment->effect.safe || args.force;
}

/*
 * The check and the record are one transaction, so that two drains cannot both take the same slack.
 */
static int assess_and_record(const struct drain *drain, struct drain_assessment *assessment)
{
	AUTO_DATABASE struct database *journal = NULL;
	CLEANUP(drains_free) struct drains others = {};
	CLEANUP(drains_free) struct drains part = {};
	int err = journal_open(args.db, args.dry_run ? JOURNAL_READ : JOURNAL_WRITE, &journal);

	if (err)
		return err;
	if (journal) {
		drains_load(journal, drain->from_ms, drain->until_ms, &others);
		incidents_list_down(journal, &others.names);
	}
	drains_add(&part, drain);
	capacity_assess(assessment->topology, &others.names, &part.names, args.min_share,
			&assessment->effect);
	if (args.dry_run || !goes_ahead(assessment))
		return journal ? database_status(journal) : 0;
	drain_begin(journal, drain);
	return database_commit(journal);
}

static void write_json(const struct drain *drain, const struct drain_assessment *assessment)
{
	struct json json = json_begin(stdout);

	drain_write_fields(drain, &json);
	json_bool(&json, "safe", assessment->effect.safe);
	json_bool(&json, "drained", goes_ahead(assessment) && !args.dry_run);
	json_number(&json, "min_share", args.min_share);
	json_list(&json, "capacity");
	vec_for_each(loss, &assessment->effect.losses) {
		json_object(&json, NULL);
		json_text(&json, "node", node_name(assessment->topology, loss->node));
		json_number(&json, "share_before", loss->share_before);
		json_number(&json, "share", loss->share);
		json_bool(&json, "too_low", loss->too_low);
		json_object_end(&json);
	}
	json_list_end(&json);
	if (assessment->jobs_known)
		json_texts(&json, "jobs", assessment->jobs.texts.items,
			   assessment->jobs.texts.count);
	json_end(&json);
}

static void print_cost(const struct drain_assessment *assessment, struct arena *arena)
{
	struct table table = TABLE(">CAPACITY NOW", ">LEFT", "NODE");
	const struct drain_effect *effect = &assessment->effect;
	size_t jobs = assessment->jobs.texts.count;
	const char *list = "";

	for (size_t i = 0; i < MIN(effect->losses.count, LOSSES_SHOWN); i++) {
		const struct capacity_loss *loss = &effect->losses.items[i];

		table_text(&table, format_percent(loss->share_before).text);
		table_text(&table, format_percent(loss->share).text);
		table_colour(&table, loss->too_low ? COLOUR_RED : COLOUR_NONE);
		table_text(&table, node_name(assessment->topology, loss->node));
	}
	table_print(&table);
	if (effect->losses.count > LOSSES_SHOWN)
		say("And %s nodes that keep no less; --json lists them all.",
		    format_count(effect->losses.count - LOSSES_SHOWN).text);
	for (size_t i = 0; i < MIN(jobs, JOBS_SHOWN); i++)
		list = arena_printf(arena, "%s%s %s", list, i ? "," : ":",
				    names_text(&assessment->jobs, i));
	if (assessment->jobs_known)
		say("It takes capacity from %s running job%s%s%s.",
		    jobs ? format_count(jobs).text : "no", plural(jobs), list,
		    jobs > JOBS_SHOWN ? " and more" : "");
}

static void print_text(const struct drain *drain, const struct drain_assessment *assessment)
{
	CLEANUP(arena_free) struct arena arena = {};
	const char *place = drain_place(drain, &arena);

	if (assessment->effect.losses.count)
		print_cost(assessment, &arena);
	else
		say("It takes no capacity that is still in service.");
	if (!goes_ahead(assessment))
		say_in(COLOUR_RED,
		       "%s is not drained: %s, and must keep %s. --force overrides this.", place,
		       drain_worst_text(assessment->topology, &assessment->effect, &arena),
		       format_percent(args.min_share).text);
	else if (args.dry_run)
		say("%s would be drained %s.", place, drain_end_text(drain, &arena));
	else
		say_in(COLOUR_GREEN, "%s is on record as drained %s.", place,
		       drain_end_text(drain, &arena));
}

static int run(const struct invocation *call)
{
	CLEANUP(drain_assessment_free) struct drain_assessment assessment = {};
	struct drain drain = { .reason = args.reason,
			       .from_ms = args.at_ms ? args.at_ms : wall_ms() };
	AUTO_TOPOLOGY struct topology *topology = NULL;
	int err;

	if (!args.topology)
		return fail_input(
			"`fabprobe drain` needs a topology, to count the paths that are left: -t FILE");
	drain.until_ms = MIN(drain.from_ms + args.duration_ns / FP_NS_PER_MS, MAX_TIME_MS);
	err = topology_load(args.topology, &topology);
	if (!err)
		err = drain_find_part(topology, call->operands[0], &drain);
	assessment.topology = topology;
	if (!err)
		err = assess_and_record(&drain, &assessment);
	if (err)
		return err;
	drain_find_jobs(&assessment);
	if (call->json)
		write_json(&drain, &assessment);
	else
		print_text(&drain, &assessment);
	return goes_ahead(&assessment) ? EXIT_CLEAN : EXIT_FINDINGS;
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric"),
	DB_OPTION(&args.db),
	OPTION("reason", OPTION_TEXT, &args.reason, .argument = "TEXT",
	       .help = "why, for the record"),
	OPTION("for", OPTION_DURATION, &args.duration_ns, .argument = "TIME", .min = FP_NS_PER_S,
	       .max = 366ULL * 86400 * FP_NS_PER_S,
	       .help = "how long until the drain expires (default 4h)"),
	OPTION("at", OPTION_MOMENT, &args.at_ms, .argument = "WHEN",
	       .help = "when the drain begins (default now)"),
	MIN_SHARE_OPTION(&args.min_share),
	OPTION("dry-run", OPTION_FLAG, &args.dry_run, .help = "only say what it would cost"),
	OPTION("force", OPTION_FLAG, &args.force, .help = "drain it even if that is unsafe"),
	{},
};

const struct command drain_command = {
	.name = "drain",
	.summary = "record a link, switch or host as out of service, if enough capacity is left",
	.operands = "NODE | NODE:PORT",
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.examples =
		EXAMPLES("fabprobe drain leaf2:swp1 -t fabric.yaml --reason 'dirty optic' --for 2d",
			 "fabprobe drain spine7 -t fabric.yaml --dry-run"),
	.run = run,
};
