// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/state_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "user/lib/file.h"
#include "user/lib/input/yaml.h"
#include "user/lib/output/json.h"

#define STATE_FILE_VERSION 1

static char *default_folder(void)
{
	const char *own = getenv("FABPROBE_STATE_DIR"), *xdg = getenv("XDG_STATE_HOME"),
		   *home = getenv("HOME");

	if (own && own[0])
		return xstrdup(own);
	if (geteuid() && xdg && xdg[0])
		return xasprintf("%s/fabprobe", xdg);
	if (geteuid() && home)
		return xasprintf("%s/.local/state/fabprobe", home);
	return xstrdup("/var/lib/fabprobe");
}

char *state_path(const char *name)
{
	AUTO_FREE char *folder = default_folder();

	return xasprintf("%s/%s", folder, name);
}

void state_make_folders(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0755);
	}
}

static int read_entry(void *state, const struct doc *doc)
{
	struct state_entry entry = {};
	const char *key = NULL;
	const struct field fields[] = {
		{ "key", FIELD_TEXT, &key, .required = true },
		{ "time_ms", FIELD_COUNT, &entry.time_ms, .required = true },
		{ "value", FIELD_NUMBER, &entry.value },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err)
		state_file_put(state, key, entry.time_ms, entry.value);
	return err;
}

static int read_top(void *context, const struct doc *top)
{
	const char *format = doc_text(top, "format"), *version = doc_text(top, "version");
	const struct state_file *state = context;

	if (!format || strcmp(format, state->format) != 0 || !version ||
	    strcmp(version, "1") != 0 || !doc_find(top, "entries"))
		return doc_fail(
			top,
			"this is not a state file of format %s, version %d; name another with --state",
			state->format, STATE_FILE_VERSION);
	return 0;
}

int state_file_open(struct state_file *state, const char *path, const char *format)
{
	static const struct yaml_section entries = { "entries", DOC_LIST, read_entry };
	AUTO_FREE char *name = xasprintf("%s.json", format);
	AUTO_FREE char *lock_path = NULL;
	struct stat status;

	*state = (struct state_file){
		.path = path ? xstrdup(path) : state_path(name),
		.format = format,
		.lock = -1,
	};
	if (!path)
		state_make_folders(state->path);
	/* Saving to a pipe or a socket would wait for a reader. */
	if (!stat(state->path, &status) && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode))
		return fail_input("%s is not a regular file; name another with --state",
				  state->path);
	/* The lock is a file of its own, since saving replaces the state file. */
	lock_path = xasprintf("%s.lock", state->path);
	state->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (state->lock < 0 || flock(state->lock, LOCK_EX))
		return fail_system(-errno,
				   "cannot keep state in %s: %m; name another file with --state",
				   state->path);
	if (stat(state->path, &status) ? errno == ENOENT : !status.st_size)
		return 0;
	return yaml_read(state->path, &(struct yaml_schema){ &entries, 1, read_top }, state);
}

int state_file_save(const struct state_file *state)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, state->path);
	struct json json;

	if (err)
		return err;
	json = json_begin(file.stream);
	json_text(&json, "format", state->format);
	json_count(&json, "version", STATE_FILE_VERSION);
	json_list(&json, "entries");
	for (uint32_t id = 0; id < state->entries.count; id++) {
		if (state->entries.items[id].removed)
			continue;
		json_object(&json, NULL);
		json_text(&json, "key", names_text(&state->keys, id));
		json_count(&json, "time_ms", state->entries.items[id].time_ms);
		json_number(&json, "value", state->entries.items[id].value);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
	/* After a crash, an empty file would have every action taken again. */
	if (!fflush(file.stream))
		fsync(fileno(file.stream));
	return new_file_commit(&file);
}

void state_file_close(struct state_file *state)
{
	if (state->path)
		close_fd(&state->lock);
	free(state->path);
	names_free(&state->keys);
	vec_free(&state->entries);
}

/* Keys are kept as the file will spell them. */
struct state_entry *state_file_get(const struct state_file *state, const char *key)
{
	AUTO_FREE char *spelled = printable(key);
	uint32_t id = names_find(&state->keys, spelled, strlen(spelled));

	return id == NONE || state->entries.items[id].removed ? NULL : &state->entries.items[id];
}

struct state_entry *state_file_put(struct state_file *state, const char *key, uint64_t time_ms,
				   double value)
{
	AUTO_FREE char *spelled = printable(key);
	uint32_t id = names_add(&state->keys, spelled, strlen(spelled));

	if (id == state->entries.count)
		vec_push(&state->entries, {});
	state->entries.items[id] = (struct state_entry){ .time_ms = time_ms, .value = value };
	return &state->entries.items[id];
}

void state_file_expire_before(struct state_file *state, uint64_t time_ms)
{
	vec_for_each(entry, &state->entries)
		entry->removed |= entry->time_ms < time_ms;
}
