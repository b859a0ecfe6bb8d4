// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* containerlab's topology files. */
#include <ctype.h>
#include <string.h>

#include "user/fabric/import/readers.h"

char *expand_variables(const char *text)
{
	char *result = NULL;
	size_t len;
	FILE *out = open_memstream(&result, &len);

	for (const char *start; (start = strstr(text, "${")) && start[strcspn(start, "}\n")] == '}';
	     text = strchr(start, '}') + 1) {
		char *name = strndup(start + 2, strcspn(start + 2, ":=-}"));
		const char *fallback = start + 2 + strlen(name), *value = getenv(name);

		free(name);
		fallback += *fallback == ':';
		fallback += *fallback == '=' || *fallback == '-';
		fwrite(text, 1, start - text, out);
		if (value && value[0])
			fputs(value, out);
		else
			fwrite(fallback, 1, strcspn(fallback, "}"), out);
	}
	fputs(text, out);
	fclose(out);
	return result;
}

/* A node's own setting, or else its group's, its kind's or the default. */
static const struct doc *inherited(const struct doc *topology, const struct doc *node,
				   const char *key)
{
	const struct doc *defaults = doc_find(topology, "defaults");
	const char *group = doc_text(node, "group"), *kind = doc_text(node, "kind");
	const struct doc *of_group = group ? doc_find(doc_find(topology, "groups"), group) : NULL;
	const struct doc *levels[] = { node, of_group, NULL, defaults };

	kind = kind			  ? kind :
	       doc_text(of_group, "kind") ? doc_text(of_group, "kind") :
					    doc_text(defaults, "kind");
	levels[2] = kind ? doc_find(doc_find(topology, "kinds"), kind) : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (doc_find(levels[i], key))
			return doc_find(levels[i], key);
	return NULL;
}

static bool abbreviates(const char *word, const char *full)
{
	return word && !strncmp(word, full, strlen(word));
}

/* `ip address add`, and a route that decapsulates, whose prefix is the port's SID. */
static int read_command(struct survey *survey, const char *node, const struct doc *command)
{
	AUTO_FREE char *line = xstrdup(command->text ? command->text : "");
	char *all[MAX_WORDS + 1], **words = all + 1;
	const char *prefix;
	struct fact fact = { FACT_ADDRESS, node, .origin = origin_of(command) };

	if (split_words(line, all) < 4 || strcmp(all[0], "ip") != 0)
		return 0;
	while (words[2] && words[0][0] == '-')
		words++;
	fact.port = word_after(words, "dev");
	if (!fact.port || !words[2] ||
	    !(abbreviates(words[1], "add") || abbreviates(words[1], "replace")))
		return 0;
	prefix = fact.port == words[3] ? words[4] : words[2];
	if (prefix && !strcmp(prefix, "local"))
		prefix = word_after(words, "local");
	if (!prefix || strchr(prefix, '$'))
		return 0;
	if (abbreviates(words[0], "address"))
		return survey_prefix(survey, fact, prefix);
	fact.kind = FACT_PORT_SID;
	if (abbreviates(words[0], "route") && word_after(words, "action") &&
	    !strncmp(word_after(words, "action"), "End.D", 5))
		return survey_prefix(survey, fact, prefix);
	return 0;
}

static int read_node(struct survey *survey, const struct doc *topology, const struct doc *node)
{
	const struct doc *kind = inherited(topology, node, "kind"),
			 *image = inherited(topology, node, "image");
	const struct doc *group = inherited(topology, node, "group");
	struct fact fact = { FACT_NODE, node->key,
			     .text = doc_text(inherited(topology, node, "labels"), "role"),
			     .origin = origin_of(node) };
	int err;

	fact.text = fact.text || !group ? fact.text : group->text;
	err = survey_fact(survey, fact);
	fact.kind = FACT_SWITCH;
	fact.text = image && image->text && strcasestr(image->text, "sonic") ? image->text :
		    kind						     ? kind->text :
									       NULL;
	if (!err && fact.text && strcasecmp(fact.text, "linux") != 0 &&
	    strcasecmp(fact.text, "host") != 0)
		err = survey_fact(survey, fact);
	doc_for_each(command, inherited(topology, node, "exec"))
		err = err ? err : read_command(survey, node->key, command);
	return err;
}

