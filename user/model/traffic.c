// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/traffic.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A flow that carries this much of the fastest port, for at least this long. */
#define ELEPHANT_SHARE 0.1
#define ELEPHANT_NS (100 * FP_NS_PER_MS)

const char *vantage_name(enum fp_vantage vantage)
{
	static const char *const names[] = { "received", "sent", "mirror", "sflow" };

	return names[vantage % ARRAY_SIZE(names)];
}

bool traffic_has_roce(const struct traffic *traffic)
{
	return traffic->flows.count || roce_totals(&traffic->counters).packets;
}

double flow_bps(const struct fp_flow *flow)
{
	return flow->last_ns > flow->first_ns ? 8.0 * (double)flow->bytes * FP_NS_PER_S /
							(double)(flow->last_ns - flow->first_ns) :
						0;
}

bool flow_is_elephant(const struct traffic *traffic, const struct fp_flow *flow)
{
	return traffic->speed_bps && flow->last_ns >= flow->first_ns + ELEPHANT_NS &&
	       flow_bps(flow) >= ELEPHANT_SHARE * (double)traffic->speed_bps;
}

/* By linear counting, which is good to a tenth up to about 1,000. */
uint64_t flow_entropies(const struct fp_flow *flow)
{
	int clear = FP_ENTROPY_BITS;

	for (size_t i = 0; i < ARRAY_SIZE(flow->entropies); i++)
		clear -= __builtin_popcountll(flow->entropies[i]);
	return llround(FP_ENTROPY_BITS * log((double)FP_ENTROPY_BITS / MAX(clear, 1)));
}

void traffic_free(struct traffic *traffic)
{
	vec_free(&traffic->flows);
	vec_free(&traffic->owners);
}

const struct queue_pair_owner *flow_owner(const struct traffic *traffic, const struct fp_flow *flow)
{
	/* Tenants of different VNIs may use the same addresses. */
	if (flow->key.vni)
		return NULL;
	return queue_pair_owner_find(&traffic->owners, &flow->key.dst, flow->key.qp,
				     flow->last_ns / FP_NS_PER_MS);
}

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

const char *reason_meaning(enum fp_reason reason)
{
	return reasons[reason].meaning;
}

uint64_t naks_for(const struct fp_counters *counters, size_t reason)
{
	return reason < 32 ? counters->nak_codes[reason] : counters->nack_reasons[reason - 32];
}

struct short_text nak_name(size_t reason)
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
