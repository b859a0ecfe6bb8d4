// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Each plane's links as two tables, of loss and of RTT. A large plane is shown in blocks of links,
 * and then link by link around its findings.
 */
#include <ctype.h>
#include <math.h>

#include "user/analysis/describe.h"
#include "user/render/html/page.h"

#define DETAIL_ROWS 32
#define DETAIL_COLUMNS 16
#define BLOCKS 32
#define SINGLED_OUT 8
#define ZOOM 5
#define PLANES_OPEN 4
#define PLANES_SHOWN 64
#define SHADES 5

/* One link, or several: parallel ones, a leaf's to its hosts, or a block. */
struct cell {
	uint32_t links, unknown;
	uint32_t worst_link;
	struct link_health worst; /* the link with the worst finding */
	uint64_t sent, lost;	  /* summed over the links without a finding */
	uint32_t rtt_ns;	  /* the RTT floor of the slowest link */
};

struct axis {
	const ids_t *nodes;
	size_t step; /* the most nodes in a cell */
	size_t count;
	size_t starts[BLOCKS + 2 * SINGLED_OUT + 1]; /* of each cell's nodes, and then their end */
};

/* Column 0 is the hosts'. */
struct grid {
	struct axis rows, columns;
	bool detailed;
	struct cell *cells;
	uint32_t usual_rtt_ns[2]; /* the median, of the hosts' column and of the others */
};

static uint32_t worst_at(const struct fabric *fabric, uint32_t node)
{
	uint32_t worst = fabric_node_finding(fabric, fabric_node_name(fabric, node));

	for_each_join(link, fabric, node)
		worst = MIN(worst, fabric->part_findings[*link]);
	return worst;
}

/* The switches with the worst findings each get a cell of their own, between the blocks. */
static struct axis axis_of(const struct fabric *fabric, const ids_t *nodes)
{
	struct axis axis = { .nodes = nodes, .step = MAX(DIV_ROUND_UP(nodes->count, BLOCKS), 1) };
	AUTO_FREE bool *is_start = xcalloc(nodes->count + 1, sizeof(*is_start));
	AUTO_VEC(uint64_t) ranks = {};

	for (size_t i = 0; i < nodes->count; i++) {
		uint32_t worst = worst_at(fabric, nodes->items[i]);

		if (worst != NONE)
			vec_push(&ranks, (uint64_t)worst << 32 | i);
	}
	vec_sort(&ranks, compare_u64);
	ranks.count = MIN(ranks.count, SINGLED_OUT);
	vec_for_each(rank, &ranks)
		is_start[(uint32_t)*rank] = is_start[(uint32_t)*rank + 1] = true;
	for (size_t i = 0; i < nodes->count; i++)
		if (is_start[i] || i % axis.step == 0)
			axis.starts[axis.count++] = i;
	axis.starts[axis.count] = nodes->count;
	return axis;
}

static size_t position_of(const struct axis *axis, size_t index)
{
	size_t position = index / axis->step;

	while (axis->starts[position + 1] <= index)
		position++;
	return position;
}

static struct cell *cell_at(const struct grid *grid, size_t row, size_t column)
{
	return &grid->cells[row * (grid->columns.count + 1) + column];
}

static void add_link(const struct fabric *fabric, struct cell *cell, uint32_t link)
{
	struct link_health health = fabric_link_health(fabric, link);

	if (!cell->links++ || health.finding < cell->worst.finding) {
		cell->worst = health;
		cell->worst_link = link;
	}
	cell->unknown += !health.known;
	cell->rtt_ns = MAX(cell->rtt_ns, health.rtt_ns);
	if (health.finding == NONE) {
		cell->sent += health.sent;
		cell->lost += health.lost;
	}
}

static uint32_t median_rtt_ns(const struct grid *grid, size_t first, size_t last)
{
	AUTO_VEC_FREE ids_t times = {};

	for (size_t row = 0; row < grid->rows.count; row++)
		for (size_t column = first; column <= last; column++)
			if (cell_at(grid, row, column)->rtt_ns)
				vec_push(&times, cell_at(grid, row, column)->rtt_ns);
	vec_sort(&times, compare_u32);
	return times.count ? times.items[(times.count - 1) / 2] : 0;
}

static void fill(const struct fabric *fabric, struct grid *grid)
{
	const ids_t *leaves = grid->rows.nodes, *spines = grid->columns.nodes;
	AUTO_FREE uint32_t *columns = xcalloc(fabric->fleet->nodes.count, sizeof(*columns));

	grid->cells = xcalloc(grid->rows.count * (grid->columns.count + 1), sizeof(*grid->cells));
	for (size_t i = 0; i < spines->count; i++)
		columns[spines->items[i]] = 1 + position_of(&grid->columns, i);
	for (size_t i = 0; i < leaves->count; i++) {
		size_t row = position_of(&grid->rows, i);

		for_each_join(link, fabric, leaves->items[i]) {
			uint32_t far = link_far_node(fabric->fleet, *link, leaves->items[i]);

			if (columns[far] || fabric->tiers[far] == TIER_HOST)
				add_link(fabric, cell_at(grid, row, columns[far]), *link);
		}
	}
	grid->usual_rtt_ns[0] = median_rtt_ns(grid, 0, 0);
	grid->usual_rtt_ns[1] = median_rtt_ns(grid, 1, grid->columns.count);
}

