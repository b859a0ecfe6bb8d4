// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* containerlab's topology files. */
#include <ctype.h>
#include <string.h>

#include "user/fabric/import/readers.h"

#define MAX_COMMAND_BYTES 4096

/* Writes the value of the "${...}" that is `len` bytes long. */
static void put_variable(const char *start, size_t len, FILE *out)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(start + 2, ":=-}"), start + 2);
	const char *fallback = start + 2 + strlen(name), *value = getenv(name);

	fallback += *fallback == ':';
	fallback += *fallback == '=' || *fallback == '-';
	if (value && value[0])
		fputs(value, out);
	else
		fwrite(fallback, 1, start + len - 1 - fallback, out);
}

char *expand_variables(const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	for (const char *start; (start = strstr(text, "${"));) {
		size_t len = strcspn(start, "}\n");

		/* An inline configuration may have a "${" that is never closed. */
		if (start[len] == '}') {
			fwrite(text, 1, start - text, out);
			put_variable(start, ++len, out);
		} else {
			fwrite(text, 1, start + len - text, out);
		}
		text = start + len;
	}
	fputs(text, out);
	fclose(out);
	return result;
}

/* Where a node's settings come from. An earlier level overrides a later one. */
enum level {
	OF_NODE,
	OF_GROUP,
	OF_KIND,
	OF_DEFAULTS,
	LEVELS
};

struct settings {
	const struct doc *levels[LEVELS];
};

static const char *setting(const struct settings *settings, const char *key)
{
	for (enum level level = 0; level < LEVELS; level++)
		if (doc_text(settings->levels[level], key))
			return doc_text(settings->levels[level], key);
	return NULL;
}

static struct settings settings_of(const struct doc *topology, const struct doc *node)
{
	struct settings settings = {
		.levels = { [OF_NODE] = node, [OF_DEFAULTS] = doc_find(topology, "defaults") }
	};

	if (setting(&settings, "group"))
		settings.levels[OF_GROUP] =
			doc_find(doc_find(topology, "groups"), setting(&settings, "group"));
	if (setting(&settings, "kind"))
		settings.levels[OF_KIND] =
			doc_find(doc_find(topology, "kinds"), setting(&settings, "kind"));
	return settings;
}

/* Labels are merged one by one. A node without a "role" label goes by its group. */
static const char *role_of(const struct settings *settings)
{
	struct settings labels;

	for (enum level level = 0; level < LEVELS; level++)
		labels.levels[level] = doc_find(settings->levels[level], "labels");
	return setting(&labels, "role") ? setting(&labels, "role") : setting(settings, "group");
}

/* The network operating system that a node runs, or NULL for a general-purpose one. */
static const char *switch_system(const struct settings *settings)
{
	const char *kind = setting(settings, "kind"), *image = setting(settings, "image");

	if (has_part(image, WORDS("sonic")))
		return image;
	if (is_one_of(kind, WORDS("linux", "host", "generic_vm", "ext-container", "k8s-kind",
				  "freebsd", "openbsd")))
		return NULL;
	return kind;
}

static bool abbreviates(const char *word, const char *full)
{
	return word && !strncmp(word, full, strlen(word));
}

/* Reads `ip address add`, and a route that decapsulates, whose prefix is the port's SID. */
static int read_command(struct survey *survey, const char *node, const struct doc *command)
{
	AUTO_FREE char *line =
		xasprintf("%.*s", MAX_COMMAND_BYTES, command->text ? command->text : "");
	char *all[MAX_WORDS + 1], **words = all + 1;
	const char *prefix;
	struct fact fact = { .kind = FACT_ADDRESS, .node = node, .origin = origin_of(command) };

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
	const struct settings settings = settings_of(topology, node);
	struct fact fact = { .kind = FACT_NODE,
			     .node = node->key,
			     .text = role_of(&settings),
			     .origin = origin_of(node) };
	int err = survey_fact(survey, fact);

	fact.kind = FACT_SWITCH;
	fact.text = switch_system(&settings);
	if (!err && fact.text)
		err = survey_fact(survey, fact);
	/* Commands add up, from the defaults to the node's own. */
	for (enum level level = LEVELS; level--;)
		doc_for_each(command, doc_find(settings.levels[level], "exec"))
			err = err ? err : read_command(survey, node->key, command);
	return err;
}

/* Reads "node:port", or the same as a mapping. */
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

/* Addresses are on the endpoint, or in a list of two on the link. */
static int read_link_addresses(struct survey *survey, const struct doc *link,
			       const struct doc *endpoint, const struct cable_end *end, int index)
{
	static const char *const keys[] = { "ipv4", "ipv6" };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys) && !err; i++) {
		const struct doc *listed = doc_first(doc_find(link, keys[i])),
				 *address = doc_find(endpoint, keys[i]);

		if (!address && listed)
			address = index ? listed->next : listed;
		if (address && address->text && address->text[0])
			err = survey_prefix(survey,
					    (struct fact){ .kind = FACT_ADDRESS,
							   .node = end->node,
							   .port = end->port,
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
