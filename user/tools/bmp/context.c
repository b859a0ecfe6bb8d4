// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/context.h"

#include "user/lib/input/yaml.h"

static int check_room(const struct context *context, const struct doc *doc)
{
	if (context->events.count + context->incasts.count < CONTEXT_MAX_ENTRIES)
		return 0;
	return doc_fail(doc, "the reports are over the limit of %s findings and incasts",
			format_count(CONTEXT_MAX_ENTRIES).text);
}

static void add_places(struct link_event *event, const struct doc *link, struct arena *arena)
{
	size_t ends = 0;

	doc_for_each(port, link)
		if (port->text && ends++ < 2)
			event->places[event->place_count++] = arena_strdup(arena, port->text);
}

static int read_finding(void *argument, const struct doc *doc)
{
	const struct doc *link = NULL, *links = NULL;
	struct context *context = argument;
	struct arena *arena = &context->arena;
	struct link_event event = {};
	const struct field fields[] = {
		{ "level", FIELD_TEXT, &event.level, .required = true },
		{ "kind", FIELD_TEXT, &event.kind, .required = true },
		{ "message", FIELD_TEXT, &event.message, .required = true },
		{ "node", FIELD_TEXT, &event.node },
		{ "link", FIELD_LIST, &link },
		{ "links", FIELD_LIST, &links },
		{ "candidates", FIELD_LIST, &links },
		{ "since_ms", FIELD_COUNT, &event.from_ms, .max = MAX_TIME_MS },
	};
	int err = check_room(context, doc);

	if (!err)
		err = doc_read(doc, fields, DOC_LENIENT);
	if (err)
		return err;
	event.level = arena_strdup(arena, event.level);
	event.kind = arena_strdup(arena, event.kind);
	event.message = arena_strdup(arena, event.message);
	event.node = arena_strdup(arena, event.node);
	event.places = arena_alloc(arena, (3 + 2 * doc_count(links)) * sizeof(*event.places));
	add_places(&event, link, arena);
	if (event.place_count == 2)
		event.link = (struct link_name){ { event.places[0], event.places[1] } };
	doc_for_each(each, links)
		add_places(&event, each, arena);
	if (event.node)
		event.places[event.place_count++] = event.node;
	vec_push(&context->events, event);
	return 0;
}

static int read_incast(void *argument, const struct doc *doc)
{
	CLEANUP(arena_free) struct arena scratch = {};
	struct context *context = argument;
	struct incast incast = {};
	int err = check_room(context, doc);

	if (!err)
		err = incast_read(doc, &scratch, &incast);
	if (!err)
		vec_push(&context->incasts, incast_copy(&incast, &context->arena));
	return err;
}

static int read_top(void *argument, const struct doc *top)
{
	struct context *context = argument;
	uint64_t time_ms = 0, window_ms = 0;
	const struct field fields[] = {
		{ "time_ms", FIELD_COUNT, &time_ms, .max = MAX_TIME_MS,
		  .required = context->dated < context->events.count },
		{ "window_ms", FIELD_COUNT, &window_ms, .max = MAX_TIME_MS },
	};
	int err;

	if (!doc_find(top, "findings"))
		return doc_fail(top,
				"this is no report; give the output of `fabprobe report --json`");
	err = doc_read(top, fields, DOC_LENIENT);
	for (; context->dated < context->events.count; context->dated++) {
		struct link_event *event = &context->events.items[context->dated];

		event->to_ms = time_ms;
		if (!event->from_ms)
			event->from_ms = time_ms - MIN(time_ms, window_ms);
	}
	return err;
}

int context_read(struct context *context, const char *path)
{
	static const struct yaml_section sections[] = { { "findings", DOC_LIST, read_finding },
							{ "incasts", DOC_LIST, read_incast } };

	return yaml_read(path, &(struct yaml_schema){ sections, ARRAY_SIZE(sections), read_top },
			 context);
}

void context_free(struct context *context)
{
	vec_free(&context->events);
	vec_free(&context->incasts);
	arena_free(&context->arena);
}
