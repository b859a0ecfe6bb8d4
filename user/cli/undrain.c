// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/base/clock.h"
#include "user/analysis/recovery.h"
#include "user/cli/analysis.h"
#include "user/cli/commands.h"
#include "user/lib/output/table.h"
#include "user/render/json/incident.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/journal.h"

static struct {
	double max_loss;
	uint64_t at_ms;
	bool force;
} args = { .max_loss = 1e-3 };

struct outcome {
	bool proven;
	double loss_bound;
	const char *why;
};

/* Names match as they do in a topology: a domain and the letter case of a node do not count. */
static bool is_named(const char *stored, const char *typed)
{
	size_t stored_len = strcspn(stored, ":"), typed_len = strcspn(typed, ":");

	return !strcmp(stored + stored_len, typed + typed_len) &&
	       host_names_match_n(stored, stored_len, typed, typed_len);
}

static int find_drain(const char *name, struct drains *drains, const struct drain **found)
{
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(analysis_journal_path(), JOURNAL_READ, &journal);

	if (journal) {
		drains_load(journal, args.at_ms, args.at_ms, drains);
		err = database_status(journal);
	}
	vec_for_each(drain, &drains->list)
		if (drain->node ? is_named(drain->node, name) :
				  is_named(drain->link.ends[0], name) ||
					  is_named(drain->link.ends[1], name))
			*found = drain;
	if (!err && !*found)
		return fail_input(
			"%s has no drain on record; `fabprobe incidents --open` lists the drains",
			name);
	return err;
}

static const char *explain(const struct repair_proof *proof, struct arena *arena)
{
	const struct probe_counts *counts = &proof->bound.counts;

	if (proof->verdict == REPAIR_FAULTY)
		return arena_printf(arena, "it is still faulty: %s", proof->finding->message);
	if (proof->verdict == REPAIR_UNPROBED)
		return "no probe crosses it while it is drained, so nothing can prove it: that takes a probe that routing cannot steer away, a port that is up, and the snapshot of a node that probes it";
	return arena_printf(
		arena,
		"%s of %s probes over %s - %s were lost or damaged, which proves a loss under %s%s",
		format_count(counts->lost + counts->corrupt).text, format_count(counts->sent).text,
		proof->link.ends[0], proof->link.ends[1], format_percent(proof->bound.loss).text,
		proof->verdict == REPAIR_PROVEN ? "" : "; for --max-loss, take a longer window");
}

static struct outcome judge(const struct drain *drain, const struct analysis *analysis,
			    struct arena *arena)
{
	AUTO_PROOF struct proof proof = {};
	struct repair_proof repair;

	if (analysis->report.time_ms < drain->from_ms)
		return (struct outcome){ .loss_bound = 1,
					 .why = "the evidence is from before the drain" };
	proof_begin(&proof, &analysis->fleet, &analysis->report.findings);
	repair = repair_prove(drain, &proof, &analysis->report.findings, args.max_loss);
	return (struct outcome){ .proven = repair.verdict == REPAIR_PROVEN,
				 .loss_bound = repair.bound.loss,
				 .why = explain(&repair, arena) };
}

/* Probes cannot prove the repair of what only counters showed. */
static int demand_counters(const struct drain *drain, const struct analysis *analysis,
			   struct arena *arena, struct outcome *outcome)
{
	CLEANUP(counter_check_free)
	struct counter_check check = { .fleet = &analysis->fleet, .topology = analysis->topology };
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(analysis_journal_path(), JOURNAL_READ, &journal);
	const char *port;

	if (!journal)
		return err;
	port = drain_unread_port(journal, drain, &check);
	if (port) {
		outcome->proven = false;
		outcome->why = arena_printf(
			arena, "the counters of %s showed its fault, and the evidence lacks them",
			port);
	}
	return database_status(journal);
}

