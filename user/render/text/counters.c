// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "maps/wire.h"
#include "user/collect/traffic.h"
#include "user/lib/output/table.h"
#include "user/model/opcode.h"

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

struct fp_class_counters roce_totals(const struct fp_counters *counters)
{
	struct fp_class_counters sum = {};

	for (size_t dscp = 0; dscp < ARRAY_SIZE(counters->classes); dscp++) {
		sum.packets += counters->classes[dscp].packets;
		sum.bytes += counters->classes[dscp].bytes;
		sum.ecn_marks += counters->classes[dscp].ecn_marks;
	}
	return sum;
}

/* An AETH's five bits of NAK code, and then an MRC NACK's reasons. */
#define NAK_REASONS 64

static uint64_t naks_for(const struct fp_counters *counters, size_t reason)
{
	return reason < 32 ? counters->nak_codes[reason] : counters->nack_reasons[reason - 32];
}

static struct short_text nak_name(size_t reason)
{
	static const char *const names[NAK_REASONS] = {
		"sequence_error",
		"invalid_request",
		"remote_access_error",
		"remote_operation_error",
		"invalid_rd_request",
		[32] = "mrc_other",
		"mrc_trimmed",
		"mrc_trimmed_last_hop",
		[32 + 0x06] = "mrc_no_bitmap",
		"mrc_no_buffer",
		[32 + 0x0a] = "mrc_no_resource",
		"mrc_outside_window",
		[32 + 0x19] = "mrc_unexpected",
	};
	struct short_text name;

	snprintf(name.text, sizeof(name.text), "%s_%zu", reason < 32 ? "code" : "mrc", reason % 32);
	if (names[reason])
		COPY_TEXT(name.text, names[reason]);
	return name;
}

static void write_class(const struct fp_class_counters *class, struct json *json)
{
	json_count(json, "packets", class->packets);
	json_count(json, "bytes", class->bytes);
	json_count(json, "ecn_marks", class->ecn_marks);
}

static void write_breakdowns(const struct fp_counters *counters, struct json *json)
{
	json_object(json, "opcodes");
	for (size_t opcode = 0; opcode < ARRAY_SIZE(counters->opcodes); opcode++)
		json_count_if(json, opcode_name(opcode).text, counters->opcodes[opcode]);
	json_object_end(json);
	json_object(json, "nak_reasons");
	for (size_t reason = 0; reason < NAK_REASONS; reason++)
		json_count_if(json, nak_name(reason).text, naks_for(counters, reason));
	json_object_end(json);
	json_object(json, "dscp");
	for (size_t dscp = 0; dscp < ARRAY_SIZE(counters->classes); dscp++) {
		if (!counters->classes[dscp].packets)
			continue;
		json_object(json, format_count(dscp).text);
		write_class(&counters->classes[dscp], json);
		json_object_end(json);
	}
	json_object_end(json);
}

static void write_others(const struct fp_counters *counters, struct json *json)
{
	json_object(json, "pfc");
	for (size_t priority = 0; priority < FP_PRIORITIES; priority++) {
		if (!counters->pauses[priority])
			continue;
		json_object(json, format_count(priority).text);
		json_count(json, "frames", counters->pauses[priority]);
		json_count(json, "quanta", counters->pause_quanta[priority]);
		json_object_end(json);
	}
	json_object_end(json);
	json_object(json, "sflow");
	json_count(json, "flow_samples", counters->sflow_samples[FP_SFLOW_PACKETS]);
	json_count(json, "counter_samples", counters->sflow_samples[FP_SFLOW_COUNTERS]);
	json_count(json, "discard_samples", counters->sflow_samples[FP_SFLOW_DISCARDS]);
	json_count(json, "roce_samples", counters->sflow_roce_samples);
	json_count(json, "switch_drops", counters->switch_drops);
	json_count(json, "speed_unknown", counters->speed_unknown);
	json_object_end(json);
}

void counters_write(const struct fp_counters *counters, struct json *json)
{
	json_object(json, "packets");
	for (enum fp_reason reason = 0; reason < FP_REASON_COUNT; reason++)
		json_count(json, reasons[reason].name, counters->reasons[reason]);
	json_object_end(json);

	json_object(json, "roce");
	write_class((struct fp_class_counters[]){ roce_totals(counters) }, json);
	json_count(json, "cnps", counters->opcodes[FP_OP_CNP]);
	json_count(json, "naks", counters->naks);
	json_count(json, "rnr_naks", counters->rnr_naks);
	json_count(json, "samples", counters->samples);
	json_count(json, "flows_evicted", counters->flows_evicted);
	json_count(json, "flows_refused", counters->flows_refused);
	json_count(json, "ports_refused", counters->ports_refused);
	json_count(json, "trimmed", counters->trimmed);
	json_count(json, "marked_as_resent", counters->resent);
	json_count(json, "sent_packets", counters->sent_packets);
	json_count(json, "sent_bytes", counters->sent_bytes);
	write_breakdowns(counters, json);
	json_object_end(json);
	write_others(counters, json);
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

static void print_breakdowns(const struct fp_counters *counters)
{
	for (size_t dscp = 0; dscp < ARRAY_SIZE(counters->classes); dscp++)
		if (counters->classes[dscp].packets)
			say("DSCP %zu: %s packets, %s, %s ECN marks.", dscp,
			    format_count(counters->classes[dscp].packets).text,
			    format_bytes((double)counters->classes[dscp].bytes).text,
			    format_count(counters->classes[dscp].ecn_marks).text);
	for (size_t reason = 0; reason < NAK_REASONS; reason++)
		if (naks_for(counters, reason))
			say("NAKs for %s: %s.", nak_name(reason).text,
			    format_count(naks_for(counters, reason)).text);
	if (counters->trimmed || counters->resent)
		say("MRC: %s packets trimmed, %s marked as resent.",
		    format_count(counters->trimmed).text, format_count(counters->resent).text);
	for (size_t priority = 0; priority < FP_PRIORITIES; priority++)
		if (counters->pauses[priority])
			say("Pause frames for priority %zu: %s.", priority,
			    format_count(counters->pauses[priority]).text);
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
	if (!opcodes.count)
		return;
	table_print(&table);
	say("RoCEv2 in all: %s packets, %s; %s ECN marks, %s CNPs, %s NAKs, %s receiver-not-ready NAKs.",
	    format_count(roce_totals(counters).packets).text,
	    format_bytes((double)roce_totals(counters).bytes).text,
	    format_count(roce_totals(counters).ecn_marks).text,
	    format_count(counters->opcodes[FP_OP_CNP]).text, format_count(counters->naks).text,
	    format_count(counters->rnr_naks).text);
	print_breakdowns(counters);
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
