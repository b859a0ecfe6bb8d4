// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The fabrics that ports were told they are on, against those that they are on. A GUID means the
 * fabric that has that manager; any other name means the fabric that most of its ports are on.
 */
#include <string.h>

#include "user/analysis/infiniband/findings.h"

/* The ports of one fabric that were told one name. */
struct party {
	const struct ib_sighting *first;
	size_t count;
	uint32_t name;
};

/* A name's two largest parties. */
struct vote {
	const struct party *most, *next;
};

typedef VEC(struct party) parties_t;

static void find_parties(const struct ib_fabrics *fabrics, struct names *names, parties_t *parties)
{
	struct party *party = NULL;

	vec_for_each(seen, &fabrics->sightings) {
		const char *told = seen->port->told;
		uint32_t name;

		if (!told || !told[0] || seen->fabric == NONE)
			continue;
		name = names_add(names, told, strlen(told));
		if (!party || party->name != name || party->first->fabric != seen->fabric)
			party = vec_push(parties, { seen, 0, name });
		party->count++;
	}
}

static const char *id_text(const struct ib_judge *judge, const struct party *party)
{
	return arena_strdup(judge->arena,
			    format_guid(judge->fabrics->list.items[party->first->fabric].id).text);
}

static void add_strays(const struct ib_judge *judge, const struct party *party,
		       const char *evidence, findings_t *each)
{
	for (const struct ib_sighting *seen = party->first; seen < party->first + party->count;
	     seen++)
		vec_push(each,
			 ib_port_finding(
				 judge, seen->port,
				 (struct finding){
					 .level = LEVEL_FAIL,
					 .kind = KIND_ib_wrong_fabric,
					 .message = arena_printf(
						 judge->arena,
						 "%s was told it is on %s, and is on fabric %s, %s",
						 seen->port->name, seen->port->told,
						 id_text(judge, party), evidence) }));
}

static bool has_manager(const struct ib_judge *judge, const struct party *party, uint64_t guid)
{
	const struct ib_fabric *fabric = &judge->fabrics->list.items[party->first->fabric];

	for (size_t i = 0; i < party->count; i++)
		if (ib_port_manager(party->first[i].port, guid))
			return true;
	return guid == fabric->id || ib_port_manager(fabric->best->port, guid);
}

static void judge_party(const struct ib_judge *judge, const struct party *party,
			const struct vote *vote, findings_t *each)
{
	const char *told = party->first->port->told;
	uint64_t guid = parse_guid(told);

	if (guid) {
		/* Without the whole list, the manager may be one that was not heard. */
		if (!has_manager(judge, party, guid) &&
		    judge->fabrics->list.items[party->first->fabric].best->port->answer ==
			    IB_ALL_MANAGERS)
			add_strays(judge, party, "which has no such manager", each);
	} else if (party->count < vote->most->count) {
		add_strays(judge, party,
			   arena_printf(judge->arena, "while %s ports told the same are on %s",
					format_count(vote->most->count).text,
					id_text(judge, vote->most)),
			   each);
	} else if (party == vote->next) {
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_FAIL,
				.kind = KIND_ib_fabric_split,
				.message = arena_printf(
					judge->arena,
					"the ports told they are on %s are evenly split: %s is on fabric %s, and %s on %s",
					told, vote->most->first->port->name,
					id_text(judge, vote->most), party->first->port->name,
					id_text(judge, party)),
				.node = ib_fabric_node(judge, party->first->fabric) });
	}
}

static bool is_home(const struct party *party, const struct vote *votes)
{
	const struct vote *vote = &votes[party->name];

	return party == vote->most && (!vote->next || vote->next->count < party->count) &&
	       !parse_guid(party->first->port->told);
}

/* Two names at home on one fabric. Parties come in the order of their fabrics. */
static void judge_joined(const struct ib_judge *judge, const parties_t *parties,
			 const struct vote *votes)
{
	const struct party *owner = NULL;
	uint32_t reported = NONE;

	vec_for_each(party, parties) {
		if (!is_home(party, votes) || party->first->fabric == reported)
			continue;
		if (!owner || owner->first->fabric != party->first->fabric) {
			owner = party;
			continue;
		}
		reported = party->first->fabric;
		findings_add(judge->findings,
			     (struct finding){
				     .level = LEVEL_WARN,
				     .kind = KIND_ib_fabrics_joined,
				     .message = arena_printf(
					     judge->arena, "%s (%s) and %s (%s) are one fabric, %s",
					     owner->first->port->told, owner->first->port->name,
					     party->first->port->told, party->first->port->name,
					     id_text(judge, party)),
				     .node = ib_fabric_node(judge, reported) });
	}
}

void ib_judge_told(const struct ib_judge *judge)
{
	CLEANUP(names_free) struct names names = {};
	AUTO_FREE parties_t parties = {};
	AUTO_FREE struct vote *votes = NULL;
	findings_t each = {};

	find_parties(judge->fabrics, &names, &parties);
	votes = xcalloc(names.texts.count, sizeof(*votes));
	vec_for_each(party, &parties) {
		struct vote *vote = &votes[party->name];

		if (!vote->most || party->count > vote->most->count)
			*vote = (struct vote){ party, vote->most };
		else if (!vote->next || party->count > vote->next->count)
			vote->next = party;
	}
	vec_for_each(party, &parties)
		judge_party(judge, party, &votes[party->name], &each);
	ib_add_each(judge, &each);
	judge_joined(judge, &parties, votes);
}
