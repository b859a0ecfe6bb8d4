// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/metric_names.h"

#include <string.h>

const struct path_counter path_counters[] = {
#define X(name, meaning)                                                                       \
	{ "fabprobe_path_" #name "_total", meaning, offsetof(struct path_totals, counts.name), \
	  offsetof(struct probe_counts, name) > offsetof(struct probe_counts, lost) },
	PROBE_COUNTS(X)
#undef X
		{ "fabprobe_path_excused_total",
		  "Lost probes that proved late, or lost by the node itself; subtract them.",
		  offsetof(struct path_totals, excused), true },
	{},
};

const char *route_to_label(const struct snapshot_path *path, struct arena *arena)
{
	size_t room = 1;
	char *label, *end;

	for (size_t hop = 0; hop < path->route_len; hop++)
		room += path->route[hop] ? 3 * strlen(path->route[hop]) + 1 : 2;
	label = end = arena_alloc(arena, room);
	for (size_t hop = 0; hop < path->route_len; hop++) {
		if (hop)
			*end++ = ' ';
		for (const char *at = path->route[hop] ? path->route[hop] : "?"; *at; at++)
			if (*at == ' ' || *at == '%')
				end = stpcpy(end, *at == ' ' ? "%20" : "%25");
			else
				*end++ = *at;
	}
	return label;
}

static const char *unescape(char *name)
{
	char *end = name;

	for (const char *at = name; *at; at++)
		if (!strncmp(at, "%20", 3) || !strncmp(at, "%25", 3)) {
			at += 2;
			*end++ = *at == '0' ? ' ' : '%';
		} else {
			*end++ = *at;
		}
	*end = '\0';
	return name;
}

bool route_from_label(const char *label, struct arena *arena, struct snapshot_path *path)
{
	const char *route[SNAPSHOT_MAX_ROUTE];
	bool complete = true;
	size_t len = 0;

	for (char *rest = arena_strdup(arena, label), *word; (word = strsep(&rest, " "));) {
		bool unknown = !strcmp(word, "?");

		if (len == SNAPSHOT_MAX_ROUTE || !(unknown || is_port_name(word)))
			return false;
		route[len++] = unknown ? NULL : unescape(word);
		complete &= !unknown;
	}
	path->route = memcpy(arena_alloc(arena, sizeof(*route) * len), route, sizeof(*route) * len);
	path->route_len = len;
	return len >= 2 && !(complete && len % 2);
}
