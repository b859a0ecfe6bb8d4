// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a ticket needs of a finding: whom it hurts, where the parts are, and what came before. */
#include "user/analysis/impact.h"
#include "user/analysis/location.h"
#include "user/lib/moment.h"
#include "user/render/html/page.h"

#define HOSTS_NAMED 4
/* Each impact takes a pass over the whole topology, so a large one gets fewer. */
#define IMPACT_LINK_BUDGET 8000000
#define LEAST_IMPACTS 3

static void write_hosts(struct page *page, const struct impact *impact)
{
	size_t count = impact->hosts.count;

	emit(page, "%s host%s can send across it", format_count(count).text, plural(count));
	for (size_t i = 0; i < MIN(count, HOSTS_NAMED); i++)
		emit(page, "%s%.40s", i ? ", " : " (",
		     node_name(page->fabric.topology, impact->hosts.items[i]));
	emit(page, "%s%s. ", count > HOSTS_NAMED ? ", …" : "", count ? ")" : "");
}

static void write_impact(struct page *page, const struct finding *finding)
{
	const struct topology *topology = page->fabric.topology;
	CLEANUP(impact_free) struct impact impact = {};
	const struct capacity_loss *worst;

	impact_assess(topology, &page->report->findings, finding, &impact);
	if (!impact.effect.losses.count)
		return;
	worst = &impact.effect.losses.items[0];
	emit(page, "<tr><th>Impact<td>");
	write_hosts(page, &impact);
	emit(page, "Without %s, %.40s has %s of its %s", finding->link_count ? "all of them" : "it",
	     node_name(topology, worst->node), format_percent(worst->share).text,
	     topology->nodes.items[worst->node].role == ROLE_HOST ? "ports" : "paths");
	if (!impact.effect.safe)
		emit(page, ", <b>under the %s that a drain must leave</b> by default",
		     format_percent(DEFAULT_MIN_SHARE).text);
	emit(page, ".\n");
}

static bool can_afford_impact(const struct page *page, uint32_t id)
{
	const struct topology *topology = page->fabric.topology;

	return topology && (id < LEAST_IMPACTS || id * topology->links.count < IMPACT_LINK_BUDGET);
}

static void write_location(struct page *page, const struct location *location)
{
	if (location->cable_count)
		emit(page, "<tr><th>Cable<td>");
	for (size_t i = 0; i < location->cable_count; i++)
		emit(page, "%s%.80s", i ? ", " : "", location->cables[i]);
	if (location->rack_count)
		emit(page, "<tr><th>Rack<td>");
	for (size_t i = 0; i < location->rack_count; i++)
		emit(page, "%s%.40s in %.40s", i ? ", " : "", location->racks[i].node,
		     location->racks[i].rack);
}

static void write_modules(struct page *page, const struct finding *finding)
{
	for (size_t end = 0; end < ARRAY_SIZE(finding->modules); end++) {
		const struct module_name *module = &finding->modules[end];

		if (module->serial)
			emit(page, "<tr><th>Module<td>%.40s%s%.40s, in %.80s\n", module->serial,
			     module->part ? ", part " : "", module->part ? module->part : "",
			     module->port);
	}
}

static void write_history(struct page *page, const struct finding *finding)
{
	if (finding->incident)
		emit(page, "<tr><th>Incident<td>%zu\n", (size_t)finding->incident);
	if (finding->earlier_count)
		emit(page, "<tr class=earlier><th>Earlier<td>");
	for (size_t i = 0; i < finding->earlier_count; i++) {
		const struct earlier_incident *earlier = &finding->earlier[i];

		emit(page, "<p>Incident %zu, %.40s, from %s to %s", (size_t)earlier->id,
		     earlier->kind, format_utc(earlier->first_ms).text,
		     format_utc(earlier->last_ms).text);
		if (earlier->worst_loss)
			emit(page, ", losing up to %s", format_percent(earlier->worst_loss).text);
		if (earlier->serial)
			emit(page, ", at %.160s with module %.40s", earlier->place,
			     earlier->serial);
		emit(page, "</p>\n");
	}
}

/* The location has rows of its own here, so the next step need not end with it. */
static void write_next_step(struct page *page, const struct finding *finding)
{
	const char *step = finding->next_step;
	const char *place =
		finding->location ? location_text(finding->location, &page->arena) : NULL;
	const char *again = place ? strstr(step, arena_printf(&page->arena, " (%s)", place)) : NULL;

	if (again)
		step = arena_text(&page->arena, step, again - step);
	emit(page, "<tr><th>Next<td>%s\n", step);
}

void emit_ticket(struct page *page, uint32_t id)
{
	const struct finding *finding = page_finding(page, id);

	emit(page, "<table class=facts>");
	if (finding->next_step)
		write_next_step(page, finding);
	if (finding_has_impact(finding) && can_afford_impact(page, id))
		write_impact(page, finding);
	if (finding->location)
		write_location(page, finding->location);
	write_modules(page, finding);
	write_history(page, finding);
	emit(page, "</table>");
}
