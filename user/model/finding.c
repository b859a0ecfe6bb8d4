// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/finding.h"

#include <string.h>

/* The most links that finding_where() lists. */
#define WHERE_LINKS 8

/* The effects column of the table. */
#define DENIES 1
#define REJECTS 2
#define FOLDS 4

const struct kind_info finding_kinds[] = {
#define X(kind, its_subject, its_action, effects, step)          \
	[KIND_##kind] = { .name = #kind,                         \
			  .subject = SUBJECT_##its_subject,      \
			  .action = ACTION_##its_action,         \
			  .denies_paths = (effects)&DENIES,      \
			  .fails_acceptance = (effects)&REJECTS, \
			  .folds = (effects)&FOLDS,              \
			  .next_step = (step) },
	FINDING_KINDS(X)
#undef X
};

const size_t finding_kind_count = ARRAY_SIZE(finding_kinds);

const char *level_name(enum level level)
{
	static const char *const names[] = {
		[LEVEL_FAIL] = "fail",
		[LEVEL_WARN] = "warn",
		[LEVEL_INFO] = "info",
	};

	return names[level];
}

const char *action_name(enum action action)
{
	static const char *const names[] = {
		[ACTION_DRAIN] = "drain",
		[ACTION_CONFIGURE] = "configure",
		[ACTION_INVESTIGATE] = "investigate",
		[ACTION_NONE] = "none",
	};

	return names[action];
}

const char *repair_name(enum repair repair)
{
	static const char *const names[] = {
		[REPAIR_CLEAN_CONNECTOR] = "clean_connector",
		[REPAIR_RESEAT_MODULE] = "reseat_module",
		[REPAIR_REPLACE_MODULE] = "replace_module",
		[REPAIR_REPLACE_CABLE] = "replace_cable",
		[REPAIR_REPLACE_SHARED_PART] = "replace_shared_part",
	};

	return names[repair];
}

const char *pause_cause_name(enum pause_cause cause)
{
	static const char *const names[] = {
		[PAUSE_CAUSE_HOST] = "host",
		[PAUSE_CAUSE_INCAST] = "incast",
		[PAUSE_CAUSE_COLLISION] = "collision",
	};

	return names[cause];
}

struct finding finding_with_defaults(struct finding finding)
{
	if (finding.action == ACTION_DEFAULT)
		finding.action = finding_kinds[finding.kind].action;
	if (!finding.next_step)
		finding.next_step = finding_kinds[finding.kind].next_step;
	return finding;
}

struct finding *findings_add(findings_t *findings, struct finding finding)
{
	return vec_push(findings, finding_with_defaults(finding));
}

int finding_compare(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	if (a->level != b->level)
		return COMPARE(a->level, b->level);
	if (a->severity != b->severity)
		return COMPARE(b->severity, a->severity);
	return strverscmp(a->message, b->message);
}

void findings_sort(findings_t *findings)
{
	vec_sort(findings, finding_compare);
}

enum exit_status findings_status(const findings_t *findings)
{
	vec_for_each(finding, findings)
		if (finding->level != LEVEL_INFO)
			return EXIT_FINDINGS;
	return EXIT_CLEAN;
}

/* The ends are sorted, because their order in a finding can depend on which nodes reported. */
static const char *link_key(const struct link_name *link, struct arena *arena)
{
	bool swap = strcmp(link->ends[0], link->ends[1]) > 0;

	return arena_printf(arena, "%s - %s", link->ends[swap], link->ends[!swap]);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *links_key(const struct finding *finding, struct arena *arena)
{
	AUTO_VEC(const char *) links = {};
	const char *text = NULL;

	for (size_t i = 0; i < finding->link_count; i++)
		vec_push(&links, link_key(&finding->links[i], arena));
	vec_sort(&links, by_text);
	for (size_t i = 0; i < MIN(links.count, WHERE_LINKS); i++)
		text = text ? arena_printf(arena, "%s, %s", text, links.items[i]) : links.items[i];
	return text;
}

const char *finding_where(const struct finding *finding, struct arena *arena)
{
	const char *place = finding->port ? finding->port : finding->node;

	if (finding->link.ends[0])
		return link_key(&finding->link, arena);
	if (finding->tier)
		return finding->tier;
	if (finding->beyond)
		return link_key(&(struct link_name){ { finding->node, finding->beyond } }, arena);
	if (place && finding->link_count)
		return arena_printf(arena, "%s: %s", place, links_key(finding, arena));
	if (finding->link_count)
		return links_key(finding, arena);
	return place ? place : "";
}
