// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/coverage.h"

#include "loader/instance/collector_table.h"
#include "user/lib/output/table.h"

#define SIGHT_SUMS(X) X(senders) X(received) X(lost) X(restarts) X(dropped) X(unjudged)
#define SIGHT_FIELDS(X) SIGHT_SUMS(X) X(sample_rate) X(shortest_ns)

static void sight_add(struct sight *sum, const struct sight *more)
{
#define X(name) sum->name += more->name;
	SIGHT_SUMS(X)
#undef X
	sum->sample_rate = MAX(sum->sample_rate, more->sample_rate);
	sum->shortest_ns = MAX(sum->shortest_ns, more->shortest_ns);
}

/* At line rate, a window reaches the threshold in that share of its length. */
static uint64_t shortest_of(const struct fp_maps *maps, uint64_t window_ns)
{
	return window_ns > FP_MAX_WINDOW_NS ? 0 : window_ns * maps->config->incast_permille / 1000;
}

static struct sight sight_of(const struct fp_maps *maps, const struct fp_agent *agent)
{
	const struct fp_metering *metering =
		agent->metering.speed_bps ? &agent->metering : &maps->collector->usual;
	bool mirror = agent->key.kind == FP_AGENT_MIRROR;
	uint64_t window_ns = mirror ? metering->window_ns : agent->window_ns;

	return (struct sight){ 1,
			       mirror ? 1 : agent->rate,
			       shortest_of(maps, window_ns),
			       agent->datagrams,
			       agent->lost,
			       agent->restarts,
			       agent->dropped,
			       window_ns > FP_MAX_WINDOW_NS || (mirror && !window_ns) };
}

#define for_each_agent(agent, maps)                                                            \
	for (uint32_t place_ = 0; place_ < fp_entries(maps, agents) * FP_AGENT_WAYS; place_++) \
		for (const struct fp_agent *agent = collector_agent_at(maps, place_);          \
		     agent && agent->datagrams; agent = NULL)

void sights_collect(const struct instance *instance, struct sights *sights)
{
	const struct fp_maps *maps = &instance->maps;
	struct fp_counters counters;

	*sights = (struct sights){};
	if (instance_counters(instance, &counters))
		error_clear();
	for (const struct fp_port *port = maps->config->ports;
	     port < maps->config->ports + FP_MAX_PORTS; port++)
		if (port->ifindex)
			sight_add(&sights->by[WITNESS_PORT],
				  &(struct sight){ 1, 1,
						   shortest_of(maps, port->metering.window_ns),
						   .unjudged = !port->metering.window_ns });
	sights->by[WITNESS_PORT].received = counters.reasons[FP_REASON_ROCE];
	for_each_agent(agent, maps) {
		struct sight sight = sight_of(maps, agent);

		sight_add(&sights->by[agent->key.kind == FP_AGENT_MIRROR ? WITNESS_MIRROR :
									   WITNESS_SFLOW],
			  &sight);
	}
	if (counters.speed_unknown && !sights->by[WITNESS_SFLOW].shortest_ns)
		sights->by[WITNESS_SFLOW].unjudged = sights->by[WITNESS_SFLOW].senders;
}

void sights_add(struct sights *sum, const struct sights *more)
{
	for (enum incast_witness witness = 0; witness < WITNESSES; witness++)
		sight_add(&sum->by[witness], &more->by[witness]);
}

static void sight_write(const struct sight *sight, struct json *json)
{
#define X(name) json_count_if(json, #name, sight->name);
	SIGHT_FIELDS(X)
#undef X
}

void sights_write(const struct sights *sights, struct json *json)
{
	json_object(json, "sampling");
	for (enum incast_witness witness = 0; witness < WITNESSES; witness++) {
		if (!sights->by[witness].senders)
			continue;
		json_object(json, witness_name(witness));
		sight_write(&sights->by[witness], json);
		json_object_end(json);
	}
	json_object_end(json);
}

