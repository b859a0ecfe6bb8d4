// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The small parsers: plans, metrics read back from Prometheus, host lists, and every kind of value.
 */
#include <string.h>

#include "selftests/fuzz/fuzz.h"
#include "user/collect/prometheus/reading.h"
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
	free(printable(text));
	if (strlen(text) < 24)
		hostlist_expand(text, &names);
}

static void read_series(const char *text, size_t len)
{
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	CLEANUP(reading_free) struct reading reading = {};
	const struct doc *doc = NULL;

	json_parser_begin(parser, "fuzz", 1);
	if (json_parser_feed(parser, text, len, &doc) < 0 || !doc)
		return;
	doc_for_each(series, doc_find(doc, "result"))
		reading_offer(&reading, series);
	doc_for_each(series, doc_find(doc, "result"))
		reading_take(&reading, series);
	reading_subtract(&reading, &reading);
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
