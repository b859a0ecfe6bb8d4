// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/run.h"

#include "loader/base/clock.h"
#include "user/lib/stop.h"

typedef VEC(uint64_t) rtts_t;

struct runner {
	struct probe_socket *sock;
	const struct probe_run *run;
	struct run_statistics *statistics;
	uint32_t first_serial;
	uint64_t sent_by_last_answered; /* probes sent up to the latest one that was answered */
	rtts_t return_rtts, error_rtts;
};

static void take_answer(struct runner *runner, const struct answer *answer)
{
	struct run_statistics *statistics = runner->statistics;

	if (answer->rtt_ns > runner->run->timeout_ns)
		return;
	if (runner->run->each)
		runner->run->each(answer, answer->serial - runner->first_serial);
	if (answer->repeated) {
		statistics->duplicated++;
		return;
	}
	statistics->errors += answer->kind == ANSWER_ICMP;
	statistics->returned += answer->kind != ANSWER_ICMP;
	statistics->corrupt += answer->kind == ANSWER_CORRUPT;
	statistics->last = *answer;
	runner->sent_by_last_answered =
		MAX(runner->sent_by_last_answered, answer->serial - runner->first_serial + 1);
	if (answer->kind == ANSWER_ICMP)
		vec_push(&runner->error_rtts, answer->rtt_ns);
	else
		vec_push(&runner->return_rtts, answer->rtt_ns);
}

static int listen_until(struct runner *runner, uint64_t deadline_ns)
{
	const struct run_statistics *statistics = runner->statistics;
	struct answer answer;
	int got = 0;

	while (statistics->returned + statistics->errors < runner->run->count &&
	       (got = probe_socket_receive(runner->sock, deadline_ns, &answer)) > 0)
		if (answer.serial >= runner->first_serial)
			take_answer(runner, &answer);
	return MIN(got, 0);
}

int probe_run_perform(struct probe_socket *sock, const struct probe_run *run,
		      struct run_statistics *statistics)
{
	struct runner runner = { .sock = sock, .run = run, .statistics = statistics };
	rtts_t *rtts;
	int err = 0;

	*statistics = (struct run_statistics){};
	while (!err && statistics->sent < run->count && !stop_requested()) {
		uint64_t sent_ns = monotonic_ns();
		uint64_t wait_ns =
			statistics->sent + 1 < run->count ? run->interval_ns : run->timeout_ns;
		int serial = probe_socket_send(sock, run->path, run->hop_limit, run->ip_len);

		if (!statistics->sent++)
			runner.first_serial = serial;
		err = serial < 0 ? serial : listen_until(&runner, sent_ns + wait_ns);
	}
	/* After an interruption, probes that had no time to come back are not lost. */
	if (stop_requested())
		statistics->sent = MAX(
			runner.sent_by_last_answered,
			statistics->sent - MIN(statistics->sent,
					       DIV_ROUND_UP(run->timeout_ns, run->interval_ns)));
	rtts = statistics->returned ? &runner.return_rtts : &runner.error_rtts;
	vec_sort(rtts, compare_u64);
	if (rtts->count) {
		statistics->min_ns = rtts->items[0];
		statistics->median_ns = rtts->items[(rtts->count - 1) / 2];
		statistics->max_ns = rtts->items[rtts->count - 1];
	}
	vec_free(&runner.return_rtts);
	vec_free(&runner.error_rtts);
	return err;
}

void statistics_write_rtt(const struct run_statistics *statistics, struct json *json)
{
	if (!statistics->returned && !statistics->errors)
		return;
	json_object(json, "rtt");
	json_count(json, "min_ns", statistics->min_ns);
	json_count(json, "p50_ns", statistics->median_ns);
	json_count(json, "max_ns", statistics->max_ns);
	json_text(json, "clock", "software");
	json_object_end(json);
}
