// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/accept/certificate.h"

#include <math.h>

#include "loader/base/clock.h"
#include "user/fabric/digest.h"
#include "user/lib/moment.h"
#include "user/render/html/style.h"

struct certificate {
	struct markup to;
	const struct acceptance *acceptance;
	const struct fleet *fleet;
	const struct topology *topology;
	bool whole_fabric;
	bool has_labels, has_racks;
};

#define emit(self, ...) markup(&(self)->to, __VA_ARGS__)

static const struct {
	const char *style, *sign, *headline;
} looks[OUTCOMES] = {
	[OUTCOME_FAIL] = { "fail", "✖", "Failed" },
	[OUTCOME_INCONCLUSIVE] = { "warn", "▲", "Inconclusive" },
	[OUTCOME_PASS] = { "target", "✔", "Passed" },
	[OUTCOME_DRAINED] = { "info", "●" },
};

/* A bound that was rounded down would certify more than was proven. */
static struct short_text bound_text(double bound)
{
	struct short_text text = { "-" };
	double unit;

	if (bound >= 1 || bound <= 0)
		return text;
	unit = pow(10, floor(log10(bound)) - 2);
	snprintf(text.text, sizeof(text.text), "%.2e", ceil(bound / unit - 1e-9) * unit);
	return text;
}

static struct short_text duration_text(uint64_t ms)
{
	return format_duration(ms * FP_NS_PER_MS);
}

static void write_times(struct certificate *self)
{
	uint64_t first_ms = UINT64_MAX, last_ms = 0, least_ms = UINT64_MAX, most_ms = 0;

	vec_for_each(reporter, &self->fleet->reporters) {
		if (reporter->standing != STANDING_USED)
			continue;
		first_ms = MIN(first_ms,
			       reporter->time_ms - MIN(reporter->window_ms, reporter->time_ms));
		last_ms = MAX(last_ms, reporter->time_ms);
		least_ms = MIN(least_ms, reporter->window_ms);
		most_ms = MAX(most_ms, reporter->window_ms);
	}
	emit(self, "<tr><th>Tested<td>from %s to %s\n", format_utc(first_ms).text,
	     format_utc(last_ms).text);
	emit(self, "<tr><th>Duration<td>%s", duration_text(least_ms).text);
	if (strcmp(duration_text(least_ms).text, duration_text(most_ms).text) != 0)
		emit(self, " to %s", duration_text(most_ms).text);
	emit(self, " on each of %s node%s, with %s probes in all\n",
	     format_count(self->acceptance->report.nodes).text,
	     plural(self->acceptance->report.nodes),
	     format_count(self->acceptance->report.sent).text);
}

static void write_terms(struct certificate *self)
{
	emit(self, "<section id=terms><h2>The test</h2><div class=card><table class=facts>\n");
	emit(self,
	     "<tr><th>Limit<td>A link passes if it is proven, with 95%% confidence, to lose at most %s (%s) of "
	     "probes out and back, to damage none, and to carry probes of the MTU's size\n",
	     format_percent(self->acceptance->max_loss).text,
	     bound_text(self->acceptance->max_loss).text);
	emit(self, "<tr><th>Scope<td>%s\n",
	     self->whole_fabric && self->topology ?
		     "Every link of the topology" :
		     "Only the links that these nodes probed; the fabric may have others");
	write_times(self);
	if (self->topology)
		emit(self, "<tr><th>Topology<td>%s, with %s links<br>SHA-256 %s\n",
		     self->topology->file, format_count(self->topology->links.count).text,
		     topology_digest(self->topology).hex);
	else
		emit(self, "<tr><th>Topology<td>None was given\n");
	emit(self, "<tr><th>Issued<td>%s, by fabprobe %s\n", format_utc(wall_ms()).text,
	     FABPROBE_VERSION);
	emit(self, "</table></div>\n");
	vec_for_each(finding, &self->acceptance->others)
		emit(self,
		     "<article class=\"finding fail\"><div><h3>%s</h3></div><code>%s</code></article>\n",
		     (*finding)->message, kind_name((*finding)->kind));
	for (size_t i = 0; i < self->acceptance->report.note_count; i++)
		emit(self, "<p>Note: %s</p>\n", self->acceptance->report.notes[i]);
	emit(self, "</section>\n");
}

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

