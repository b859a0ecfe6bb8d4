// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/shared.h"
#include "user/collect/queue_pair.h"
#include "user/collect/traffic.h"
#include "user/lib/output/table.h"
#include "user/render/json/traffic.h"
#include "user/render/text/traffic.h"

static uint64_t top = DEFAULT_FLOWS_SHOWN;

static void print_text(const struct traffic *traffic)
{
	if (!traffic_has_roce(traffic)) {
		say("No flows: no RoCEv2 packet has reached the attached interfaces.");
		say("An RDMA NIC keeps its own RoCE from the kernel; attach with --sflow or --mirror to hear from the switches.");
		return;
	}
	flows_print(traffic, top);
	say_blank();
	roce_counters_print(&traffic->counters);
}

static int run(const struct invocation *call)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	CLEANUP(arena_free) struct arena arena = {};
	CLEANUP(traffic_free) struct traffic traffic = {};
	int err = instance_open(call->pin_root, &instance);
	struct json json;

	if (!err)
		err = traffic_collect(instance, &traffic);
	instance_close(&instance);
	if (err)
		return err;
	queue_pairs_collect(&arena, &traffic.owners);
	if (!call->json) {
		print_text(&traffic);
		return 0;
	}
	json = json_begin(stdout);
	flows_write(&traffic, &json);
	counters_write(&traffic.counters, &json);
	json_end(&json);
	return 0;
}

static const struct option options[] = {
	TOP_OPTION(&top),
	{},
};

const struct command flows_command = {
	.name = "flows",
	.summary = "list RoCE flows by source, destination and queue pair",
	.options = options,
	.examples = EXAMPLES("fabprobe flows --top 10"),
	.run = run,
};
