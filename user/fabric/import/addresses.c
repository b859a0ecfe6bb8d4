// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* NetBox's IP addresses: its table, and the objects of /api/ipam/ip-addresses/. */
#include "user/fabric/import/readers.h"

enum address_column {
	ADDRESS,
	DEVICE,
	INTERFACE,
	STATUS
};

const struct csv_column address_columns[] = {
	[ADDRESS] = { WORDS("IP Address", "Address"), true },
	[DEVICE] = { WORDS("Device", "Parent", "Assigned Object Parent"), true },
	[INTERFACE] = { WORDS("Interface", "Assigned Object"), true },
	[STATUS] = { WORDS("Status") },
	{},
};

struct address_record {
	const char *address, *device, *interface, *status;
	struct origin origin;
};

static bool is_given(const char *text)
{
	return text && !is_one_of(text, WORDS("", "-", "\u2014"));
}

/* An address that is reserved, or belongs to no device, is of no use to probes. */
static int take_address(struct survey *survey, struct address_record record)
{
	struct fact fact = { .kind = FACT_ADDRESS,
			     .node = record.device,
			     .port = record.interface,
			     .origin = record.origin };

	if (!is_given(record.device) || !is_given(record.interface))
		return 0;
	if (is_one_of(record.status, WORDS("reserved", "deprecated"))) {
		origin_remark(survey, REMARK_LEFT_OUT, record.origin, "%.100s, which is %s",
			      record.address ? record.address : "an address", record.status);
		return 0;
	}
	return survey_prefix(survey, fact, record.address);
}

static int take_row(void *survey, const struct csv_row *row)
{
	return take_address(survey, (struct address_record){ .address = row->cells[ADDRESS],
							     .device = row->cells[DEVICE],
							     .interface = row->cells[INTERFACE],
							     .status = row->cells[STATUS],
							     .origin = { row->file, row->line } });
}

int read_address_table(struct survey *survey, const struct source *source)
{
	return csv_read(source->name, source->text, source->columns, take_row, survey);
}

int read_netbox_address(struct survey *survey, const struct doc *object)
{
	const struct doc *interface = doc_find(object, "assigned_object");

	return take_address(
		survey,
		(struct address_record){ .address = doc_text(object, "address"),
					 .device = doc_text(doc_find(interface, "device"), "name"),
					 .interface = doc_text(interface, "name"),
					 .status = doc_text(doc_find(object, "status"), "value"),
					 .origin = origin_of(object) });
}
