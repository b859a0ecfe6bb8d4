// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The output of ibnetdiscover. Each device heads a list of its ports:
 *
 *	Switch	65 "S-2c5e"	# "MF0;leaf1:MQM9701/U1" enhanced port 0 lid 73
 *	[1]	"H-e09d"[1](e09d)	# "gpu1 mlx5_5" lid 647 4xNDR
 *
 * ibsim's files are the same, with "Hca" for "Ca" and a name for each GUID. With -p there is a
 * line for each port instead:
 *
 *	CA 10 1 0xb0 4x HDR - SW 2 1 0xa1 ( 'gpu1 mlx5_0' - 'leaf1' )
 */
#include <ctype.h>

#include "user/fabric/import/readers.h"

struct device {
	const char *node;
	const char *adapter; /* its name on the host; NULL if it is a node by itself */
	uint32_t label;	     /* the number of its name */
	bool is_switch;
	bool aggregator; /* a switch's own, for SHARP */
};

struct reader {
	struct survey *survey;
	struct names guids, labels;
	VEC(struct device) devices;
	VEC(uint32_t) label_uses;
	struct origin origin;
	uint32_t current; /* the device whose ports are being listed */
	size_t aggregators;
};

/* What stands between the first two quotes from `text` on, or NULL. */
static char *quoted(struct arena *arena, const char *text)
{
	const char *open = text ? strchr(text, '"') : NULL,
		   *close = open ? strchr(open + 1, '"') : NULL;

	return close ? arena_text(arena, open + 1, close - open - 1) : NULL;
}

static bool starts_with_word(const char *line, const char *word)
{
	return !strncasecmp(line, word, strlen(word)) && isblank((uint8_t)line[strlen(word)]);
}

static bool is_switch(const char *line)
{
	return starts_with_word(line, "Switch");
}

static bool is_device(const char *line)
{
	return is_switch(line) || starts_with_word(line, "Ca") || starts_with_word(line, "Hca");
}

/* A named switch is "MF0;name:model", and a named adapter "host adapter" or just "host". */
static struct device device_described(char *description, bool of_switch)
{
	struct device device = { .aggregator = strcasestr(description, "Aggregation Node") };
	char *words[MAX_WORDS + 1];

	if (of_switch) {
		device.node = description =
			strchr(description, ';') ? strchr(description, ';') + 1 : description;
		description[strcspn(description, ":")] = '\0';
	} else if (split_words(description, words) <= 2 && words[0] &&
		   strncmp(words[0], "localhost", 9) != 0 &&
		   (words[1] || !has_word(words[0], WORDS("mlx", "hca", "MT", "ConnectX")))) {
		device.node = words[0];
		device.adapter = words[1];
	}
	return device;
}

static void add_device(struct reader *self, const char *guid, char *description, bool of_switch)
{
	struct arena *arena = &self->survey->arena;
	struct device device = {};
	const char *label;

	if (names_add(&self->guids, guid, strlen(guid)) < self->devices.count)
		return;
	if (description)
		device = device_described(description, of_switch);
	device.is_switch = of_switch;
	label = arena_printf(arena, "%s %s", device.node ? device.node : "",
			     device.adapter ? device.adapter : "");
	device.label = names_add(&self->labels, label, strlen(label));
	if (device.label == self->label_uses.count)
		vec_push(&self->label_uses, 0);
	self->label_uses.items[device.label]++;
	vec_push(&self->devices, device);
}

/* A name that several devices have, as the chips of a modular switch do, is of none of them. */
static struct cable_end end_at(struct reader *self, uint32_t id, unsigned long port)
{
	const struct device *device = &self->devices.items[id];
	bool named = device->node && device->node[0] && self->label_uses.items[device->label] == 1;
	struct arena *arena = &self->survey->arena;

	if (!named || !device->adapter)
		return (struct cable_end){ named ? device->node : names_text(&self->guids, id),
					   arena_printf(arena, "%lu", port) };
	return (struct cable_end){ device->node, port == 1 ? device->adapter :
							     arena_printf(arena, "%s/%lu",
									  device->adapter, port) };
}

/* "4xNDR" is four lanes of 100 Gbit/s. */
static uint64_t speed_in(const char *line)
{
	static const char rates[] = "QDR 10 FDR 14 EDR 25 HDR 50 NDR 100 XDR 200 ";
	const char *lanes = strrchr(line, 'x');
	const char *rate =
		lanes && strlen(lanes) > 3 ? memmem(rates, sizeof(rates), lanes + 1, 3) : NULL;

	return rate && lanes[-1] >= '1' && lanes[-1] <= '8' ?
		       strtoull(rate + 3, NULL, 10) * (lanes[-1] - '0') * 1000000000 :
		       0;
}

static int add_cable(struct reader *self, const uint32_t ids[2], const unsigned long ports[2],
		     uint64_t speed_bps)
{
	const struct device *near = &self->devices.items[ids[0]],
			    *far = &self->devices.items[ids[1]];
	const struct cable cable = {
		.ends = { end_at(self, ids[0], ports[0]), end_at(self, ids[1], ports[1]) },
		.speed_bps = speed_bps,
		.origin = self->origin,
	};

	self->aggregators += far->aggregator;
	return near->aggregator || far->aggregator ? 0 : survey_cable(self->survey, cable);
}

static uint32_t find_device(const struct reader *self, const char *guid)
{
	return guid ? names_find(&self->guids, guid, strlen(guid)) : NONE;
}

