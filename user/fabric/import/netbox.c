// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * NetBox's REST API: a page of /api/dcim/cables/, interfaces/, front-ports/ or devices/, or the
 * list of its "results" alone.
 */
#include "user/fabric/import/inventory.h"
#include "user/fabric/import/readers.h"

/* A choice comes as {"value": ..., "label": ...}. */
static const char *choice_at(const struct doc *object, const char *key)
{
	return doc_text(object, key) ? doc_text(object, key) :
				       doc_text(doc_find(object, key), "value");
}

/* A device need not have a name. Then it goes by how NetBox displays it. */
static const char *name_of(const struct doc *object)
{
	const char *name = doc_text(object, "name");

	return name && name[0] ? name : doc_text(object, "display");
}

static struct cable_end end_at(const struct doc *port)
{
	return (struct cable_end){ .node = name_of(doc_find(port, "device")),
				   .port = name_of(port) };
}

/* Fills in one end from a list of ports, or of terminations that each have one as "object". */
static void read_end(const struct doc *first, const struct doc *stop, struct cable_end *end,
		     struct arena *arena)
{
	for (const struct doc *entry = first; entry != stop; entry = entry->next) {
		*end = end_at(doc_find(entry, "object") ? doc_find(entry, "object") : entry);
		if (entry->next != stop)
			end = end->next = arena_alloc(arena, sizeof(*end));
	}
}

/* A trunk joins its connectors in order, which is the order that they are listed in. */
static bool is_straight_trunk(const struct doc *cable, const struct doc *const ends[2])
{
	const char *profile = choice_at(cable, "profile");

	return has_word(profile, WORDS("trunk")) && !has_word(profile, WORDS("shuffle")) &&
	       doc_count(ends[0]) == strtoul(profile + strcspn(profile, "123456789"), NULL, 10) &&
	       doc_count(ends[0]) == doc_count(ends[1]);
}

static int read_cable(struct survey *survey, const struct doc *cable)
{
	const struct doc *const lists[] = { doc_find(cable, "a_terminations"),
					    doc_find(cable, "b_terminations") };
	const struct doc *entries[] = { doc_first(lists[0]), doc_first(lists[1]) };
	bool trunk = is_straight_trunk(cable, lists), taken;
	struct inventory_cable record = {
		.cable.label = doc_text(cable, "label"),
		.cable.origin = origin_of(cable),
		.medium = choice_at(cable, "type"),
		.status = choice_at(cable, "status"),
	};
	int err = 0;

	if (!entries[0] || !entries[1])
		origin_remark(survey, REMARK_LEFT_OUT, record.cable.origin,
			      "a cable with a loose end");
	while (entries[0] && entries[1] && !err) {
		for (int end = 0; end < 2; end++) {
			const struct doc *stop = trunk ? entries[end]->next : NULL;

			record.types[end] = doc_text(entries[end], "object_type");
			read_end(entries[end], stop, &record.cable.ends[end], &survey->arena);
			entries[end] = stop;
		}
		err = inventory_add_cable(survey, record, &taken);
	}
	return err;
}

/* Until version 3.3, a cable had one termination at each end. */
static int read_old_cable(struct survey *survey, const struct doc *cable)
{
	const struct inventory_cable record = {
		.cable.ends = { end_at(doc_find(cable, "termination_a")),
				end_at(doc_find(cable, "termination_b")) },
		.cable.label = doc_text(cable, "label"),
		.cable.origin = origin_of(cable),
		.types = { doc_text(cable, "termination_a_type"),
			   doc_text(cable, "termination_b_type") },
		.medium = choice_at(cable, "type"),
		.status = choice_at(cable, "status"),
	};
	bool taken;

	return inventory_add_cable(survey, record, &taken);
}

