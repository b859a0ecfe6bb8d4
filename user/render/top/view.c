// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/top/view.h"

#include <string.h>

#include "user/model/record.h"

static double weight_of(const struct top_path *path, enum path_order order)
{
	switch (order) {
	case BY_STATE:
		return path->state >= PATH_DOWN ? 2 : path->state == PATH_LOSSY;
	case BY_LOSS:
		return path->loss;
	case BY_RTT:
		return (double)path->path->rtt.floor_ns;
	default:
		return 0;
	}
}

static int compare_paths(const void *first, const void *second, void *context)
{
	const struct top_path *a = *(const void *const *)first, *b = *(const void *const *)second;
	enum path_order order = ((const struct choices *)context)->path_order;
	int result = COMPARE(weight_of(b, order), weight_of(a, order));

	if (!result)
		result = COMPARE(b->own_link, a->own_link);
	if (!result)
		result = strverscmp(a->column, b->column);
	if (!result)
		result = strverscmp(a->port, b->port);
	return result ? result : COMPARE(a, b);
}

static int compare_flows(const void *first, const void *second, void *context)
{
	const struct top_flow *a = *(const void *const *)first, *b = *(const void *const *)second;
	enum flow_order order = ((const struct choices *)context)->flow_order;
	int result = 0;

	if (order == BY_RATE)
		result = COMPARE(b->bps, a->bps);
	else if (order == BY_MARKS)
		result =
			COMPARE(b->flow.ecn_marks + b->flow.cnps, a->flow.ecn_marks + a->flow.cnps);
	if (!result)
		result = COMPARE(b->flow.bytes, a->flow.bytes);
	return result ? result : COMPARE(a, b);
}

static bool path_matches(const struct top_path *path, const char *filter)
{
	for (size_t i = 0; i < path->path->route_len; i++)
		if (path->path->route[i] && strcasestr(path->path->route[i], filter))
			return true;
	return strcasestr(path->name, filter) ||
	       (path->state && !strcasecmp(path_state_name(path->state), filter));
}

static bool flow_matches(const struct fp_flow_key *key, const char *filter)
{
	char qp[16];

	if (!filter[0])
		return true;
	snprintf(qp, sizeof(qp), "0x%06x", key->qp);
	return strcasestr(format_address(&key->src).text, filter) ||
	       strcasestr(format_address(&key->dst).text, filter) || strcasestr(qp, filter);
}

/* A cell may have several paths, by class or by parallel links, and shows the worst. */
static void make_grid(struct view *view)
{
	vec_for_each(path, &view->paths) {
		names_add(&view->ports, (*path)->port, strlen((*path)->port));
		names_add(&view->columns, (*path)->column, strlen((*path)->column));
	}
	view->cells =
		xcalloc(view->ports.texts.count * view->columns.texts.count, sizeof(*view->cells));
	for (uint32_t i = 0; i < view->paths.count; i++) {
		const struct top_path *path = view->paths.items[i];
		uint32_t *cell =
			&view->cells[names_find(&view->ports, path->port, strlen(path->port)) *
					     view->columns.texts.count +
				     names_find(&view->columns, path->column,
						strlen(path->column))];

		if (!*cell ||
		    weight_of(path, BY_STATE) > weight_of(view->paths.items[*cell - 1], BY_STATE))
			*cell = i + 1;
	}
}

void view_make(struct view *view, const struct frame *frame, const struct choices *choices)
{
	const char *filter = choices->filter;

	view_free(view);
	vec_for_each(path, &frame->paths)
		if (path_matches(path, filter))
			vec_push(&view->paths, path);
	vec_for_each(flow, &frame->flows)
		if (flow_matches(&flow->flow.key, filter))
			vec_push(&view->flows, flow);
	vec_for_each(event, &frame->events)
		if (strcasestr(event->text, filter) ||
		    strcasestr(record_kind_name(event->kind), filter))
			vec_push(&view->events, event);
	if (view->paths.count)
		qsort_r(view->paths.items, view->paths.count, sizeof(void *), compare_paths,
			(void *)choices);
	if (view->flows.count)
		qsort_r(view->flows.items, view->flows.count, sizeof(void *), compare_flows,
			(void *)choices);
	make_grid(view);
}

void view_free(struct view *view)
{
	vec_free(&view->paths);
	vec_free(&view->flows);
	vec_free(&view->events);
	names_free(&view->ports);
	names_free(&view->columns);
	free(view->cells);
	*view = (struct view){};
}