/* A line under a device's heading: [PORT] "GUID"[PORT] ... */
static int read_port(struct reader *self, const char *line)
{
	const char *guid = quoted(&self->survey->arena, line);
	const char *far_port = guid ? strchr(strchr(line, '"') + strlen(guid), '[') : NULL;
	const uint32_t ids[] = { self->current, find_device(self, guid) };

	if (ids[0] == NONE || !far_port)
		return origin_fail(self->origin, "a port has no device above it, or no far end");
	if (ids[1] == NONE)
		return origin_fail(self->origin,
				   "%s is not listed as a device; is the file cut short?", guid);
	return add_cable(
		self, ids,
		(unsigned long[]){ strtoul(line + 1, NULL, 10), strtoul(far_port + 1, NULL, 10) },
		speed_in(line));
}

static int add_role(struct reader *self, uint32_t id)
{
	const struct device *device = &self->devices.items[id];
	const struct fact fact = {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first pass listed it. */
		.kind = device->is_switch ? FACT_SWITCH : FACT_NODE,
		.node = end_at(self, id, 1).node,
		.text = device->is_switch ? NULL : "host",
		.origin = self->origin,
	};

	return device->aggregator ? 0 : survey_fact(self->survey, fact);
}

/* One line of `ibnetdiscover -p`. */
struct port_line {
	const char *guids[2];
	unsigned long ports[2];
	char *descriptions[2];
	bool switches[2];
	uint64_t speed_bps;
};

static bool is_port_line(const char *line)
{
	return (starts_with_word(line, "CA") || starts_with_word(line, "SW")) &&
	       !memchr(line, '"', strcspn(line, "'"));
}

/* Returns false for a port without a link. */
static bool parse_port_line(const char *line, struct arena *arena, struct port_line *parsed)
{
	char *copy = arena_strdup(arena, line), *words[MAX_WORDS + 1];
	char *open = strstr(copy, "( '"), *middle = open ? strstr(open + 3, "' - '") : NULL;
	char *close = middle ? strrchr(middle + 5, '\'') : NULL;
	size_t count;

	if (!close)
		return false;
	*open = *middle = *close = '\0';
	parsed->descriptions[0] = open + 3;
	parsed->descriptions[1] = middle + 5;
	count = split_words(copy, words);
	if (count < 10)
		return false;
	for (int end = 0; end < 2; end++) {
		char *const *fields = end ? words + count - 4 : words; /* type, LID, port, GUID */

		parsed->switches[end] = !strcasecmp(fields[0], "SW");
		parsed->ports[end] = strtoul(fields[2], NULL, 10);
		parsed->guids[end] =
			arena_printf(arena, "%c-%016llx", parsed->switches[end] ? 'S' : 'H',
				     strtoull(fields[3], NULL, 16));
	}
	parsed->speed_bps = speed_in(arena_printf(arena, " %s%s", words[4], words[5]));
	return true;
}

/* The first pass lists the devices, so that the second can name both ends of a link. */
static int list_devices(struct reader *self, const char *line)
{
	struct arena *arena = &self->survey->arena;
	struct port_line parsed;

	if (is_port_line(line)) {
		if (parse_port_line(line, arena, &parsed))
			for (int end = 0; end < 2; end++)
				add_device(self, parsed.guids[end], parsed.descriptions[end],
					   parsed.switches[end]);
		return 0;
	}
	if (!is_device(line))
		return 0;
	if (!quoted(arena, line))
		return origin_fail(self->origin, "a device has no GUID in quotes");
	add_device(self, quoted(arena, line), quoted(arena, strchr(line, '#')), is_switch(line));
	return 0;
}

static int read_port_line(struct reader *self, const char *line)
{
	struct port_line parsed;
	uint32_t ids[2];
	int err = 0;

	if (!parse_port_line(line, &self->survey->arena, &parsed))
		return strstr(line, " - ") && !strstr(line, "???") ?
			       origin_fail(self->origin, "a link is cut short") :
			       0;
	for (int end = 0; end < 2; end++) {
		ids[end] = find_device(self, parsed.guids[end]);
		err = err ? err : add_role(self, ids[end]);
	}
	return err ? err : add_cable(self, ids, parsed.ports, parsed.speed_bps);
}

static int read_links(struct reader *self, const char *line)
{
	if (line[0] == '[')
		return read_port(self, line);
	if (is_port_line(line))
		return read_port_line(self, line);
	if (!is_device(line))
		return 0;
	self->current = find_device(self, quoted(&self->survey->arena, line));
	return add_role(self, self->current);
}

int read_ibnetdiscover(struct survey *survey, const struct source *source)
{
	struct reader self = { .survey = survey, .origin.file = source->name, .current = NONE };
	AUTO_VEC(const char *) lines = {};
	int err = 0;

	for (char *rest = source->text, *line; (line = strsep(&rest, "\n"));)
		vec_push(&lines, line + strspn(line, " \t"));
	for (self.origin.line = 1; self.origin.line <= lines.count && !err; self.origin.line++)
		err = list_devices(&self, lines.items[self.origin.line - 1]);
	for (self.origin.line = 1; self.origin.line <= lines.count && !err; self.origin.line++)
		err = read_links(&self, lines.items[self.origin.line - 1]);
	if (self.aggregators)
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%zu aggregation nodes, which are part of their switches",
			      self.aggregators);
	names_free(&self.guids);
	names_free(&self.labels);
	vec_free(&self.devices);
	vec_free(&self.label_uses);
	return err;
}
