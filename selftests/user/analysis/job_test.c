// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which jobs a pause storm has met. Leaf N has the hosts 2N-1 and 2N, on swp3 and swp4. */
#include "user/analysis/job/job.h"

#include "selftests/support/test.h"
#include "user/fabric/generate.h"
#include "user/lib/hostlist.h"

/* h1 pauses its leaf, which pauses spine1, which pauses leaf2 and so h3. */
static const struct pause_victim victims[] = {
	{ .port = "leaf1:swp3", .paused = 0.9 },
	{ .port = "spine1:swp1", .paused = 0.5 },
	{ .port = "leaf2:swp1", .paused = 0.4 },
	{ .port = "h3:eth1", .paused = 0.3, .is_host = true },
};

/* Returns how many of the job's ports were paused, or -1 if the storm is not held against it. */
static int paused_ports(const char *hosts)
{
	const struct shape shape = { .groups = 1, .leaves = 4, .spines = 2, .hosts_per_leaf = 2 };
	CLEANUP(job_answer_free) struct job_answer answer = {};
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(names_free) struct names nodes = {};
	AUTO_REPORT struct report report = { .nodes = 8 };

	assert_ok(topology_generate(&shape, &topology));
	assert_ok(hostlist_expand(hosts, &nodes));
	findings_add(&report.findings, (struct finding){ .level = LEVEL_WARN,
							 .kind = KIND_pause_storm,
							 .node = "h1",
							 .port = "h1:eth1",
							 .victims = victims,
							 .victim_count = ARRAY_SIZE(victims) });
	job_judge(&(struct job_question){ .topology = topology,
					  .nodes = &nodes,
					  .incidents = &(struct incidents){} },
		  &(struct fleet){}, &report, &answer);
	return answer.verdict == JOB_NETWORK ? (int)answer.pauses.count : -1;
}

static void a_storm_meets_the_jobs_of_its_root_and_its_victims(void **state)
{
	assert_int_equal(paused_ports("h1,h2"), 1);
	assert_int_equal(paused_ports("h3,h4"), 1);
	assert_int_equal(paused_ports("h4,h5"), 1);
	assert_int_equal(paused_ports("h1,h3"), 4);
	/* These share a spine, or a leaf, with the storm, but no link. */
	assert_int_equal(paused_ports("h5,h7"), -1);
	assert_int_equal(paused_ports("h2"), -1);
}

RUN_TESTS(TEST(a_storm_meets_the_jobs_of_its_root_and_its_victims))
