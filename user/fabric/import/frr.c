// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* FRR's configuration: static SIDs, and the addresses and static routes that go with them. */
#include <ctype.h>

#include "user/fabric/import/readers.h"

#define MAX_LOCATORS 1024

struct locator {
	const char *name;
	uint64_t block_bits;
};

struct reader {
	struct survey *survey;
	struct fact fact; /* has the node and the origin */
	const char *interface, *vrf;
	VEC(struct locator) locators;
	bool in_ipv6_family; /* of BGP */
	bool redistributes;
};

static int read_sid(const struct reader *self, char *const *words)
{
	const char *behaviour = word_after(words, "behavior");
	struct fact fact = self->fact;

	if (!behaviour)
		return origin_fail(fact.origin, "a sid has no behavior");
	if (!strcasecmp(behaviour, "uN")) {
		fact.kind = FACT_UN;
		fact.text = word_after(words, "locator");
	} else if (!strcasecmp(behaviour, "uA") && word_after(words, "interface")) {
		fact.kind = FACT_PORT_SID;
		fact.port = word_after(words, "interface");
		if (word_after(words, "nexthop"))
			parse_address(word_after(words, "nexthop"), &fact.next_hop, NULL);
	} else if (!strcasecmp(behaviour, "uDT6") || !strcasecmp(behaviour, "uDT46")) {
		fact.kind = FACT_DECAP;
		fact.text = word_after(words, "vrf");
	} else {
		return 0;
	}
	return survey_prefix(self->survey, fact, words[1]);
}

/* ipv6 route PREFIX [NEXT-HOP] [INTERFACE] ... [vrf NAME] */
static int read_route(const struct reader *self, char *const *words)
{
	struct fact fact = self->fact;
	const char *port = words[parse_address(words[3], &fact.next_hop, NULL) ? 3 : 4];

	fact.kind = FACT_ROUTE;
	fact.text = word_after(words, "vrf") ? word_after(words, "vrf") : self->vrf;
	if (port && !isdigit((uint8_t)port[0]) &&
	    !is_one_of(port, WORDS("tag", "vrf", "nexthop-vrf", "label", "table", "color", "bfd",
				   "segments", "weight")))
		fact.port = port;
	return survey_prefix(self->survey, fact, words[2]);
}

static int read_interface(struct reader *self, char *const *words)
{
	struct fact fact = self->fact;

	fact.kind = FACT_VRF;
	fact.port = self->interface = words[1];
	fact.text = word_after(words, "vrf");
	return survey_fact(self->survey, fact);
}

static int read_address(const struct reader *self, const char *address)
{
	struct fact fact = self->fact;

	fact.kind = FACT_ADDRESS;
	fact.port = self->interface;
	if (!fact.port || !strcasecmp(address, "dhcp"))
		return 0;
	return survey_prefix(self->survey, fact, address);
}

/* Notes the lines that only set the scene for others. */
static void note_context(struct reader *self, char *const *words)
{
	const char *block_len = word_after(words, "block-len");

	if (!strcasecmp(words[0], "vrf"))
		self->vrf = words[1];
	else if (!strcasecmp(words[0], "locator") && self->locators.count < MAX_LOCATORS)
		vec_push(&self->locators, { .name = words[1] });
	else if (!strcasecmp(words[0], "prefix") && block_len && self->locators.count)
		self->locators.items[self->locators.count - 1].block_bits =
			strtoul(block_len, NULL, 10) % 120 / 8 * 8;
	else if (!strcasecmp(words[0], "address-family"))
		self->in_ipv6_family = !strcasecmp(words[1], "ipv6");
	else if (!strcasecmp(words[0], "redistribute") && !strcasecmp(words[1], "static"))
		self->redistributes |= self->in_ipv6_family && !word_after(words, "route-map");
}

static int read_line(struct reader *self, char *line)
{
	char *words[MAX_WORDS + 1];
	size_t count = split_words(line, words);

	if (count && !strncasecmp(words[0], "exit", 4))
		self->interface = self->vrf = NULL;
	if (count < 2 || !words[1])
		return 0;
	note_context(self, words);
	if (!strcasecmp(words[0], "sid") && strchr(words[1], ':'))
		return read_sid(self, words);
	if (count > 3 && !strcasecmp(words[0], "ipv6") && !strcasecmp(words[1], "route"))
		return read_route(self, words);
	if (!strcasecmp(words[0], "interface"))
		return read_interface(self, words);
	if (count > 2 && is_one_of(words[0], WORDS("ip", "ipv6")) &&
	    !strcasecmp(words[1], "address"))
		return read_address(self, words[2]);
	return 0;
}

/* As in FRR, the last `hostname` counts. SONiC's file starts with the factory's. */
static const char *host_name_in(const struct source *source, struct arena *arena)
{
	AUTO_FREE char *copy = xstrdup(source->text);
	const char *name = NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *words[MAX_WORDS + 1];

		if (split_words(line, words) == 2 && !strcasecmp(words[0], "hostname"))
			name = words[1];
	}
	return name && !is_factory_name(name) ? arena_strdup(arena, name) : source->stem;
}

/* Adds what may come later in the file than the line of the fact: its locator, and BGP. */
static void complete_fact(const struct reader *self, struct fact *fact)
{
	if (fact->kind == FACT_ROUTE)
		fact->advertised = self->redistributes && !fact->text;
	if (fact->kind != FACT_UN)
		return;
	vec_for_each(locator, &self->locators)
		if (!fact->text || !strcmp(locator->name, fact->text))
			fact->block_bits = locator->block_bits;
}

int read_frr(struct survey *survey, const struct source *source)
{
	struct reader self = {
		.survey = survey,
		.fact = { .kind = FACT_NODE,
			  .node = host_name_in(source, &survey->arena),
			  .origin = { source->name, 1 } },
	};
	size_t first = survey->facts.count;
	int err = survey_fact(survey, self.fact);

	for (char *rest = source->text, *line; !err && (line = strsep(&rest, "\n"));
	     self.fact.origin.line++)
		err = read_line(&self, line);
	for (size_t i = first; i < survey->facts.count; i++)
		complete_fact(&self, &survey->facts.items[i]);
	vec_free(&self.locators);
	self.fact.kind = FACT_REDISTRIBUTES;
	return err || !self.redistributes ? err : survey_fact(survey, self.fact);
}
