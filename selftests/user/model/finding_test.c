// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table of finding kinds, against the manual. */
#include <glob.h>
#include <stdio.h>

#include "selftests/support/test.h"
#include "user/model/finding.h"

/* Adds the `quoted` words in the first cell of a table's row. */
static void add_first_cell(char *row, struct names *kinds)
{
	char *cell = row + 1;

	cell[strcspn(cell, "|")] = '\0';
	while (strsep(&cell, "`") && cell) {
		const char *word = strsep(&cell, "`");

		if (!strstr(word, "..."))
			names_add(kinds, word, strlen(word));
	}
}

/* Adds the kinds in a page's tables that are headed "Kind". */
static void add_page(const char *path, struct names *kinds)
{
	FILE *page = fopen(path, "r");
	AUTO_FREE char *line = NULL;
	bool in_table = false;
	size_t size = 0;

	assert_non_null(page);
	while (getline(&line, &size, page) > 0) {
		if (line[0] != '|')
			in_table = false;
		else if (in_table)
			add_first_cell(line, kinds);
		else
			in_table = !strncmp(line, "| Kind |", strlen("| Kind |"));
	}
	fclose(page);
}

static void the_manual_lists_exactly_the_kinds_in_the_table(void **state)
{
	CLEANUP(names_free) struct names documented = {}, known = {};
	CLEANUP(globfree) glob_t pages = {};

	assert_int_equal(glob("docs/*.md", 0, NULL, &pages), 0);
	for (size_t i = 0; i < pages.gl_pathc; i++)
		add_page(pages.gl_pathv[i], &documented);
	for (enum finding_kind kind = 0; kind < finding_kind_count; kind++) {
		const char *name = kind_name(kind);

		names_add(&known, name, strlen(name));
		check(names_find(&documented, name, strlen(name)) != NONE,
		      "the manual does not list %s", name);
	}
	vec_for_each(name, &documented.texts)
		check(names_find(&known, *name, strlen(*name)) != NONE,
		      "the manual lists %s, which is no kind of finding", *name);
}

static void a_finding_takes_its_kinds_defaults_unless_it_has_its_own(void **state)
{
	AUTO_FINDINGS findings_t findings = {};
	const struct finding *finding;

	finding = findings_add(&findings, (struct finding){ .kind = KIND_link_lossy });
	assert_string_equal(action_name(finding->action), "drain");
	assert_non_null(strstr(finding->next_step, "optics"));

	finding = findings_add(&findings, (struct finding){ .kind = KIND_link_lossy,
							    .action = ACTION_INVESTIGATE,
							    .next_step = "wait" });
	assert_string_equal(action_name(finding->action), "investigate");
	assert_string_equal(finding->next_step, "wait");
}

RUN_TESTS(TEST(the_manual_lists_exactly_the_kinds_in_the_table),
	  TEST(a_finding_takes_its_kinds_defaults_unless_it_has_its_own))
