// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/coverage.h"

#include "maps/address.h"

/* clang-format off */
#define COVERAGE_SUMS(X) \
	X(senders) X(received) X(lost) X(restarts) X(dropped) X(unjudged) \
	X(samples) X(roce_samples) X(losing) X(by_counters) X(unconfirmed)
/* clang-format on */
#define COVERAGE_FIELDS(X) COVERAGE_SUMS(X) X(sample_rate) X(shortest_ns)

void coverage_add(struct coverage *sum, const struct coverage *more)
{
#define X(name) sum->name += more->name;
	COVERAGE_SUMS(X)
#undef X
	sum->sample_rate = MAX(sum->sample_rate, more->sample_rate);
	sum->shortest_ns = MAX(sum->shortest_ns, more->shortest_ns);
	if (more->arrived && (!sum->arrived || more->arrived < sum->arrived))
		sum->arrived = more->arrived;
}

void sampling_coverage_add(struct sampling_coverage *sum, const struct sampling_coverage *more)
{
	for (enum sample_source source = 0; source < SAMPLE_SOURCES; source++)
		coverage_add(&sum->by[source], &more->by[source]);
}

static void coverage_write(const struct coverage *coverage, struct json *json)
{
#define X(name) json_count_if(json, #name, coverage->name);
	COVERAGE_FIELDS(X)
#undef X
	if (coverage->arrived)
		json_number(json, "samples_arrived", coverage->arrived);
}

void sampling_coverage_write(const struct sampling_coverage *sampling, struct json *json)
{
	json_object(json, "sampling");
	for (enum sample_source source = 0; source < SAMPLE_SOURCES; source++) {
		if (!sampling->by[source].senders)
			continue;
		json_object(json, sample_source_name(source));
		coverage_write(&sampling->by[source], json);
		json_object_end(json);
	}
	json_object_end(json);
}

int sampling_coverage_read(const struct doc *doc, struct sampling_coverage *sampling)
{
	int err = 0;

	*sampling = (struct sampling_coverage){};
	for (enum sample_source source = 0; source < SAMPLE_SOURCES && !err; source++) {
		const struct doc *entry = doc_find(doc, sample_source_name(source));
#define X(name) { #name, FIELD_COUNT, &sampling->by[source].name },
		const struct field fields[] = { { "samples_arrived", FIELD_NUMBER,
						  &sampling->by[source].arrived },
						COVERAGE_FIELDS(X) };
#undef X

		err = entry ? doc_read(entry, fields, DOC_LENIENT) : 0;
	}
	return err;
}

void agents_write(const agents_t *agents, struct json *json)
{
	json_list(json, "agents");
	vec_for_each(agent, agents) {
		struct coverage coverage = agent->coverage;

		coverage.senders = 0;
		json_object(json, NULL);
		json_text(json, "kind", sample_source_name(agent->source));
		json_address(json, "agent", &agent->address);
		json_count(json, agent->source == SAMPLE_SOURCE_MIRROR ? "session" : "sub_agent",
			   agent->number);
		json_text_if(json, "node", agent->node);
		json_count(json, "last_ms", agent->last_ms);
		coverage_write(&coverage, json);
		if (!addr_is_zero(&agent->shared_address))
			json_address(json, "shared_address", &agent->shared_address);
		json_count_if(json, "dropped_before", agent->dropped_before);
		json_count_if(json, "poll_interval_ms", agent->poll_interval_ns / FP_NS_PER_MS);
		json_count_if(json, "peak_samples_per_second", agent->peak_samples);
		if (agent->advice_count)
			json_texts(json, "advice", agent->advice, agent->advice_count);
		json_object_end(json);
	}
	json_list_end(json);
}

const char *agent_advice_text(const struct agent *agent, size_t index, struct arena *arena)
{
	struct short_text address = format_address(&agent->address);

	if (agent->node)
		return arena_printf(arena, "sFlow agent %s (%s) %s", address.text, agent->node,
				    agent->advice[index]);
	return arena_printf(arena, "sFlow agent %s %s", address.text, agent->advice[index]);
}
