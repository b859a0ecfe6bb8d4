// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* FRR's configuration: static SIDs, and the addresses and static routes that go with them. */
#include <string.h>

#include "user/fabric/import/readers.h"

struct reader {
	struct survey *survey;
	struct fact fact; /* has the node and the origin */
	const char *interface, *vrf;
	uint64_t block_bits;
};

static int read_sid(const struct reader *self, char *const *words)
{
	const char *behaviour = word_after(words, "behavior");
	struct fact fact = self->fact;

	if (!behaviour)
		return origin_fail(fact.origin, "a sid has no behavior");
	if (!strcasecmp(behaviour, "uN")) {
		fact.kind = FACT_UN;
	} else if (!strcasecmp(behaviour, "uA") && word_after(words, "interface")) {
		fact.kind = FACT_PORT_SID;
		fact.port = word_after(words, "interface");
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

	fact.kind = FACT_ROUTE;
	fact.text = word_after(words, "vrf") ? word_after(words, "vrf") : self->vrf;
	fact.port = parse_address(words[3], &fact.next_hop, NULL) ? words[3] : NULL;
	return survey_prefix(self->survey, fact, words[2]);
}

static int read_line(struct reader *self, char *line)
{
	char *words[MAX_WORDS + 1];
	size_t count = split_words(line, words);
	struct fact fact = self->fact;

	if (count && !strncasecmp(words[0], "exit", 4))
		self->interface = self->vrf = NULL;
	if (count < 2 || !words[1])
		return 0;
	if (!strcasecmp(words[0], "vrf"))
		self->vrf = words[1];
	if (!strcasecmp(words[0], "prefix") && word_after(words, "block-len"))
		self->block_bits = strtoul(word_after(words, "block-len"), NULL, 10) % 120 / 8 * 8;
	if (!strcasecmp(words[0], "sid") && strchr(words[1], ':'))
		return read_sid(self, words);
	if (count > 3 && !strcasecmp(words[0], "ipv6") && !strcasecmp(words[1], "route"))
		return read_route(self, words);
	if (!strcasecmp(words[0], "interface")) {
		fact.kind = FACT_VRF;
		fact.port = self->interface = words[1];
		fact.text = word_after(words, "vrf");
		return survey_fact(self->survey, fact);
	}
	fact.kind = FACT_ADDRESS;
	fact.port = self->interface;
	return count > 2 && fact.port && !strcasecmp(words[1], "address") &&
			       strcasecmp(words[2], "dhcp") != 0 ?
		       survey_prefix(self->survey, fact, words[2]) :
		       0;
}

static const char *host_name_in(const struct source *source, struct arena *arena)
{
	const char *line = strncasecmp(source->text, "hostname ", 9) != 0 ?
				   strcasestr(source->text, "\nhostname ") :
				   source->text;
	const char *name = line ? strchr(line, ' ') + 1 : NULL;

	return name ? arena_text(arena, name, strcspn(name, "\r\n")) : source->stem;
}

int read_frr(struct survey *survey, const struct source *source)
{
	struct reader self = { survey,
			       { FACT_NODE, host_name_in(source, &survey->arena),
				 .origin = { source->name, 1 } } };
	size_t first = survey->facts.count;
	int err = survey_fact(survey, self.fact);

	for (char *rest = source->text, *line; !err && (line = strsep(&rest, "\n"));
	     self.fact.origin.line++)
		err = read_line(&self, line);
	/* The locator may come after its SIDs. */
	for (size_t i = first; i < survey->facts.count; i++)
		if (survey->facts.items[i].kind == FACT_UN)
			survey->facts.items[i].number = self.block_bits;
	return err;
}
