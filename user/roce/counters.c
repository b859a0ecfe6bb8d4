// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "maps/wire.h"
#include "user/output/table.h"
#include "user/roce/opcode.h"
#include "user/roce/traffic.h"

static const struct {
	const char *name;
	const char *meaning;
} reasons[FP_REASON_COUNT] = {
#define X(id, name, meaning) { name, meaning },
	FP_REASONS(X)
#undef X
};

const char *reason_name(enum fp_reason reason)
{
	return reasons[reason].name;
}

void counters_write(const struct fp_counters *counters, struct json *json)
{
	json_object(json, "packets");
	for (enum fp_reason reason = 0; reason < FP_REASON_COUNT; reason++)
		json_count(json, reasons[reason].name, counters->reasons[reason]);
	json_object_end(json);

	json_object(json, "roce");
	json_count(json, "packets", counters->reasons[FP_REASON_ROCE]);
	json_count(json, "bytes", counters->roce_bytes);
	json_count(json, "ecn_marks", counters->ecn_marks);
	json_count(json, "cnps", counters->opcodes[FP_OP_CNP]);
	json_count(json, "naks", counters->naks);
	json_count(json, "rnr_naks", counters->rnr_naks);
	json_count(json, "samples", counters->samples);
	json_count(json, "flows_evicted", counters->flows_evicted);
	json_count(json, "flows_refused", counters->flows_refused);
	json_object(json, "opcodes");
	for (size_t opcode = 0; opcode < ARRAY_SIZE(counters->opcodes); opcode++)
		json_count_if(json, opcode_name(opcode).text, counters->opcodes[opcode]);
	json_object_end(json);
	json_object_end(json);
}

struct tally {
	uint64_t count;
	size_t index;
};

static int most_first(const void *first, const void *second)
{
	const struct tally *a = first, *b = second;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->index, b->index);
}

void roce_counters_print(const struct fp_counters *counters)
{
	struct table table = TABLE("OPCODE", ">PACKETS");
	AUTO_VEC(struct tally) opcodes = {};

	for (size_t opcode = 0; opcode < ARRAY_SIZE(counters->opcodes); opcode++)
		if (counters->opcodes[opcode])
			vec_push(&opcodes, { counters->opcodes[opcode], opcode });
	vec_sort(&opcodes, most_first);
	vec_for_each(opcode, &opcodes) {
		table_text(&table, opcode_name(opcode->index).text);
		table_text(&table, format_count(opcode->count).text);
	}
	table_print(&table);
	say("RoCEv2 in all: %s packets, %s; %s ECN marks, %s CNPs, %s NAKs, %s receiver-not-ready NAKs.",
	    format_count(counters->reasons[FP_REASON_ROCE]).text,
	    format_bytes((double)counters->roce_bytes).text, format_count(counters->ecn_marks).text,
	    format_count(counters->opcodes[FP_OP_CNP]).text, format_count(counters->naks).text,
	    format_count(counters->rnr_naks).text);
}

void reasons_print(const struct fp_counters *counters)
{
	struct table table = TABLE(">RECEIVED", "REASON", "MEANING");

	for (enum fp_reason reason = 0; reason < FP_REASON_COUNT; reason++) {
		if (!counters->reasons[reason])
			continue;
		table_text(&table, format_count(counters->reasons[reason]).text);
		table_text(&table, reasons[reason].name);
		table_text(&table, reasons[reason].meaning);
	}
	if (table.cells.count)
		table_print(&table);
	else
		say("No packet has been received.");
}
