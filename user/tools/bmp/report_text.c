// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The BGP report as text. */
#include "user/lib/output/table.h"
#include "user/tools/bmp/report.h"

#define ROWS_SHOWN 30
#define LEAVES_NAMED 4

/* A table that shows its first entries, and says how many more there are. */
struct section {
	struct table table;
	size_t most, entries;
};

static bool has_room(struct section *section)
{
	return ++section->entries <= section->most;
}

static void print_section(struct section *section)
{
	if (!section->entries)
		return;
	table_print(&section->table);
	if (section->entries > section->most)
		say("And %s more; --all or --json lists them.",
		    format_count(section->entries - section->most).text);
	say_blank();
}

static void skip_cells(struct table *table, int count)
{
	while (count--)
		table_text(table, "");
}

static void print_findings(const struct bgp_report *report, size_t most)
{
	struct section section = { TABLE("LEVEL", "KIND", "FINDING"), most };
	struct table *table = &section.table;

	vec_for_each(each, &report->findings) {
		if (!has_room(&section))
			continue;
		table_text(table, level_name(each->finding.level));
		table_colour(table,
			     each->finding.level == LEVEL_WARN ? COLOUR_YELLOW : COLOUR_NONE);
		table_text(table, kind_name(each->finding.kind));
		table_text(table, each->finding.message);
		skip_cells(table, 2);
		table_printf(table, "next: %s", each->finding.next_step);
	}
	print_section(&section);
}

struct peer_row {
	const struct peer *peer;
	enum view view; /* VIEWS if it has no table */
};

static int busiest_first(const void *first, const void *second)
{
	const struct peer_row *a = first, *b = second;
	uint64_t of_a = a->view < VIEWS ? a->peer->tables[a->view].churn.announced : 0;
	uint64_t of_b = b->view < VIEWS ? b->peer->tables[b->view].churn.announced : 0;

	if (of_a != of_b)
		return COMPARE(of_b, of_a);
	return a->peer != b->peer ? COMPARE(a->peer, b->peer) : COMPARE(a->view, b->view);
}

static void add_peer_row(const struct bgp_report *report, const struct peer_row *row,
			 struct table *table)
{
	const struct peer *peer = row->peer;
	struct peer_table held =
		row->view < VIEWS ? peer->tables[row->view] : (struct peer_table){};
	const char *name = bgp_report_peer_name(report, peer);

	table_text(table, router_label(&report->placement->rib->routers.items[peer->router],
				       &table->arena));
	if (peer->is_self)
		table_text(table, "itself");
	else
		table_printf(table, "%s%s%s", format_address(&peer->address).text, name ? " " : "",
			     name ? name : "");
	table_text(table, peer->as ? arena_printf(&table->arena, "%u", peer->as) : "-");
	if (peer->sessions.most_up > 1 && peer->sessions.up)
		table_printf(table, "%u of %u up", peer->sessions.up, peer->sessions.most_up);
	else
		table_text(table, peer_state_name(peer->state));
	table_colour(table, peer->state == PEER_DOWN ? COLOUR_RED : COLOUR_NONE);
	table_text(table, format_count(held.paths).text);
	table_text(table, format_count(held.churn.updates).text);
	table_text(table, format_count(held.churn.announced).text);
	table_text(table, format_count(held.churn.withdrawn).text);
	table_text(table, row->view < VIEWS ? view_name(row->view) : "-");
}

static void print_peers(const struct bgp_report *report, size_t most)
{
	struct section section = { TABLE("ROUTER", "PEER", ">AS", "STATE", ">PATHS", ">UPDATES",
					 ">ANNOUNCED", ">WITHDRAWN", "TABLE"),
				   most };
	AUTO_VEC(struct peer_row) rows = {};

	vec_for_each(peer, &report->placement->rib->peers) {
		size_t before = rows.count;

		for (enum view view = 0; view < VIEWS; view++)
			if (peer->tables[view].churn.updates)
				vec_push(&rows, { peer, view });
		if (rows.count == before)
			vec_push(&rows, { peer, VIEWS });
	}
	vec_sort(&rows, busiest_first);
	vec_for_each(row, &rows)
		if (has_room(&section))
			add_peer_row(report, row, &section.table);
	print_section(&section);
}

static void add_reset_rows(const struct reported_reset *entry, struct table *table)
{
	const struct reset *reset = entry->reset;

	table_text(table, reset->down_ms ? format_time(reset->down_ms).text : "-");
	table_printf(table, "%s - %s", entry->router, entry->peer);
	table_text(table,
		   reset->came_back ?
			   format_duration((reset->up_ms - reset->down_ms) * FP_NS_PER_MS).text :
			   "still");
	table_text(table, format_count(reset->paths_lost).text);
	if (reset->came_back)
		table_printf(
			table, "%s in %s", format_count(reset_burst(reset)->announced).text,
			format_duration((reset->burst_end_ms - reset->up_ms) * FP_NS_PER_MS).text);
	else
		table_text(table, "-");
	table_text(table, reset->reason);
	for (const struct concurrent_finding *each = entry->concurrent;
	     each < entry->concurrent + entry->concurrent_count; each++) {
		skip_cells(table, 5);
		table_printf(table, "%s: %s",
			     each->ends ? "at the same time" : "meanwhile, elsewhere",
			     each->event->message);
	}
}

