// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tables of cables, as sonic-mgmt and NetBox write them, and sonic-mgmt's table of devices. */
#include "user/fabric/import/readers.h"

enum cable_column {
	NODE_A,
	PORT_A,
	NODE_B,
	PORT_B,
	SPEED,
	TYPE_A,
	TYPE_B
};

const struct csv_column cable_columns[] = {
	[NODE_A] = { WORDS("Device A", "StartDevice", "side_a_device", "termination_a_device"),
		     true },
	[PORT_A] = { WORDS("Termination A", "StartPort", "side_a_name", "Interface A", "Port A",
			   "termination_a_name"),
		     true },
	[NODE_B] = { WORDS("Device B", "EndDevice", "side_b_device", "termination_b_device"),
		     true },
	[PORT_B] = { WORDS("Termination B", "EndPort", "side_b_name", "Interface B", "Port B",
			   "termination_b_name"),
		     true },
	[SPEED] = { WORDS("Bandwidth", "Speed") },
	[TYPE_A] = { WORDS("side_a_type", "termination_a_type") },
	[TYPE_B] = { WORDS("side_b_type", "termination_b_type") },
	{},
};

static bool is_interface(const char *type)
{
	return !type[0] || strcasestr(type, "interface");
}

static int take_cable(void *context, const struct csv_row *row)
{
	const char *const *cells = row->cells;
	struct survey *survey = context;
	struct cable cable = {
		.ends[0] = { .node = cells[NODE_A], .port = cells[PORT_A] },
		.ends[1] = { .node = cells[NODE_B], .port = cells[PORT_B] },
		.origin = { row->file, row->line },
	};
	const char *expected = cells[SPEED][0] ? parse_speed(cells[SPEED], &cable.speed_bps) : NULL;

	if (!cells[PORT_A][0] && !cells[NODE_B][0] && !cells[PORT_B][0])
		return 0;
	if (!is_interface(cells[TYPE_A]) || !is_interface(cells[TYPE_B])) {
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s:%s - %s:%s, which does not join two interfaces", cells[NODE_A],
			      cells[PORT_A], cells[NODE_B], cells[PORT_B]);
		return 0;
	}
	if (expected)
		return origin_fail(cable.origin, "the speed is \"%.100s\"; write %s", cells[SPEED],
				   expected);
	return survey_cable(survey, cable);
}

int read_cable_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, cable_columns, take_cable, survey);
}

enum device_column {
	DEVICE,
	DEVICE_ROLE
};

const struct csv_column device_columns[] = {
	[DEVICE] = { WORDS("Hostname"), true },
	[DEVICE_ROLE] = { WORDS("Type"), true },
	{},
};

static int take_device(void *survey, const struct csv_row *row)
{
	const struct fact fact = {
		.kind = FACT_NODE,
		.node = row->cells[DEVICE],
		.text = row->cells[DEVICE_ROLE],
		.origin = { row->file, row->line },
	};

	return fact.node[0] ? survey_fact(survey, fact) : 0;
}

int read_device_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, device_columns, take_device, survey);
}
