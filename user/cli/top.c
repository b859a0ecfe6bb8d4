// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "loader/base/clock.h"
#include "user/cli/commands.h"
#include "user/tools/top/loop.h"
#include "user/tools/top/refresh.h"

static struct {
	struct top_options top;
	const char *filter;
	uint64_t order;
} args = { .top = { .window_ns = DEFAULT_WINDOW_NS, .refresh_ns = FP_NS_PER_S } };

static int stream(const struct top_options *options)
{
	AUTO_FRAME struct frame *frame = NULL;
	CLEANUP(view_free) struct view view = {};

	for (uint64_t written = 1;; written++) {
		int err = frame_refresh(options->pin_root, options->window_ns, &frame);

		if (err)
			return err;
		view_make(&view, frame, &options->choices);
		view_write(&view, frame, stdout);
		if (fflush(stdout))
			return fail_errno("cannot write to stdout");
		if (written == options->count)
			return (int)report_status(&frame->report);
		sleep_ns(options->refresh_ns);
	}
}

static int run(const struct invocation *call)
{
	struct choices *choices = &args.top.choices;

	if (args.filter && strlen(args.filter) >= sizeof(choices->filter))
		return fail_input("--filter is over the limit of %zu bytes",
				  sizeof(choices->filter) - 1);
	COPY_TEXT(choices->filter, args.filter ? args.filter : "");
	choices->path_order = args.order;
	args.top.pin_root = call->pin_root;
	return call->json ? stream(&args.top) : screen_run(&args.top);
}

static const struct option options[] = {
	OPTION("window", OPTION_DURATION, &args.top.window_ns, .argument = "TIME",
	       .min = FP_NS_PER_S, .max = 3600 * FP_NS_PER_S,
	       .help = "how far loss and RTT look back (default 10s)"),
	OPTION("refresh", OPTION_DURATION, &args.top.refresh_ns, .argument = "TIME",
	       .min = 100 * FP_NS_PER_MS, .max = 3600 * FP_NS_PER_S,
	       .help = "between screens, or lines of JSON (default 1s)"),
	OPTION("sort", OPTION_CHOICE, &args.order, .argument = PATH_ORDER_NAMES,
	       .help = "the order of the paths (default state: down, lossy, then the rest)"),
	OPTION("filter", OPTION_TEXT, &args.filter, .argument = "TEXT",
	       .help = "only the paths, flows and events that have this text"),
	OPTION("count", OPTION_COUNT, &args.top.count, .letter = 'c', .argument = "N",
	       .help = "stop after N refreshes"),
	{},
};

const struct command top_command = {
	.name = "top",
	.summary = "watch this node's paths, RoCE flows and events on a live screen",
	.options = options,
	.examples = EXAMPLES("fabprobe top", "fabprobe top --sort rtt --filter spine2",
			     "fabprobe top --json --count 1"),
	.run = run,
};
