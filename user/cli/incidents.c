// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/journal/incidents.h"

#include "loader/base/clock.h"
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/render/json/incident.h"
#include "user/render/text/incident.h"
#include "user/tools/journal/drains.h"
#include "user/tools/journal/journal.h"

static struct {
	const char *db, *note;
	struct incident_filter filter;
	bool acknowledge;
} args;

static int read_id(const struct invocation *call)
{
	if (!call->operand_count && (args.acknowledge || args.note))
		return fail_input("--ack and --note need the id of an incident");
	if (call->operand_count &&
	    (parse_count(call->operands[0], &args.filter.id) || !args.filter.id))
		return fail_input(
			"\"%s\" is not the id of an incident; `fabprobe incidents` lists them",
			call->operands[0]);
	if (args.filter.until_ms && args.filter.since_ms > args.filter.until_ms)
		return fail_input("--since is later than --until");
	return 0;
}

static int load(struct drains *drains, struct incidents *incidents)
{
	uint64_t time_ms = args.filter.until_ms ? args.filter.until_ms : wall_ms();
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(args.db, JOURNAL_READ, &journal);

	if (!err && !journal && args.db && access(args.db, F_OK))
		return fail_input("there is no file %s; `fabprobe report --record` makes it",
				  args.db);
	if (err || !journal)
		return err;
	drains_load(journal, time_ms, time_ms, drains);
	incidents_load(journal, &args.filter, &drains->names, incidents);
	return database_status(journal);
}

static int add_entries(void)
{
	AUTO_DATABASE struct database *journal = NULL;
	int err = journal_open(args.db, JOURNAL_WRITE, &journal);

	if (err)
		return err;
	if (args.acknowledge)
		incident_acknowledge(journal, args.filter.id, wall_ms());
	if (args.note)
		incident_add_entry(journal, args.filter.id,
				   &(struct incident_entry){ .time_ms = wall_ms(),
							     .event = "note",
							     .text = args.note });
	return database_commit(journal);
}

static int run(const struct invocation *call)
{
	CLEANUP(incidents_free) struct incidents incidents = {};
	CLEANUP(drains_free) struct drains drains = {};
	int err = read_id(call);

	if (!err)
		err = load(&drains, &incidents);
	if (!err && args.filter.id && !incidents.list.count)
		return fail_input("there is no incident %s", call->operands[0]);
	if (!err && (args.acknowledge || args.note)) {
		incidents_free(&incidents);
		drains_free(&drains);
		err = add_entries();
		if (!err)
			err = load(&drains, &incidents);
	}
	if (err)
		return err;
	incidents_rank(&incidents);
	if (call->json)
		incidents_write(&incidents, &drains, stdout);
	else if (args.filter.id && incidents.list.count)
		incident_print(&incidents.list.items[0]);
	else
		incidents_print(&incidents, &drains);
	return EXIT_CLEAN;
}

static const struct option options[] = {
	DB_OPTION(&args.db),
	OPTION("since", OPTION_MOMENT, &args.filter.since_ms, .argument = "WHEN",
	       .help = "only incidents that lasted until then: 30d (ago), 2026-12-01"),
	OPTION("until", OPTION_MOMENT, &args.filter.until_ms, .argument = "WHEN",
	       .help = "only incidents that had begun by then"),
	OPTION("open", OPTION_FLAG, &args.filter.only_open,
	       .help = "only incidents that are open or drained"),
	OPTION("ack", OPTION_FLAG, &args.acknowledge, .help = "acknowledge the incident"),
	OPTION("note", OPTION_TEXT, &args.note, .argument = "TEXT",
	       .help = "add a note to the incident"),
	{},
};

const struct command incidents_command = {
	.name = "incidents",
	.summary =
		"list recorded incidents, repeat offenders and drains, or show or annotate one incident",
	.operands = "[ID]",
	.max_operands = 1,
	.options = options,
	.examples = EXAMPLES("fabprobe incidents --since 30d", "fabprobe incidents --open --json",
			     "fabprobe incidents 17 --ack --note 'optic ordered'"),
	.run = run,
};
