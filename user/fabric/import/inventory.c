// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/inventory.h"

#include "user/lib/input/words.h"

/* Returns false for a type that carries no fabric traffic: power, console or a circuit. */
static bool set_kind(struct cable_end *end, const char *type)
{
	enum termination kind = TERMINATION_UNKNOWN;

	if (has_part(type, WORDS("interface")))
		kind = TERMINATION_INTERFACE;
	else if (has_part(type, WORDS("front")))
		kind = TERMINATION_FRONT;
	else if (has_part(type, WORDS("rear")))
		kind = TERMINATION_REAR;
	else if (type && type[0])
		return false;
	for (; end; end = end->next)
		end->kind = kind;
	return true;
}

/* Returns why the cable is no part of the fabric, or NULL. */
static const char *exclusion(struct inventory_cable *record)
{
	struct cable_end *ends = record->cable.ends;

	if (!set_kind(&ends[0], record->types[0]) || !set_kind(&ends[1], record->types[1]))
		return "which does not join two interfaces";
	if (has_word(record->medium, WORDS("power", "usb", "console", "serial")))
		return "which carries no data";
	if (is_one_of(record->status, WORDS("planned", "reserved", "spare", "disconnected",
					    "removed", "decommissioned", "false")))
		return "whose status says that it is not installed";
	return NULL;
}

static bool is_in_service(const char *status)
{
	return !status ||
	       is_one_of(status, WORDS("", "connected", "active", "installed", "in service",
				       "in use", "live", "up", "ok", "done", "true", "yes"));
}

static const char *or_unnamed(const char *name)
{
	return name && name[0] ? name : "?";
}

int inventory_add_cable(struct survey *survey, struct inventory_cable record, bool *taken)
{
	const struct cable_end *ends = record.cable.ends;
	const char *excluded = exclusion(&record);

	*taken = !excluded;
	if (excluded) {
		survey_remark(survey, REMARK_LEFT_OUT, "%s:%s - %s:%s, %s",
			      or_unnamed(ends[0].node), or_unnamed(ends[0].port),
			      or_unnamed(ends[1].node), or_unnamed(ends[1].port), excluded);
		return 0;
	}
	record.cable.drained =
		is_one_of(record.status, WORDS("decommissioning", "maintenance", "drained"));
	if (!is_in_service(record.status))
		origin_remark(survey, REMARK_WARNING, record.cable.origin,
			      "the cable at %s:%s has the status \"%.100s\", and is taken to be %s",
			      or_unnamed(ends[0].node), or_unnamed(ends[0].port), record.status,
			      record.cable.drained ? "drained" : "in service");
	return survey_cable(survey, record.cable);
}
