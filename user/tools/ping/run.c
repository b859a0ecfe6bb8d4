// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/run.h"

#include "loader/base/clock.h"
#include "user/lib/stop.h"

struct firing {
	struct wire *wire;
	const struct volley *volley;
	struct tally *tally;
	uint32_t first;		  /* serial */
	uint64_t latest_answered; /* plus one */
	VEC(uint64_t) rtts[2];	  /* of returns, and of errors */
};

static void take_answer(struct firing *firing, const struct answer *answer)
{
	struct tally *tally = firing->tally;

	if (answer->rtt_ns > firing->volley->timeout_ns)
		return;
	if (firing->volley->each)
		firing->volley->each(answer, answer->serial - firing->first);
	if (answer->repeated) {
		tally->duplicated++;
		return;
	}
	tally->errors += answer->kind == ANSWER_ICMP;
	tally->returned += answer->kind != ANSWER_ICMP;
	tally->corrupt += answer->kind == ANSWER_CORRUPT;
	tally->last = *answer;
	firing->latest_answered = MAX(firing->latest_answered, answer->serial - firing->first + 1);
	vec_push(&firing->rtts[answer->kind == ANSWER_ICMP], answer->rtt_ns);
}

static int listen_until(struct firing *firing, uint64_t deadline_ns)
{
	const struct tally *tally = firing->tally;
	struct answer answer;
	int got = 0;

	while (tally->returned + tally->errors < firing->volley->count &&
	       (got = wire_receive(firing->wire, deadline_ns, &answer)) > 0)
		if (answer.serial >= firing->first)
			take_answer(firing, &answer);
	return MIN(got, 0);
}

int volley_fire(struct wire *wire, const struct volley *volley, struct tally *tally)
{
	struct firing firing = { wire, volley, tally };
	typeof(&firing.rtts[0]) rtts;
	int err = 0;

	*tally = (struct tally){};
	while (!err && tally->sent < volley->count && !stop_requested()) {
		uint64_t sent_ns = monotonic_ns();
		int serial = wire_send(wire, volley->path, volley->hop_limit, volley->ip_len);

		if (!tally->sent++)
			firing.first = serial;
		err = serial < 0 ? serial :
				   listen_until(&firing, sent_ns + (tally->sent < volley->count ?
									    volley->interval_ns :
									    volley->timeout_ns));
	}
	/* Those that had no time to come back are not lost. */
	if (stop_requested())
		tally->sent =
			MAX(firing.latest_answered,
			    tally->sent - MIN(tally->sent, DIV_ROUND_UP(volley->timeout_ns,
									volley->interval_ns)));
	rtts = &firing.rtts[!tally->returned];
	vec_sort(rtts, compare_u64);
	if (rtts->count) {
		tally->min_ns = rtts->items[0];
		tally->median_ns = rtts->items[(rtts->count - 1) / 2];
		tally->max_ns = rtts->items[rtts->count - 1];
	}
	vec_free(&firing.rtts[0]);
	vec_free(&firing.rtts[1]);
	return err;
}

void tally_write_rtt(const struct tally *tally, struct json *json)
{
	if (!tally->returned && !tally->errors)
		return;
	json_object(json, "rtt");
	json_count(json, "min_ns", tally->min_ns);
	json_count(json, "p50_ns", tally->median_ns);
	json_count(json, "max_ns", tally->max_ns);
	json_text(json, "clock", "software");
	json_object_end(json);
}
