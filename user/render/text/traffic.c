// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/traffic.h"

#include "maps/wire.h"
#include "user/lib/output/table.h"
#include "user/model/opcode.h"

static void add_row(struct table *table, const struct traffic *traffic, const struct fp_flow *flow)
{
	const struct queue_pair_owner *owner = flow_owner(traffic, flow);

	table_text(table, format_address(&flow->key.src).text);
	table_text(table, format_address(&flow->key.dst).text);
	if (flow->key.vni)
		table_printf(table, "0x%06x in VNI %u", flow->key.qp, flow->key.vni);
	else if (owner && owner->job)
		table_printf(table, "0x%06x of job %s", flow->key.qp, owner->job);
	else if (owner)
		table_printf(table, "0x%06x of %s[%llu]", flow->key.qp, owner->command,
			     (unsigned long long)owner->pid);
	else
		table_printf(table, "0x%06x", flow->key.qp);
	table_text(table, format_count(flow->packets).text);
	table_text(table, format_bytes((double)flow->bytes).text);
	table_text(table, format_count(flow->ecn_marks).text);
	table_text(table, format_count(flow->cnps).text);
	table_text(table, format_count(flow->naks).text);
	table_text(table, format_count(flow->retransmitted).text);
	table_printf(table, "%s%s%s%s", format_time(flow->last_ns / FP_NS_PER_MS).text,
		     flow->key.vantage ? ", " : "",
		     flow->key.vantage ? vantage_name(flow->key.vantage) : "",
		     flow_is_elephant(traffic, flow) ? ", elephant" : "");
}

void flows_print(const struct traffic *traffic, size_t limit)
{
	struct table table = TABLE("SOURCE", "DESTINATION", "QP", ">PACKETS", ">BYTES", ">ECN",
				   ">CNPS", ">NAKS", ">RESENT", "LAST SEEN");
	size_t shown = limit ? MIN(limit, traffic->flows.count) : traffic->flows.count;
	const struct fp_counters *counters = &traffic->counters;

	if (!shown && !traffic->sample_rate) {
		say("No flows: sampling is off (--sample 0).");
		return;
	}
	if (!shown) {
		say("No flows: none of the %s RoCEv2 packets fell into the sample of 1 in %s; lower --sample.",
		    format_count(roce_totals(counters).packets).text,
		    format_count(traffic->sample_rate).text);
		return;
	}
	for (size_t i = 0; i < shown; i++)
		add_row(&table, traffic, &traffic->flows.items[i]);
	table_print(&table);
	if (shown < traffic->flows.count)
		say("And %s smaller flows; --top 0 shows them all.",
		    format_count(traffic->flows.count - shown).text);
	if (counters->samples < roce_totals(counters).packets)
		say("Counts are estimates from %s samples of %s packets.",
		    format_count(counters->samples).text,
		    format_count(roce_totals(counters).packets).text);
	if (counters->sflow_roce_samples)
		say("Flows seen by sFlow are estimates from %s samples, each counted at its first switch.",
		    format_count(counters->sflow_roce_samples).text);
	if (counters->flows_evicted || counters->flows_refused)
		say("The flow table was full in places: %s light flows were displaced, and %s samples found no room.",
		    format_count(counters->flows_evicted).text,
		    format_count(counters->flows_refused).text);
}

struct opcode_count {
	uint64_t count;
	size_t index;
};

static int most_first(const void *first, const void *second)
{
	const struct opcode_count *a = first, *b = second;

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
	AUTO_VEC(struct opcode_count) opcodes = {};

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
		table_text(&table, reason_name(reason));
		table_text(&table, reason_meaning(reason));
	}
	if (table.cells.count)
		table_print(&table);
	else
		say("No packet has been received.");
}
