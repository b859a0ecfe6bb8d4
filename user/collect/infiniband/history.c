// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keys are a word, the port's GUID, and:
 *   manager GUID        when it was last seen; the value is its priority
 *   master GUID         when it was last seen as the port's master
 *   change GUID TIME    when that master was first seen replaced
 *   init                when the port was first seen in INIT, if it has been ever since
 */
#include "user/collect/infiniband/history.h"

#include <inttypes.h>
#include <string.h>

struct historian {
	struct state_file *state_file;
	struct ib_port *port;
	uint64_t now_ms;
	struct arena *arena;
};

static const char *key_of(const struct historian *self, const char *word, uint64_t guid)
{
	return arena_printf(self->arena, "%s %s %s", word, format_guid(self->port->guid).text,
			    guid ? format_guid(guid).text : "");
}

/* The next of the port's entries of that kind from `*id` on, with the GUID in its key; or NULL. */
static struct state_entry *next_entry(const struct historian *self, const char *word, uint32_t *id,
				      uint64_t *guid)
{
	const char *start = key_of(self, word, 0);

	while (*id < self->state_file->entries.count) {
		const char *key = names_text(&self->state_file->keys, *id);
		struct state_entry *entry = &self->state_file->entries.items[(*id)++];

		if (!entry->removed && !strncmp(key, start, strlen(start))) {
			*guid = strtoull(key + strlen(start), NULL, 16);
			return entry;
		}
	}
	return NULL;
}

/* Managers that have gone still name the fabric, unless all of its managers are new. */
static void recall_managers(const struct historian *self)
{
	struct ib_port *port = self->port;
	bool same_fabric = !port->manager_count;
	struct state_entry *entry;
	uint64_t guid;

	for (uint32_t id = 0; next_entry(self, "manager", &id, &guid);)
		same_fabric |= !!ib_port_manager(port, guid);
	for (size_t i = 0; i < port->manager_count; i++)
		state_file_put(self->state_file, key_of(self, "manager", port->managers[i].guid),
			       self->now_ms, (double)port->managers[i].priority);
	for (uint32_t id = 0; (entry = next_entry(self, "manager", &id, &guid));) {
		if (same_fabric)
			ib_port_add_manager(port,
					    (struct ib_manager){ guid, 0,
								 (uint64_t)MIN(entry->value, 15),
								 IB_ROLE_GONE },
					    self->arena);
		else
			entry->removed = !ib_port_manager(port, guid);
	}
}

static void note_master(const struct historian *self)
{
	struct state_entry *entry;
	uint64_t guid;

	for (uint32_t id = 0; (entry = next_entry(self, "master", &id, &guid));) {
		entry->removed = true;
		if (guid != self->port->master)
			state_file_put(self->state_file,
				       arena_printf(self->arena, "%s %" PRIu64,
						    key_of(self, "change", guid), self->now_ms),
				       self->now_ms, 0);
	}
	state_file_put(self->state_file, key_of(self, "master", self->port->master), self->now_ms,
		       0);
}

static void recall_changes(const struct historian *self)
{
	struct ib_port *port = self->port;
	const struct state_entry *entry;
	uint64_t guid;

	for (uint32_t id = 0; (entry = next_entry(self, "change", &id, &guid));) {
		port->changes++;
		if (entry->time_ms < port->change_ms)
			continue;
		port->change_ms = entry->time_ms;
		port->previous_master = guid;
	}
}

static void note_init(const struct historian *self)
{
	const char *key = key_of(self, "init", 0);
	struct state_entry *entry = state_file_get(self->state_file, key);
	/* Held within the day, so that it outlives the entries that expire. */
	uint64_t earliest_ms = self->now_ms - MIN(self->now_ms, IB_HISTORY_MS);

	if (self->port->state == IB_STATE_INIT) {
		self->port->init_since_ms = entry ? MAX(entry->time_ms, earliest_ms) : self->now_ms;
		state_file_put(self->state_file, key, self->port->init_since_ms, 0);
	} else if (entry) {
		entry->removed = true;
	}
}

void ib_history_apply(struct state_file *state_file, uint64_t now_ms, struct arena *arena,
		      ib_ports_t *ports)
{
	vec_for_each(port, ports)
		note_init(&(struct historian){ state_file, port, now_ms, arena });
	state_file_expire_before(state_file, now_ms - MIN(now_ms, IB_HISTORY_MS));
	vec_for_each(port, ports) {
		struct historian self = { state_file, port, now_ms, arena };

		if (port->answer == IB_NOT_ASKED)
			continue;
		recall_managers(&self);
		if (port->master)
			note_master(&self);
		recall_changes(&self);
	}
}
