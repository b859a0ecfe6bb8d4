// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * LLDP names the far end of a cable as the neighbour pleases: a node by its factory's name or by
 * none, and a port by an alias, an ifIndex or a MAC address. Left so, one cable would become two,
 * or two switches one. Each such name is replaced by the one that another source has for it.
 */
#include <ctype.h>

#include "user/fabric/import/registry.h"
#include "user/fabric/import/resolve.h"

/* What is known of one port. */
struct port_record {
	struct cable_end
		far;	 /* where a source other than this port's own LLDP says that it leads */
	bool exists;	 /* the node itself, or a list of cables, has a port of this name */
	bool hears_name; /* LLDP on this port hears a neighbour that has a name */
};

/* A report whose far port is no port that its node is known to have. */
struct open_report {
	struct cable *cable;
	uint32_t observer, target;
};

struct resolver {
	struct survey *survey;
	struct registry registry;
	struct names port_keys;
	VEC(struct port_record) ports;
	struct names chassis_ids;
	VEC(const char *) chassis_names; /* NULL where an ID has several */
	VEC(struct open_report) open;
	size_t unverified;
};

/* The pointer is valid until the next call. */
static struct port_record *record_of(struct resolver *self, const struct cable_end *end)
{
	const char *key = registry_port(&self->registry, end);
	uint32_t number = names_add(&self->port_keys, (const char *)&key, sizeof(key));

	if (number == self->ports.count)
		vec_push(&self->ports, {});
	return &self->ports.items[number];
}

static uint32_t node_of(struct resolver *self, const struct cable_end *end)
{
	return registry_node_number(&self->registry, end->node);
}

/* Whether the node at `end` is known to have a port called `port`, which may be NULL. */
static bool has_port(struct resolver *self, const struct cable_end *end, const char *port)
{
	return port &&
	       record_of(self, &(struct cable_end){ .node = end->node, .port = port })->exists;
}

static void note_chassis(struct resolver *self, const char *id, const char *name)
{
	uint32_t number = id ? names_add(&self->chassis_ids, id, strlen(id)) : NONE;

	if (number == self->chassis_names.count)
		vec_push(&self->chassis_names, name);
	else if (id && self->chassis_names.items[number] &&
		 !host_names_match(self->chassis_names.items[number], name))
		self->chassis_names.items[number] = NULL;
}

static const char *chassis_name(const struct resolver *self, const char *id)
{
	uint32_t number = id ? names_find(&self->chassis_ids, id, strlen(id)) : NONE;

	return number < self->chassis_names.count ? self->chassis_names.items[number] : NULL;
}

/* The first source stands. */
static void note_far_end(struct resolver *self, const struct cable_end *end,
			 const struct cable_end *far)
{
	struct port_record *record = record_of(self, end);

	if (!record->far.node)
		record->far = *far;
}

static void note_declared(struct resolver *self, const struct cable_end ends[2])
{
	for (int end = 0; end < 2; end++) {
		record_of(self, &ends[end])->exists = true;
		note_far_end(self, &ends[end], &ends[!end]);
	}
}

static void note_sources(struct resolver *self, const struct topology *own)
{
	vec_for_each(link, &own->links) {
		struct cable_end ends[2] = {};

		for (int end = 0; end < 2; end++) {
			ends[end].node = node_name(own, own->ports.items[link->ends[end]].node);
			ends[end].port = port_short_name(own, link->ends[end]);
		}
		note_declared(self, ends);
	}
	vec_for_each(fact, &self->survey->facts)
		if (fact->kind == FACT_CHASSIS)
			note_chassis(self, fact->text, fact->node);
		else if (fact->kind == FACT_PORT)
			record_of(self,
				  &(struct cable_end){ .node = fact->node, .port = fact->port })
				->exists = true;
	vec_for_each(cable, &self->survey->cables) {
		if (!cable->lldp) {
			note_declared(self, cable->ends);
			continue;
		}
		record_of(self, &cable->ends[0])->exists = true;
		if (cable->lldp->anonymous)
			continue;
		record_of(self, &cable->ends[0])->hears_name = true;
	}
	/* Where lists of cables say nothing of a port, the neighbour that hears it does. */
	vec_for_each(cable, &self->survey->cables)
		if (cable->lldp && !cable->lldp->anonymous)
			note_far_end(self, &cable->ends[1], &cable->ends[0]);
}

