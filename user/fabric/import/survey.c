// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/survey.h"

#include <ctype.h>
#include <string.h>

#include "user/lib/input/words.h"

#define IPV4_MAPPED_BITS 96
#define MAX_NAME_BYTES 255
#define MAX_ENTRIES 20000000

static const char *trimmed(struct survey *survey, const char *text)
{
	size_t len;

	if (!text)
		return NULL;
	text += strspn(text, " \t");
	for (len = strlen(text); len && isspace((uint8_t)text[len - 1]);)
		len--;
	return arena_text(&survey->arena, text, len);
}

static int keep_name(struct survey *survey, const char **name, const char *what,
		     struct origin origin)
{
	*name = trimmed(survey, *name ? *name : "");
	if (!is_printable(*name) && !strpbrk(*name, "\t\r\n"))
		return origin_fail(
			origin,
			"\"%.100s\" cannot name a %s, since it is not printable; save the file as UTF-8",
			*name, what);
	if (!(*name)[0] || strlen(*name) > MAX_NAME_BYTES || !is_printable(*name) ||
	    (what[0] == 'n' && strchr(*name, ':')))
		return origin_fail(
			origin, "\"%.100s\" cannot name a %s; use 1 to %d printable bytes%s", *name,
			what, MAX_NAME_BYTES, what[0] == 'n' ? " and no colon" : "");
	if (survey->cables.count + survey->facts.count > MAX_ENTRIES)
		return origin_fail(origin, "the files are over the limit of %s cables and settings",
				   format_count(MAX_ENTRIES).text);
	return 0;
}

/* Entries come file by file, so one copy of the name serves many. */
static void keep_origin(struct survey *survey, struct origin *origin, const struct origin *last)
{
	origin->file = last && !strcmp(last->file, origin->file) ?
			       last->file :
			       arena_strdup(&survey->arena, origin->file);
}

static int keep_end(struct survey *survey, struct cable_end *end, struct origin origin)
{
	int err = 0;

	for (; end && !err; end = end->next) {
		err = keep_name(survey, &end->node, "node", origin);
		if (!err)
			err = keep_name(survey, &end->port, "port", origin);
	}
	return err;
}

int survey_cable(struct survey *survey, struct cable cable)
{
	int err = keep_end(survey, &cable.ends[0], cable.origin);

	if (!err)
		err = keep_end(survey, &cable.ends[1], cable.origin);
	if (err)
		return err;
	keep_origin(survey, &cable.origin,
		    survey->cables.count ? &survey->cables.items[survey->cables.count - 1].origin :
					   NULL);
	cable.label = cable.label && cable.label[0] ? trimmed(survey, cable.label) : NULL;
	vec_push(&survey->cables, cable);
	return 0;
}

int survey_fact(struct survey *survey, struct fact fact)
{
	int err = keep_name(survey, &fact.node, "node", fact.origin);

	if (!err && fact.port)
		err = keep_name(survey, &fact.port, "port", fact.origin);
	if (err)
		return err;
	fact.text = trimmed(survey, fact.text);
	keep_origin(survey, &fact.origin,
		    survey->facts.count ? &survey->facts.items[survey->facts.count - 1].origin :
					  NULL);
	vec_push(&survey->facts, fact);
	return 0;
}

int survey_prefix(struct survey *survey, struct fact fact, const char *text)
{
	int len;
	const char *expected =
		parse_address(text = trimmed(survey, text ? text : ""), &fact.sid.addr, &len);

	if (expected)
		return origin_fail(fact.origin, "\"%.100s\" is not a prefix; write %s", text,
				   expected);
	if (len >= 0 && !strchr(text, ':'))
		len += IPV4_MAPPED_BITS;
	fact.sid.len = len < 0 ? 128 : len;
	return survey_fact(survey, fact);
}

bool is_factory_name(const char *name)
{
	return is_one_of(name,
			 WORDS("sonic", "cumulus", "nvos", "frr", "localhost",
			       "localhost.localdomain", "switch", "ubuntu", "debian", "(none)"));
}

void survey_free(struct survey *survey)
{
	vec_free(&survey->cables);
	vec_free(&survey->facts);
	vec_free(&survey->lists);
	for (size_t kind = 0; kind < REMARK_KINDS; kind++)
		vec_free(&survey->remarks[kind]);
	topology_free(&survey->native);
	arena_free(&survey->arena);
}
