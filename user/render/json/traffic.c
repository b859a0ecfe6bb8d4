// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/traffic.h"

#include "maps/wire.h"
#include "user/model/opcode.h"

static void write_owner(const struct queue_pair_owner *owner, struct json *json)
{
	if (!owner)
		return;
	json_text_if(json, "job", owner->job);
	json_count(json, "pid", owner->pid);
	json_text(json, "command", owner->command);
}

void flows_write(const struct traffic *traffic, struct json *json)
{
	json_count(json, "sample_rate", traffic->sample_rate);
	json_list(json, "flows");
	vec_for_each(flow, &traffic->flows) {
		json_object(json, NULL);
		json_address(json, "source", &flow->key.src);
		json_address(json, "destination", &flow->key.dst);
		json_count(json, "qp", flow->key.qp);
		json_count_if(json, "vni", flow->key.vni);
		write_owner(flow_owner(traffic, flow), json);
		json_count(json, "packets", flow->packets);
		json_count(json, "bytes", flow->bytes);
		json_count(json, "samples", flow->samples);
		json_count(json, "ecn_marks", flow->ecn_marks);
		json_count(json, "cnps", flow->cnps);
		json_count(json, "naks", flow->naks);
		json_count(json, "trimmed", flow->trimmed);
		json_count(json, "retransmitted", flow->retransmitted);
		json_count(json, "reordered", flow->reordered);
		json_count(json, "dscp", flow->dscp);
		json_count(json, "entropy", flow->entropy);
		json_count(json, "entropies", flow_entropies(flow));
		json_number(json, "bps", flow_bps(flow));
		json_bool(json, "elephant", flow_is_elephant(traffic, flow));
		json_text(json, "seen", vantage_name(flow->key.vantage));
		json_count(json, "first_ms", flow->first_ns / FP_NS_PER_MS);
		json_count(json, "last_ms", flow->last_ns / FP_NS_PER_MS);
		json_object_end(json);
	}
	json_list_end(json);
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
		json_count(json, reason_name(reason), counters->reasons[reason]);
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
