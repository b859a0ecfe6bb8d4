// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/state_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "user/lib/file.h"
#include "user/lib/input/yaml.h"
#include "user/lib/output/json.h"

#define MEMORY_VERSION 1

static char *usual_folder(void)
{
	const char *own = getenv("FABPROBE_STATE_DIR"), *xdg = getenv("XDG_STATE_HOME"),
		   *home = getenv("HOME");

	if (own && own[0])
		return xstrdup(own);
	if (geteuid() && xdg && xdg[0])
		return xasprintf("%s/fabprobe", xdg);
	return geteuid() && home ? xasprintf("%s/.local/state/fabprobe", home) :
				   xstrdup("/var/lib/fabprobe");
}

/* Whether it worked shows when the file is opened. */
static char *usual_path(const char *format)
{
	AUTO_FREE char *folder = usual_folder();
	char *path = xasprintf("%s/%s.json", folder, format);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
	return path;
}

static int read_entry(void *memory, const struct doc *doc)
{
	struct recollection entry = {};
	const char *key = NULL;
	const struct field fields[] = {
		{ "key", FIELD_TEXT, &key, .required = true },
		{ "time_ms", FIELD_COUNT, &entry.time_ms, .required = true },
		{ "value", FIELD_NUMBER, &entry.value },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err)
		memory_put(memory, key, entry.time_ms, entry.value);
	return err;
}

static int read_top(void *context, const struct doc *top)
{
	const char *format = doc_text(top, "format"), *version = doc_text(top, "version");
	const struct memory *memory = context;

	if (!format || strcmp(format, memory->format) != 0 || !version ||
	    strcmp(version, "1") != 0 || !doc_find(top, "entries"))
		return doc_fail(
			top,
			"this is not a state file of format %s, version %d; name another with --state",
			memory->format, MEMORY_VERSION);
	return 0;
}

int memory_open(struct memory *memory, const char *path, const char *format)
{
	static const struct yaml_section entries = { "entries", DOC_LIST, read_entry };
	AUTO_FREE char *lock_path = NULL;
	struct stat status;

	*memory = (struct memory){ path ? xstrdup(path) : usual_path(format), format };
	/* Beside the file, which is replaced whenever it is saved. */
	lock_path = xasprintf("%s.lock", memory->path);
	memory->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (memory->lock < 0 || flock(memory->lock, LOCK_EX))
		return fail_system(-errno,
				   "cannot keep state in %s: %m; name another file with --state",
				   memory->path);
	if (stat(memory->path, &status) ? errno == ENOENT : !status.st_size)
		return 0;
	return yaml_read(memory->path, &(struct yaml_schema){ &entries, 1, read_top }, memory);
}

int memory_save(const struct memory *memory)
{
	CLEANUP(new_file_discard) struct new_file file = {};
	int err = new_file_open(&file, memory->path);
	struct json json;

	if (err)
		return err;
	json = json_begin(file.stream);
	json_text(&json, "format", memory->format);
	json_count(&json, "version", MEMORY_VERSION);
	json_list(&json, "entries");
	for (uint32_t id = 0; id < memory->entries.count; id++) {
		if (memory->entries.items[id].forgotten)
			continue;
		json_object(&json, NULL);
		json_text(&json, "key", names_text(&memory->keys, id));
		json_count(&json, "time_ms", memory->entries.items[id].time_ms);
		json_number(&json, "value", memory->entries.items[id].value);
		json_object_end(&json);
	}
	json_list_end(&json);
	json_end(&json);
	/* After a crash, an empty file would have every action taken again. */
	if (!fflush(file.stream))
		fsync(fileno(file.stream));
	return new_file_commit(&file);
}

void memory_close(struct memory *memory)
{
	if (memory->path)
		close_fd(&memory->lock);
	free(memory->path);
	names_free(&memory->keys);
	vec_free(&memory->entries);
}

/* Keys are kept as the file will spell them. */
struct recollection *memory_get(const struct memory *memory, const char *key)
{
	AUTO_FREE char *spelled = printable(key);
	uint32_t id = names_find(&memory->keys, spelled, strlen(spelled));

	return id == NONE || memory->entries.items[id].forgotten ? NULL :
								   &memory->entries.items[id];
}

struct recollection *memory_put(struct memory *memory, const char *key, uint64_t time_ms,
				double value)
{
	AUTO_FREE char *spelled = printable(key);
	uint32_t id = names_add(&memory->keys, spelled, strlen(spelled));

	if (id == memory->entries.count)
		vec_push(&memory->entries, {});
	memory->entries.items[id] = (struct recollection){ time_ms, value };
	return &memory->entries.items[id];
}

void memory_forget_before(struct memory *memory, uint64_t time_ms)
{
	vec_for_each(entry, &memory->entries)
		entry->forgotten |= entry->time_ms < time_ms;
}
