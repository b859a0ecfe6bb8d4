// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Compares the fabrics that ports are expected on with those that they are on. A GUID means the
 * fabric that has that manager; any other name means the fabric that most of its ports are on.
 */
#include <string.h>

#include "user/analysis/infiniband/findings.h"

/* The ports of one fabric that expect one name. */
struct port_group {
	const struct ib_observation *first;
	size_t count;
	uint32_t name;
};

/* A name's two largest port groups. */
struct vote {
	const struct port_group *most, *next;
};

typedef VEC(struct port_group) port_groups_t;

static void find_groups(const struct ib_fabrics *fabrics, struct names *names,
			port_groups_t *groups)
{
	struct port_group *group = NULL;

	vec_for_each(seen, &fabrics->observations) {
		const char *expected = seen->port->expected_fabric;
		uint32_t name;

		if (!expected || !expected[0] || seen->fabric == NONE)
			continue;
		name = names_add(names, expected, strlen(expected));
		if (!group || group->name != name || group->first->fabric != seen->fabric)
			group = vec_push(groups, { seen, 0, name });
		group->count++;
	}
}

static const char *id_text(const struct ib_judge *judge, const struct port_group *group)
{
	return arena_strdup(judge->arena,
			    format_guid(judge->fabrics->list.items[group->first->fabric].id).text);
}

static void add_misplaced(const struct ib_judge *judge, const struct port_group *group,
			  const char *evidence, findings_t *each)
{
	for (const struct ib_observation *seen = group->first; seen < group->first + group->count;
	     seen++)
		vec_push(each,
			 ib_port_finding(judge, seen->port,
					 (struct finding){
						 .level = LEVEL_FAIL,
						 .kind = KIND_ib_wrong_fabric,
						 .message = arena_printf(
							 judge->arena,
							 "%s is on fabric %s; expected %s, %s",
							 seen->port->name, id_text(judge, group),
							 seen->port->expected_fabric, evidence) }));
}

static bool has_manager(const struct ib_judge *judge, const struct port_group *group, uint64_t guid)
{
	const struct ib_fabric *fabric = &judge->fabrics->list.items[group->first->fabric];

	for (size_t i = 0; i < group->count; i++)
		if (ib_port_manager(group->first[i].port, guid))
			return true;
	return guid == fabric->id || ib_port_manager(fabric->best->port, guid);
}

static void judge_group(const struct ib_judge *judge, const struct port_group *group,
			const struct vote *vote, findings_t *each)
{
	const char *expected = group->first->port->expected_fabric;
	uint64_t guid = parse_guid(expected);

	if (guid) {
		/* Without the whole list, the manager may be one that was not heard. */
		if (!has_manager(judge, group, guid) &&
		    judge->fabrics->list.items[group->first->fabric].best->port->answer ==
			    IB_ALL_MANAGERS)
			add_misplaced(judge, group, "which is not one of its managers", each);
	} else if (group->count < vote->most->count) {
		add_misplaced(judge, group,
			      arena_printf(judge->arena, "whose %s other ports are on %s",
					   format_count(vote->most->count).text,
					   id_text(judge, vote->most)),
			      each);
	} else if (group == vote->next) {
		findings_add(
			judge->findings,
			(struct finding){
				.level = LEVEL_FAIL,
				.kind = KIND_ib_fabric_split,
				.message = arena_printf(
					judge->arena,
					"the ports expected on %s are evenly split: %s is on fabric %s, and %s on %s",
					expected, vote->most->first->port->name,
					id_text(judge, vote->most), group->first->port->name,
					id_text(judge, group)),
				.node = ib_fabric_node(judge, group->first->fabric) });
	}
}

static bool is_home(const struct port_group *group, const struct vote *votes)
{
	const struct vote *vote = &votes[group->name];

	return group == vote->most && (!vote->next || vote->next->count < group->count) &&
	       !parse_guid(group->first->port->expected_fabric);
}

/* Finds two names that mean one fabric. The groups come in the order of their fabrics. */
static void judge_joined(const struct ib_judge *judge, const port_groups_t *groups,
			 const struct vote *votes)
{
	const struct port_group *owner = NULL;
	uint32_t reported = NONE;

	vec_for_each(group, groups) {
		if (!is_home(group, votes) || group->first->fabric == reported)
			continue;
		if (!owner || owner->first->fabric != group->first->fabric) {
			owner = group;
			continue;
		}
		reported = group->first->fabric;
		findings_add(judge->findings,
			     (struct finding){
				     .level = LEVEL_WARN,
				     .kind = KIND_ib_fabrics_joined,
				     .message = arena_printf(
					     judge->arena, "%s (%s) and %s (%s) are one fabric, %s",
					     owner->first->port->expected_fabric,
					     owner->first->port->name,
					     group->first->port->expected_fabric,
					     group->first->port->name, id_text(judge, group)),
				     .node = ib_fabric_node(judge, reported) });
	}
}

void ib_judge_expected(const struct ib_judge *judge)
{
	CLEANUP(names_free) struct names names = {};
	AUTO_VEC_FREE port_groups_t groups = {};
	AUTO_FREE struct vote *votes = NULL;
	findings_t each = {};

	find_groups(judge->fabrics, &names, &groups);
	votes = xcalloc(names.texts.count, sizeof(*votes));
	vec_for_each(group, &groups) {
		struct vote *vote = &votes[group->name];

		if (!vote->most || group->count > vote->most->count)
			*vote = (struct vote){ group, vote->most };
		else if (!vote->next || group->count > vote->next->count)
			vote->next = group;
	}
	vec_for_each(group, &groups)
		judge_group(judge, group, &votes[group->name], &each);
	ib_add_each(judge, &each);
	judge_joined(judge, &groups, votes);
}