/* A link that is not as the topology declares it has some other cable. */
static void write_place(struct certificate *self, const struct link_name *link)
{
	const struct topology *topology = self->topology;
	uint32_t near = topology_find_port(topology, link->ends[0]);
	uint32_t far = topology_find_port(topology, link->ends[1]);
	bool declared = near != NONE && far != NONE && port_peer(topology, near) == far;

	if (self->has_labels)
		emit(self, "<td>%s", or_dash(declared ? port_link(topology, near)->label : NULL));
	if (self->has_racks)
		emit(self, "<td>%s, %s", or_dash(declared ? port_node(topology, near)->rack : NULL),
		     or_dash(declared ? port_node(topology, far)->rack : NULL));
}

static void write_link(struct certificate *self, const struct link_verdict *verdict)
{
	emit(self, "<tr><td class=\"verdict %s\">%s&nbsp;%s<td>%s - %s",
	     looks[verdict->outcome].style, looks[verdict->outcome].sign,
	     outcome_name(verdict->outcome), verdict->link.ends[0], verdict->link.ends[1]);
	if (self->topology)
		write_place(self, &verdict->link);
	emit(self, "<td class=n>%s<td class=n>%s<td class=n>%s<td>%s\n",
	     format_count(verdict->sent).text, format_count(verdict->lost).text,
	     bound_text(verdict->bound).text, verdict->reason ? verdict->reason : "");
}

static void write_links(struct certificate *self)
{
	if (self->topology) {
		vec_for_each(link, &self->topology->links)
			self->has_labels |= link->label != NULL;
		vec_for_each(node, &self->topology->nodes)
			self->has_racks |= node->rack != NULL;
	}
	emit(self, "<section id=links><h2>Every link, the worst first</h2><div class=\"card wide\">"
		   "<table class=list><thead><tr><th>Verdict<th>Link");
	if (self->has_labels)
		emit(self, "<th>Cable");
	if (self->has_racks)
		emit(self, "<th>Racks");
	emit(self, "<th class=n>Sent<th class=n>Lost<th class=n>Loss under<th>Why<tbody>\n");
	vec_for_each(verdict, &self->acceptance->links)
		write_link(self, verdict);
	emit(self, "</table></div></section>\n");
}

void certificate_write(const struct acceptance *acceptance, const struct fleet *fleet,
		       const struct topology *topology, bool whole_fabric, FILE *out)
{
	static const enum outcome counted[] = { OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_INCONCLUSIVE,
						OUTCOME_DRAINED };
	struct certificate self = { .to.out = out,
				    .acceptance = acceptance,
				    .fleet = fleet,
				    .topology = topology,
				    .whole_fabric = whole_fabric };

	markup_begin_page(&self.to, "certificate of acceptance");
	emit(&self,
	     "<header><div><h1 class=\"verdict %s\">%s %s</h1>"
	     "<p class=dim>Certificate of a fabric's acceptance test</p></div><dl>",
	     looks[acceptance->outcome].style, looks[acceptance->outcome].sign,
	     looks[acceptance->outcome].headline);
	for (size_t i = 0; i < ARRAY_SIZE(counted); i++)
		emit(&self, "<div><dt>%s<dd>%s</div>", outcome_name(counted[i]),
		     format_count(acceptance->counts[counted[i]]).text);
	emit(&self, "</dl></header>\n");
	write_terms(&self);
	write_links(&self);
	emit(&self,
	     "<footer class=dim>Each bound holds for that link alone, as if every loss on its paths were its own. "
	     "The probes put no load on the fabric, so this proves no throughput.</footer></body></html>\n");
}
