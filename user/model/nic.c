// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* NICs' counters as JSON, both ways, and as metrics. */
#include "user/model/nic.h"

#include <string.h>

static const struct {
	const char *name, *metric, *meaning;
} names[NIC_COUNTER_COUNT] = {
#define X(name, meaning) { #name, "fabprobe_nic_" #name "_total", meaning },
	NIC_COUNTERS(X)
#undef X
};

const char *nic_metric_name(enum nic_counter counter)
{
	return names[counter].metric;
}

uint64_t counter_rise(uint64_t before, uint64_t now)
{
	if (before == NIC_ABSENT || now == NIC_ABSENT)
		return 0;
	if (now >= before)
		return now - before;
	/* It may be the sum of two that wrap. */
	return before < 2ULL << 32 && (uint32_t)(now - before) < 1U << 31 ?
		       (uint32_t)(now - before) :
		       now;
}

static void write_counts(const struct nic *nic, const char *key, const uint64_t *counts,
			 struct json *json)
{
	json_object(json, key);
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++)
		if (nic->totals[counter] != NIC_ABSENT)
			json_count(json, names[counter].name, counts[counter]);
	json_object_end(json);
}

void nic_write_fields(const struct nic *nic, struct json *json)
{
	json_text_if(json, "node", nic->node);
	json_text(json, "device", nic->device);
	json_text_if(json, "interface", nic->interface);
	write_counts(nic, "totals", nic->totals, json);
	json_count_if(json, "recent_ms", nic->recent_ms);
	if (nic->recent_ms)
		write_counts(nic, "recent", nic->recent, json);
}

void nics_write(const nics_t *nics, struct json *json)
{
	if (!nics->count)
		return;
	json_list(json, "nics");
	vec_for_each(nic, nics) {
		json_object(json, NULL);
		nic_write_fields(nic, json);
		json_object_end(json);
	}
	json_list_end(json);
}

static int parse_counts(const struct doc *doc, uint64_t *counts)
{
#define X(name, meaning) { #name, FIELD_COUNT, &counts[NIC_##name] },
	const struct field fields[] = { NIC_COUNTERS(X) };
#undef X

	return doc ? doc_read(doc, fields, DOC_LENIENT) : 0;
}

int nic_parse(const struct doc *doc, struct nic *nic)
{
	const struct doc *totals = NULL, *recent = NULL;
	const struct field fields[] = {
		{ "device", FIELD_TEXT, &nic->device, .required = true },
		{ "interface", FIELD_TEXT, &nic->interface },
		{ "totals", FIELD_MAP, &totals },
		{ "recent_ms", FIELD_COUNT, &nic->recent_ms },
		{ "recent", FIELD_MAP, &recent },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	memset(nic->totals, 0xff, sizeof(nic->totals));
	if (!err)
		err = parse_counts(totals, nic->totals);
	return err ? err : parse_counts(recent, nic->recent);
}

void nics_expose(const nics_t *nics, struct exposition *out)
{
	for (enum nic_counter counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
		metric_family(out, names[counter].metric, names[counter].meaning);
		vec_for_each(nic, nics)
			if (nic->totals[counter] != NIC_ABSENT)
				metric_sample(out, nic->totals[counter], "device", nic->device,
					      "interface", nic->interface);
	}
}
