// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The quick scanner against libyaml: whatever it accepts, it must read as libyaml does. */
#include "user/lib/input/simple_yaml.h"

#include "selftests/support/test.h"
#include "user/fabric/generate.h"
#include "user/lib/input/yaml.h"

#define ROUNDS 3000

static const char sample[] = "# A comment\n"
			     "version: 1\n"
			     "probes: {dscp: [1, 2], bare: null}\n"
			     "nodes:\n"
			     "  s1: {role: spine, sid: \"fcbb::/48\"}\n"
			     "\n"
			     "  \"h 1\": {role: host, ports: {\n"
			     "    e/1: {addresses: []},\n"
			     "    e.2: {}}}\n"
			     "links:\n"
			     "  - {endpoints: [\"a:1\", b], speed: 400G}\n"
			     "  - c\n";

static void print_doc(const struct doc *doc, FILE *out)
{
	fprintf(out, "(%d line %u [%s] [%s]", doc->kind, doc->line, doc->key ? doc->key : "",
		doc->text ? doc->text : "");
	doc_for_each(child, doc)
		print_doc(child, out);
	fputs(")\n", out);
}

/* Returns the file's tree as text, or NULL if it is refused. */
static char *read_as(const char *path, bool simple)
{
	CLEANUP(arena_free) struct arena arena = {};
	AUTO_INPUT struct input *input = NULL;
	const struct doc *top;
	char *text = NULL;
	size_t len;
	FILE *out;

	error_clear();
	assert_ok(input_open_text(path, UINT32_MAX, &input));
	if (yaml_read_tree(&(struct yaml_source){ .name = path, .rest = input, .simple = simple },
			   &arena, &top))
		return NULL;
	out = open_memstream(&text, &len);
	print_doc(top, out);
	fclose(out);
	return text;
}

static bool is_accepted(const char *text)
{
	const char *path = file_with_text(text);
	AUTO_FREE char *ours = read_as(path, true);
	AUTO_FREE char *theirs = ours ? read_as(path, false) : NULL;

	check(!ours || (theirs && !strcmp(ours, theirs)), "libyaml reads this otherwise:\n%s",
	      text);
	return ours;
}

static void it_reads_what_fabprobe_writes(void **state)
{
	const struct shape shape = { .groups = 2,
				     .leaves = 2,
				     .spines = 2,
				     .hosts_per_leaf = 2,
				     .addressing = ADDRESSING_BOTH };
	AUTO_TOPOLOGY struct topology *topology = NULL;
	AUTO_FREE char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	assert_ok(topology_generate(&shape, &topology));
	topology_write(topology, false, out);
	fclose(out);
	assert_true(is_accepted(text));
	assert_true(is_accepted(sample));
}

/* Inserts, removes or replaces one byte. */
static void mutate(char *text)
{
	static const char bytes[] = "   \n\n\t{}[],,::--#\"'\\&*!|>?%@~.<a1\xc3";
	char *at = text + random_below(strlen(text));
	uint32_t how = random_below(3);

	if (how == 0) {
		memmove(at, at + 1, strlen(at));
		return;
	}
	if (how == 1)
		memmove(at + 1, at, strlen(at) + 1);
	*at = bytes[random_below(sizeof(bytes) - 1)];
}

static void it_accepts_no_edit_that_it_would_misread(void **state)
{
	int accepted = 0;

	for (int round = 0; round < ROUNDS; round++) {
		char text[sizeof(sample) + 4];

		memcpy(text, sample, sizeof(sample));
		for (uint32_t edits = 1 + random_below(3); edits--;)
			mutate(text);
		accepted += is_accepted(text);
	}
	assert_between(accepted, 0.05 * ROUNDS, 0.5 * ROUNDS);
}

RUN_TESTS(TEST(it_reads_what_fabprobe_writes), TEST(it_accepts_no_edit_that_it_would_misread))