/* A NIC's firmware sends LLDP of its own beside the host's, and has no name to give. */
static void identify_by_cable(struct resolver *self, struct cable *cable)
{
	const struct port_record *record = record_of(self, &cable->ends[0]);

	if (cable->lldp->nameless && record->hears_name)
		cable->dropped = true;
	else if (record->far.node && !chassis_name(self, cable->lldp->chassis_id))
		note_chassis(self, cable->lldp->chassis_id, record->far.node);
}

static const char *with_chassis_id(struct resolver *self, const struct cable *cable)
{
	char *name = arena_printf(&self->survey->arena, "%.100s-%.100s", cable->ends[1].node,
				  cable->lldp->chassis_id);

	for (char *at = name; *at; at++)
		if (!isalnum((uint8_t)*at))
			*at = '-';
	return name;
}

static bool is_unidentified(const struct resolver *self, const struct cable *cable)
{
	return cable->lldp->anonymous && !chassis_name(self, cable->lldp->chassis_id);
}

/* Marks, by node, the names that are heard with more than one chassis ID. */
static void find_shared_names(struct resolver *self, bool *shared)
{
	AUTO_FREE const char **first_ids = xcalloc(self->registry.nodes.count, sizeof(*first_ids));

	vec_for_each(cable, &self->survey->cables) {
		const struct lldp_report *report = cable->lldp;
		uint32_t node = node_of(self, &cable->ends[1]);

		if (!report || !report->chassis_id || cable->dropped ||
		    (report->anonymous && !is_unidentified(self, cable)))
			continue;
		if (!first_ids[node])
			first_ids[node] = report->chassis_id;
		if (!strcasecmp(first_ids[node], report->chassis_id) || TAKE(shared[node], true))
			continue;
		origin_remark(
			self->survey, REMARK_WARNING, cable->origin,
			"LLDP hears the name %s from the chassis %s and %s, which are taken for %s",
			cable->ends[1].node, first_ids[node], report->chassis_id,
			report->anonymous ? "different nodes; give them host names" :
					    "one node; if they are two, rename one");
	}
}

static void identify_nodes(struct resolver *self)
{
	AUTO_FREE bool *shared = xcalloc(self->registry.nodes.count, sizeof(*shared));

	vec_for_each(cable, &self->survey->cables)
		if (cable->lldp && cable->lldp->anonymous)
			identify_by_cable(self, cable);
	find_shared_names(self, shared);
	vec_for_each(cable, &self->survey->cables) {
		if (!cable->lldp || !cable->lldp->anonymous || cable->dropped)
			continue;
		if (!is_unidentified(self, cable))
			cable->ends[1].node = chassis_name(self, cable->lldp->chassis_id);
		else if (cable->lldp->chassis_id && shared[node_of(self, &cable->ends[1])])
			cable->ends[1].node = with_chassis_id(self, cable);
		vec_push(&self->survey->facts, { .kind = FACT_NODE,
						 .node = cable->ends[1].node,
						 .text = cable->lldp->role,
						 .origin = cable->origin });
	}
}

/*
 * Whether two names are of one scheme, as "swp1" and "swp20" are, and so name different ports if
 * they differ. With `by_prefix`, "swp1s0" is of that scheme too.
 */
static bool same_scheme(const char *a, const char *b, bool by_prefix)
{
	while (a && *a && *b) {
		if (!isdigit((uint8_t)*a) || !isdigit((uint8_t)*b)) {
			if (tolower((uint8_t)*a++) != tolower((uint8_t)*b++))
				return false;
			continue;
		}
		if (by_prefix)
			return true;
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
	}
	return a && !*a && !*b;
}

static bool could_name_like(const struct cable *cable, const char *port)
{
	return same_scheme(cable->ends[1].port, port, cable->lldp->interface_name);
}

/* Returns whether the report's far port is one that its node is known to have. */
static bool choose_known_port(struct resolver *self, struct cable *cable)
{
	struct cable_end *far = &cable->ends[1];

	if (!has_port(self, far, far->port) && has_port(self, far, cable->lldp->other_name))
		far->port = cable->lldp->other_name;
	return has_port(self, far, far->port);
}

/* Returns whether another source says where the local port leads. A real difference is kept. */
static bool follow_other_source(struct resolver *self, struct cable *cable)
{
	struct port_record record = *record_of(self, &cable->ends[0]);
	const char *port;

	if (!record.far.node || node_of(self, &record.far) != node_of(self, &cable->ends[1]))
		return false;
	port = registry_port(&self->registry, &record.far);
	if (could_name_like(cable, port))
		return true;
	if (same_scheme(cable->lldp->other_name, port, false)) {
		cable->ends[1].port = cable->lldp->other_name;
		return true;
	}
	cable->ends[1].port = arena_strdup(&self->survey->arena, port);
	self->unverified++;
	return true;
}

