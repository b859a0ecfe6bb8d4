// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Follows cables through patch panels. A front port leads to one position of a rear port, and a
 * rear port with several positions carries them all to the next panel, where they part again.
 *
 * A list of cables does not say which front port leads to which rear port. Without a list of front
 * ports, two layouts are recognised by the ports' names, and a warning says that they are assumed:
 * two panels whose rear ports go only to each other, and a rear port for every front port.
 */
#include <ctype.h>

#include "user/fabric/import/resolve.h"
#include "user/lib/input/words.h"

#define MAX_STEPS 256
#define MAX_NESTING 8
#define MAX_LABEL_BYTES 200

struct panel {
	bool declared;	     /* a file says that the device is a panel, or gives it a rear port */
	bool mapped;	     /* its front ports are listed */
	bool irregular;	     /* some rear port goes elsewhere than to the same port of `partner` */
	bool lacks_rear;     /* some front port has no rear port of its name */
	uint32_t rear_ports; /* that have a cable */
	const struct cable_end *last_rear;
	uint32_t partner; /* the panel that its rear ports go to, or NONE */
};

/* A panel's port, or one position of a rear port. */
struct jack {
	uint32_t cable; /* or NONE */
	int side;	/* of the cable */
	uint32_t inner; /* the jack that it leads to within the panel, or NONE */
	uint32_t position;
	bool shared; /* a rear port with several positions */
};

struct tracer {
	struct survey *survey;
	struct host_index devices;
	VEC(struct panel) panels;
	struct names jack_keys;
	VEC(struct jack) jacks;
};

/* The positions of the shared rear ports that a signal is within, the innermost last. */
struct positions {
	uint32_t items[MAX_NESTING];
	size_t count;
};

struct trace {
	uint32_t last_cable; /* which ends at the far interface; NONE until one is reached */
	const struct cable_end *far;
	const char *problem;
	struct cable summary; /* has the speed and the drained flag of the whole run */
	char label[MAX_LABEL_BYTES];
	size_t steps;
	bool assumed;
};

static uint32_t panel_number(struct tracer *self, const char *device)
{
	uint32_t number = host_index_find(&self->devices, device);

	if (number < self->panels.count)
		return number;
	host_index_add(&self->devices, device, self->panels.count);
	vec_push(&self->panels, { .partner = NONE });
	return self->panels.count - 1;
}

static struct panel *panel_of(struct tracer *self, const char *device)
{
	uint32_t number = panel_number(self, device);

	return &self->panels.items[number];
}

/* What "Front 01", "rear-port-1" and "R1" have in common: "1". */
static struct short_text port_stem(const char *port)
{
	static const char *const noise[] = { "front", "rear", "port" };
	struct short_text stem = {};
	size_t len = 0;

	if (strchr("FfRr", port[0]) && isdigit((uint8_t)port[1]))
		port++;
	while (*port && len < sizeof(stem.text) - 1) {
		bool in_number = len && isdigit((uint8_t)stem.text[len - 1]);
		bool padding = *port == '0' && isdigit((uint8_t)port[1]) && !in_number;
		size_t skipped = padding || (!isalnum((uint8_t)*port) && !in_number);

		for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
			if (!strncasecmp(port, noise[i], strlen(noise[i])))
				skipped = strlen(noise[i]);
		if (skipped)
			port += skipped;
		else
			stem.text[len++] = (char)tolower((uint8_t)*port++);
	}
	while (len && !isalnum((uint8_t)stem.text[len - 1]))
		stem.text[--len] = '\0';
	return stem;
}

/* Finds or adds a jack. Listed ports go by their whole names, and others by their stems. */
static uint32_t jack_number(struct tracer *self, uint32_t panel, enum termination kind,
			    const char *port, uint32_t position)
{
	struct short_text stem = port_stem(port);
	AUTO_FREE char *key = xasprintf("%u %d %u %s", panel, kind, position,
					self->panels.items[panel].mapped ? port : stem.text);
	uint32_t number = names_add(&self->jack_keys, key, strlen(key));

	if (number == self->jacks.count)
		vec_push(&self->jacks, { .cable = NONE, .inner = NONE });
	return number;
}

static struct jack *jack_at(struct tracer *self, const struct cable_end *end, enum termination kind)
{
	uint32_t number = jack_number(self, panel_number(self, end->node), kind, end->port, 0);

	return &self->jacks.items[number];
}

