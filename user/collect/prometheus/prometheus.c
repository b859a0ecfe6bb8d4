// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counters are read at the window's two ends and subtracted here: increase() would extrapolate,
 * and the analysis needs whole counts. Nodes are asked for in batches.
 */
#include "user/collect/prometheus/prometheus.h"

#include <ctype.h>
#include <string.h>

#include "loader/base/clock.h"
#include "user/collect/prometheus/reading.h"
#include "user/lib/output/progress.h"

/* About 50,000 series, far below the servers' default limits. */
#define BATCH_PATHS 10000
#define BATCH_NODES 500

struct fetcher {
	struct query_client *client;
	const struct snapshot_sink *sink;
	uint64_t from_ms, to_ms;
	struct names probers;
	size_t most_paths;   /* of one node */
	size_t without_past; /* nodes whose counts go back further than asked */
	size_t frozen;	     /* nodes whose metrics did not change */
};

static int list_probers(struct fetcher *self, const struct names *wanted)
{
	const struct doc *result;
	int err = query_instant(self->client, METRIC_PATHS, self->to_ms, &result);

	if (err)
		return err;
	doc_for_each(series, result) {
		const char *name = result_label(series, LABEL_PROBER);

		if (!name || (wanted && names_find(wanted, name, strlen(name)) == NONE))
			continue;
		names_add(&self->probers, name, strlen(name));
		self->most_paths = MAX(self->most_paths, (size_t)result_value(series));
	}
	if (!self->probers.texts.count)
		return fail_input(
			"Prometheus has no %s%s at %s; have it scrape the output of `fabprobe metrics`",
			METRIC_PATHS, wanted ? " of those nodes" : "",
			format_time(self->to_ms).text);
	return 0;
}

/* Names are written as a regular expression within a PromQL string. */
static char *selector_of(const struct fetcher *self, size_t first, size_t count)
{
	CLEANUP(arena_free) struct arena arena = {};
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	fprintf(out, "{__name__=~\"%s|" METRIC_ATTACHED "\"," LABEL_PROBER "=~\"",
		schema_metric_names(&snapshot_schema, &arena));
	for (size_t i = first; i < first + count; i++) {
		for (const char *at = names_text(&self->probers, i); *at; at++)
			fprintf(out,
				isalnum((uint8_t)*at) || *at == '-' || *at & 0x80 ? "%c" :
										    "\\\\x%02x",
				*at);
		fputs(i + 1 < first + count ? "|" : "\"}", out);
	}
	fclose(out);
	return text;
}

static int read_batch(struct fetcher *self, size_t first, size_t count, uint64_t time_ms,
		      struct reading *readings)
{
	AUTO_FREE char *selector = selector_of(self, first, count);
	const struct doc *result;
	int err = query_instant(self->client, selector, time_ms, &result);

	for (int pass = 0; pass < 2 && !err; pass++)
		doc_for_each(series, result) {
			const char *name = result_label(series, LABEL_PROBER);
			size_t id = name ? names_find(&self->probers, name, strlen(name)) : NONE;

			if (id - first < count)
				(pass ? reading_take : reading_offer)(&readings[id - first],
								      series);
		}
	return err;
}

static int hand_over(struct fetcher *self, struct reading *now, const struct reading *before)
{
	if (!now->snapshot.node)
		return 0;
	if (now->complaint)
		self->sink->skip(self->sink->context, now->complaint);
	self->without_past += !reading_subtract(now, before) && now->attached_ms < self->from_ms;
	self->frozen += !now->snapshot.window_ms;
	return now->snapshot.window_ms ? self->sink->take(self->sink->context, &now->snapshot) : 0;
}

static int fetch_batch(struct fetcher *self, size_t first, size_t count)
{
	AUTO_FREE struct reading *readings = xcalloc(2 * count, sizeof(*readings));
	int err = read_batch(self, first, count, self->to_ms, readings);

	if (!err)
		err = read_batch(self, first, count, self->from_ms, readings + count);
	for (size_t i = 0; i < count && !err; i++)
		err = hand_over(self, &readings[i], &readings[count + i]);
	for (size_t i = 0; i < 2 * count; i++)
		reading_free(&readings[i]);
	return err;
}

static int fetch_all(struct fetcher *self)
{
	size_t batch = MIN(DIV_ROUND_UP(BATCH_PATHS, self->most_paths + 1), BATCH_NODES);

	for (size_t first = 0; first < self->probers.texts.count;) {
		size_t count = MIN(batch, self->probers.texts.count - first);
		int err;

		progress_show("asking Prometheus: %s of %s nodes", format_count(first).text,
			      format_count(self->probers.texts.count).text);
		err = fetch_batch(self, first, count);
		if (err && (err != -E2BIG || count == 1))
			return err;
		error_clear();
		if (err)
			batch = count / 2;
		else
			first += count;
	}
	return 0;
}

static void remark(const struct fetcher *self, size_t nodes, const char *what)
{
	AUTO_FREE char *text =
		xasprintf("%s node%s: %s", format_count(nodes).text, plural(nodes), what);

	if (nodes)
		self->sink->remark(self->sink->context, text);
}

int prometheus_gather(const struct query_options *options, const struct period *period,
		      const struct names *nodes, const struct snapshot_sink *sink)
{
	uint64_t window_ms =
		(period->window_ns ? period->window_ns : PROMETHEUS_WINDOW_NS) / FP_NS_PER_MS;
	struct fetcher self = { .sink = sink, .to_ms = wall_ns() / FP_NS_PER_MS };
	int err = query_open(options, &self.client);

	if (period->until_ms)
		self.to_ms = MIN(self.to_ms, period->until_ms);
	else if (period->since_ms && period->window_ns)
		self.to_ms = MIN(self.to_ms, period->since_ms + window_ms);
	self.from_ms =
		period->since_ms ? period->since_ms : self.to_ms - MIN(self.to_ms, window_ms);
	if (!err && self.from_ms >= self.to_ms)
		err = fail_input("--since is not in the past");
	if (!err)
		err = list_probers(&self, nodes);
	if (!err)
		err = fetch_all(&self);
	if (!err && self.frozen == self.probers.texts.count)
		err = fail_input(
			"no node's metrics changed in that window; give a --window longer than the interval at which they are written and scraped");
	remark(&self, self.without_past,
	       "no metrics at the window's start, so counted from the attach");
	remark(&self, self.frozen, "metrics did not change in the window; left out");
	query_close(&self.client);
	names_free(&self.probers);
	return err;
}
