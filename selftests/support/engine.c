// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/engine.h"

#include <bpf/bpf.h>
#include <linux/pkt_cls.h>

#include "kern/native.h"
#include "loader/instance/collector_table.h"
#include "loader/instance/objects.h"
#include "selftests/support/test.h"

#define PATH_CAPACITY 16
#define ETH_AND_IPV6_LEN 54

void engine_test(void **state)
{
	const struct engine_test *test = *state;

	test->function(test->kind);
}

static int test_run(struct engine *engine, const uint8_t *frame, size_t len,
		    struct bpf_test_run_opts *run)
{

	static struct xdp_md linear = { .data_end = sizeof(struct fp_eth) };

	*run = (struct bpf_test_run_opts){
		.sz = sizeof(*run),
		.data_in = frame,
		.data_size_in = len,
		.data_out = engine->reply,
		.data_size_out = sizeof(engine->reply),
	};
	if (engine->kind == ENGINE_XDP_FRAGMENTED) {
		run->ctx_in = &linear;
		run->ctx_size_in = sizeof(linear);
	}
	return bpf_prog_test_run_opts(object_program_fd(engine->object, NULL), run);
}

static void start(struct engine *engine, enum engine_kind kind, uint32_t sample_rate,
		  struct collection collection)
{
	struct request request = { .node = "h1",
				   .settings = settings_default(),
				   .port_count = 1,
				   .collection = collection };
	struct bpf_test_run_opts run;

	*engine = (struct engine){ kind };
	if (kind == ENGINE_NATIVE) {
		engine->instance =
			instance_new_native(PATH_CAPACITY, collector_table_capacity(&collection));
	} else {
		require_root();
		engine->instance = instance_new("unpinned", PATH_CAPACITY);
		engine->instance->maps.flow_capacity = collector_table_capacity(&collection);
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

void engine_start(struct engine *engine, enum engine_kind kind, uint32_t sample_rate)
{
	start(engine, kind, sample_rate, (struct collection){});
}

void engine_start_collecting(struct engine *engine, enum engine_kind kind)
{
	struct fp_senders switches = {
		1, { prefix_of(&(union fp_addr){ .bytes = { [10] = 0xff, 0xff, 172, 16 } }, 112) }
	};

	start(engine, kind, 1,
	      (struct collection){ switches, switches, .speed_bps = 400000000000,
				   .max_flows = 65536 });
}

void engine_stop(struct engine *engine)
{
	object_close(&engine->object);
	instance_close(&engine->instance);
}

static enum engine_verdict run_native(struct engine *engine, const uint8_t *frame, size_t len)
{
	/* Of exactly this size, so that the sanitizers see any access beyond it. */
	AUTO_FREE uint8_t *exact = memcpy(xrealloc(NULL, len, 1), frame, len);
	enum fp_verdict verdict =
		fp_native_receive(engine->instance->native,
				  &(struct fp_native_frame){ exact, len, ENGINE_IFINDEX, exact });

	memcpy(engine->reply, exact, len);
	return verdict == FP_PASS    ? ENGINE_PASSED :
	       verdict == FP_CONSUME ? ENGINE_CONSUMED :
				       ENGINE_REFLECTED;
}

static enum engine_verdict run_bpf(struct engine *engine, const uint8_t *frame, size_t len)
{
	static const int actions[2][ENGINE_UNTESTABLE] = {
		{ XDP_PASS, XDP_DROP, XDP_TX }, { TC_ACT_UNSPEC, TC_ACT_STOLEN, TC_ACT_REDIRECT }
	};
	struct bpf_test_run_opts run;
	int err = test_run(engine, frame, len, &run);

	if (err == -EINVAL &&
	    len < (engine->kind == ENGINE_TC ? ETH_AND_IPV6_LEN : sizeof(struct fp_eth)))
		return ENGINE_UNTESTABLE;
	check(!err, "TEST_RUN of %zu bytes: %s", len, strerror(-err));
	check(run.data_size_out == len, "a frame of %zu bytes came out with %u", len,
	      run.data_size_out);
	for (enum engine_verdict verdict = 0; verdict < ENGINE_UNTESTABLE; verdict++)
		if ((int)run.retval == actions[engine->kind == ENGINE_TC][verdict])
			return verdict;
	test_fail(__FILE__, __LINE__, "verdict %d", (int)run.retval);
}

enum engine_verdict engine_run(struct engine *engine, const uint8_t *frame, size_t len)
{
	enum engine_verdict verdict =
		(engine->kind == ENGINE_NATIVE ? run_native : run_bpf)(engine, frame, len);

	/* A request that wants no reply has had its TLVs answered by the time that is known. */
	check(verdict >= ENGINE_REFLECTED || !memcmp(engine->reply, frame, len) ||
		      (verdict == ENGINE_CONSUMED &&
		       engine->instance->maps.reflector->window_limit),
	      "a frame of %zu bytes was changed", len);
	return verdict;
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
