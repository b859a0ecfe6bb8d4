// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* DOT, as Cumulus PTM and NVIDIA Air use it: "node":"port" -- "node":"port". */
#include <graphviz/cgraph.h>
#include <string.h>

#include "user/fabric/import/readers.h"

static char complaint[256];

static int on_error(char *text)
{
	size_t len = strlen(complaint);

	copy_text(complaint + len, sizeof(complaint) - len, text);
	return 0;
}

/* NULL where it is not set. */
static const char *attribute(void *object, const char *name)
{
	const char *value = agget(object, (char *)name);

	return value && value[0] ? value : NULL;
}

static int read_edge(struct survey *survey, Agedge_t *edge, struct origin origin)
{
	struct cable cable = { .ends[0] = { agnameof(agtail(edge)), attribute(edge, "tailport") },
			       .ends[1] = { agnameof(aghead(edge)), attribute(edge, "headport") },
			       .origin = origin };
	const char *speed = attribute(edge, "speed"),
		   *expected = speed ? parse_speed(speed, &cable.speed_bps) : NULL;

	if (!cable.ends[0].port || !cable.ends[1].port) {
		survey_remark(survey, REMARK_LEFT_OUT, "%s - %s, an edge without both its ports",
			      cable.ends[0].node, cable.ends[1].node);
		return 0;
	}
	return expected ? fail_input("%s: a speed is \"%.100s\"; write %s", origin.file, speed,
				     expected) :
			  survey_cable(survey, cable);
}

int read_dot(struct survey *survey, const struct source *source)
{
	/* The library keeps no line numbers. */
	struct origin origin = { source->name, 1 };
	char *strict = strcasestr(source->text, "strict ");
	Agraph_t *graph;
	int err = 0;

	/* A strict graph would merge parallel links. */
	if (strict && strict < strchrnul(source->text, '{'))
		memset(strict, ' ', strlen("strict"));
	complaint[0] = '\0';
	agseterrf(on_error);
	graph = agmemread(source->text);
	if (!graph)
		return fail_input("%s is not valid DOT: %.*s", source->name,
				  (int)strcspn(complaint, "\n"), complaint);
	for (Agnode_t *node = agfstnode(graph); node && !err; node = agnxtnode(graph, node)) {
		err = survey_fact(survey, (struct fact){ .kind = FACT_NODE,
							 .node = agnameof(node),
							 .text = attribute(node, "function"),
							 .origin = origin });
		for (Agedge_t *edge = agfstout(graph, node); edge && !err;
		     edge = agnxtout(graph, edge))
			err = read_edge(survey, edge, origin);
	}
	agclose(graph);
	return err;
}
