// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tables of cables, devices and front ports: NetBox's exports, sonic-mgmt's, and spreadsheets. */
#include "user/fabric/import/inventory.h"
#include "user/fabric/import/readers.h"

/* Each column of end B follows that of end A. */
enum cable_column {
	NODE_A,
	NODE_B,
	PORT_A,
	PORT_B,
	TYPE_A,
	TYPE_B,
	RACK_A,
	RACK_B,
	SPEED,
	SPEED_GBPS,
	SPEED_MBPS,
	LABEL,
	MEDIUM,
	STATUS
};

const struct csv_column cable_columns[] = {
	[NODE_A] = { WORDS("Device A", "StartDevice", "side_a_device", "Source Device",
			   "termination_a_device", "Side A", "A Device", "From Device",
			   "Src Device", "Local Device", "Node A", "Host A"),
		     true },
	[NODE_B] = { WORDS("Device B", "EndDevice", "side_b_device", "Destination Device",
			   "termination_b_device", "Side B", "B Device", "To Device", "Dst Device",
			   "Dest Device", "Remote Device", "Node B", "Host B", "Z Device",
			   "Device Z"),
		     true },
	[PORT_A] = { WORDS("Termination A", "StartPort", "side_a_name", "Source Port",
			   "termination_a_name", "Interface A", "Port A", "A Port", "From Port",
			   "Src Port", "Local Port", "Source Interface", "Local Interface"),
		     true },
	[PORT_B] = { WORDS("Termination B", "EndPort", "side_b_name", "Destination Port",
			   "termination_b_name", "Interface B", "Port B", "B Port", "To Port",
			   "Dst Port", "Dest Port", "Remote Port", "Destination Interface",
			   "Remote Interface", "Z Port", "Port Z"),
		     true },
	[TYPE_A] = { WORDS("side_a_type", "termination_a_type") },
	[TYPE_B] = { WORDS("side_b_type", "termination_b_type") },
	[RACK_A] = { WORDS("Rack A", "A Rack", "Source Rack", "From Rack") },
	[RACK_B] = { WORDS("Rack B", "B Rack", "Destination Rack", "To Rack", "Z Rack") },
	[SPEED] = { WORDS("Bandwidth", "Speed") },
	[SPEED_GBPS] = { WORDS("Speed (Gbps)", "Speed (Gb/s)", "Speed (Gbit/s)",
			       "Bandwidth (Gbps)") },
	[SPEED_MBPS] = { WORDS("Speed (Mbps)", "Speed (Mb/s)", "Speed (Mbit/s)",
			       "Bandwidth (Mbps)") },
	[LABEL] = { WORDS("Label", "Cable Label", "Cable ID") },
	[MEDIUM] = { WORDS("Cable Type", "Type") },
	[STATUS] = { WORDS("Status") },
	{},
};

static bool is_blank(const char *cell)
{
	return is_one_of(cell, WORDS("", "-", "\u2013", "\u2014", "n/a", "#N/A", "null", "none"));
}

/* NetBox writes a port as "name (label)", and a device as "name (asset tag)". */
static const char *without_label(const char *text, size_t len, struct arena *arena)
{
	const char *label = memmem(text, len, " (", 2);

	return arena_text(arena, text,
			  label && text[len - 1] == ')' ? (size_t)(label - text) : len);
}

/* A device that has no name is written as its maker, its model and, in brackets, its number. */
static const char *device_name(const char *text, size_t len, struct arena *arena)
{
	const char *name = without_label(text, len, arena);

	return strchr(name, ' ') ? arena_text(arena, text, len) : name;
}

/* The length of a list's first element. A label may have a comma of its own. */
static size_t element_len(const char *list)
{
	size_t len = 0;

	for (int depth = 0; list[len] && (list[len] != ',' || depth > 0); len++)
		depth += (list[len] == '(') - (list[len] == ')');
	return len;
}

/* An end with several connectors lists their ports. */
static void read_end(const char *cell, const char *ports, struct cable_end *end,
		     struct arena *arena)
{
	const char *device = device_name(cell, strlen(cell), arena);

	for (;; end = end->next = arena_alloc(arena, sizeof(*end))) {
		size_t len = element_len(ports);

		end->node = device;
		end->port = without_label(ports, len, arena);
		if (!ports[len])
			return;
		ports += len + 1;
	}
}

static int read_speed(const struct csv_row *row, uint64_t *speed_bps)
{
	static const char *const units[] = { [SPEED] = "", [SPEED_GBPS] = "G", [SPEED_MBPS] = "M" };

	for (enum cable_column column = SPEED; column <= SPEED_MBPS; column++) {
		const char *cell = row->cells[column], *expected;
		bool bare = !cell[strspn(cell, "0123456789.")];
		AUTO_FREE char *text = xasprintf("%s%s", cell, bare ? units[column] : "");

		expected = is_blank(cell) ? NULL : parse_speed(text, speed_bps);
		if (expected)
			return origin_fail(*row, "the speed is \"%.100s\"; write %s", cell,
					   expected);
	}
	return 0;
}

static int add_rack(struct survey *survey, const char *node, const char *rack,
		    const struct csv_row *row)
{
	const struct fact fact = {
		.kind = FACT_RACK, .node = node, .text = rack, .origin = { row->file, row->line }
	};

	return is_blank(rack) ? 0 : survey_fact(survey, fact);
}