/* Reports between two nodes come together, first those of one and then those of the other. */
static int by_nodes_then_local_port(const void *first, const void *second)
{
	const struct open_report *a = first, *b = second;
	int order = COMPARE(MIN(a->observer, a->target), MIN(b->observer, b->target));

	if (!order)
		order = COMPARE(MAX(a->observer, a->target), MAX(b->observer, b->target));
	if (!order)
		order = COMPARE(a->observer, b->observer);
	return order ? order : strverscmp(a->cable->ends[0].port, b->cable->ends[0].port);
}

static int by_far_port(const void *first, const void *second)
{
	const struct open_report *a = first, *b = second;

	return strverscmp(a->cable->ends[1].port, b->cable->ends[1].port);
}

/* A switch's aliases rise with its ports' names, so the two can be matched in order. */
static void match_aliases(const struct open_report *reports, const struct open_report *replies,
			  size_t count)
{
	AUTO_FREE struct open_report *sorted = xcalloc(count, sizeof(*sorted));

	if (could_name_like(reports->cable, replies->cable->ends[0].port))
		return;
	qsort(memcpy(sorted, reports, count * sizeof(*sorted)), count, sizeof(*sorted),
	      by_far_port);
	for (size_t i = 0; i < count; i++)
		sorted[i].cable->ends[1].port = replies[i].cable->ends[0].port;
}

/* The reports of two nodes about each other describe the same cables. */
static void pair_up(struct resolver *self, const struct open_report *ours, size_t our_count,
		    const struct open_report *theirs, size_t their_count)
{
	const struct open_report *fewer = our_count < their_count ? ours : theirs;

	if (our_count == their_count) {
		match_aliases(ours, theirs, our_count);
		match_aliases(theirs, ours, our_count);
		return;
	}
	if (could_name_like(ours->cable, theirs->cable->ends[0].port) &&
	    could_name_like(theirs->cable, ours->cable->ends[0].port))
		return;
	origin_remark(
		self->survey, REMARK_WARNING, fewer->cable->origin,
		"%s hears %s on fewer ports than the other way round, so its ports keep the names that LLDP gives them",
		fewer->cable->ends[0].node, fewer->cable->ends[1].node);
	for (size_t i = 0; i < MIN(our_count, their_count); i++)
		fewer[i].cable->dropped = true;
}

static size_t count_reports(const struct resolver *self, size_t first, uint32_t observer,
			    uint32_t target)
{
	size_t end = first;

	while (end < self->open.count && self->open.items[end].observer == observer &&
	       self->open.items[end].target == target)
		end++;
	return end - first;
}

static void identify_ports(struct resolver *self)
{
	vec_for_each(cable, &self->survey->cables)
		if (cable->lldp && !cable->dropped && choose_known_port(self, cable))
			note_far_end(self, &cable->ends[1], &cable->ends[0]);
	vec_for_each(cable, &self->survey->cables)
		if (cable->lldp && !cable->dropped && !choose_known_port(self, cable) &&
		    !follow_other_source(self, cable))
			vec_push(&self->open, { .cable = cable,
						.observer = node_of(self, &cable->ends[0]),
						.target = node_of(self, &cable->ends[1]) });
	vec_sort(&self->open, by_nodes_then_local_port);
	for (size_t first = 0, ours, theirs; first < self->open.count; first += ours + theirs) {
		const struct open_report *report = &self->open.items[first];

		ours = count_reports(self, first, report->observer, report->target);
		theirs = count_reports(self, first + ours, report->target, report->observer);
		if (theirs)
			pair_up(self, report, ours, report + ours, theirs);
	}
}

void resolve_neighbours(struct survey *survey, const struct topology *own)
{
	struct resolver self = { .survey = survey };
	bool any = false;

	vec_for_each(cable, &survey->cables)
		any |= !!cable->lldp;
	if (!any)
		return;
	registry_make(survey, own, &self.registry);
	note_sources(&self, own);
	identify_nodes(&self);
	identify_ports(&self);
	remove_dropped_cables(survey);
	if (self.unverified)
		survey_remark(
			survey, REMARK_WARNING,
			"LLDP calls %zu port%s by an alias, so it confirms the node there but not the port; a config_db.json gives the aliases",
			self.unverified, plural(self.unverified));
	registry_free(&self.registry);
	names_free(&self.port_keys);
	names_free(&self.chassis_ids);
	vec_free(&self.ports);
	vec_free(&self.chassis_names);
	vec_free(&self.open);
}
