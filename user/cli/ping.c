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

static double loss_of(const struct tally *tally)
{
	return (double)tally_lost(tally) / (double)MAX(tally->sent, 1);
}

static void write_json(const struct plan_path *path, const struct tally *tally)
{
	struct json json = json_begin(stdout);

	json_texts(&json, "route", path->route, path->route_len);
	json_address(&json, "destination", &path->addressing.destination);
	json_count(&json, "sent", tally->sent);
	json_count(&json, "lost", tally_lost(tally));
	json_number(&json, "loss", loss_of(tally));
	json_count(&json, "corrupt", tally->corrupt);
	json_count(&json, "duplicated", tally->duplicated);
	json_count(&json, "icmp_errors", tally->errors);
	if (tally->returned)
		tally_write_rtt(tally, &json);
	json_end(&json);
}

static void print_summary(const struct tally *tally)
{
	say_in(tally_lost(tally) || tally->corrupt ? COLOUR_RED : COLOUR_GREEN,
	       "%s sent, %s lost (%s), %s damaged.", format_count(tally->sent).text,
	       format_count(tally_lost(tally)).text, format_percent(loss_of(tally)).text,
	       format_count(tally->corrupt).text);
	if (tally->returned)
		say("RTT by the software clock: least %s, median %s, most %s.",
		    format_duration(tally->min_ns).text, format_duration(tally->median_ns).text,
		    format_duration(tally->max_ns).text);
}

static int run(const struct invocation *call)
{
	CLEANUP(target_close) struct target target = {};
	const struct plan_path *path = &target.path;
	struct path_request request;
	struct tally tally;
	int err = target_open(call, &target);

	if (err)
		return err;
	target_request(path, &request);
	target.volley.path = &request;
	target.volley.count = args.count;
	target.volley.interval_ns = args.interval_ns;
	target.volley.each = call->json || args.quiet ? NULL : print_answer;
	if (!call->json)
		say("%s and back, addressed to %s:",
		    route_text(path->route, path->route_len, path->turn, path->via,
			       &target.plan.arena),
		    format_address(&path->addressing.destination).text);
	stop_catch();
	err = volley_fire(target.wire, &target.volley, &tally);
	if (err)
		return err;
	target_check_missed(&target);
	if (path->turn && !tally.returned)
		target_hint_at_reflector();
	if (call->json)
		write_json(path, &tally);
	else
		print_summary(&tally);
	return tally_lost(&tally) || tally.corrupt ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const struct option options[] = {
	OPTION("count", OPTION_COUNT, &args.count, .letter = 'c', .argument = "N", .min = 1,
	       .max = 10000000, .help = "(default 10)"),
	OPTION("interval", OPTION_DURATION, &args.interval_ns, .letter = 'i', .argument = "TIME",
	       .min = 100 * FP_NS_PER_US, .max = 60 * FP_NS_PER_S, .help = "(default 100ms)"),
	OPTION("quiet", OPTION_FLAG, &args.quiet, .letter = 'q', .help = "only the summary"),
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