static int shade_of(double value, const double steps[SHADES])
{
	int shade = 0;

	while (shade < SHADES && value >= steps[shade])
		shade++;
	return shade;
}

static void write_title(struct page *page, const struct cell *cell)
{
	struct link_name name = part_name(page->fleet, cell->worst_link);

	emit(page, " title=\"%.60s - %.60s", name.ends[0], name.ends[1]);
	if (cell->links > 1)
		emit(page, " and %u more", cell->links - 1);
	emit(page, "\"");
}

static void write_loss(struct page *page, const struct grid *grid, const struct cell *cell)
{
	static const double steps[SHADES] = { 1e-5, 1e-4, 1e-3, 1e-2, 1e-1 };
	bool found = cell->worst.finding != NONE;
	double loss = found ? cell->worst.loss : (double)cell->lost / (double)MAX(cell->sent, 1);

	if (cell->unknown == cell->links) {
		emit(page, "<td class=unknown>?");
		return;
	}
	emit(page, "<td class=l%d", shade_of(loss, steps));
	if (found || grid->detailed)
		write_title(page, cell);
	emit(page, ">%s", found ? level_sign(page_finding(page, cell->worst.finding)->level) : "");
	if (!grid->detailed)
		return;
	emit(page, "%s", found ? " " : "");
	if (loss >= 1e-4)
		emit(page, "%s", format_percent(loss).text);
	else
		emit(page, "%s", loss ? "<0.01%" : "0");
}

void emit_link_cell(struct page *page, uint32_t link)
{
	struct cell cell = {};

	add_link(&page->fabric, &cell, link);
	write_loss(page, &(struct grid){ .detailed = true }, &cell);
}

static void write_rtt(struct page *page, const struct grid *grid, const struct cell *cell,
		      uint32_t usual_ns)
{
	static const double steps[SHADES] = { 1.25, 1.5, 2, 4, 8 };

	if (!cell->rtt_ns) {
		emit(page, "<td class=unknown>?");
		return;
	}
	emit(page, "<td class=r%d", shade_of((double)cell->rtt_ns / usual_ns, steps));
	if (grid->detailed)
		write_title(page, cell);
	emit(page, ">%s", grid->detailed ? format_duration(cell->rtt_ns).text : "");
}

/* "p2-leaf9–12": of the last name, only what follows the stem that the two share. */
static const char *range_end(const char *first, const char *last)
{
	size_t shared = 0;

	while (first[shared] && first[shared] == last[shared])
		shared++;
	while (shared && isdigit((unsigned char)last[shared - 1]))
		shared--;
	return isdigit((unsigned char)last[shared]) ? last + shared : last;
}

/* A block is named by its range, so that no switch's fault stands beside another's name. */
static void write_heading(struct page *page, const struct axis *axis, size_t position)
{
	size_t first = axis->starts[position], last = axis->starts[position + 1] - 1;
	const char *name = fabric_node_name(&page->fabric, axis->nodes->items[first]);
	uint32_t own = first == last ? fabric_node_finding(&page->fabric, name) : NONE;
	uint32_t worst = NONE;

	for (size_t i = first; i <= last; i++) {
		uint32_t finding = worst_at(&page->fabric, axis->nodes->items[i]);

		worst = MIN(worst, finding);
	}
	emit(page, "<th><span%s>", worst != NONE ? " class=named" : "");
	if (own != NONE)
		emit(page, "%s ", level_sign(page_finding(page, own)->level));
	emit(page, "%.40s", name);
	if (first != last)
		emit(page, "–%.40s",
		     range_end(name, fabric_node_name(&page->fabric, axis->nodes->items[last])));
	emit(page, "</span>");
}

static void write_table(struct page *page, const struct grid *grid, bool rtt)
{
	const char *size = grid->columns.count > ZOOM ? "many" : "few";

	emit(page,
	     "<div class=wide><table class=\"heat %s\"><caption>%s%s</caption><thead><tr><td><th><span>%s</span>",
	     grid->detailed ? size : "blocks", rtt ? "RTT floor" : "Loss",
	     rtt && grid->usual_rtt_ns[1] ?
		     arena_printf(&page->arena, ", median %s",
				  format_duration(grid->usual_rtt_ns[1]).text) :
		     "",
	     grid->detailed ? "hosts" : "");
	for (size_t column = 0; column < grid->columns.count; column++)
		write_heading(page, &grid->columns, column);
	emit(page, "<tbody>");
	for (size_t row = 0; row < grid->rows.count; row++) {
		emit(page, "\n<tr>");
		write_heading(page, &grid->rows, row);
		for (size_t column = 0; column <= grid->columns.count; column++) {
			const struct cell *cell = cell_at(grid, row, column);

			if (!cell->links)
				emit(page, "<td>");
			else if (rtt)
				write_rtt(page, grid, cell, grid->usual_rtt_ns[column > 0]);
			else
				write_loss(page, grid, cell);
		}
	}
	emit(page, "</table></div>\n");
}

