// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * fabprobe tail | alarm NODE PEER COUNT: kills the lab's link between two nodes so many times, and
 * prints the microseconds from each death until the event could be read.
 */
#include <string.h>

#include "loader/attach/lab_switch.h"
#include "selftests/bench/bench.h"
#include "selftests/support/random.h"
#include "user/tools/lab/fault.h"

/* Long enough for the path to forget the last outage, which would make it slower to judge. */
#define REST_NS (4300 * FP_NS_PER_MS)

static void await_line(const char *word)
{
	char line[4096];

	alarm(10);
	do
		require(fgets(line, sizeof(line), stdin), word);
	while (!strstr(line, word));
	alarm(0);
}

int main(int argc, char **argv)
{
	CLEANUP(lab_switch_close) struct lab_switch *tables = NULL;
	struct fp_lab_fault dead = { .drop = FP_LAB_ALWAYS, .dscp = FP_LAB_ANY_DSCP };
	AUTO_LAB struct lab lab = {};
	struct fault_target link;

	require(argc == 4 && !lab_open(&lab, NULL) &&
			!fault_find_target(&lab, argv[1], argv[2], &link) &&
			!lab_switch_open(lab_path(&lab, "bpf"), &tables),
		"three arguments, and a lab");
	for (long count = strtol(argv[3], NULL, 10); count--;) {
		uint64_t died_ns;

		sleep_ns(REST_NS + random_below(FP_NS_PER_MS));
		died_ns = monotonic_ns();
		require(!lab_switch_port_fault(tables, lab_ifindex(lab.topology, link.from), &dead),
			"the fault");
		await_line("path_down");
		printf("%llu\n", (unsigned long long)((monotonic_ns() - died_ns) / FP_NS_PER_US));
		require(!fault_set(&lab, &link, &(struct fault){}), "healing");
		await_line("path_recovered");
	}
	return 0;
}