static void print_resets(const struct bgp_report *report, size_t most)
{
	struct section section = {
		TABLE("RESET AT", "SESSION", ">DOWN", ">PATHS LOST", ">RE-SENT", "WHY"), most
	};

	vec_for_each(entry, &report->resets)
		if (has_room(&section))
			add_reset_rows(entry, &section.table);
	print_section(&section);
}

static void print_leaves(const struct placement *placement, size_t most)
{
	struct section section = { TABLE("LEAF", ">PREFIXES", "NEXT HOP"), most };

	vec_for_each(leaf, &placement->leaves) {
		if (!leaf->prefixes || !has_room(&section))
			continue;
		table_text(&section.table, leaf->name);
		table_text(&section.table, format_count(leaf->prefixes).text);
		table_text(&section.table, addr_is_unspecified(&leaf->next_hop) ?
						   "itself" :
						   format_address(&leaf->next_hop).text);
	}
	print_section(&section);
}

static const char *place_text(const struct placement *placement, uint32_t prefix,
			      struct arena *arena)
{
	const char *text = "";

	if (prefix == NONE)
		return "no route";
	if (!placement->places[prefix].count)
		return "hidden by a router on the way";
	for (size_t i = 0; i < MIN(placement->places[prefix].count, LEAVES_NAMED); i++)
		text = arena_printf(arena, "%s%s%s", text, i ? ", " : "",
				    place_leaf(placement, prefix, i)->name);
	return placement->places[prefix].count > LEAVES_NAMED ?
		       arena_printf(arena, "%s, ...", text) :
		       text;
}

static void add_place_cells(const struct placement *placement, const union fp_addr *address,
			    struct table *table)
{
	uint32_t prefix = placement_find(placement, address);

	table_text(table, format_address(address).text);
	table_text(table, prefix == NONE ?
				  "-" :
				  format_prefix(&placement->rib->prefixes.items[prefix]).text);
	table_text(table, place_text(placement, prefix, &table->arena));
}

static void print_located(const struct bgp_report *report)
{
	struct section section = { TABLE("ADDRESS", "PREFIX", "LEAF"), SIZE_MAX };

	vec_for_each(address, &report->asked)
		if (has_room(&section))
			add_place_cells(report->placement, address, &section.table);
	print_section(&section);
}

static void print_incasts(const struct bgp_report *report, size_t most)
{
	struct section section = { TABLE("INCAST AT", "", ">RATE", "ADDRESS", "PREFIX", "LEAF"),
				   most };
	struct table *table = &section.table;

	vec_for_each(incast, &report->context->incasts) {
		if (!has_room(&section))
			continue;
		table_text(table, format_time(incast->time_ms).text);
		table_text(table, "to");
		table_text(table, format_speed(incast->bps).text);
		add_place_cells(report->placement, &incast->destination, table);
		for (size_t i = 0; i < MIN(incast->source_count, most); i++) {
			skip_cells(table, 1);
			table_text(table, "from");
			table_text(table, format_speed(incast->sources[i].bps).text);
			add_place_cells(report->placement, &incast->sources[i].address, table);
		}
	}
	print_section(&section);
}

static void print_summary(const struct placement *placement)
{
	const struct rib *rib = placement->rib;
	uint64_t messages = 0;

	for (enum bmp_type type = 0; type < BMP_TYPES; type++)
		messages += rib->messages[type];
	say("%s router%s, %s peer%s, %s message%s in %s. Prefixes: %s held, %s placed on a leaf.",
	    format_count(rib->routers.count).text, plural(rib->routers.count),
	    format_count(rib->peers.count).text, plural(rib->peers.count),
	    format_count(messages).text, plural(messages),
	    format_duration((rib->last_ms - rib->first_ms) * FP_NS_PER_MS).text,
	    format_count(placement->held).text, format_count(placement->placed).text);
	if (2 * placement->placed < placement->held)
		say("Most next hops are routers on the way. To place the rest, monitor a route reflector or a spine.");
	if (rib->other_family)
		say("Not decoded: %s update%s of other address families.",
		    format_count(rib->other_family).text, plural(rib->other_family));
	vec_for_each(note, &rib->notes)
		say("Note: %s", *note);
}

void bgp_report_print(const struct bgp_report *report, bool all)
{
	size_t most = all ? SIZE_MAX : ROWS_SHOWN;

	print_findings(report, most);
	print_resets(report, most);
	print_peers(report, most);
	print_leaves(report->placement, most);
	print_located(report);
	print_incasts(report, most);
	print_summary(report->placement);
}
