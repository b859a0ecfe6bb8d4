// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A node's neighbours, from `lldpctl -f json` or `-f json0`. The first puts a named thing under its
 * name, and makes a list only of several; the second has a list for everything, and "name" keys.
 */
#include "user/fabric/import/readers.h"

/* The value at a key, or in json0 the first element of the list there. */
static const struct doc *single(const struct doc *map, const char *key)
{
	const struct doc *value = doc_find(map, key);

	return value && value->kind == DOC_LIST ? value->first : value;
}

/* NULL if it is absent or empty. */
static const char *text_at(const struct doc *map, const char *key)
{
	const struct doc *value = single(map, key);
	const char *text =
		value && value->kind == DOC_SCALAR ? value->text : doc_text(value, "value");

	return text && text[0] ? text : NULL;
}

struct chassis {
	const char *name; /* NULL if it has none */
	const char *id;
	const char *role; /* "host", "switch" or NULL */
};

static bool forwards(const struct doc *capability)
{
	return is_one_of(doc_text(capability, "enabled"), WORDS("true", "on")) &&
	       is_one_of(doc_text(capability, "type"), WORDS("Bridge", "Router"));
}

/* A server that runs VMs or containers calls itself a bridge too, so that decides nothing. */
static const char *role_of(const struct doc *chassis)
{
	const struct doc *capabilities = doc_find(chassis, "capability");
	bool any = forwards(capabilities);

	doc_for_each(capability, capabilities)
		any |= forwards(capability);
	if (!any)
		return capabilities ? "host" : NULL;
	if (has_part(text_at(chassis, "descr"),
		     WORDS("Ubuntu", "Red Hat", "Rocky", "AlmaLinux", "CentOS", "SUSE", "Fedora",
			   "Oracle Linux", "ESX")))
		return NULL;
	return "switch";
}

static struct chassis read_chassis(const struct doc *doc)
{
	const char *name = text_at(doc, "name");

	if (!name && !doc_find(doc, "id") && doc_first(doc) && doc->kind == DOC_MAP) {
		doc = doc->first;
		name = doc->key;
	}
	return (struct chassis){ .name = name, .id = text_at(doc, "id"), .role = role_of(doc) };
}

/* A node's name has no colon. */
static const char *name_from_id(const char *id, struct arena *arena)
{
	char *name = arena_strdup(arena, id);

	for (char *colon; name && (colon = strchr(name, ':'));)
		*colon = '-';
	return name;
}

/*
 * Returns the likelier name of the far port, and puts the other in the report. A host may give a
 * MAC address as the port's ID, and Junos an ifIndex; both then describe the port by its name.
 */
static const char *read_port(const struct doc *port, struct lldp_report *report,
			     struct arena *arena)
{
	const char *id = text_at(port, "id"), *type = doc_text(single(port, "id"), "type");
	const char *description = text_at(port, "descr");
	bool numeric = id && !id[strspn(id, "0123456789")];

	/* lldpad writes "Interface 5 as eth1". */
	if (description && !strncmp(description, "Interface ", strlen("Interface ")) &&
	    strstr(description, " as "))
		description = strstr(description, " as ") + strlen(" as ");
	report->interface_name = is_one_of(type, WORDS("ifname"));
	if (description && (is_one_of(type, WORDS("mac")) ||
			    (numeric && !report->interface_name && !strpbrk(description, " :")))) {
		report->other_name = arena_strdup(arena, id);
		return description;
	}
	report->other_name = arena_strdup(arena, description);
	return id;
}

static int read_interface(struct survey *survey, const char *own, const char *port,
			  const struct doc *interface)
{
	struct lldp_report *report = arena_alloc(&survey->arena, sizeof(*report));
	struct chassis chassis = read_chassis(single(interface, "chassis"));
	struct cable cable = { .ends[0] = { .node = own, .port = port },
			       .lldp = report,
			       .origin = origin_of(interface) };
	int err = 0;

	report->chassis_id = arena_strdup(&survey->arena, chassis.id);
	report->role = chassis.role;
	report->nameless = !chassis.name;
	report->anonymous = !chassis.name || is_factory_name(chassis.name);
	cable.ends[1].node = chassis.name ? chassis.name : name_from_id(chassis.id, &survey->arena);
	cable.ends[1].port = read_port(single(interface, "port"), report, &survey->arena);
	if (!cable.ends[1].node || !cable.ends[1].port) {
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s:%s, whose neighbour names no chassis or port", own, port);
		return 0;
	}
	if (!report->anonymous)
		err = survey_fact(survey, (struct fact){ .kind = FACT_NODE,
							 .node = chassis.name,
							 .text = chassis.role,
							 .origin = cable.origin });
	return err ? err : survey_cable(survey, cable);
}

/* An entry is one interface with a "name", or a mapping of names to interfaces. */
static int read_entry(struct survey *survey, const char *own, const struct doc *entry)
{
	int err = 0;

	if (doc_text(entry, "name"))
		return read_interface(survey, own, doc_text(entry, "name"), entry);
	doc_for_each(interface, entry->kind == DOC_MAP ? entry : NULL)
		err = err ? err : read_interface(survey, own, interface->key, interface);
	return err;
}

/* SONiC adds the node's own chassis. Otherwise the node is the one that the file is named after. */
static int read_own_chassis(struct survey *survey, const struct source *source, const char **own)
{
	const struct doc *doc =
		single(single(single(source->top, "lldp_loc_chassis"), "local-chassis"), "chassis");
	struct chassis chassis = read_chassis(doc);
	struct fact fact = { .kind = FACT_NODE, .text = chassis.role };
	int err;

	*own = chassis.name && !is_factory_name(chassis.name) ? chassis.name : source->stem;
	if (!doc)
		return 0;
	fact.node = *own;
	fact.origin = origin_of(doc);
	err = survey_fact(survey, fact);
	fact.kind = FACT_CHASSIS;
	fact.text = chassis.id;
	return err ? err : survey_fact(survey, fact);
}

int read_lldp(struct survey *survey, const struct source *source)
{
	const struct doc *interfaces = doc_find(single(source->top, "lldp"), "interface");
	const char *own;
	int err = read_own_chassis(survey, source, &own);

	if (!err && interfaces && interfaces->kind == DOC_MAP)
		return read_entry(survey, own, interfaces);
	doc_for_each(entry, interfaces)
		err = err ? err : read_entry(survey, own, entry);
	return err;
}
