// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A rail is the same port of every host, and the leaves that those ports go to. A collective runs
 * on all rails at once, so the worst of them sets its pace.
 */
#include "user/render/html/page.h"

#define RAILS_SHOWN 64
#define BADGES_SHOWN 6
#define HOSTS_SHOWN 32

struct link_tally {
	size_t links, faulty, unknown;
};

struct rail {
	const char *name;
	struct link_tally host_links, uplinks;
	ids_t leaves, findings;
	uint64_t sent, lost; /* over the links without a finding */
};

struct rails {
	const struct fabric *fabric;
	struct names keys;
	VEC(struct rail) list;	/* by the numbers of `keys` */
	VEC(uint64_t) troubled; /* each host's worst finding on a link, above the host's number */
};

/* A topology lists each host's ports in one order. Without it, they must have the same names. */
static uint32_t rail_of(struct rails *rails, uint32_t host, uint32_t link)
{
	const struct topology *topology = rails->fabric->topology;
	const struct fleet *fleet = rails->fabric->fleet;
	const char *port =
		names_text(&fleet->port_names,
			   fleet->parts.items[link].ends[part_node(fleet, link, 0) != host]);
	uint32_t declared = topology ? topology_find_port(topology, port) : NONE, position = 0, id;
	const char *name = port + strcspn(port, ":"), *key;

	name += *name == ':';
	key = name;
	if (declared != NONE && port_link(topology, declared)) {
		for_each_cabled_port(each, topology, topology->ports.items[declared].node) {
			position++;
			if (each == declared)
				break;
		}
		key = arena_printf(&rails->keys.arena, "port %u", position);
	}
	id = names_add(&rails->keys, key, strlen(key));
	if (id == rails->list.count)
		vec_push(&rails->list, { .name = name });
	else if (strcmp(rails->list.items[id].name, name) != 0)
		rails->list.items[id].name = names_text(&rails->keys, id);
	return id;
}

/* Returns the link's finding, or NONE. */
static uint32_t count_link(const struct fabric *fabric, struct rail *rail, struct link_tally *tally,
			   uint32_t link)
{
	struct link_health health = fabric_link_health(fabric, link);

	tally->links++;
	tally->unknown += !health.known;
	tally->faulty += health.finding != NONE;
	if (health.finding != NONE) {
		vec_push(&rail->findings, health.finding);
	} else {
		rail->sent += health.sent;
		rail->lost += health.lost;
	}
	return health.finding;
}

static void keep_distinct(ids_t *ids)
{
	size_t kept = 0;

	vec_sort(ids, compare_u32);
	vec_for_each(id, ids)
		if (!kept || ids->items[kept - 1] != *id)
			ids->items[kept++] = *id;
	ids->count = kept;
}

static void add_host(struct rails *rails, uint32_t host)
{
	const struct fabric *fabric = rails->fabric;
	uint32_t worst = NONE;

	for_each_link_of(link, fabric->fleet, host) {
		uint32_t id = rail_of(rails, host, *link), finding;
		struct rail *rail = &rails->list.items[id];

		finding = count_link(fabric, rail, &rail->host_links, *link);
		worst = MIN(worst, finding);
		vec_push(&rail->leaves, link_far_node(fabric->fleet, *link, host));
	}
	if (worst != NONE)
		vec_push(&rails->troubled, (uint64_t)worst << 32 | host);
}

static void add_uplinks(const struct fabric *fabric, struct rail *rail)
{
	keep_distinct(&rail->leaves);
	vec_for_each(leaf, &rail->leaves)
		for_each_join(link, fabric, *leaf)
			if (fabric->tiers[link_far_node(fabric->fleet, *link, *leaf)] > TIER_LEAF)
				count_link(fabric, rail, &rail->uplinks, *link);
	keep_distinct(&rail->findings);
}

static void write_tally(struct page *page, const struct link_tally *tally)
{
	emit(page, "<td class=n>%s", format_count(tally->links).text);
	if (tally->faulty)
		emit(page, ", <b>%s faulty</b>", format_count(tally->faulty).text);
	if (tally->unknown)
		emit(page, ", %s unknown", format_count(tally->unknown).text);
}

