// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* sFlow-RT's topology JSON: links, and each sFlow agent's address and ifIndexes. */
#include "user/fabric/import/readers.h"

static int read_port(struct survey *survey, const char *node, const struct doc *port)
{
	const struct doc *ifindex = doc_find(port, "ifindex");
	struct fact fact = {
		.kind = FACT_IFINDEX, .node = node, .port = port->key, .origin = origin_of(port)
	};
	const struct field field = { .type = FIELD_COUNT,
				     .value = &fact.ifindex,
				     .max = UINT32_MAX };
	int err;

	if (!ifindex || !fact.port)
		return 0;
	err = doc_read_value(ifindex, &field);
	return err ? err : survey_fact(survey, fact);
}

/* This says nothing of the node's role, since hosts send sFlow too. */
static int read_node(struct survey *survey, const struct doc *node)
{
	const struct fact fact = { .kind = FACT_AGENT,
				   .node = node->key,
				   .origin = origin_of(node) };
	const char *agent = doc_text(node, "agent");
	int err = agent ? survey_prefix(survey, fact, agent) : 0;

	doc_for_each(port, doc_find(node, "ports"))
		err = err ? err : read_port(survey, node->key, port);
	return err;
}

static int read_link(struct survey *survey, const struct doc *link)
{
	const struct cable cable = {
		.ends[0] = { .node = doc_text(link, "node1"), .port = doc_text(link, "port1") },
		.ends[1] = { .node = doc_text(link, "node2"), .port = doc_text(link, "port2") },
		.origin = origin_of(link),
	};

	return survey_cable(survey, cable);
}

int read_sflow_rt(struct survey *survey, const struct source *source)
{
	int err = 0;

	doc_for_each(link, doc_find(source->top, "links"))
		err = err ? err : read_link(survey, link);
	doc_for_each(node, doc_find(source->top, "nodes"))
		err = err ? err : read_node(survey, node);
	return err;
}
