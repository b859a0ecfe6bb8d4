// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A node's neighbours, from `lldpctl -f json`. */
#include <string.h>

#include "user/fabric/import/readers.h"

/* A chassis is under its name, if it has one; else it goes by its id, which as a MAC has colons. */
static const char *chassis_name(const struct doc **chassis, struct arena *arena)
{
	char *id = arena_strdup(arena, doc_text(doc_find(*chassis, "id"), "value"));

	if (!id && doc_first(*chassis) && (*chassis)->kind == DOC_MAP)
		return (*chassis = (*chassis)->first)->key;
	for (char *colon; id && (colon = strchr(id, ':'));)
		*colon = '-';
	return id;
}

static bool forwards(const struct doc *capability)
{
	const char *type = doc_text(capability, "type"), *enabled = doc_text(capability, "enabled");

	return type && enabled && !strcmp(enabled, "true") &&
	       (!strcmp(type, "Bridge") || !strcmp(type, "Router"));
}

/* A Linux host with a bridge for its containers calls itself a bridge too, so this only tips the
 * balance. */
static int read_chassis(struct survey *survey, const struct doc *chassis, const char *name)
{
	const struct doc *capabilities = doc_find(chassis, "capability");
	const char *description = doc_text(chassis, "descr");
	bool any = forwards(capabilities),
	     plain_linux = description && strstr(description, "Ubuntu");

	doc_for_each(capability, capabilities)
		any |= forwards(capability);
	return survey_fact(survey,
			   (struct fact){ FACT_NODE, name,
					  .text = !capabilities || (any && plain_linux) ? NULL :
						  any					? "switch" :
											  "host",
					  .origin = origin_of(chassis) });
}

static int read_interface(struct survey *survey, const char *own, const struct doc *interface)
{
	const struct doc *chassis = doc_find(interface, "chassis"),
			 *port = doc_find(interface, "port");
	const char *name = chassis_name(&chassis, &survey->arena),
		   *type = doc_text(doc_find(port, "id"), "type");
	/* Hosts often give a MAC as the port's id, and its name as the description. */
	const char *far = type && !strcmp(type, "mac") && doc_text(port, "descr") ?
				  doc_text(port, "descr") :
				  doc_text(doc_find(port, "id"), "value");
	int err;

	if (!name || !far) {
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s:%s, whose neighbour names no chassis or port", own,
			      interface->key);
		return 0;
	}
	err = read_chassis(survey, chassis, name);
	return err ? err :
		     survey_cable(survey,
				  (struct cable){ { { own, interface->key }, { name, far } },
						  .origin = origin_of(interface) });
}

int read_lldp(struct survey *survey, const struct source *source)
{
	const struct doc *top = source->top;
	const struct doc *chassis =
		doc_find(doc_find(doc_find(top, "lldp_loc_chassis"), "local-chassis"), "chassis");
	const struct doc *interfaces = doc_find(doc_find(top, "lldp"), "interface");
	const char *own = chassis ? chassis_name(&chassis, &survey->arena) : source->stem;
	int err = chassis ? read_chassis(survey, chassis, own) : 0;

	/* One interface comes as a mapping, and several as a list of those. */
	doc_for_each(entry, interfaces)
		if (interfaces->kind == DOC_MAP)
			err = err ? err : read_interface(survey, own, entry);
		else
			doc_for_each(interface, entry->kind == DOC_MAP ? entry : NULL)
				err = err ? err : read_interface(survey, own, interface);
	return err;
}
