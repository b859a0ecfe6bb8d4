// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/top/refresh.h"

#include <ctype.h>
#include <string.h>

#include "user/collect/record.h"
#include "user/collect/snapshot.h"
#include "user/collect/traffic.h"
#include "user/render/text/record.h"

#define EVENTS_KEPT 200

/*
 * The history is read from the present backwards, since a loss is excused later
 * than it was counted.
 */
static void read_history(const struct instance *instance, uint64_t now_ns, struct top_path *path)
{
	const struct fp_bucket *buckets = instance->maps.history[path->path->slot].fine;
	uint64_t owed = instance->maps.states[path->path->slot].to_file.excused;
	uint64_t latest = now_ns / FP_FINE_NS;

	for (uint64_t age = 0; age <= MIN(HISTORY_SECONDS, latest); age++) {
		struct fp_bucket bucket = buckets[(latest - age) % FP_BUCKETS];
		struct probe_counts counts = { .sent = bucket.sent, .lost = bucket.lost };

		if (bucket.epoch != latest - age)
			continue;
		owed += bucket.excused;
		counts_excuse(&counts, &owed);
		/* The second that is still being filled would flicker. */
		if (age)
			path->history[HISTORY_SECONDS - age] = (struct second){
				.sent = counts.sent,
				.lost = counts.lost,
				.rtt_ns = bucket.rtt_count ? bucket.rtt_min_ns : 0,
				.no_carrier = bucket.no_carrier,
			};
	}
}

/* "spine1" for a path that turns at p2-spine1 and enters by p2-leaf3. */
static const char *column_of(const struct top_path *path)
{
	const char *leaf = path->path->route_len > 1 ? path->path->route[1] : NULL;
	const char *last = strrchr(path->name, '>');
	size_t shared = 0;

	if (path->own_link)
		return "own link";
	last = last && last[1] ? last + 2 : path->name;
	while (leaf && leaf[shared] && leaf[shared] == last[shared])
		shared++;
	while (shared && !(strchr("-_.", last[shared - 1]) && isalpha((unsigned char)last[shared])))
		shared--;
	return last + shared;
}

static void add_path(struct frame *frame, const struct instance *instance, size_t index)
{
	const struct snapshot_path *source = &frame->snapshot.paths.items[index];
	struct top_path *path = vec_push(&frame->paths, { source, .state = source->state });
	const char *port = source->route_len && source->route[0] ? source->route[0] : "?";

	path->name = route_text(source->route, source->route_len, source->turn, source->via,
				&frame->arena);
	path->port = strchr(port, ':') ? strchr(port, ':') + 1 : port;
	path->own_link = source->route_len == 4 && route_turns_at(source->route, 4, 2);
	path->column = column_of(path);
	/* Nothing is sent without carrier, so nothing is lost; the path is down all the same. */
	vec_for_each(own, &frame->snapshot.ports)
		if (own->no_carrier && !strcmp(own->name, port))
			path->state = PATH_DOWN;
	path->loss = source->counts.sent ?
			     (double)source->counts.lost / (double)source->counts.sent :
			     path->state >= PATH_DOWN;
	read_history(instance, frame->taken_ns, path);
}

static void add_events(struct frame *frame, const struct instance *instance)
{
	uint64_t last = instance->maps.feed->events;

	for (uint64_t id = last; id && last - id < EVENTS_KEPT; id--) {
		struct fp_event event = instance->maps.events[id % FP_EVENT_LOG];
		struct record record;

		if (event.id != id || record_has_frame(&event.record))
			continue;
		record = record_collect(instance, &event.record, &frame->arena);
		vec_push(&frame->events,
			 { record.kind, record.time_us,
			   arena_strdup(&frame->arena, record_text(&record, &frame->arena)) });
	}
}

static int by_key(const void *a, const void *b)
{
	return memcmp(&((const struct top_flow *)a)->flow.key,
		      &((const struct top_flow *)b)->flow.key, sizeof(struct fp_flow_key));
}

static double rate_since(const struct frame *before, uint64_t now_ns, const struct top_flow *flow)
{
	const struct top_flow *old = before->flows.count ?
					     bsearch(flow, before->flows.items, before->flows.count,
						     sizeof(*flow), by_key) :
					     NULL;
	uint64_t bytes = flow->flow.bytes - (old ? MIN(old->flow.bytes, flow->flow.bytes) : 0);

	return 8.0 * (double)bytes * FP_NS_PER_S / (double)MAX(now_ns - before->taken_ns, 1);
}

static int add_flows(struct frame *frame, const struct instance *instance,
		     const struct frame *before)
{
	CLEANUP(traffic_free) struct traffic traffic = {};
	int err = traffic_collect(instance, &traffic);

	vec_for_each(flow, &traffic.flows)
		vec_push(&frame->flows, { *flow });
	vec_sort(&frame->flows, by_key);
	vec_for_each(flow, &frame->flows)
		flow->bps = before ? rate_since(before, frame->taken_ns, flow) : -1;
	return err;
}

int frame_refresh(const char *pin_root, uint64_t window_ns, struct frame **current)
{
	AUTO_FRAME struct frame *frame = xcalloc(1, sizeof(*frame));
	AUTO_INSTANCE struct instance *instance = NULL;
	int err = instance_open(pin_root, &instance);

	if (!err)
		err = snapshot_collect(instance, &(struct period){ window_ns }, &frame->snapshot);
	if (err)
		return err;
	frame->taken_ns = instance_now_ns(instance);
	for (size_t i = 0; i < frame->snapshot.paths.count; i++)
		add_path(frame, instance, i);
	add_events(frame, instance);
	err = add_flows(frame, instance, *current);
	instance_close(&instance);
	if (!err)
		err = fleet_add(&frame->fleet, &frame->snapshot);
	if (err)
		return err;
	fleet_finish(&frame->fleet);
	report_make(&frame->fleet,
		    &(struct report_options){ .min_loss = DEFAULT_MIN_LOSS, .one_node = true },
		    &frame->report);
	frame_free(current);
	*current = TAKE(frame, NULL);
	return 0;
}

void frame_free(struct frame **freed)
{
	struct frame *frame = TAKE(*freed, NULL);

	if (!frame)
		return;
	report_free(&frame->report);
	fleet_free(&frame->fleet);
	snapshot_free(&frame->snapshot);
	vec_free(&frame->paths);
	vec_free(&frame->flows);
	vec_free(&frame->events);
	arena_free(&frame->arena);
	free(frame);
}