/* Returns whether each cell is one pair of switches, with its figures. */
static bool write_grid(struct page *page, const ids_t *leaves, const ids_t *spines)
{
	struct grid grid = {
		.rows = axis_of(&page->fabric, leaves),
		.columns = axis_of(&page->fabric, spines),
		.detailed = leaves->count <= DETAIL_ROWS && spines->count <= DETAIL_COLUMNS,
	};

	fill(&page->fabric, &grid);
	if (!grid.detailed)
		emit(page,
		     "<p class=dim>A cell is up to %zu × %zu switches, and shows its worst finding or else its mean loss, "
		     "and its slowest link. The first column is the hosts' links.</p>",
		     grid.rows.step, grid.columns.step);
	emit(page, "<div class=maps>");
	write_table(page, &grid, false);
	if (grid.usual_rtt_ns[0] || grid.usual_rtt_ns[1])
		write_table(page, &grid, true);
	emit(page, "</div>");
	free(grid.cells);
	return grid.detailed;
}

/* Chooses the nodes with the worst findings, and then their neighbours for comparison. */
static void choose_nodes(const struct fabric *fabric, const ids_t *nodes, ids_t *chosen)
{
	AUTO_VEC(uint64_t) ranks = {};
	AUTO_VEC_FREE ids_t places = {};
	size_t centre;

	for (size_t i = 0; i < nodes->count; i++)
		vec_push(&ranks, (uint64_t)worst_at(fabric, nodes->items[i]) << 32 | i);
	vec_sort(&ranks, compare_u64);
	centre = ranks.count ? (uint32_t)ranks.items[0] : 0;
	vec_for_each(rank, &ranks)
		if (*rank >> 32 == NONE)
			*rank = (uint64_t)(NONE / 2 + labs((long)(uint32_t)*rank - (long)centre))
					<< 32 |
				(uint32_t)*rank;
	vec_sort(&ranks, compare_u64);
	vec_for_each(rank, &ranks)
		if (places.count < (*rank >> 32 < NONE / 2 ? DETAIL_COLUMNS : ZOOM))
			vec_push(&places, (uint32_t)*rank);
	vec_sort(&places, compare_u32);
	vec_for_each(place, &places)
		vec_push(chosen, nodes->items[*place]);
}

static void write_plane(struct page *page, const struct plane *plane, bool open)
{
	const ids_t *columns =
		plane->spines.count || plane->leaves.count == 1 ? &plane->spines : &plane->leaves;
	AUTO_VEC_FREE ids_t leaves = {};
	AUTO_VEC_FREE ids_t spines = {};

	emit(page,
	     "<details class=\"card plane\"%s><summary><b>Plane %.60s</b>: %s link%s, %s finding%s</summary>",
	     open ? " open" : "", plane->name, format_count(plane->links).text,
	     plural(plane->links), plane->findings ? format_count(plane->findings).text : "no",
	     plural(plane->findings));
	if (!write_grid(page, &plane->leaves, columns) && plane->findings) {
		choose_nodes(&page->fabric, &plane->leaves, &leaves);
		choose_nodes(&page->fabric, columns, &spines);
		emit(page, "<h3>Around its findings</h3>");
		write_grid(page, &leaves, &spines);
	}
	emit(page, "</details>\n");
}

static void write_legend(struct page *page)
{
	static const char *const losses[] = { "0", "0.001%", "0.01%", "0.1%", "1%", "10%" };
	static const char *const ratios[] = { "1×", "1.25×", "1.5×", "2×", "4×", "8×" };

	emit(page, "<p class=legend><span>Loss from&nbsp;");
	for (int shade = 0; shade <= SHADES; shade++)
		emit(page, "<i class=l%d>%s</i>", shade, losses[shade]);
	emit(page, "</span><span>RTT over the median&nbsp;");
	for (int shade = 0; shade <= SHADES; shade++)
		emit(page, "<i class=r%d>%s</i>", shade, ratios[shade]);
	emit(page,
	     "</span><span><i class=unknown>?</i>&nbsp;hidden by a fault, or not measured</span></p>\n");
}

void heat_section(struct page *page)
{
	const struct fabric *fabric = &page->fabric;
	AUTO_VEC(uint64_t) order = {};
	size_t shown = 0;

	if (!fabric->planes.count) {
		emit(page, "<p class=dim>No probe crosses a switch.</p>\n");
		return;
	}
	for (size_t i = 0; i < fabric->planes.count; i++)
		vec_push(&order, (uint64_t)fabric->planes.items[i].worst << 32 | i);
	vec_sort(&order, compare_u64);
	write_legend(page);
	for (; shown < MIN(order.count, PLANES_SHOWN) && markup_has_room(&page->to); shown++) {
		const struct plane *plane = &fabric->planes.items[(uint32_t)order.items[shown]];

		write_plane(page, plane, !shown || (shown < PLANES_OPEN && plane->findings));
	}
	emit_rest(page, order.count - shown, "planes, whose findings are no worse");
}
