// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counters are read at the window's two ends and subtracted here, since increase() extrapolates and
 * the analysis needs whole counts. Where they restarted in between, the window is bisected until
 * the last scrape before the restart is found. If the window has an incast, stretches with lost
 * probes are bisected too, to tell whether they fell within it. Nodes are asked for in batches.
 */
#include "user/collect/prometheus/prometheus.h"

#include <math.h>

#include "loader/base/clock.h"
#include "user/collect/prometheus/history.h"
#include "user/collect/prometheus/selector.h"
#include "user/collect/prometheus/window.h"
#include "user/lib/output/progress.h"

/* About 50,000 series, far below the servers' default limits. */
#define BATCH_PATHS 10000
#define BATCH_NODES 500
/* Bisection ends at this share of the window, within bounds that lie below scrape intervals. */
#define FINEST_SHARE 256
#define FINEST_MIN_MS 100
#define FINEST_MAX_MS 5000
/* Losses are placed to within this share of the window. */
#define LOSS_SHARE 32

/* What the listings say of a node. */
struct listing {
	const char *name;
	const char *label; /* the one that holds its name */
	bool at_start;
};

struct fetcher {
	struct query_client *client;
	const struct snapshot_sink *sink;
	uint64_t from_ms, to_ms;
	const char *metrics;  /* a matcher of their names */
	const char *matchers; /* the user's */
	struct names probers;
	VEC(struct listing) listings; /* by the numbers of `probers` */
	size_t most_paths;	      /* of one node */
	bool said_partial, said_nameless, said_mixed;
	bool has_incast;
	struct doubts doubts;
	struct arena arena;
};

/* A node, and its readings at the two ends of a stretch of the window. */
struct bracket {
	struct node_history *history;
	struct reading *before, *after;
};

static void tell_gap(const struct fetcher *self, const char *message, const char *next_step)
{
	self->sink->gap(self->sink->context,
			&(struct evidence_gap){ .message = message, .next_step = next_step });
}

static int ask(struct fetcher *self, const char *selector, uint64_t time_ms,
	       const struct doc **series)
{
	struct query_answer answer;
	int err = query_instant(self->client, selector, time_ms, &answer);

	if (err)
		return err;
	if (answer.partial && !TAKE(self->said_partial, true))
		tell_gap(self,
			 arena_printf(&self->arena, "Prometheus gave a partial answer: \"%.300s\"",
				      answer.partial),
			 "mend the store that did not answer, and report again");
	*series = answer.series;
	return 0;
}

static void add_prober(struct fetcher *self, const struct series *series, bool at_start)
{
	const char *label = prober_label(series), *name = doc_text(series->labels, label);
	uint32_t id;

	if (!name && !TAKE(self->said_nameless, true))
		tell_gap(self, "some " METRIC_PATHS " have no label " LABEL_PROBER,
			 "keep that label when relabelling: it says whose series they are");
	if (!name)
		return;
	id = names_add(&self->probers, name, strlen(name));
	if (id == self->listings.count)
		vec_push(&self->listings, { names_text(&self->probers, id), label });
	if (strcmp(self->listings.items[id].label, label) != 0 && !TAKE(self->said_mixed, true))
		tell_gap(self,
			 arena_printf(&self->arena,
				      "%s is named by both " LABEL_PROBER
				      " and " LABEL_EXPORTED_PROBER
				      ", so it may be two nodes; only one is used",
				      name),
			 "choose one cluster or job with --match");
	self->listings.items[id].at_start |= at_start;
	if (!isnan(series->value))
		self->most_paths = MAX(self->most_paths, (size_t)MIN(series->value, BATCH_PATHS));
}

static int list_probers(struct fetcher *self, uint64_t time_ms)
{
	const char *selector = METRIC_PATHS;
	const struct doc *results;
	int err;

	if (self->matchers[0])
		selector = arena_printf(&self->arena, METRIC_PATHS "{%s}", self->matchers + 1);
	err = ask(self, selector, time_ms, &results);
	if (err)
		return err;
	doc_for_each(result, results) {
		struct series series = series_of(result);

		add_prober(self, &series, time_ms == self->from_ms);
	}
	return 0;
}

