// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * per_packet OBJECT ours|pass KIND CPUS linear|paged: prints the nanoseconds that a frame takes in
 * TEST_RUN. With several CPUs, each has a source of its own, and all send to one destination.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <pthread.h>
#include <string.h>

#include "loader/instance/objects.h"
#include "selftests/bench/bench.h"
#include "selftests/support/engine.h"

#define REPEATS 10000000
#define MAX_CPUS 8

struct runner {
	pthread_t thread;
	struct bytes frame;
	int cpu, program;
	bool paged; /* only the Ethernet header is linear */
	double ns;
};

static void *run(void *argument)
{
	struct runner *runner = argument;
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = runner->frame.data,
		    .data_size_in = runner->frame.len, .repeat = REPEATS);
	struct xdp_md paged = { .data_end = sizeof(struct fp_eth) };
	uint64_t start_ns;

	if (runner->paged) {
		options.ctx_in = &paged;
		options.ctx_size_in = sizeof(paged);
	}
	pin_to(runner->cpu);
	/* The kernel's own figure is in whole nanoseconds. Waiting to start costs no CPU time. */
	start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	require(!bpf_prog_test_run_opts(runner->program, &options) && options.retval == XDP_PASS,
		"TEST_RUN");
	runner->ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / REPEATS;
	return NULL;
}

int main(int argc, char **argv)
{
	static struct runner runners[MAX_CPUS];
	static struct engine engine;
	struct bpf_object *peer = argc == 6 ? bpf_object__open(argv[1]) : NULL;
	int cpus = peer ? (int)strtol(argv[4], NULL, 10) : 0;
	bool ours = peer && !strcmp(argv[2], "ours");
	double ns = 0;

	require(cpus > 0 && cpus <= MAX_CPUS && !bpf_object__load(peer), "five arguments");
	engine_start(&engine, ENGINE_XDP, DEFAULT_SAMPLE_RATE);
	for (int cpu = 0; cpu < cpus; cpu++) {
		runners[cpu].cpu = cpu;
		runners[cpu].paged = !strcmp(argv[5], "paged");
		runners[cpu].program = ours ? object_program_fd(engine.object, NULL) :
					      object_program_fd(peer, "only_pass");
		bench_frame(argv[3], cpu, &runners[cpu].frame);
		require(!pthread_create(&runners[cpu].thread, NULL, run, &runners[cpu]),
			"a thread");
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		pthread_join(runners[cpu].thread, NULL);
		ns += runners[cpu].ns / cpus;
	}
	require(!ours || engine_count(&engine)
					 .reasons[strncmp(argv[3], "roce", 4) ? FP_REASON_OTHER :
										FP_REASON_ROCE] ==
				 (uint64_t)cpus * REPEATS,
		"counting every frame");
	printf("%.2f\n", ns);
	return 0;
}
