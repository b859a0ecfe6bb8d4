// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A NIC's fields in JSON and in metrics. */
#include "user/model/nic.h"

uint64_t counter_rise(uint64_t before, uint64_t now)
{
	uint32_t wrapped = now - before;

	if (before == NIC_ABSENT || now == NIC_ABSENT)
		return 0;
	if (now >= before)
		return now - before;
	/* The counter may be the sum of two that wrap. */
	return before < 2ULL << 32 && wrapped < 1U << 31 ? wrapped : now;
}

/* "totals" and "recent" are objects of the counters that the driver has. */
static void write_counts(const struct schema_field *field, const void *record, struct json *json)
{
	const uint64_t *counts = schema_member(field, record);
	const struct nic *nic = record;

	if (counts == nic->recent && !nic->recent_ms)
		return;
	json_object(json, field->key);
#define X(name, help)                              \
	if (nic->totals[NIC_##name] != NIC_ABSENT) \
		json_count(json, #name, counts[NIC_##name]);
	NIC_COUNTERS(X)
#undef X
	json_object_end(json);
}

static int read_counts(const struct schema_field *field, const struct doc *doc, void *record,
		       struct arena *arena)
{
	uint64_t *counts = schema_member(field, record);
#define X(name, help) { #name, FIELD_COUNT, &counts[NIC_##name] },
	const struct field fields[] = { NIC_COUNTERS(X) };
#undef X

	return doc_read(doc, fields, DOC_LENIENT);
}

static const struct schema_codec counts_codec = { .write = write_counts, .read = read_counts };

#define COUNTER_ROW(name, text)                                                     \
	{ NULL, AS_COUNTER(recent[NIC_##name], totals[NIC_##name]), .always = true, \
	  .metric = "fabprobe_nic_" #name "_total", .help = (text) },

#define RECORD struct nic
static const struct schema_field nic_fields[] = {
	{ "device", AS(TEXT, device), .required = true, .label = "device" },
	{ "interface", AS(TEXT, interface), .label = "interface" },
	{ "totals", AS(CUSTOM, totals), .codec = &counts_codec },
	{ "recent_ms", AS(MS, recent_ms) },
	{ "recent", AS(CUSTOM, recent), .codec = &counts_codec },
	NIC_COUNTERS(COUNTER_ROW)
};
#undef RECORD

static void init_nic(void *record)
{
	struct nic *nic = record;

	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
		nic->totals[counter] = NIC_ABSENT;
}

static void finish_nic(void *record, uint64_t window_ms)
{
	((struct nic *)record)->recent_ms = window_ms;
}

const struct schema nic_schema = {
	SCHEMA_OF(struct nic, nic_fields),
	.init = init_nic,
	.finish = finish_nic,
	.rise = counter_rise,
};

void nic_write_fields(const struct nic *nic, struct json *json)
{
	json_text_if(json, "node", nic->node);
	schema_write(&nic_schema, nic, json);
}
