// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The output of ibnetdiscover. Each device heads a list of its ports:
 *
 *	Switch	65 "S-2c5e"	# "MF0;leaf1:MQM9701/U1" enhanced port 0 lid 73
 *	[1]	"H-e09d"[1](e09d)	# "gpu1 mlx5_5" lid 647 4xNDR
 */
#include <string.h>

#include "user/fabric/import/readers.h"

struct device {
	const char *node;
	const char *adapter; /* its name on the host; NULL for a switch, or an adapter that is a
				node by itself */
	uint32_t label;	     /* the number of its name */
	bool aggregator;     /* a switch's own, for SHARP */
};

struct reader {
	struct survey *survey;
	struct names guids, labels;
	VEC(struct device) devices;
	VEC(uint32_t) label_uses;
	struct origin origin;
	size_t aggregators;
};

/* What stands between the first two quotes from `text` on, or NULL. */
static char *quoted(struct arena *arena, const char *text)
{
	const char *open = text ? strchr(text, '"') : NULL,
		   *close = open ? strchr(open + 1, '"') : NULL;

	return close ? arena_text(arena, open + 1, close - open - 1) : NULL;
}

static bool is_switch(const char *line)
{
	return !strncasecmp(line, "Switch", 6) && strchr(" \t", line[6]);
}

static bool is_device(const char *line)
{
	return is_switch(line) || (!strncasecmp(line, "Ca", 2) && strchr(" \t", line[2]));
}

/* "MF0;name:model" for a switch, and "host adapter" for an adapter, once somebody has named them.
 */
static struct device device_described(char *description, bool of_switch)
{
	struct device device = { .aggregator = strcasestr(description, "Aggregation Node") };
	char *words[MAX_WORDS + 1];

	if (of_switch) {
		device.node = description =
			strchr(description, ';') ? strchr(description, ';') + 1 : description;
		description[strcspn(description, ":")] = '\0';
	} else if (split_words(description, words) == 2 && strncmp(words[0], "localhost", 9) != 0) {
		device.node = words[0];
		device.adapter = words[1];
	}
	return device;
}

static int add_device(struct reader *self, const char *line)
{
	struct arena *arena = &self->survey->arena;
	char *guid = quoted(arena, line), *description = quoted(arena, strchr(line, '#'));
	struct device device = {};
	const char *label;

	if (!guid)
		return origin_fail(self->origin, "a device has no GUID in quotes");
	if (names_add(&self->guids, guid, strlen(guid)) < self->devices.count)
		return 0;
	if (description)
		device = device_described(description, is_switch(line));
	label = arena_printf(arena, "%s %s", device.node ? device.node : "",
			     device.adapter ? device.adapter : "");
	device.label = names_add(&self->labels, label, strlen(label));
	if (device.label == self->label_uses.count)
		vec_push(&self->label_uses, 0);
	self->label_uses.items[device.label]++;
	vec_push(&self->devices, device);
	return 0;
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

static int add_port(struct reader *self, uint32_t id, const char *line)
{
	const char *guid = quoted(&self->survey->arena, line),
		   *far_port = guid ? strchr(strchr(line, '"'), '[') : NULL;
	uint32_t far = guid ? names_find(&self->guids, guid, strlen(guid)) : NONE;

	if (id == NONE || !far_port)
		return origin_fail(self->origin, "a port has no device above it, or no far end");
	if (far == NONE)
		return origin_fail(self->origin,
				   "%s is not listed as a device; is the file cut short?", guid);
	if (self->devices.items[id].aggregator || self->devices.items[far].aggregator) {
		self->aggregators += self->devices.items[far].aggregator;
		return 0;
	}
	return survey_cable(self->survey,
			    (struct cable){ { end_at(self, id, strtoul(line + 1, NULL, 10)),
					      end_at(self, far, strtoul(far_port + 1, NULL, 10)) },
					    speed_in(line),
					    self->origin });
}

static int read_line(struct reader *self, const char *line, uint32_t *id)
{
	const char *guid;

	if (line[0] == '[')
		return add_port(self, *id, line);
	if (!is_device(line))
		return 0;
	guid = quoted(&self->survey->arena, line);
	*id = names_find(&self->guids, guid, strlen(guid));
	if (*id >= self->devices.count || self->devices.items[*id].aggregator)
		return 0;
	return survey_fact(self->survey, (struct fact){ is_switch(line) ? FACT_SWITCH : FACT_NODE,
							end_at(self, *id, 1).node,
							.text = is_switch(line) ? NULL : "host",
							.origin = self->origin });
}

int read_ibnetdiscover(struct survey *survey, const struct source *source)
{
	struct reader self = { survey, .origin.file = source->name };
	AUTO_VEC(const char *) lines = {};
	uint32_t id = NONE;
	int err = 0;

	for (char *rest = source->text, *line; (line = strsep(&rest, "\n"));)
		vec_push(&lines, line + strspn(line, " \t"));
	for (int pass = 0; pass < 2; pass++)
		for (self.origin.line = 1; self.origin.line <= lines.count && !err;
		     self.origin.line++) {
			const char *line = lines.items[self.origin.line - 1];

			err = pass	      ? read_line(&self, line, &id) :
			      is_device(line) ? add_device(&self, line) :
						0;
		}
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
