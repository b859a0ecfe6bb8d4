// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <inttypes.h>
#include <string.h>

#include "loader/instance/decode.h"
#include "user/cli/commands.h"
#include "user/lib/names.h"
#include "user/lib/output/json.h"
#include "user/lib/output/table.h"

static void json_open(void *json, const char *name)
{
	json_object(json, name);
}

static void json_close(void *json)
{
	json_object_end(json);
}

static void json_put_number(void *json, const char *name, uint64_t value, bool is_signed)
{
	if (is_signed)
		json_signed(json, name, (int64_t)value);
	else
		json_count(json, name, value);
}

static void json_put_text(void *json, const char *name, const char *value)
{
	json_text(json, name, value);
}

static void json_put_address(void *json, const char *name, const union fp_addr *value)
{
	json_address(json, name, value);
}

static void text_open(void *depth, const char *name)
{
	if (name)
		say("%*s%s:", 2 * *(int *)depth, "", name);
	(*(int *)depth)++;
}

static void text_close(void *depth)
{
	(*(int *)depth)--;
}

static void text_put_text(void *depth, const char *name, const char *value)
{
	say("%*s%s: %s", 2 * *(int *)depth, "", name, value);
}

static void text_put_number(void *depth, const char *name, uint64_t value, bool is_signed)
{
	say(is_signed ? "%*s%s: %" PRId64 : "%*s%s: %" PRIu64, 2 * *(int *)depth, "", name, value);
}

static void text_put_address(void *depth, const char *name, const union fp_addr *value)
{
	text_put_text(depth, name, format_address(value).text);
}

static const char *short_name(enum map_id id)
{
	return map_name(id) + strlen("fp_");
}

/* Sets the range of maps to dump. The ring buffers are no data; `tail` reads those. */
static int choose_maps(const char *name, enum map_id *first, enum map_id *end)
{
	CLEANUP(arena_free) struct arena arena = {};
	const char *known = short_name(0);

	*first = 0;
	*end = MAP_rings;
	for (enum map_id id = 0; name && id < MAP_rings; id++) {
		if (!strcmp(name, map_name(id)) || !strcmp(name, short_name(id))) {
			*first = id;
			*end = id + 1;
			return 0;
		}
		known = id ? arena_printf(&arena, "%s, %s", known, short_name(id)) : known;
	}
	return name ? fail_input("there is no map \"%s\"; choose from %s", name, known) : 0;
}

static int write_json(const struct instance *instance, enum map_id first, enum map_id end)
{
	struct json json = json_begin(stdout);
	struct map_visitor visitor = {
		.open = json_open,
		.close = json_close,
		.number = json_put_number,
		.text = json_put_text,
		.address = json_put_address,
		.context = &json,
	};
	int err = 0;

	for (enum map_id id = first; id < end && !err; id++) {
		json_list(&json, short_name(id));
		err = map_decode(instance, id, &visitor);
		json_list_end(&json);
	}
	json_end(&json);
	return err;
}

static int print_text(const struct instance *instance, enum map_id first, enum map_id end)
{
	int depth = 0, err = 0;
	struct map_visitor visitor = {
		.open = text_open,
		.close = text_close,
		.number = text_put_number,
		.text = text_put_text,
		.address = text_put_address,
		.context = &depth,
	};

	for (enum map_id id = first; id < end && !err; id++) {
		say_in(COLOUR_BOLD,
		       "%s (entries that are all zeros are left out):", short_name(id));
		err = map_decode(instance, id, &visitor);
	}
	return err;
}

static int run(const struct invocation *call)
{
	AUTO_INSTANCE struct instance *instance = NULL;
	enum map_id first, end;
	int err = choose_maps(call->operands[0], &first, &end);

	if (!err)
		err = instance_open(call->pin_root, &instance);
	if (err)
		return err;
	/* The output may sit in a pager for hours, and must not keep `attach` waiting. */
	instance_unlock(instance);
	return call->json ? write_json(instance, first, end) : print_text(instance, first, end);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print the maps, or one of them, field by field",
	.operands = "[MAP]",
	.max_operands = 1,
	.examples =
		EXAMPLES("fabprobe dump config", "fabprobe dump states --json | jq '.states[0]'"),
	.run = run,
};
