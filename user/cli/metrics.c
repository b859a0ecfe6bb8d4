// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/metrics.h"

#include "user/cli/commands.h"
#include "user/cli/infiniband.h"
#include "user/collect/snapshot.h"
#include "user/collect/status.h"
#include "user/lib/file.h"

static const char *output = "-";

static int run(const struct invocation *call)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	AUTO_INSTANCE struct instance *instance = NULL;
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	AUTO_STATUS struct status status = {};
	struct exposition exposition;
	int err = ib_request.choice == IB_ONLY ? 0 : instance_open(call->pin_root, &instance);

	if (!err && instance)
		err = snapshot_collect(instance, &(struct period){}, &snapshot);
	if (!err && instance)
		err = status_collect(instance, &status);
	/* Neither a subnet manager nor a slow reader of our output must keep `attach` waiting. */
	instance_close(&instance);
	if (!err)
		err = snapshot_add_infiniband(&ib_request, &snapshot, NULL);
	if (!err)
		err = new_file_open(&file, output);
	if (err)
		return err;
	exposition_begin(&exposition, file.stream, call->json);
	if (status.node)
		metrics_of_node(&status, &snapshot, &exposition);
	else
		snapshot_expose(&snapshot, &exposition);
	exposition_end(&exposition);
	return new_file_commit(&file);
}

static const struct option options[] = {
	OPTION("out", OPTION_TEXT, &output, .letter = 'o', .argument = "FILE",
	       .help = "replace this file atomically, for node_exporter's textfile collector"),
	{},
};

const struct command metrics_command = {
	.name = "metrics",
	.summary = "print this node's counters for Prometheus",
	.options = options,
	.more_options = ib_options,
	.examples = EXAMPLES("fabprobe metrics -o /var/lib/prometheus/node-exporter/fabprobe.prom"),
	.run = run,
};