/* Returns whether the row is one cable; and if it is something else, says so. */
static bool is_cable(struct survey *survey, const struct csv_row *row)
{
	const char *const *cells = row->cells;

	if (is_blank(cells[PORT_A]) && is_blank(cells[PORT_B]) &&
	    (is_blank(cells[NODE_A]) || is_blank(cells[NODE_B])))
		return false;
	for (int end = 0; end < 2; end++) {
		const char *device = cells[NODE_A + end];

		if (is_blank(device) &&
		    (is_blank(cells[PORT_A + end]) || cells[MEDIUM][0] || cells[STATUS][0])) {
			survey_remark(survey, REMARK_LEFT_OUT,
				      "%s:%s, which is cabled to no device", cells[NODE_A + !end],
				      cells[PORT_A + !end]);
			return false;
		}
		/*
		 * NetBox lists devices and ports as sets, each in no order, so
		 * they cannot be paired.
		 */
		if (device[element_len(device)]) {
			origin_remark(
				survey, REMARK_LEFT_OUT, *row,
				"the cable at %s:%s: it is a breakout, and nothing says which lane goes where; list a cable for each lane, or add LLDP",
				cells[NODE_A + !end], cells[PORT_A + !end]);
			return false;
		}
	}
	return true;
}

static int take_cable(void *context, const struct csv_row *row)
{
	const char *const *cells = row->cells;
	struct survey *survey = context;
	struct inventory_cable record = {
		.cable.label = is_blank(cells[LABEL]) ? NULL : cells[LABEL],
		.cable.origin = { row->file, row->line },
		.types = { cells[TYPE_A], cells[TYPE_B] },
		.medium = cells[MEDIUM],
		.status = is_blank(cells[STATUS]) ? NULL : cells[STATUS],
	};
	bool taken = false;
	int err;

	if (!is_cable(survey, row))
		return 0;
	for (int end = 0; end < 2; end++)
		read_end(cells[NODE_A + end], cells[PORT_A + end], &record.cable.ends[end],
			 &survey->arena);
	err = read_speed(row, &record.cable.speed_bps);
	if (!err)
		err = inventory_add_cable(survey, record, &taken);
	for (int end = 0; end < 2 && taken && !err; end++)
		err = add_rack(survey, record.cable.ends[end].node, cells[RACK_A + end], row);
	return err;
}

int read_cable_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, cable_columns, take_cable, survey);
}

enum device_column {
	DEVICE,
	DEVICE_ROLE,
	DEVICE_RACK
};

/* sonic-mgmt's "Type" is a role. NetBox's is a model, and it has "Role" beside it. */
const struct csv_column device_columns[] = {
	[DEVICE] = { WORDS("Hostname"), true },
	[DEVICE_ROLE] = { WORDS("Role", "Type"), true },
	[DEVICE_RACK] = { WORDS("Rack") },
	{},
};

const struct csv_column netbox_device_columns[] = {
	[DEVICE] = { WORDS("Name"), true },
	[DEVICE_ROLE] = { WORDS("Role", "Device Role"), true },
	[DEVICE_RACK] = { WORDS("Rack"), true },
	{},
};

static int take_device(void *context, const struct csv_row *row)
{
	const char *name = row->cells[DEVICE];
	struct survey *survey = context;
	const struct fact fact = {
		.kind = FACT_NODE,
		.node = device_name(name, strlen(name), &survey->arena),
		.text = row->cells[DEVICE_ROLE],
		.origin = { row->file, row->line },
	};
	int err;

	if (is_blank(name))
		return 0;
	err = survey_fact(survey, fact);
	return err ? err : add_rack(survey, fact.node, row->cells[DEVICE_RACK], row);
}

int read_device_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, source->columns, take_device, survey);
}

enum front_column {
	PANEL,
	FRONT_PORT,
	REAR_PORT,
	REAR_POSITION
};

const struct csv_column front_port_columns[] = {
	[PANEL] = { WORDS("Device"), true },
	[FRONT_PORT] = { WORDS("Name"), true },
	[REAR_PORT] = { WORDS("Rear Port"), true },
	[REAR_POSITION] = { WORDS("Position", "rear_port_position"), true },
	{},
};

static int take_front_port(void *context, const struct csv_row *row)
{
	const char *const *cells = row->cells;
	struct survey *survey = context;
	struct fact fact = {
		.kind = FACT_FRONT,
		.node = device_name(cells[PANEL], strlen(cells[PANEL]), &survey->arena),
		.port = cells[FRONT_PORT],
		.text = without_label(cells[REAR_PORT], strlen(cells[REAR_PORT]), &survey->arena),
		.origin = { row->file, row->line },
	};

	if (is_blank(cells[REAR_PORT]))
		return 0;
	if (parse_count(cells[REAR_POSITION], &fact.position) || !fact.position ||
	    fact.position > UINT16_MAX)
		return origin_fail(*row, "the position is \"%.100s\"; write a number from 1",
				   cells[REAR_POSITION]);
	return survey_fact(survey, fact);
}

int read_front_port_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, front_port_columns, take_front_port, survey);
}
