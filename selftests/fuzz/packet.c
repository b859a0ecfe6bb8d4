// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path, with the reflector and the collector on; then whatever reads its samples. */
#include <string.h>

#include "kern/native.h"
#include "loader/instance/collector_table.h"
#include "selftests/fuzz/fuzz.h"
#include "user/analysis/wiring_compare.h"
#include "user/collect/lldp.h"
#include "user/collect/record.h"
#include "user/model/record.h"
#include "user/render/json/record.h"
#include "user/tools/export/ipfix.h"
#include "user/tools/export/privacy.h"
#include "user/tools/export/sflow.h"

static struct sflow_agent agent = { .out.fd = -1 };
static struct ipfix ipfix = { .out.fd = -1 };

static int on_record(void *instance, const struct fp_record *record, size_t size)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct record shown = record_collect(instance, record, &arena);
	struct fp_sample sample;

	record_write(&shown);
	if (!record_has_frame(record))
		return 0;
	sample = *(const struct fp_sample *)record;
	sample_blank(&sample);
	sample.point = (struct fp_point){};
	sflow_add(&agent, &sample);
	if (record->kind == FP_RECORD_SAMPLE) {
		ipfix_add(&ipfix, &sample, 1);
		ipfix_flush(&ipfix);
	}
	return 0;
}

static struct instance *start(void)
{
	static const union fp_addr own[] = { { .bytes = { [10] = 0xff, 0xff, 10, 0, 0, 2 } } };
	struct request request = {
		"h1",
		settings_default(),
		{ { { "eth1", 1, .mac = { 2, 0, 0, 0, 0, 1 } }, .speed_bps = 1000000 } },
		1,
		.reflection = { .prefix_count = 1,
				.block_count = 1,
				.own = own,
				.own_count = 1,
				.rate = 1000000000 },
		.collection = { { 1 }, { 1 }, .speed_bps = 1000000000, .max_flows = 1 }
	};
	struct instance *instance =
		instance_new_native(1, collector_table_capacity(&request.collection));

	request.settings.sample_rate = 1;
	configure(instance, &request);
	instance_listen(instance, ~0U, on_record, instance);
	return instance;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	static struct instance *instance;
	AUTO_FREE uint8_t *frame = memcpy(xrealloc(NULL, len + !len, 1), data, len);
	CLEANUP(arena_free) struct arena arena = {};
	struct neighbour neighbour;

	instance = instance ? instance : start();
	instance->native->now_ns += 100 * FP_NS_PER_US;
	if (fp_native_receive(instance->native,
			      &(struct fp_native_frame){ frame, len, 1, frame }) == FP_PASS &&
	    memcmp(frame, data, len) != 0)
		abort();
	if (lldp_parse(data, len, &arena, &neighbour) &&
	    neighbour_compare(&neighbour, "leaf1:swp1"))
		port_key(neighbour_name(&neighbour, "leaf1:swp1", &arena), &arena);
	return 0;
}
