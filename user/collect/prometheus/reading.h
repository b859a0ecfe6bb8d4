/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node's metrics at one moment, as one scrape target delivered them. */
#pragma once

#include "user/model/snapshot.h"

/* What Prometheus renames our label to where the scrape target has one of the same name. */
#define LABEL_EXPORTED_PROBER "exported_" LABEL_PROBER

struct reading {
	struct snapshot snapshot; /* its counters have totals, and no counts */
	struct record_index index;
	uint64_t attached_ms;  /* 0 if not known */
	double listed_paths;   /* how many the node says that it has; NAN if not known */
	const char *source;    /* the target's labels, as in job="node",instance="h1:9100" */
	const char *complaint; /* about a series that makes no sense */
	/* Valid only as long as the query's answer. */
	const struct doc *target;
};

/* One for each target that has the node's series: it may be scraped twice, or have a namesake. */
typedef VEC(struct reading) readings_t;

/* An entry of a query's result. Its name is NULL if it has none. */
struct series series_of(const struct doc *result);
/* The label that holds the node's name: LABEL_PROBER, unless scraping has renamed that. */
const char *prober_label(const struct series *series);

/* Offer every series of the node, which finds its targets, and then take every one. */
void readings_offer(readings_t *readings, const struct series *series);
void readings_take(readings_t *readings, const struct series *series);
void readings_free(readings_t *readings);

/* How many of the paths that the node lists have no series. */
size_t reading_missing_paths(const struct reading *reading);
/* The record that has this number in the index. */
void *reading_record(const struct reading *reading, uint32_t id);
/* The number of the same record in another reading, or NONE. */
uint32_t reading_find(const struct reading *other, const struct reading *reading, uint32_t id);
/* Whether the node was attached afresh between the two. */
bool restarted_between(const struct reading *before, const struct reading *after);
/* Whether the two contradict each other, so that they cannot be of one machine. */
bool are_of_two_machines(const struct reading *one, const struct reading *other);
/* Whether their targets differ only as redundant scrapers' do: by job or by replica. */
bool are_redundant_scrapes(const struct reading *one, const struct reading *other);