static void take_front_port(struct tracer *self, const struct fact *fact)
{
	uint32_t panel = panel_number(self, fact->node), front, rear, slot;

	self->panels.items[panel].declared = self->panels.items[panel].mapped = true;
	front = jack_number(self, panel, TERMINATION_FRONT, fact->port, 0);
	rear = jack_number(self, panel, TERMINATION_REAR, fact->text, 0);
	slot = jack_number(self, panel, TERMINATION_REAR, fact->text, fact->position);
	self->jacks.items[front].inner = rear;
	self->jacks.items[front].position = fact->position;
	self->jacks.items[slot].inner = self->jacks.items[rear].inner = front;
	self->jacks.items[rear].shared |= fact->position > 1;
}

static void find_panels(struct tracer *self)
{
	vec_for_each(fact, &self->survey->facts)
		if (fact->kind == FACT_FRONT)
			take_front_port(self, fact);
		else if (fact->kind == FACT_NODE &&
			 has_part(fact->text, WORDS("panel", "cassette")))
			panel_of(self, fact->node)->declared = true;
	vec_for_each(cable, &self->survey->cables)
		for (int side = 0; side < 2; side++)
			if (cable->ends[side].kind == TERMINATION_UNKNOWN &&
			    has_word(cable->ends[side].port, WORDS("rear", "rearport")))
				panel_of(self, cable->ends[side].node)->declared = true;
}

/* A name alone makes no panel: its port must not be named like an interface either. */
static bool is_on_panel(struct tracer *self, const struct cable_end *end)
{
	struct short_text stem = port_stem(end->port);

	if (end->kind != TERMINATION_UNKNOWN)
		return end->kind != TERMINATION_INTERFACE;
	if (panel_of(self, end->node)->declared)
		return true;
	return (has_part(end->node, WORDS("panel", "patch", "cassette")) ||
		has_word(end->node, WORDS("pp", "odf"))) &&
	       strspn(stem.text, "abcdefghijklmnopqrstuvwxyz") < 2;
}

static bool same_end(const struct cable_end *a, const struct cable_end *b)
{
	return host_names_match(a->node, b->node) && !strcasecmp(a->port, b->port);
}

/* Goes by the list of front ports, else by the port's name, else by what it is cabled to. */
static enum termination guess_kind(struct tracer *self, const struct cable_end *end,
				   const struct cable_end *far)
{
	bool listed_front, listed_rear;

	if (!is_on_panel(self, end))
		return TERMINATION_INTERFACE;
	listed_front = jack_at(self, end, TERMINATION_FRONT)->inner != NONE;
	listed_rear = jack_at(self, end, TERMINATION_REAR)->inner != NONE;
	if (listed_front != listed_rear)
		return listed_front ? TERMINATION_FRONT : TERMINATION_REAR;
	if (has_part(end->port, WORDS("front")))
		return TERMINATION_FRONT;
	if (has_part(end->port, WORDS("rear")) || is_on_panel(self, far))
		return TERMINATION_REAR;
	return jack_at(self, end, TERMINATION_FRONT)->cable == NONE ? TERMINATION_FRONT :
								      TERMINATION_REAR;
}

/* Whether an earlier cable joins the same two ports, as where two exports overlap. */
static bool is_repeated(struct tracer *self, const struct cable *cable, int side)
{
	for (enum termination kind = TERMINATION_FRONT; kind <= TERMINATION_REAR; kind++) {
		const struct jack *jack = jack_at(self, &cable->ends[side], kind);
		const struct cable *earlier;

		if (jack->cable == NONE || (cable->ends[side].kind != kind &&
					    cable->ends[side].kind != TERMINATION_UNKNOWN))
			continue;
		earlier = &self->survey->cables.items[jack->cable];
		if (same_end(&earlier->ends[jack->side], &cable->ends[side]) &&
		    same_end(&earlier->ends[!jack->side], &cable->ends[!side]))
			return true;
	}
	return false;
}

static void plug_in(struct tracer *self, uint32_t number, int side)
{
	struct cable *cable = &self->survey->cables.items[number];

	for (struct cable_end *end = &cable->ends[side]; end; end = end->next) {
		struct jack *jack;

		if (end->kind == TERMINATION_UNKNOWN)
			end->kind = guess_kind(self, end, &cable->ends[!side]);
		if (end->kind == TERMINATION_INTERFACE)
			continue;
		jack = jack_at(self, end, end->kind);
		if (jack->cable != NONE) {
			origin_remark(self->survey, REMARK_CONFLICT, cable->origin,
				      "%s:%s of a patch panel has a second cable", end->node,
				      end->port);
			continue;
		}
		jack->cable = number;
		jack->side = side;
	}
}

