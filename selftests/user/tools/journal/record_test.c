// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Modules in the journal. The findings are made by hand, so that no source of counters is needed.
 */
#include "user/tools/journal/record.h"

#include "selftests/support/test.h"
#include "user/tools/journal/incidents.h"
#include "user/tools/journal/journal.h"

#define START_MS 1798000000000ULL
#define DAY_MS 86400000ULL

static struct finding fault(enum finding_kind kind, const char *port, const char *serial)
{
	return (struct finding){ .level = LEVEL_WARN,
				 .kind = kind,
				 .message = "it is bad",
				 .link = { { port, "spine1:swp1" } },
				 .modules = { { .port = port, .serial = serial, .part = "DR4" } } };
}

/* Files a report of one finding, and leaves that annotated in `report`. */
static void record(struct database *journal, uint64_t day, struct finding finding,
		   struct report *report)
{
	report->findings.count = 0;
	report->time_ms = START_MS + day * DAY_MS;
	findings_add(&report->findings, finding);
	journal_record(journal, &(struct fleet){}, NULL, report, &(struct names){});
	journal_annotate(journal, report);
	assert_ok(database_status(journal));
}

static void load(struct database *journal, struct incidents *incidents)
{
	incidents_load(journal, &(struct incident_filter){}, &(struct names){}, incidents);
	incidents_rank(incidents);
}

static void an_incident_keeps_each_module_that_its_link_has_had(void **state)
{
	CLEANUP(incidents_free) struct incidents incidents = {};
	AUTO_DATABASE struct database *journal = NULL;
	AUTO_REPORT struct report report = {};
	const struct incident *incident;

	assert_ok(journal_open(file_with_text(""), JOURNAL_WRITE, &journal));
	record(journal, 0, fault(KIND_link_marginal, "leaf1:swp1", NULL), &report);
	record(journal, 2, fault(KIND_link_lossy, "leaf1:swp1", "A"), &report);
	record(journal, 3, fault(KIND_link_lossy, "leaf1:swp1", "B"), &report);
	record(journal, 1, fault(KIND_link_marginal, "leaf1:swp1", "A"), &report);
	load(journal, &incidents);
	assert_int_equal(incidents.list.count, 1);
	assert_int_equal(incidents.suspects.count, 0);
	incident = &incidents.list.items[0];
	assert_int_equal(incident->modules.count, 2);
	assert_string_equal(incident->modules.items[0].name.serial, "A");
	assert_int_equal(incident->modules.items[0].first_ms, START_MS + DAY_MS);
	assert_string_equal(incident->modules.items[1].name.serial, "B");
}

static void a_fault_that_follows_a_module_makes_it_suspect(void **state)
{
	CLEANUP(incidents_free) struct incidents incidents = {};
	AUTO_DATABASE struct database *journal = NULL;
	AUTO_REPORT struct report report = {};

	assert_ok(journal_open(file_with_text(""), JOURNAL_WRITE, &journal));
	record(journal, 0, fault(KIND_link_lossy, "leaf1:swp1", "A"), &report);
	record(journal, 1, fault(KIND_link_lossy, "leaf2:swp1", "B"), &report);
	assert_int_equal(report.findings.items[0].earlier_count, 0);
	record(journal, 2, fault(KIND_link_lossy, "leaf3:swp1", "A"), &report);
	assert_contains(report.findings.items[0].message,
			"its module A was in an incident at leaf1:swp1 - spine1:swp1 too");
	load(journal, &incidents);
	assert_int_equal(incidents.suspects.count, 1);
	assert_int_equal(incidents.suspects.items[0].places, 2);
	assert_string_equal(incidents.suspects.items[0].latest->port, "leaf3:swp1");
}

RUN_TESTS(TEST(an_incident_keeps_each_module_that_its_link_has_had),
	  TEST(a_fault_that_follows_a_module_makes_it_suspect))