int sights_read(const struct doc *doc, struct sights *sights)
{
	int err = 0;

	*sights = (struct sights){};
	for (enum incast_witness witness = 0; witness < WITNESSES && !err; witness++) {
		const struct doc *entry = doc_find(doc, witness_name(witness));
#define X(name) { #name, FIELD_COUNT, &sights->by[witness].name },
		const struct field fields[] = { SIGHT_FIELDS(X) };
#undef X

		err = entry ? doc_read(entry, fields, DOC_LENIENT) : 0;
	}
	return err;
}

static const char *reach_text(const struct sight *sight, enum incast_witness witness,
			      struct arena *arena)
{
	if (witness == WITNESS_PORT && !sight->received)
		return "no RoCE has come, so no incast can be seen";
	if (sight->shortest_ns)
		return arena_printf(arena, "incasts of %s or longer are seen",
				    format_duration(sight->shortest_ns).text);
	return sight->unjudged ? "no incast can be seen" : "no RoCE has been sampled yet";
}

const char *sight_text(const struct sights *sights, enum incast_witness witness,
		       struct arena *arena)
{
	static const char *const senders[WITNESSES] = { [WITNESS_PORT] = "own port",
							"mirror session",
							"sFlow agent" };
	const struct sight *sight = &sights->by[witness];
	const char *text;

	if (!sight->senders || !senders[witness])
		return NULL;
	text = arena_printf(arena, "From %s %s%s%s%s: %s", format_count(sight->senders).text,
			    senders[witness], plural(sight->senders),
			    sight->sample_rate > 1 ? " at 1 in " : "",
			    sight->sample_rate > 1 ? format_count(sight->sample_rate).text : "",
			    reach_text(sight, witness, arena));
	if (sight->unjudged)
		text = arena_printf(arena, "%s; %s not judged, for want of a speed or of samples",
				    text, format_count(sight->unjudged).text);
	if (sight->lost || sight->dropped)
		text = arena_printf(
			arena, "%s; %s of what they sent was lost%s, so rates are too low", text,
			format_percent((double)sight->lost /
				       (double)(sight->lost + sight->received + 1))
				.text,
			sight->dropped ? arena_printf(arena, " and they dropped %s samples",
						      format_count(sight->dropped).text) :
					 "");
	if (sight->restarts)
		text = arena_printf(arena, "%s; %s restart%s", text,
				    format_count(sight->restarts).text, plural(sight->restarts));
	return text;
}

void sights_print(const struct sights *sights)
{
	CLEANUP(arena_free) struct arena arena = {};
	bool from_switches =
		sights->by[WITNESS_MIRROR].senders || sights->by[WITNESS_SFLOW].senders;

	for (enum incast_witness witness = 0; witness < WITNESSES; witness++)
		if (sight_text(sights, witness, &arena) &&
		    (witness != WITNESS_PORT || sights->by[witness].received || !from_switches))
			say("%s.", sight_text(sights, witness, &arena));
}

void agents_collect(const struct instance *instance, struct arena *arena, agents_t *agents)
{
	for_each_agent(stored, &instance->maps) {
		struct agent agent = {
			.witness = stored->key.kind == FP_AGENT_MIRROR ? WITNESS_MIRROR :
									 WITNESS_SFLOW,
			.address = stored->key.addr,
			.number = stored->key.number,
			.node = agent_node_name(&instance->maps, &stored->key.addr, arena),
			.last_ms = (stored->last_ns + instance_wall_offset_ns(instance)) /
				   FP_NS_PER_MS,
			.samples = stored->samples,
			.sight = sight_of(&instance->maps, stored),
		};

		agent.sight.senders = 0;
		vec_push(agents, agent);
	}
}

void agents_write(const agents_t *agents, struct json *json)
{
	json_list(json, "agents");
	vec_for_each(agent, agents) {
		json_object(json, NULL);
		json_text(json, "kind", witness_name(agent->witness));
		json_address(json, "agent", &agent->address);
		json_count(json, agent->witness == WITNESS_MIRROR ? "session" : "sub_agent",
			   agent->number);
		json_text_if(json, "node", agent->node);
		json_count(json, "last_ms", agent->last_ms);
		json_count_if(json, "samples", agent->samples);
		sight_write(&agent->sight, json);
		json_object_end(json);
	}
	json_list_end(json);
}