static void note_layout(struct tracer *self, const struct cable_end *end,
			const struct cable_end *far)
{
	uint32_t partner = panel_number(self, far->node);
	struct panel *panel = panel_of(self, end->node);

	if (end->kind == TERMINATION_FRONT) {
		panel->lacks_rear |= jack_at(self, end, TERMINATION_REAR)->cable == NONE;
		return;
	}
	panel->irregular |= far->kind != TERMINATION_REAR || far->next || end->next ||
			    strcmp(port_stem(end->port).text, port_stem(far->port).text) != 0 ||
			    (panel->partner != NONE && panel->partner != partner);
	panel->partner = partner;
	panel->rear_ports++;
	panel->last_rear = end;
}

static void follow(struct tracer *self, const struct jack *from, struct positions within,
		   struct trace *trace);

static void add_to_run(const struct cable *cable, struct trace *trace)
{
	size_t len = strlen(trace->label);

	trace->summary.speed_bps = MAX(trace->summary.speed_bps, cable->speed_bps);
	trace->summary.drained |= cable->drained;
	/* The two fibres of a duplex run share its cables, and the first has listed them. */
	if (cable->label && !trace->far && len + strlen(cable->label) + 3 < sizeof(trace->label))
		snprintf(trace->label + len, sizeof(trace->label) - len, "%s%s", len ? " + " : "",
			 cable->label);
}

static void cross_listed(struct tracer *self, const struct cable_end *end, struct positions within,
			 struct trace *trace)
{
	struct jack jack = *jack_at(self, end, end->kind);

	if (jack.shared && !within.count) {
		trace->problem = "it fans out to several front ports";
		return;
	}
	if (jack.shared) {
		uint32_t slot = jack_number(self, panel_number(self, end->node), TERMINATION_REAR,
					    end->port, within.items[--within.count]);

		jack = self->jacks.items[slot];
	}
	if (jack.inner == NONE)
		return;
	if (self->jacks.items[jack.inner].shared && within.count < MAX_NESTING)
		within.items[within.count++] = jack.position;
	follow(self, &self->jacks.items[jack.inner], within, trace);
}

static bool is_paired(const struct tracer *self, uint32_t number)
{
	const struct panel *panel = &self->panels.items[number], *partner;

	if (panel->partner == NONE || panel->irregular)
		return false;
	partner = &self->panels.items[panel->partner];
	return !partner->irregular && !partner->mapped && partner->partner == number;
}

/* Between paired panels, the cable is known if there is only one, or one for every front port. */
static void add_trunk(struct tracer *self, const struct cable_end *front, struct trace *trace)
{
	const struct panel panel = *panel_of(self, front->node);
	uint32_t trunk = NONE;

	if (panel.rear_ports == 1)
		trunk = jack_at(self, panel.last_rear, TERMINATION_REAR)->cable;
	else if (!panel.lacks_rear)
		trunk = jack_at(self, front, TERMINATION_REAR)->cable;
	if (trunk != NONE)
		add_to_run(&self->survey->cables.items[trunk], trace);
}

static void cross_unlisted(struct tracer *self, const struct cable_end *end,
			   struct positions within, struct trace *trace)
{
	uint32_t panel = panel_number(self, end->node), next;
	bool front = end->kind == TERMINATION_FRONT;

	trace->assumed = true;
	if (front && is_paired(self, panel)) {
		add_trunk(self, end, trace);
		next = jack_number(self, self->panels.items[panel].partner, TERMINATION_FRONT,
				   end->port, 0);
	} else if (!self->panels.items[panel].lacks_rear) {
		next = jack_number(self, panel, front ? TERMINATION_REAR : TERMINATION_FRONT,
				   end->port, 0);
	} else {
		trace->problem =
			"the way through a patch panel is unknown; add NetBox's front ports, or its interfaces as JSON";
		return;
	}
	follow(self, &self->jacks.items[next], within, trace);
}

/* Follows the cable in a jack to every connector on its other end, and on from there. */
static void follow(struct tracer *self, const struct jack *from, struct positions within,
		   struct trace *trace)
{
	const uint32_t number = from->cable;
	const struct cable_end *end;