/* On a machine that probes nothing itself, to have no evidence is a verdict and not an error. */
static int prove(const struct invocation *call, const struct drain *drain, struct arena *arena,
		 struct outcome *outcome)
{
	struct invocation snapshots = *call;
	AUTO_ANALYSIS struct analysis analysis = {};
	int err;

	snapshots.operands++;
	snapshots.operand_count--;
	err = analysis_run(&snapshots, &analysis);
	if (!err) {
		*outcome = judge(drain, &analysis, arena);
		if (outcome->proven)
			err = demand_counters(drain, &analysis, arena, outcome);
	} else if (analysis_reads_own_maps(&snapshots) && error_status() == EXIT_REFUSED) {
		*outcome = (struct outcome){
			.loss_bound = 1,
			.why = arena_printf(
				arena,
				"there is no evidence (%s); give snapshots, --gather or --prometheus",
				error_message()),
		};
		error_clear();
		err = 0;
	}
	return err;
}

static int restore(const struct drain *drain, const struct outcome *outcome)
{
	AUTO_FREE char *how =
		xasprintf("%s: %s", outcome->proven ? "proven" : "forced", outcome->why);
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(analysis_journal_path(), JOURNAL_WRITE, &journal);

	if (err)
		return err;
	drain_end(journal, drain, args.at_ms, outcome->proven ? RESTORED_PROVEN : RESTORED_UNPROVEN,
		  how);
	return database_commit(journal);
}

static void write_json(const struct drain *drain, const struct outcome *outcome)
{
	struct json json = json_begin(stdout);

	drain_write_fields(drain, &json);
	json_bool(&json, "proven", outcome->proven);
	json_bool(&json, "undrained", outcome->proven || args.force);
	json_number(&json, "loss_bound", outcome->loss_bound);
	json_text(&json, "message", outcome->why);
	json_end(&json);
}

static void print_text(const char *place, const struct outcome *outcome)
{
	if (outcome->proven)
		say_in(COLOUR_GREEN, "%s is back in service: %s.", place, outcome->why);
	else if (args.force)
		say_in(COLOUR_YELLOW, "%s is back in service, unproven: %s.", place, outcome->why);
	else
		say_in(COLOUR_RED, "%s stays drained: %s. --force overrides this.", place,
		       outcome->why);
}

static int run(const struct invocation *call)
{
	CLEANUP(drains_free) struct drains drains = {};
	const struct drain *drain = NULL;
	struct outcome outcome = {};
	int err;

	if (!args.at_ms)
		args.at_ms = wall_ms();
	err = find_drain(call->operands[0], &drains, &drain);
	if (!err)
		err = prove(call, drain, &drains.arena, &outcome);
	if (!err && (outcome.proven || args.force))
		err = restore(drain, &outcome);
	if (err)
		return err;
	if (call->json)
		write_json(drain, &outcome);
	else
		print_text(drain_place(drain, &drains.arena), &outcome);
	return outcome.proven || args.force ? EXIT_CLEAN : EXIT_FINDINGS;
}

static const struct option options[] = {
	OPTION("max-loss", OPTION_FRACTION, &args.max_loss, .argument = "LOSS",
	       .help = "the loss that the part must be proven under (default 0.1%)"),
	OPTION("at", OPTION_MOMENT, &args.at_ms, .argument = "WHEN",
	       .help = "when the drain ends (default now)"),
	OPTION("force", OPTION_FLAG, &args.force, .help = "restore the part even without proof"),
	{},
};

const struct command undrain_command = {
	.name = "undrain",
	.summary = "prove a drained part clean, and record it as back in service",
	.operands = "NODE | NODE:PORT [SNAPSHOT]...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = options,
	.more_options = analysis_options,
	.examples = EXAMPLES("fabprobe undrain leaf2:swp1 --prometheus http://prometheus:9090",
			     "fabprobe undrain spine7 snapshots/ --max-loss 0.01%"),
	.run = run,
};
