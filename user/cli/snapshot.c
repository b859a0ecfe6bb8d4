// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/snapshot.h"

#include "user/cli/commands.h"
#include "user/cli/infiniband.h"
#include "user/cli/shared.h"
#include "user/collect/queue_pair.h"
#include "user/model/chunk.h"

static struct period period;
static bool chunked;

static void print(const struct snapshot *snapshot)
{
	struct chunk_writer writer;

	if (!chunked) {
		snapshot_write(snapshot, stdout);
		return;
	}
	chunks_begin(&writer);
	snapshot_write(snapshot, writer.stream);
	chunks_end(&writer, snapshot->node, stdout);
}

static int run(const struct invocation *call)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	int err = ib_request.choice == IB_ONLY ? 0 : instance_open(call->pin_root, &instance);

	if (!err && instance)
		err = snapshot_collect(instance, &period, &snapshot);
	/* A slow reader of our output must not keep `attach` waiting. */
	instance_close(&instance);
	if (!err)
		queue_pairs_collect(&snapshot.arena, &snapshot.queue_pairs);
	/* Subnet managers can be asked only about the present. */
	if (!err && (!period.until_ms || ib_request.choice == IB_ONLY))
		err = snapshot_add_infiniband(&ib_request, &snapshot, NULL);
	if (!err)
		print(&snapshot);
	return err;
}

static const struct option options[] = {
	PERIOD_OPTIONS(period),
	CHUNKED_OPTION(&chunked),
	{},
};

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "print this node's results as one line of JSON, for a fleet's `report`",
	.options = options,
	.more_options = ib_options,
	.examples = EXAMPLES("pdsh -w gpu[001-512] fabprobe snapshot --chunked | fabprobe report -",
			     "srun fabprobe snapshot --chunked | fabprobe report -",
			     "fabprobe snapshot | jq .paths"),
	.run = run,
};
