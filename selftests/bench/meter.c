// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * meter COMMAND...: prints the nanoseconds of CPU that the whole machine used while the command
 * ran, and how long it ran.
 *
 * /proc/stat is sampled on the timer tick, and misses a pacer that runs between ticks. So each CPU
 * gets a spinner of idle priority, which adds up the gaps in its own readings of the clock.
 */
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

#include "selftests/bench/bench.h"

/* Several readings of the clock, and far less than any interrupt. */
#define LEAST_GAP_NS 200

struct spinner {
	pthread_t thread;
	int cpu;
	uint64_t lost_ns;
};

static atomic_int spinning;
static atomic_bool done;

static void *spin(void *argument)
{
	struct spinner *spinner = argument;
	uint64_t last_ns, lost_ns = 0;
	bool last;

	pin_to(spinner->cpu);
	require(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}), "SCHED_IDLE");
	last_ns = monotonic_ns();
	spinning++;
	do {
		uint64_t now_ns;

		last = done;
		now_ns = monotonic_ns();
		lost_ns += now_ns - last_ns > LEAST_GAP_NS ? now_ns - last_ns : 0;
		last_ns = now_ns;
	} while (!last);
	spinner->lost_ns = lost_ns;
	return NULL;
}

int main(int argc, char **argv)
{
	static struct spinner spinners[CPU_SETSIZE];
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN), status;
	unsigned long long start_ns, lost_ns = 0;
	pid_t child;

	require(argc > 1, "a command");
	for (int cpu = 0; cpu < cpus; cpu++) {
		spinners[cpu].cpu = cpu;
		require(!pthread_create(&spinners[cpu].thread, NULL, spin, &spinners[cpu]),
			"a thread");
	}
	while (spinning < cpus)
		sleep_ns(100 * FP_NS_PER_US);
	start_ns = monotonic_ns();
	require(!posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ), argv[1]);
	require(waitpid(child, &status, 0) == child && !status, argv[1]);
	done = true;
	for (int cpu = 0; cpu < cpus; cpu++) {
		pthread_join(spinners[cpu].thread, NULL);
		lost_ns += spinners[cpu].lost_ns;
	}
	printf("%llu %llu\n", lost_ns, monotonic_ns() - start_ns);
	return 0;
}