/* NetBox has traced an interface's cables itself, through any patch panels. */
static int read_interface(struct survey *survey, const struct doc *interface)
{
	const struct doc *far = doc_first(doc_find(interface, "connected_endpoints"));
	const char *speed_kbps = doc_text(interface, "speed");
	struct inventory_cable record = {
		.cable.ends[0] = end_at(interface),
		.cable.label = doc_text(doc_find(interface, "cable"), "label"),
		.cable.origin = origin_of(interface),
		.types = { "interface", doc_text(interface, "connected_endpoints_type") },
	};
	AUTO_FREE char *speed =
		speed_kbps ? xasprintf("%fM", strtod(speed_kbps, NULL) / 1000) : NULL;
	bool taken;

	/* Power and console ports have endpoints too, but no MTU. */
	if (!far || !doc_find(interface, "mtu") ||
	    is_one_of(doc_text(interface, "mgmt_only"), WORDS("true")))
		return 0;
	if (speed && parse_speed(speed, &record.cable.speed_bps))
		record.cable.speed_bps = 0;
	/* A path is unreachable if the status of one of its cables is not "connected". */
	if (is_one_of(doc_text(interface, "connected_endpoints_reachable"), WORDS("false")))
		record.status = "planned";
	read_end(far, NULL, &record.cable.ends[1], &survey->arena);
	return inventory_add_cable(survey, record, &taken);
}

static int read_front_port(struct survey *survey, const struct doc *port)
{
	struct fact fact = {
		.kind = FACT_FRONT,
		.node = end_at(port).node,
		.port = name_of(port),
		.text = name_of(doc_find(port, "rear_port")),
		.origin = origin_of(port),
	};
	const struct field fields[] = {
		{ "rear_port_position", FIELD_COUNT, &fact.position, .required = true,
		  .max = UINT16_MAX },
	};
	int err = doc_read(port, fields, DOC_LENIENT);

	if (!err && (!fact.port || !fact.text || !fact.position))
		return doc_fail(port,
				"a front port needs a name, a rear port and a position from 1");
	return err ? err : survey_fact(survey, fact);
}

static int read_device(struct survey *survey, const struct doc *device)
{
	const struct doc *role = doc_find(device, "role") ? doc_find(device, "role") :
							    doc_find(device, "device_role");
	struct fact fact = { .kind = FACT_NODE,
			     .node = name_of(device),
			     .text = name_of(role),
			     .origin = origin_of(device) };
	int err = survey_fact(survey, fact);

	fact.kind = FACT_RACK;
	fact.text = name_of(doc_find(device, "rack"));
	return err || !fact.text ? err : survey_fact(survey, fact);
}

/* The API returns 50 objects unless asked for more, so the pages that were read are counted. */
static void count_page(struct survey *survey, const struct source *source, const char *name)
{
	const char *announced = doc_text(source->top, "count");
	struct paged_list *list = NULL;
	uint64_t count;

	if (!announced || parse_count(announced, &count))
		return;
	vec_for_each(known, &survey->lists)
		if (known->name == name && known->announced == count)
			list = known;
	if (!list)
		list = vec_push(&survey->lists,
				{ .name = name,
				  .file = arena_strdup(&survey->arena, source->name),
				  .announced = count });
	list->read += doc_count(doc_find(source->top, "results"));
}

int read_netbox(struct survey *survey, const struct source *source)
{
	static const struct {
		const char *key, *name;
		int (*read)(struct survey *survey, const struct doc *object);
	} kinds[] = {
		{ "a_terminations", "cables", read_cable },
		{ "termination_a", "cables", read_old_cable },
		{ "connected_endpoints", "interfaces", read_interface },
		{ "rear_port", "front ports", read_front_port },
		{ "device_type", "devices", read_device },
		{ "address", "IP addresses", read_netbox_address },
	};
	const struct doc *results = doc_find(source->top, "results");
	const char *listed = NULL;
	int err = 0;

	doc_for_each(object, results ? results : source->top) {
		size_t kind = 0;

		while (kind < ARRAY_SIZE(kinds) && !doc_find(object, kinds[kind].key))
			kind++;
		if (kind == ARRAY_SIZE(kinds))
			return doc_fail(
				object,
				"this is none of NetBox's cables, interfaces, front ports or devices, nor an IP address");
		listed = kinds[kind].name;
		err = kinds[kind].read(survey, object);
		if (err)
			return err;
	}
	if (listed)
		count_page(survey, source, listed);
	return 0;
}
