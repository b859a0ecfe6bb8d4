// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/engine.h"

#include <bpf/bpf.h>
#include <linux/pkt_cls.h>

#include "loader/objects.h"
#include "selftests/support/test.h"

#define PATH_CAPACITY 16
#define ETH_AND_IPV6_LEN 54

void engine_test(void **state)
{
	const struct engine_test *test = *state;

	test->function(test->kind);
}

static int test_run(const struct engine *engine, const uint8_t *frame, size_t len,
		    struct bpf_test_run_opts *run)
{
	static uint8_t out[ENGINE_MAX_FRAME];
	static struct xdp_md linear = { .data_end = sizeof(struct fp_eth) };

	*run = (struct bpf_test_run_opts){
		.sz = sizeof(*run),
		.data_in = frame,
		.data_size_in = len,
		.data_out = out,
		.data_size_out = sizeof(out),
	};
	if (engine->kind == ENGINE_XDP_FRAGMENTED) {
		run->ctx_in = &linear;
		run->ctx_size_in = sizeof(linear);
	}
	return bpf_prog_test_run_opts(object_program_fd(engine->object, NULL), run);
}

void engine_start(struct engine *engine, enum engine_kind kind, uint32_t sample_rate)
{
	struct request request = { .node = "h1", .settings = settings_default(), .port_count = 1 };
	struct bpf_test_run_opts run;

	*engine = (struct engine){ kind };
	if (kind == ENGINE_NATIVE) {
		engine->instance = instance_new_native(PATH_CAPACITY);
	} else {
		require_root();
		engine->instance = instance_new("unpinned", PATH_CAPACITY);
		assert_ok(instance_create_maps(engine->instance));
		assert_ok(object_start(kind == ENGINE_TC ? OBJECT_RX_TC : OBJECT_RX_XDP,
				       engine->instance, &engine->object));
	}
	/* Older kernels cannot be asked for a short linear area. */
	if (kind == ENGINE_XDP_FRAGMENTED &&
	    test_run(engine, (uint8_t[64]){}, 64, &run) == -EINVAL) {
		engine_stop(engine);
		skip();
	}
	request.settings.sample_rate = sample_rate;
	request.ports[0] = (struct port_request){ .link = { "eth1", ENGINE_IFINDEX },
						  .speed_bps = 400000000000 };
	configure(engine->instance, &request);
	engine->instance->maps.config->key[0] = random_below(UINT64_MAX);
	engine_count(engine);
}

void engine_stop(struct engine *engine)
{
	object_close(&engine->object);
	instance_close(&engine->instance);
}

enum engine_verdict engine_run(struct engine *engine, const uint8_t *frame, size_t len)
{
	int pass = engine->kind == ENGINE_TC ? TC_ACT_UNSPEC : XDP_PASS;
	int consume = engine->kind == ENGINE_TC ? TC_ACT_STOLEN : XDP_DROP;
	struct bpf_test_run_opts run;
	int err;

	if (engine->kind == ENGINE_NATIVE) {
		/* Of exactly this size, so that the sanitizers see any read beyond it. */
		AUTO_FREE uint8_t *exact = memcpy(xrealloc(NULL, len, 1), frame, len);

		return instance_receive(engine->instance, exact, len, ENGINE_IFINDEX, 0) ?
			       ENGINE_CONSUMED :
			       ENGINE_PASSED;
	}
	err = test_run(engine, frame, len, &run);
	if (err == -EINVAL &&
	    len < (engine->kind == ENGINE_TC ? ETH_AND_IPV6_LEN : sizeof(struct fp_eth)))
		return ENGINE_UNTESTABLE;
	check(!err, "TEST_RUN of %zu bytes: %s", len, strerror(-err));
	check(run.data_size_out == len && !memcmp(run.data_out, frame, len),
	      "a frame of %zu bytes was changed", len);
	check((int)run.retval == pass || (int)run.retval == consume, "verdict %d", (int)run.retval);
	return (int)run.retval == pass ? ENGINE_PASSED : ENGINE_CONSUMED;
}

struct fp_counters engine_count(struct engine *engine)
{
	struct fp_counters before = engine->counters, change;

	assert_ok(instance_counters(engine->instance, &engine->counters));
	for (size_t word = 0; word < sizeof(change) / sizeof(__u64); word++)
		((__u64 *)&change)[word] =
			((__u64 *)&engine->counters)[word] - ((__u64 *)&before)[word];
	return change;
}