/* A node that was there at the window's start, and is gone at its end, is missed too. */
static int list_all_probers(struct fetcher *self)
{
	int err = list_probers(self, self->to_ms);

	if (!err && !self->probers.texts.count)
		return fail_input(
			"Prometheus has no %s%s at %s%s; have it scrape the output of `fabprobe metrics`",
			METRIC_PATHS, self->matchers[0] ? " that --match selects" : "",
			format_time(self->to_ms).text,
			self->said_partial ? ", in an answer that it calls partial" : "");
	return err ? err : list_probers(self, self->from_ms);
}

static int look_for_incasts(struct fetcher *self)
{
	const char *selector = METRIC_INCAST_END;
	const struct doc *results;
	int err;

	if (self->matchers[0])
		selector = arena_printf(&self->arena, METRIC_INCAST_END "{%s}", self->matchers + 1);
	err = ask(self, selector, self->to_ms, &results);
	if (err)
		return err;
	doc_for_each(result, results)
		self->has_incast |= series_of(result).value >= (double)self->from_ms / 1e3;
	return 0;
}

/* Sorts the answer's series by node, in the two passes that readings need. */
static void distribute(const struct doc *results, const struct names *names, readings_t *readings)
{
	void (*const passes[])(readings_t *, const struct series *) = { readings_offer,
									readings_take };

	for (size_t pass = 0; pass < ARRAY_SIZE(passes); pass++)
		doc_for_each(result, results) {
			struct series series = series_of(result);
			const char *name = doc_text(series.labels, prober_label(&series));
			uint32_t id = name ? names_find(names, name, strlen(name)) : NONE;

			if (id != NONE)
				passes[pass](&readings[id], &series);
		}
}

/* Sets each bracket's `after` to the node's reading at that time. */
static int read_moment(struct fetcher *self, const char *label, struct bracket *brackets,
		       size_t count, uint64_t time_ms)
{
	AUTO_FREE readings_t *readings = xcalloc(count, sizeof(*readings));
	CLEANUP(names_free) struct names names = {};
	const struct doc *results;
	const char *nodes;
	int err;

	for (size_t i = 0; i < count; i++)
		names_add(&names, brackets[i].history->name, strlen(brackets[i].history->name));
	nodes = matcher_of_names(label, names.texts.items, count, &names.arena);
	err = ask(self,
		  arena_printf(&names.arena, "{%s%s%s}", self->metrics, nodes, self->matchers),
		  time_ms, &results);
	if (err)
		return err;
	distribute(results, &names, readings);
	for (size_t i = 0; i < count; i++)
		brackets[i].after = history_choose(brackets[i].history, &readings[i]);
	return 0;
}

/* Adds to each node's steps the readings that it needs from strictly within the stretch. */
static int bisect(struct fetcher *self, const char *label, const struct bracket *brackets,
		  size_t count, uint64_t from_ms, uint64_t to_ms)
{
	uint64_t finest_ms = MAX((self->to_ms - self->from_ms) / FINEST_SHARE, FINEST_MIN_MS);
	uint64_t middle_ms = from_ms + (to_ms - from_ms) / 2;
	bool place_losses = self->has_incast &&
			    to_ms - from_ms > (self->to_ms - self->from_ms) / LOSS_SHARE + 1;
	AUTO_VEC(struct bracket) first = {}, second = {};
	int err;

	for (size_t i = 0; i < count; i++)
		if (needs_reading_between(brackets[i].before, brackets[i].after) ||
		    (place_losses && has_losses_between(brackets[i].before, brackets[i].after))) {
			vec_push(&first, brackets[i]);
			vec_push(&second, brackets[i]);
		}
	if (!first.count || to_ms - from_ms <= MIN(finest_ms, FINEST_MAX_MS))
		return 0;
	err = read_moment(self, label, first.items, first.count, middle_ms);
	if (!err)
		err = bisect(self, label, first.items, first.count, from_ms, middle_ms);
	if (err)
		return err;
	for (size_t i = 0; i < first.count; i++) {
		second.items[i].before = first.items[i].after;
		if (first.items[i].after)
			vec_push(&first.items[i].history->steps, first.items[i].after);
	}
	return bisect(self, label, second.items, second.count, middle_ms, to_ms);
}

