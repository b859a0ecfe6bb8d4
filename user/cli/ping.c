// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/commands.h"
#include "user/cli/target.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/model/snapshot.h"

static struct {
	uint64_t count, interval_ns;
	bool quiet;
} args = { .count = 10, .interval_ns = 100 * FP_NS_PER_MS };

static void print_answer(const struct answer *answer, uint64_t nth)
{
	if (answer->kind == ANSWER_ICMP)
		say_in(COLOUR_YELLOW, "probe %s: an ICMP error from %s", format_count(nth + 1).text,
		       format_address(&answer->from).text);
	else
		say("probe %s: back in %s%s%s", format_count(nth + 1).text,
		    format_duration(answer->rtt_ns).text,
		    answer->kind == ANSWER_CORRUPT ? ", damaged" : "",
		    answer->repeated ? ", again" : "");
	fflush(stdout);
}

static double loss_of(const struct run_statistics *statistics)
{
	return (double)statistics_lost(statistics) / (double)MAX(statistics->sent, 1);
}

static void write_json(const struct plan_path *path, const struct run_statistics *statistics)
{
	struct json json = json_begin(stdout);

	json_texts(&json, "route", path->route, path->route_len);
	json_address(&json, "destination", &path->addressing.destination);
	json_count(&json, "sent", statistics->sent);
	json_count(&json, "lost", statistics_lost(statistics));
	json_number(&json, "loss", loss_of(statistics));
	json_count(&json, "corrupt", statistics->corrupt);
	json_count(&json, "duplicated", statistics->duplicated);
	json_count(&json, "icmp_errors", statistics->errors);
	if (statistics->returned)
		statistics_write_rtt(statistics, &json);
	json_end(&json);
}

static void print_summary(const struct run_statistics *statistics)
{
	say_in(statistics_lost(statistics) || statistics->corrupt ? COLOUR_RED : COLOUR_GREEN,
	       "%s sent, %s lost (%s), %s damaged.", format_count(statistics->sent).text,
	       format_count(statistics_lost(statistics)).text,
	       format_percent(loss_of(statistics)).text, format_count(statistics->corrupt).text);
	if (statistics->returned)
		say("RTT by the software clock: least %s, median %s, most %s.",
		    format_duration(statistics->min_ns).text,
		    format_duration(statistics->median_ns).text,
		    format_duration(statistics->max_ns).text);
}

static int run(const struct invocation *call)
{
	CLEANUP(target_close) struct target target = {};
	const struct plan_path *path = &target.path;
	struct path_request request;
	struct run_statistics statistics;
	int err = target_open(call, &target);

	if (err)
		return err;
	target_request(path, &request);
	target.run.path = &request;
	target.run.count = args.count;
	target.run.interval_ns = args.interval_ns;
	target.run.each = call->json || args.quiet ? NULL : print_answer;
	if (!call->json)
		say("%s and back, addressed to %s:",
		    route_text(path->route, path->route_len, path->turn, path->via,
			       &target.plan.arena),
		    format_address(&path->addressing.destination).text);
	stop_catch();
	err = probe_run_perform(target.sock, &target.run, &statistics);
	if (err)
		return err;
	target_check_missed(&target);
	if (path->turn && !statistics.returned)
		target_hint_at_reflector();
	if (call->json)
		write_json(path, &statistics);
	else
		print_summary(&statistics);
	return statistics_lost(&statistics) || statistics.corrupt ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const struct option options[] = {
	OPTION("count", OPTION_COUNT, &args.count, .letter = 'c', .argument = "N", .min = 1,
	       .max = 10000000, .help = "how many probes to send (default 10)"),
	OPTION("interval", OPTION_DURATION, &args.interval_ns, .letter = 'i', .argument = "TIME",
	       .min = 100 * FP_NS_PER_US, .max = 60 * FP_NS_PER_S,
	       .help = "the time between probes (default 100ms)"),
	OPTION("quiet", OPTION_FLAG, &args.quiet, .letter = 'q', .help = "print only the summary"),
	{},
};

const struct command ping_command = {
	.name = "ping",
	.summary = "send probes along one path: to a switch and back, or to a host's reflector",
	.operands = "[NODE]...",
	.max_operands = ANY_NUMBER,
	.options = options,
	.more_options = target_options,
	.examples = EXAMPLES("fabprobe ping -t fabric.yaml leaf1 spine2",
			     "fabprobe ping --dev eth1 --sids fcbb:bbbb:10::,fcbb:bbbb:100::",
			     "fabprobe ping --to 10.0.0.7 --entropy 49153 -c 1000 -i 1ms -q"),
	.run = run,
};
