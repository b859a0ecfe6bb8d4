// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/drift.h"

/* A value is usual if three quarters of at least four ports have it. */
#define LEAST_PEERS 4
#define USUAL_SHARE 0.75
/* A value that more hosts than this have is a second kind of host, or a rollout. */
#define FEW_HOSTS_SHARE 0.1
#define PORTS_SHOWN 4

struct tally {
	const char *value;
	uint32_t ports, hosts, last_host;
	uint32_t commonest; /* of a group: the tally of its commonest value, or NONE */
};

/* Counts the ports of each group, and of each value within a group. */
struct census {
	struct names keys;
	VEC(struct tally) tallies;
};

static const char *const setting_names[SETTING_COUNT] = {
	[SETTING_firmware] = "firmware",
	[SETTING_speed] = "speed",
	[SETTING_fec] = "FEC mode",
	[SETTING_mtu] = "MTU",
	[SETTING_gid_index] = "RoCEv2 GID index",
	[SETTING_pfc] = "PFC priorities",
	[SETTING_trust] = "trust mode",
};

/* A port's peers have its adapter. With `by_name` they have its name too, on other hosts. */
static uint32_t tally_of(struct census *census, const struct link_end *end,
			 enum port_setting setting, bool by_name, const char *value)
{
	AUTO_FREE char *key = xasprintf(
		"%d\n%s\n%s\n%s%s", setting, end->adapter ? end->adapter : "",
		by_name ? strchr(end->port, ':') : "", value ? "=" : "", value ? value : "");
	uint32_t id = names_add(&census->keys, key, strlen(key));

	if (id == census->tallies.count)
		vec_push(&census->tallies, { value, .last_host = NONE, .commonest = NONE });
	return id;
}

static void count_in(struct tally *tally, uint32_t host)
{
	tally->ports++;
	tally->hosts += TAKE(tally->last_host, host) != host;
}

static void count_setting(struct census *census, const struct graph_port *port,
			  enum port_setting setting, bool by_name)
{
	uint32_t value =
		tally_of(census, port->end, setting, by_name, port->end->settings[setting]);
	uint32_t id = tally_of(census, port->end, setting, by_name, NULL);
	struct tally *tallies = census->tallies.items, *group = &tallies[id];

	count_in(group, port->node);
	count_in(&tallies[value], port->node);
	if (group->commonest == NONE || tallies[value].ports > tallies[group->commonest].ports)
		group->commonest = value;
}

static bool has_setting(const struct graph_port *port, enum port_setting setting)
{
	return port->end && port->end->source == END_HOST && port->end->settings[setting];
}

/* Returns the group's usual value if the port is one of the few that lack it; else NULL. */
static const char *usual_instead(struct census *census, const struct link_end *end,
				 enum port_setting setting, bool by_name)
{
	uint32_t value = tally_of(census, end, setting, by_name, end->settings[setting]);
	uint32_t id = tally_of(census, end, setting, by_name, NULL);
	const struct tally *tallies = census->tallies.items, *group = &tallies[id];

	if (group->ports < LEAST_PEERS || group->commonest == value ||
	    tallies[group->commonest].ports < USUAL_SHARE * group->ports ||
	    tallies[value].hosts > MAX(1, FEW_HOSTS_SHARE * group->hosts))
		return NULL;
	return tallies[group->commonest].value;
}

/*
 * Ports of one name have one job, such as storage, so they are the better peers
 * where they are many.
 */
static const char *usual_value(struct census *census, const struct link_end *end,
			       enum port_setting setting)
{
	uint32_t namesakes = tally_of(census, end, setting, true, NULL);
	uint32_t all = tally_of(census, end, setting, false, NULL);

	if (census->tallies.items[namesakes].ports >= LEAST_PEERS)
		return usual_instead(census, end, setting, true);
	/* The ports of a single host may well have different jobs. */
	if (census->tallies.items[all].hosts < 2)
		return NULL;
	return usual_instead(census, end, setting, false);
}

static bool has_declared_speed(const struct topology *topology, const struct link_end *end)
{
	uint32_t port = topology ? topology_find_port(topology, end->port) : NONE;

	return port != NONE && port_link(topology, port) &&
	       port_link(topology, port)->speed_bps == end->speed_bps;
}

struct surveyor {
	const struct link_graph *graph;
	const struct topology *topology;
	struct census census;
};

/* Adds a clause on the host's ports that are odd in this setting. Returns how many are. */
static size_t add_setting(struct surveyor *self, uint32_t node, enum port_setting setting,
			  struct finding *finding)
{
	struct arena *arena = self->graph->arena;
	const char *ports = NULL, *usual = NULL;
	size_t count = 0;

	for_each_port_of(id, self->graph, node) {
		const struct graph_port *port = graph_port(self->graph, *id);
		const char *instead = has_setting(port, setting) ?
					      usual_value(&self->census, port->end, setting) :
					      NULL;

		if (!instead ||
		    (setting == SETTING_speed && has_declared_speed(self->topology, port->end)))
			continue;
		/* The finding has a port for as long as it is about only one. */
		finding->port = (!finding->message && !count) || finding->port == port->name ?
					port->name :
					NULL;
		usual = instead;
		if (count++ < PORTS_SHOWN)
			ports = arena_printf(arena, "%s%s%s on %s", ports ? ports : "",
					     ports ? ", " : "", port->end->settings[setting],
					     strchr(port->name, ':') + 1);
	}
	if (count)
		finding->message =
			arena_printf(arena, "%s%s %s %s%s, where its peers have %s",
				     finding->message ? finding->message : finding->node,
				     finding->message ? "; and" : " has", setting_names[setting],
				     ports, count > PORTS_SHOWN ? ", ..." : "", usual);
	return count;
}

void drift_findings(const struct link_graph *graph, const struct topology *topology,
		    findings_t *findings)
{
	struct surveyor self = { graph, topology };

	for (uint32_t i = 0; i < graph->ports.count; i++) {
		const struct graph_port *port = graph_port(graph, graph->order[i]);

		for (enum port_setting setting = 0; setting < SETTING_COUNT; setting++) {
			if (!has_setting(port, setting))
				continue;
			count_setting(&self.census, port, setting, false);
			count_setting(&self.census, port, setting, true);
		}
	}
	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		struct finding finding = { .level = LEVEL_WARN,
					   .kind = KIND_config_drift,
					   .node = graph->nodes.items[node].name };
		size_t odd = 0;

		for (enum port_setting setting = 0; setting < SETTING_COUNT; setting++)
			odd += add_setting(&self, node, setting, &finding);
		if (odd)
			findings_add(findings, finding);
	}
	names_free(&self.census.keys);
	vec_free(&self.census.tallies);
}