/* "node:port", or the same as a mapping. */
static int read_endpoint(const struct doc *doc, struct arena *arena, struct cable_end *end)
{
	const char *colon = doc->text ? strchr(doc->text, ':') : NULL;

	end->node = colon ? arena_text(arena, doc->text, colon - doc->text) : doc_text(doc, "node");
	end->port = colon ? colon + 1 : doc_text(doc, "interface");
	if (!end->node || !end->port)
		return doc_fail(
			doc,
			"an endpoint is neither \"node:port\" nor has a node and an interface");
	if (!strncmp(end->port, "eth", 3) && isdigit((uint8_t)end->port[3]))
		end->position = strtoul(end->port + 3, NULL, 10) % 65536;
	return 0;
}

/* They are on the endpoint, or in a list of two on the link. */
static int read_link_addresses(struct survey *survey, const struct doc *link,
			       const struct doc *endpoint, const struct cable_end *end, int index)
{
	static const char *const keys[] = { "ipv4", "ipv6" };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !err; i++) {
		const struct doc *listed = doc_first(doc_find(link, keys[i])),
				 *address = doc_find(endpoint, keys[i]);

		address = address ? address : index && listed ? listed->next : listed;
		if (address && address->text && address->text[0])
			err = survey_prefix(survey,
					    (struct fact){ FACT_ADDRESS, end->node, end->port,
							   .origin = origin_of(address) },
					    address->text);
	}
	return err;
}

static int read_link(struct survey *survey, const struct doc *nodes, const struct doc *link)
{
	const struct doc *endpoint = doc_first(doc_find(link, "endpoints")),
			 *lone = doc_find(link, "endpoint");
	struct cable cable = { .origin = origin_of(link) };
	int err = 0;

	if (lone) {
		err = read_endpoint(lone, &survey->arena, cable.ends);
		if (!err)
			survey_remark(survey, REMARK_LEFT_OUT, "%s:%s, a link of type %s",
				      cable.ends[0].node, cable.ends[0].port,
				      doc_text(link, "type") ? doc_text(link, "type") : "unknown");
		return err;
	}
	if (doc_count(doc_find(link, "endpoints")) != 2)
		return doc_fail(link, "a link needs two endpoints");
	for (int end = 0; end < 2 && !err; end++, endpoint = endpoint->next) {
		const char *node;

		err = read_endpoint(endpoint, &survey->arena, &cable.ends[end]);
		node = cable.ends[end].node;
		if (!err && !doc_find(nodes, node) &&
		    (!strcmp(node, "host") || !strcmp(node, "mgmt-net") ||
		     !strcmp(node, "macvlan"))) {
			survey_remark(survey, REMARK_LEFT_OUT,
				      "%s:%u, a link to %s outside the lab", link->file, link->line,
				      node);
			return 0;
		}
		if (!err)
			err = read_link_addresses(survey, link, endpoint, &cable.ends[end], end);
	}
	return err ? err : survey_cable(survey, cable);
}

int read_containerlab(struct survey *survey, const struct source *source)
{
	const struct doc *top = source->top;
	const struct doc *topology = doc_find(top, "topology"),
			 *nodes = doc_find(topology, "nodes");
	int err = nodes->kind == DOC_MAP ?
			  0 :
			  doc_fail(nodes, "nodes must be a mapping of names to nodes");

	doc_for_each(node, nodes)
		err = err ? err : read_node(survey, topology, node);
	doc_for_each(link, doc_find(topology, "links"))
		err = err ? err : read_link(survey, nodes, link);
	return err;
}
