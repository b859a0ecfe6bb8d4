// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/doctor/doctor.h"

#include "user/cli/commands.h"
#include "user/cli/infiniband.h"
#include "user/cli/shared.h"
#include "user/fabric/import/import.h"
#include "user/lib/file.h"

static struct {
	const char *topology, *node, *metrics;
	texts_t devices;
} args;

static int write_metrics(const struct checkup *checkup)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	struct exposition exposition;
	int err = new_file_open(&file, args.metrics);

	if (err)
		return err;
	exposition_begin(&exposition, file.stream, false);
	checkup_expose(checkup, &exposition);
	exposition_end(&exposition);
	return new_file_commit(&file);
}

static int run(const struct invocation *call)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	int err = args.topology ? topology_load(args.topology, &topology) : 0;
	CLEANUP(checkup_free)
	struct checkup checkup = { .pin_root = call->pin_root,
				   .topology = topology,
				   .ib = ib_request };

	if (!err)
		err = checkup_run(&checkup, args.node, args.devices.items, args.devices.count);
	if (!err && args.metrics)
		err = write_metrics(&checkup);
	else if (!err && call->json)
		checkup_write(&checkup, stdout);
	else if (!err)
		checkup_print(&checkup);
	return err ? err : (int)findings_status(&checkup.findings);
}

static const struct option options[] = {
	TOPOLOGY_OPTION(&args.topology, "the fabric, to check the wiring against"),
	OPTION("node", OPTION_TEXT, &args.node, .argument = "NAME",
	       .help = "this host in it (default: as attached, or the host name)"),
	OPTION("dev", OPTION_TEXTS, &args.devices, .argument = "IF",
	       .help = "check this interface too; may be repeated"),
	OPTION("metrics", OPTION_TEXT, &args.metrics, .argument = "FILE",
	       .help = "write metrics there instead, or to stdout for -"),
	{},
};

const struct command doctor_command = {
	.name = "doctor",
	.summary = "list what is wrong with this node and its wiring, each with its cure",
	.options = options,
	.more_options = ib_options,
	.examples = EXAMPLES("fabprobe doctor -t fabric.yaml", "fabprobe doctor --dev eth1 --json"),
	.run = run,
};