static int read_histories(struct fetcher *self, const char *label, struct node_history *histories,
			  size_t count)
{
	AUTO_FREE struct bracket *brackets = xcalloc(count, sizeof(*brackets));
	int err;

	for (size_t i = 0; i < count; i++)
		brackets[i].history = &histories[i];
	err = read_moment(self, label, brackets, count, self->to_ms);
	if (!err)
		err = read_moment(self, label, brackets, count, self->from_ms);
	if (err)
		return err;
	for (size_t i = 0; i < count; i++) {
		histories[i].start = brackets[i].before = brackets[i].after;
		brackets[i].after = histories[i].end;
		if (histories[i].start)
			vec_push(&histories[i].steps, histories[i].start);
	}
	err = bisect(self, label, brackets, count, self->from_ms, self->to_ms);
	for (size_t i = 0; i < count; i++)
		if (histories[i].end)
			vec_push(&histories[i].steps, histories[i].end);
	return err;
}

static int fetch_batch(struct fetcher *self, const struct listing *listings, size_t count)
{
	AUTO_FREE struct node_history *histories = xcalloc(count, sizeof(*histories));
	int err;

	for (size_t i = 0; i < count; i++) {
		histories[i].name = listings[i].name;
		histories[i].listed_at_start = listings[i].at_start;
	}
	err = read_histories(self, listings->label, histories, count);
	for (size_t i = 0; i < count; i++) {
		if (!err)
			err = history_hand_over(&histories[i], self->from_ms, self->sink,
						&self->doubts);
		history_free(&histories[i]);
	}
	return err;
}

/*
 * Fetches the nodes whose names are in that label, and halves a batch that is refused as too large.
 */
static int fetch_by_label(struct fetcher *self, const char *label)
{
	size_t batch = MIN(DIV_ROUND_UP(BATCH_PATHS, self->most_paths + 1), BATCH_NODES);
	AUTO_VEC(struct listing) nodes = {};

	vec_for_each(listing, &self->listings)
		if (!strcmp(listing->label, label))
			vec_push(&nodes, *listing);
	for (size_t done = 0; done < nodes.count;) {
		size_t count = MIN(batch, nodes.count - done);
		int err;

		progress_show("asking Prometheus: %s of %s nodes", format_count(done).text,
			      format_count(nodes.count).text);
		err = fetch_batch(self, nodes.items + done, count);
		if (err && (err != -E2BIG || count == 1))
			return err;
		error_clear();
		if (err)
			batch = count / 2;
		else
			done += count;
	}
	return 0;
}

static int choose_window(struct fetcher *self, const struct period *period)
{
	uint64_t window_ms =
		(period->window_ns ? period->window_ns : PROMETHEUS_WINDOW_NS) / FP_NS_PER_MS;

	self->to_ms = wall_ns() / FP_NS_PER_MS;
	if (period->until_ms)
		self->to_ms = MIN(self->to_ms, period->until_ms);
	else if (period->since_ms && period->window_ns)
		self->to_ms = MIN(self->to_ms, period->since_ms + window_ms);
	self->from_ms =
		period->since_ms ? period->since_ms : self->to_ms - MIN(self->to_ms, window_ms);
	return self->from_ms < self->to_ms ? 0 : fail_input("--since is not in the past");
}

static void fetcher_free(struct fetcher *self)
{
	query_close(&self->client);
	names_free(&self->probers);
	vec_free(&self->listings);
	arena_free(&self->arena);
}

int prometheus_gather(const struct prometheus_request *request, const struct snapshot_sink *sink)
{
	CLEANUP(fetcher_free) struct fetcher self = { .sink = sink };
	int err = query_open(&request->query, &self.client);

	self.metrics =
		arena_printf(&self.arena, "__name__=~\"%s|" METRIC_ATTACHED "|" METRIC_PATHS "\"",
			     schema_metric_names(&snapshot_schema, &self.arena));
	if (!err)
		err = matchers_parse(request->matches, request->match_count, &self.arena,
				     &self.matchers);
	if (!err)
		err = choose_window(&self, &request->period);
	if (!err)
		err = list_all_probers(&self);
	if (!err)
		err = look_for_incasts(&self);
	if (!err)
		err = fetch_by_label(&self, LABEL_PROBER);
	if (!err)
		err = fetch_by_label(&self, LABEL_EXPORTED_PROBER);
	if (!err && self.doubts.of[DOUBT_FROZEN].nodes == self.probers.texts.count)
		return fail_input(
			"no node's metrics changed in that window; give a --window longer than the interval at which they are written and scraped");
	doubts_remark(&self.doubts, sink);
	return err;
}
