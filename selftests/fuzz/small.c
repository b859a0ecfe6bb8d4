// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The small parsers: plans, metrics read back from Prometheus, host lists, and every kind of value.
 */
#include <string.h>

#include "selftests/fuzz/fuzz.h"
#include "user/collect/prometheus/history.h"
#include "user/collect/prometheus/selector.h"
#include "user/fabric/plan/plan.h"
#include "user/lib/hostlist.h"
#include "user/lib/input/json.h"
#include "user/lib/moment.h"
#include "user/tools/attach/request.h"

static void read_values(const char *text)
{
	CLEANUP(names_free) struct names names = {};
	uint8_t mac[FP_MAC_LEN];
	union fp_addr addr;
	const char *matchers;
	double fraction;
	uint64_t number;
	int bits;

	parse_count(text, &number);
	parse_duration(text, &number);
	parse_speed(text, &number);
	parse_fraction(text, &fraction);
	parse_address(text, &addr, &bits);
	parse_mac(text, mac);
	parse_moment(text, 1798000000000, &number);
	matchers_parse(&text, 1, &names.arena, &matchers);
	free(printable(text));
	if (strlen(text) < 24)
		hostlist_expand(text, &names);
}

static int take_nothing(void *context, const struct snapshot *snapshot)
{
	return 0;
}

static void ignore(void *context, const char *why)
{
}

static void ignore_gap(void *context, const struct evidence_gap *gap)
{
}

static struct reading *read_moment(const struct doc *results, struct node_history *history)
{
	readings_t readings = {};

	for (int pass = 0; pass < 2; pass++)
		doc_for_each(result, results) {
			struct series series = series_of(result);

			(pass ? readings_take : readings_offer)(&readings, &series);
		}
	return history_choose(history, &readings);
}

/* The lists "result" and "before" are a node's series at the window's end and at its start. */
static void read_series(const char *text, size_t len)
{
	const struct snapshot_sink sink = { .take = take_nothing,
					    .skip = ignore,
					    .gap = ignore_gap };
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	CLEANUP(history_free) struct node_history history = { .name = "h1" };
	const struct doc *doc = NULL;

	json_parser_begin(parser, "fuzz", 1);
	if (json_parser_feed(parser, text, len, &doc) < 0 || !doc ||
	    !read_moment(doc_find(doc, "result"), &history))
		return;
	history.start = read_moment(doc_find(doc, "before"), &history);
	if (history.start)
		vec_push(&history.steps, history.start);
	vec_push(&history.steps, history.end);
	history_hand_over(&history, 0, &sink, &(struct doubts){});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	AUTO_FREE char *text = memcpy(xcalloc(len + 1, 1), data, len);
	CLEANUP(plan_free) struct plan plan = {};
	struct path_request request;

	read_values(text);
	read_series(text, len);
	if (!plan_read(fuzz_file(data, len), &plan))
		vec_for_each(path, &plan.paths)
			plan_path_request(path, FP_UDP_STAMP, &request);
	return 0;
}
