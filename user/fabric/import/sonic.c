// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SONiC's config_db.json. Keys join their parts with "|". */
#include <string.h>

#include "user/fabric/import/readers.h"

struct reader {
	struct survey *survey;
	const struct doc *top;
	const char *node;
};

static struct fact fact_at(const struct reader *self, enum fact_kind kind, const struct doc *doc)
{
	return (struct fact){ .kind = kind, .node = self->node, .origin = origin_of(doc) };
}

static const char *before_bar(const struct reader *self, const char *key)
{
	return arena_text(&self->survey->arena, key, strcspn(key, "|"));
}

static const char *after_bar(const char *key)
{
	return strchr(key, '|') ? strchr(key, '|') + 1 : NULL;
}

static int read_port(const struct reader *self, const struct doc *entry)
{
	struct fact fact = fact_at(self, FACT_PORT, entry);
	const struct doc *speed = doc_find(entry, "speed");
	int err;

	fact.port = entry->key;
	fact.text = doc_text(entry, "alias");
	err = survey_fact(self->survey, fact);
	fact.kind = FACT_SPEED;
	/* Under 1000 Mbit/s is no fabric port, and a bare 100 would be refused as ambiguous. */
	if (err || !speed || !speed->text || strlen(speed->text) < 4)
		return err;
	err = doc_expect(speed, parse_speed(speed->text, &fact.speed_bps));
	return err ? err : survey_fact(self->survey, fact);
}

/* SONiC numbers EthernetN as ifIndex N + 1, for SNMP and sFlow alike. */
static int read_ifindex(const struct reader *self, const struct doc *entry)
{
	struct fact fact = fact_at(self, FACT_IFINDEX, entry);
	static const char prefix[] = "Ethernet";

	if (!doc_find(self->top, "SFLOW") || strncmp(entry->key, prefix, strlen(prefix)) != 0 ||
	    parse_count(entry->key + strlen(prefix), &fact.ifindex) || fact.ifindex >= UINT32_MAX)
		return 0;
	fact.port = entry->key;
	fact.ifindex++;
	return survey_fact(self->survey, fact);
}

/* `agent_id` names the interface whose address the agent takes; hsflowd prefers an IPv4 one. */
static int read_agent(const struct reader *self, const struct doc *entry)
{
	static const char *const tables[] = { "LOOPBACK_INTERFACE", "MGMT_INTERFACE", "INTERFACE",
					      "VLAN_INTERFACE" };
	const char *name = doc_text(entry, "agent_id"), *address = NULL;

	for (size_t i = 0; name && i < ARRAY_SIZE(tables); i++)
		doc_for_each(interface, doc_find(self->top, tables[i]))
			if (interface->key && after_bar(interface->key) &&
			    !strcmp(before_bar(self, interface->key), name) &&
			    (!address ||
			     (strchr(address, ':') && !strchr(after_bar(interface->key), ':'))))
				address = after_bar(interface->key);
	if (!address)
		return 0;
	return survey_prefix(self->survey, fact_at(self, FACT_AGENT, entry),
			     arena_text(&self->survey->arena, address, strcspn(address, "/")));
}

static int read_interface(const struct reader *self, const struct doc *entry)
{
	struct fact fact = fact_at(self, after_bar(entry->key) ? FACT_ADDRESS : FACT_VRF, entry);

	fact.port = before_bar(self, entry->key);
	fact.text = doc_text(entry, "vrf_name");
	return after_bar(entry->key) ? survey_prefix(self->survey, fact, after_bar(entry->key)) :
				       survey_fact(self->survey, fact);
}

