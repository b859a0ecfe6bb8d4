// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/metrics/metrics.h"

#include "user/cli/commands.h"
#include "user/util/file.h"

static const char *output = "-";

static int run(const struct invocation *call)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	AUTO_INSTANCE struct instance *instance = NULL;
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	struct exposition exposition;
	struct fp_counters counters;
	int err = instance_open(call->pin_root, &instance);

	if (!err)
		err = snapshot_collect(instance, &(struct period){}, &snapshot);
	if (!err)
		err = instance_counters(instance, &counters);
	if (!err)
		err = new_file_open(&file, output);
	if (err)
		return err;
	/* A slow reader of our output must not keep `attach` waiting. */
	instance_unlock(instance);
	exposition_begin(&exposition, file.stream, call->json);
	metrics_of_node(instance, &snapshot, &counters, &exposition);
	exposition_end(&exposition);
	return new_file_commit(&file);
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "print this node's counters for Prometheus",
	.options =
		(const struct option[]){
			{ "out", "FILE", OPTION_TEXT, &output,
			  "replace this file atomically, for node_exporter's textfile collector",
			  'o' },
			{},
		},
	.examples = EXAMPLES("fabprobe metrics -o /var/lib/prometheus/node-exporter/fabprobe.prom"),
	.run = run,
};