static void write_summary(struct page *page, const struct rails *rails, const ids_t *shown)
{
	emit(page,
	     "<div class=\"card wide\"><table class=\"list rails\"><tr><th>Rail<th class=n>Leaves"
	     "<th class=n>Hosts' links<th class=n>Uplinks<th class=n>Loss on the rest<th>Findings\n");
	vec_for_each(id, shown) {
		const struct rail *rail = &rails->list.items[*id];

		emit(page, "<tr><td>%.40s<td class=n>%s", rail->name,
		     format_count(rail->leaves.count).text);
		write_tally(page, &rail->host_links);
		write_tally(page, &rail->uplinks);
		emit(page, "<td class=n>%s<td>",
		     rail->sent ? format_percent((double)rail->lost / (double)rail->sent).text :
				  "?");
		for (size_t i = 0; i < MIN(rail->findings.count, BADGES_SHOWN); i++)
			emit_badge(page, rail->findings.items[i]);
		if (rail->findings.count > BADGES_SHOWN)
			emit(page, "and %zu more", rail->findings.count - BADGES_SHOWN);
		emit(page, "\n");
	}
	emit(page, "</table></div>\n");
	emit_rest(page, rails->list.count - shown->count, "rails");
}

static void write_host(struct page *page, struct rails *rails, const ids_t *shown, uint32_t host)
{
	AUTO_FREE uint32_t *links = xcalloc(rails->list.count, sizeof(*links));

	for_each_link_of(link, page->fleet, host)
		links[rail_of(rails, host, *link)] = *link + 1;
	emit(page, "<tr><th><span class=named>%.40s</span>", fabric_node_name(&page->fabric, host));
	vec_for_each(id, shown)
		if (links[*id])
			emit_link_cell(page, links[*id] - 1);
		else
			emit(page, "<td>");
	emit(page, "\n");
}

static void write_hosts(struct page *page, struct rails *rails, const ids_t *shown)
{
	size_t count = 0;

	emit(page, "<div class=\"card wide\"><table class=heat><caption>Hosts with a faulty link"
		   "</caption><thead><tr><td>");
	vec_for_each(id, shown)
		emit(page, "<th>%.24s", rails->list.items[*id].name);
	emit(page, "<tbody>\n");
	vec_sort(&rails->troubled, compare_u64);
	for (; count < MIN(rails->troubled.count, HOSTS_SHOWN) && markup_has_room(&page->to);
	     count++)
		write_host(page, rails, shown, (uint32_t)rails->troubled.items[count]);
	emit(page, "</table></div>\n");
	emit_rest(page, rails->troubled.count - count, "hosts");
}

static int by_key(const void *a, const void *b, void *keys)
{
	return strverscmp(names_text(keys, *(const uint32_t *)a),
			  names_text(keys, *(const uint32_t *)b));
}

static void write_rails(struct page *page, struct rails *rails)
{
	AUTO_VEC_FREE ids_t shown = {};

	for (uint32_t id = 0; id < rails->list.count; id++)
		vec_push(&shown, id);
	qsort_r(shown.items, shown.count, sizeof(*shown.items), by_key, &rails->keys);
	shown.count = MIN(shown.count, RAILS_SHOWN);
	vec_for_each(id, &shown)
		add_uplinks(&page->fabric, &rails->list.items[*id]);
	write_summary(page, rails, &shown);
	if (rails->troubled.count)
		write_hosts(page, rails, &shown);
}

void rails_section(struct page *page)
{
	struct rails rails = { .fabric = &page->fabric };

	for (uint32_t node = 0; node < page->fleet->nodes.count; node++)
		if (page->fabric.tiers[node] == TIER_HOST)
			add_host(&rails, node);
	if (rails.list.count > 1)
		write_rails(page, &rails);
	else
		emit(page, "<p class=dim>No host has more than one probed port.</p>\n");
	vec_for_each(rail, &rails.list) {
		vec_free(&rail->leaves);
		vec_free(&rail->findings);
	}
	vec_free(&rails.list);
	vec_free(&rails.troubled);
	names_free(&rails.keys);
}