static int read_sid(const struct reader *self, const struct doc *entry)
{
	const struct doc *locator =
		doc_find(doc_find(self->top, "SRV6_MY_LOCATORS"), before_bar(self, entry->key));
	const char *action = doc_text(entry, "action") ? doc_text(entry, "action") : "uN",
		   *block = doc_text(locator, "block_len");
	struct fact fact = fact_at(self, FACT_UN, entry);
	int err = 0;

	if (!strcasecmp(action, "uN")) {
		fact.text = before_bar(self, entry->key);
		fact.block_bits = block ? strtoul(block, NULL, 10) % 120 / 8 * 8 : 0;
		if (doc_text(entry, "decap_dscp_mode"))
			err = survey_fact(self->survey, fact_at(self, FACT_USD, entry));
	} else if (!strcasecmp(action, "uA") && doc_text(entry, "interface")) {
		fact.kind = FACT_PORT_SID;
		fact.port = doc_text(entry, "interface");
		if (doc_text(entry, "adj"))
			parse_address(doc_text(entry, "adj"), &fact.next_hop, NULL);
	} else if (!strcasecmp(action, "uDT6") || !strcasecmp(action, "uDT46")) {
		fact.kind = FACT_DECAP;
		fact.text = doc_text(entry, "decap_vrf");
	} else {
		return 0;
	}
	return err ? err : survey_prefix(self->survey, fact, after_bar(entry->key));
}

static int read_route(const struct reader *self, const struct doc *entry)
{
	struct fact fact = fact_at(self, FACT_ROUTE, entry);
	const char *port = doc_text(entry, "ifname");

	fact.text = after_bar(entry->key) ? before_bar(self, entry->key) : NULL;
	fact.port = port && port[0] && !strchr(port, ',') ? port : NULL;
	fact.advertised = !is_one_of(doc_text(entry, "advertise"), WORDS("false"));
	if (doc_text(entry, "nexthop"))
		parse_address(doc_text(entry, "nexthop"), &fact.next_hop, NULL);
	return survey_prefix(self->survey, fact, fact.text ? after_bar(entry->key) : entry->key);
}

static int read_neighbour(const struct reader *self, const struct doc *entry)
{
	const struct cable cable = {
		.ends[0] = { .node = self->node, .port = entry->key },
		.ends[1] = { .node = doc_text(entry, "name"), .port = doc_text(entry, "port") },
		.origin = origin_of(entry),
	};

	return survey_cable(self->survey, cable);
}

static int read_neighbour_type(const struct reader *self, const struct doc *entry)
{
	const char *type = doc_text(entry, "type");

	/* In SONiC's tiers a LeafRouter is the one above the ToR. */
	return survey_fact(
		self->survey,
		(struct fact){ .kind = FACT_NODE,
			       .node = entry->key,
			       .text = type && !strcmp(type, "LeafRouter") ? "switch" : type,
			       .origin = origin_of(entry) });
}

int read_sonic(struct survey *survey, const struct source *source)
{
	const struct doc *top = source->top;
	static const struct {
		const char *name;
		int (*read)(const struct reader *self, const struct doc *entry);
	} tables[] = {
		{ "PORT", read_port },
		{ "PORT", read_ifindex },
		{ "SFLOW", read_agent },
		{ "INTERFACE", read_interface },
		{ "SRV6_MY_SIDS", read_sid },
		{ "STATIC_ROUTE", read_route },
		{ "DEVICE_NEIGHBOR", read_neighbour },
		{ "DEVICE_NEIGHBOR_METADATA", read_neighbour_type },
	};
	const char *name =
		doc_text(doc_find(doc_find(top, "DEVICE_METADATA"), "localhost"), "hostname");
	struct reader self = { survey, top, name && !is_factory_name(name) ? name : source->stem };
	int err = survey_fact(survey, (struct fact){ .kind = FACT_SWITCH,
						     .node = self.node,
						     .text = "sonic",
						     .origin = origin_of(top) });

	for (size_t i = 0; i < ARRAY_SIZE(tables) && !err; i++) {
		const struct doc *table = doc_find(top, tables[i].name);

		if (table && table->kind == DOC_LIST)
			return doc_fail(table,
					"%s is a list; in config_db.json it maps keys to entries",
					tables[i].name);
		doc_for_each(entry, table)
			err = err ? err : tables[i].read(&self, entry);
	}
	return err;
}