	if (number == NONE)
		return;
	if (++trace->steps > MAX_STEPS) {
		trace->problem = "it runs in a loop";
		return;
	}
	add_to_run(&self->survey->cables.items[number], trace);
	for (end = &self->survey->cables.items[number].ends[!from->side]; end && !trace->problem;
	     end = end->next) {
		if (end->kind != TERMINATION_INTERFACE) {
			(panel_of(self, end->node)->mapped ? cross_listed : cross_unlisted)(
				self, end, within, trace);
			continue;
		}
		if (trace->far && trace->far != end)
			trace->problem =
				"it is a breakout, and nothing says which lane goes where; list a cable for each lane, or add LLDP";
		trace->far = end;
		trace->last_cable = number;
	}
}

static int interface_side(const struct cable *cable)
{
	return cable->ends[0].kind != TERMINATION_INTERFACE;
}

static struct trace trace_from(struct tracer *self, uint32_t number, int side)
{
	struct trace trace = { .last_cable = NONE };

	follow(self, &(struct jack){ .cable = number, .side = side }, (struct positions){}, &trace);
	if (!trace.far && !trace.problem)
		trace.problem = "it ends at a patch panel";
	return trace;
}

/* Returns the cable that stands for the run which starts with this one; or a dropped cable. */
static struct cable join_run(struct tracer *self, uint32_t number, size_t *assumed)
{
	const struct cable *first = &self->survey->cables.items[number];
	const struct cable_end *near = &first->ends[interface_side(first)];
	struct trace trace = trace_from(self, number, interface_side(first));
	struct cable joined = trace.summary;

	/* A link is one only if both of its interfaces lead nowhere else. */
	if (!trace.problem) {
		const struct cable *last = &self->survey->cables.items[trace.last_cable];
		struct trace back =
			trace_from(self, trace.last_cable, last == first || interface_side(last));

		trace.problem = back.problem;
		if (!back.problem && back.far != near)
			trace.problem = "the way back through the patch panels ends elsewhere";
	}
	if (trace.problem)
		origin_remark(self->survey, REMARK_LEFT_OUT, first->origin,
			      "the cable at %s:%s: %s", near->node, near->port, trace.problem);
	if (trace.problem || trace.last_cable < number)
		return (struct cable){ .dropped = true };
	joined.ends[0] = *near;
	joined.ends[1] = *trace.far;
	joined.label = trace.label[0] ? arena_strdup(&self->survey->arena, trace.label) : NULL;
	joined.origin = first->origin;
	*assumed += trace.assumed;
	return joined;
}

static bool is_plain(const struct cable *cable)
{
	return cable->ends[0].kind == TERMINATION_INTERFACE && !cable->ends[0].next &&
	       cable->ends[1].kind == TERMINATION_INTERFACE && !cable->ends[1].next;
}

static void plug_in_all(struct tracer *self)
{
	for (uint32_t number = 0; number < self->survey->cables.count; number++) {
		struct cable *cable = &self->survey->cables.items[number];

		for (int side = 0; side < 2; side++)
			cable->dropped |= is_on_panel(self, &cable->ends[side]) &&
					  is_repeated(self, cable, side);
		for (int side = 0; side < 2 && !cable->dropped; side++)
			plug_in(self, number, side);
	}
	vec_for_each(cable, &self->survey->cables)
		for (int side = 0; side < 2 && !cable->dropped; side++)
			for (const struct cable_end *end = &cable->ends[side]; end; end = end->next)
				if (end->kind != TERMINATION_INTERFACE)
					note_layout(self, end, &cable->ends[!side]);
}

void resolve_panels(struct survey *survey)
{
	struct tracer self = { .survey = survey };
	typeof(survey->cables) resolved = {};
	size_t assumed = 0;

	find_panels(&self);
	plug_in_all(&self);
	vec_for_each(cable, &survey->cables)
		if (is_plain(cable))
			vec_push(&resolved, *cable);
		else if (!cable->dropped &&
			 cable->ends[interface_side(cable)].kind == TERMINATION_INTERFACE)
			vec_push(&resolved,
				 join_run(&self, cable - survey->cables.items, &assumed));
	vec_free(&survey->cables);
	survey->cables = resolved;
	remove_dropped_cables(survey);
	if (assumed)
		survey_remark(
			survey, REMARK_WARNING,
			"%zu link%s through patch panels assume%s that ports of one number are joined; add NetBox's front ports to be sure",
			assumed, plural(assumed), assumed == 1 ? "s" : "");
	host_index_free(&self.devices);
	names_free(&self.jack_keys);
	vec_free(&self.panels);
	vec_free(&self.jacks);
}
