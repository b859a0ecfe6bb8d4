// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/marginal.h"

void link_verdicts_make(struct link_verdicts *verdicts, const struct link_graph *graph,
			uint64_t window_ms)
{
	*verdicts = (struct link_verdicts){ graph, receptions_judge(graph, window_ms),
					    xcalloc(graph->ports.count + 1, sizeof(bool)) };
}

void link_verdicts_free(struct link_verdicts *verdicts)
{
	free(TAKE(verdicts->receptions, NULL));
	free(TAKE(verdicts->told, NULL));
}

static const char *gauge_text(enum fp_gauge gauge, uint32_t value, struct arena *arena)
{
	if (gauge == FP_GAUGE_BIAS)
		return arena_printf(arena, "%.1f mA", value / 1e3);
	return arena_printf(arena, "%.1f dBm", dbm_of(value));
}

static const char *fault_text(const struct lane_fault *fault, const char *port, struct arena *arena)
{
	static const char *const verbs[FP_GAUGES] = { "receives", "sends", "has a bias of" };
	static const char *const yardsticks[] = {
		[YARDSTICK_THRESHOLD] = "its module's threshold of",
		[YARDSTICK_SIBLINGS] = "the other lanes'",
		[YARDSTICK_PAST] = "its earlier",
	};

	return arena_printf(arena, "lane %u of %s %s %s, against %s %s", fault->lane + 1, port,
			    verbs[fault->gauge], gauge_text(fault->gauge, fault->value, arena),
			    yardsticks[fault->against],
			    gauge_text(fault->gauge, fault->reference, arena));
}

static void add_clause(struct link_state *state, enum grade grade, const char *clause,
		       struct arena *arena)
{
	state->grade = MAX(state->grade, grade);
	state->text = state->text ? arena_printf(arena, "%s; %s", state->text, clause) : clause;
}

/* Light alone has cost no frame yet, so it is a reason to look and not to drain. */
static void add_light(const struct link_verdicts *verdicts, uint32_t id, struct link_state *state)
{
	const struct link_graph *graph = verdicts->graph;
	const struct graph_port *port = graph_port(graph, id);
	const struct fp_light *light = &port->end->light;

	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++) {
		struct lane_fault fault = light_judge(
			light, gauge, scrutiny_of(graph, verdicts->receptions, id, gauge));

		if (fault.against)
			add_clause(state, GRADE_DOUBTFUL,
				   fault_text(&fault, port->name, graph->arena), graph->arena);
	}
	if (light_is_hot(light))
		add_clause(state, GRADE_DOUBTFUL,
			   arena_printf(
				   graph->arena,
				   "the module in %s is at %.0f C, against its threshold of %.0f C",
				   port->name, light->temperature_mc / 1e3,
				   light->high_temperature_mc / 1e3),
			   graph->arena);
}

struct link_state link_state_of(const struct link_verdicts *verdicts, uint32_t port)
{
	const struct link_graph *graph = verdicts->graph;
	const uint32_t ends[] = { port, graph_port(graph, port)->peer };
	struct link_state state = {};

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct reception *reception =
			ends[i] == NONE ? NULL : &verdicts->receptions[ends[i]];

		if (!reception || reception->grade <= GRADE_PASSED_ON)
			continue;
		add_clause(&state, reception->grade, reception->text, graph->arena);
		if (reception->grade >= GRADE_DOUBTFUL)
			state.errors_per_s += reception->errors_per_s;
	}
	/* The light of a link that is down says only that the far end is off, or is starting. */
	for (size_t i = 0; i < ARRAY_SIZE(ends) && !graph_link_was_down(graph, port); i++)
		if (graph_end(graph, ends[i]))
			add_light(verdicts, ends[i], &state);
	return state;
}

void finding_add_ends(const struct link_graph *graph, uint32_t port, struct finding *finding)
{
	const uint32_t ends[] = { port, graph_port(graph, port)->peer };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct link_end *end = graph_end(graph, ends[i]);

		finding->ends[i] = end;
		if (end)
			finding->modules[i] =
				(struct module_name){ graph_port(graph, ends[i])->name, end->serial,
						      end->part };
	}
}

void finding_add_repair(const struct link_verdicts *verdicts, uint32_t port,
			struct finding *finding)
{
	const struct link_graph *graph = verdicts->graph;
	struct advice advice = repair_advise(graph, verdicts->receptions, port);

	finding->marginal = true;
	finding->repair = advice.repair;
	finding->repair_at = advice.at == NONE ? NULL : graph_port(graph, advice.at)->name;
	finding->next_step = arena_printf(
		graph->arena, "%s %s",
		finding->action == ACTION_DRAIN ? "drain the link;" : "if a later report agrees,",
		advice.step);
}

/* Sets the link, or the port if its far end is not known. Returns that as text. */
static const char *place_finding(const struct link_verdicts *verdicts, uint32_t id,
				 struct finding *finding)
{
	const struct link_graph *graph = verdicts->graph;
	const struct graph_port *port = graph_port(graph, id);
	const char *far;

	if (port->peer == NONE) {
		finding->node = graph_owner(graph, id)->name;
		finding->port = port->name;
		return arena_printf(graph->arena, "the link at %s", port->name);
	}
	far = graph_port(graph, port->peer)->name;
	finding->link = (struct link_name){ { port->name, far } };
	if (verdicts->receptions[id].noisy != verdicts->receptions[port->peer].noisy &&
	    graph_end(graph, id) && graph_end(graph, port->peer))
		finding->from = verdicts->receptions[id].noisy ? far : port->name;
	return arena_printf(graph->arena, "%s - %s", port->name, far);
}

static void add_marginal(const struct link_verdicts *verdicts, uint32_t port,
			 const struct link_state *state, findings_t *findings)
{
	struct finding finding = {
		.level = state->grade == GRADE_FAILING ? LEVEL_FAIL : LEVEL_WARN,
		.kind = KIND_link_marginal,
		.action = state->grade >= GRADE_BAD ? ACTION_DRAIN : ACTION_INVESTIGATE,
		/* As for probes, this is about the share of a full link's frames that is lost. */
		.severity = state->errors_per_s / 1e7,
	};
	const char *place = place_finding(verdicts, port, &finding);

	finding_add_ends(verdicts->graph, port, &finding);
	if (state->grade == GRADE_EXCUSED) {
		finding.level = LEVEL_INFO;
		finding.next_step = "report again once the link has stayed up for a window";
	} else {
		finding_add_repair(verdicts, port, &finding);
	}
	finding.message = arena_printf(verdicts->graph->arena, "%s %s marginal: %s", place,
				       state->grade >= GRADE_BAD ? "is" : "may be", state->text);
	findings_add(findings, finding);
}

void marginal_findings(const struct link_verdicts *verdicts, findings_t *findings)
{
	const struct link_graph *graph = verdicts->graph;

	for (uint32_t port = 0; port < graph->ports.count; port++) {
		struct link_state state;

		if (verdicts->told[port] || !graph_is_first_end(graph, port))
			continue;
		state = link_state_of(verdicts, port);
		if (state.grade)
			add_marginal(verdicts, port, &state, findings);
	}
}
