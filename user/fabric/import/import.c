// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the files, and tells their kinds apart by their contents. */
#include "user/fabric/import/import.h"

#include <libgen.h>
#include <regex.h>
#include <string.h>

#include "user/fabric/import/formats.h"
#include "user/lib/input/folder.h"
#include "user/lib/input/input.h"
#include "user/lib/input/yaml.h"

#define HEAD_BYTES (256U << 10)
#define MAX_FOREIGN_BYTES (256U << 20)
#define MAX_NATIVE_BYTES (2ULL << 30)
#define REMARKS_SHOWN 3

enum format {
	FORMAT_UNKNOWN,
	FORMAT_NATIVE,
	FORMAT_DOCUMENT, /* YAML or JSON of another tool */
	FORMAT_FRR,
	FORMAT_DOT,
	FORMAT_CSV,
	FORMAT_IBNETDISCOVER,
};

static bool has_line(const char *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB))
		abort();
	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static enum format format_of(const char *head)
{
	static const struct {
		enum format format;
		const char *pattern;
	} signs[] = {
		{ FORMAT_DOCUMENT, "^\"?topology\"? *:" },
		{ FORMAT_NATIVE, "^\\{? *\"?(version|block_bits)\"? *: *[0-9]" },
		{ FORMAT_DOCUMENT,
		  "\"(DEVICE_METADATA|PORT|SRV6_MY_SIDS|lldp|node1)\" *: *(\\{|\"|$)" },
		{ FORMAT_IBNETDISCOVER, "^(switchguid|caguid)=0x" },
		{ FORMAT_DOT, "^[ \t]*(strict[ \t]+)?(di)?graph([ \t{\"\r]|$)" },
		{ FORMAT_FRR,
		  "^[ \t]*(frr (version|defaults) |segment-routing[ \r]*$|router bgp [0-9]|hostname [^ ,;]+[ \r]*$)" },
		{ FORMAT_NATIVE, "^\\{? *\"?nodes\"? *:|^\\{.*\"endpoints\" *:" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (has_line(head, signs[i].pattern))
			return signs[i].format;
	return is_cable_table(head) ? FORMAT_CSV : FORMAT_UNKNOWN;
}

struct loaded {
	VEC(char) text;
	struct input *input;
	enum format format;
};

static void loaded_free(struct loaded *loaded)
{
	vec_free(&loaded->text);
	input_close(&loaded->input);
}

/* Returns 1 if there may be more. */
static int read_up_to(struct loaded *loaded, size_t size)
{
	ssize_t got = 1;

	while (got > 0 && loaded->text.count < size) {
		vec_reserve(&loaded->text, loaded->text.count + HEAD_BYTES + 1);
		got = input_read(loaded->input, loaded->text.items + loaded->text.count,
				 HEAD_BYTES);
		loaded->text.count += MAX(got, 0);
		loaded->text.items[loaded->text.count] = '\0';
	}
	return got < 0 ? (int)got : got > 0;
}

static int load_head(const char *path, struct loaded *loaded)
{
	int result = input_open_text(path, MAX_NATIVE_BYTES, &loaded->input);

	if (!result)
		result = read_up_to(loaded, HEAD_BYTES);
	if (result >= 0)
		loaded->format = format_of(loaded->text.items);
	return MIN(result, 0);
}

/* Our own files can be huge, so the rest of one is read as a stream. */
static int read_native(struct loaded *loaded, struct topology **topology)
{
	return topology_read_from(&(struct yaml_source){ input_name(loaded->input),
							 loaded->text.items, loaded->text.count,
							 loaded->input },
				  topology);
}

struct dispatch {
	struct survey *survey;
	const struct source *source;
	bool recognised;
};

static int read_document(void *context, const struct doc *top)
{
	struct dispatch *self = context;
	int (*read)(struct survey *, const struct source *, const struct doc *) = NULL;

	if (doc_find(doc_find(top, "topology"), "nodes"))
		read = read_containerlab;
	else if (doc_find(doc_find(top, "topology"), "VMs"))
		read = read_testbed;
	else if (doc_find(top, "DEVICE_METADATA") || doc_find(top, "PORT") ||
		 doc_find(top, "SRV6_MY_SIDS"))
		read = read_sonic;
	else if (doc_find(top, "lldp"))
		read = read_lldp;
	else if (doc_find(doc_first(doc_find(top, "links")), "node1"))
		read = read_sflow_rt;
	self->recognised = read;
	return read ? read(self->survey, self->source, top) : 0;
}

/* The file's name up to its first dot or, where that only says what kind of file it is, its
 * folder's. */
static const char *stem_of(const char *path, struct arena *arena)
{
	char *copy = arena_strdup(arena, path), *name = basename(arena_strdup(arena, path));

	name[strcspn(name, ".")] = '\0';
	if (strchr(path, '/') && has_line(name, "^(frr|config_db|lldp|lldpctl|config)$"))
		return basename(dirname(copy));
	return name;
}

/* Returns 1 if it is none of the kinds after all. */
static int read_foreign(struct survey *survey, struct loaded *loaded)
{
	struct source source = { input_name(loaded->input),
				 stem_of(input_name(loaded->input), &survey->arena) };
	struct dispatch dispatch = { survey, &source };
	AUTO_FREE char *expanded = NULL;
	int result = read_up_to(loaded, MAX_FOREIGN_BYTES);

	if (result)
		return result < 0 ? result :
				    fail_input("%s is over the limit of 256 MiB", source.name);
	source.text = loaded->text.items;
	if (strlen(source.text) != loaded->text.count)
		return fail_input("%s has a NUL in it; save it as text", source.name);
	if (loaded->format != FORMAT_DOCUMENT)
		return (loaded->format == FORMAT_FRR ? read_frr :
			loaded->format == FORMAT_DOT ? read_dot :
			loaded->format == FORMAT_CSV ? read_csv :
						       read_ibnetdiscover)(survey, &source);
	expanded = has_line(source.text, "^topology *:") ? expand_variables(source.text) : NULL;
	source.text = expanded ? expanded : source.text;
	result = yaml_read_from(
		&(struct yaml_source){ source.name, source.text, strlen(source.text) },
		&(struct yaml_schema){ .finish = read_document }, &dispatch);
	return result ? result : !dispatch.recognised;
}

static int fail_unrecognised(const char *name)
{
	return fail_input(
		"%s is not a file that fabprobe can import; `fabprobe import --help` lists the kinds, and a table needs its header row",
		name);
}

static int import_loaded(struct survey *survey, struct loaded *loaded)
{
	if (loaded->format == FORMAT_UNKNOWN)
		return 1;
	if (loaded->format != FORMAT_NATIVE)
		return read_foreign(survey, loaded);
	if (survey->native)
		return fail_input("%s and %s are both topologies of fabprobe's; give one",
				  survey->native->file, input_name(loaded->input));
	return read_native(loaded, &survey->native);
}

static void skip_entry(void *survey, const char *path, const char *reason)
{
	survey_remark((struct survey *)survey, REMARK_LEFT_OUT, "%s, which is %s", path, reason);
}

/* In a folder, an unrecognised file is passed over: a lab has its scripts and its pictures. */
static int import_file(void *context, const char *path, bool in_folder)
{
	CLEANUP(loaded_free) struct loaded loaded = {};
	struct survey *survey = context;
	int result = load_head(path, &loaded);

	if (in_folder && (result == -EILSEQ || (result < 0 && access(path, F_OK)))) {
		error_clear();
		result = 1;
	}
	if (!result && in_folder && loaded.format != FORMAT_IBNETDISCOVER &&
	    has_line(path, "\\.(md|txt|rst|py|sh|html|j2)$"))
		result = 1;
	/* An earlier import's result may well lie beside its sources. */
	if (!result && in_folder && loaded.format == FORMAT_NATIVE)
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s, a topology of fabprobe's; name it too, to merge it", path);
	else if (!result)
		result = import_loaded(survey, &loaded);
	if (result > 0 && in_folder)
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s, which is no kind of file that is imported", path);
	return result > 0 && !in_folder ? fail_unrecognised(input_name(loaded.input)) :
					  MIN(result, 0);
}

int import_path(struct survey *survey, const char *path)
{
	size_t before = survey->facts.count + survey->cables.count + !!survey->native;
	int err = folder_walk(path, &(struct folder_visitor){ .file = import_file,
							      .skip = skip_entry,
							      .context = survey });

	if (!err && survey->facts.count + survey->cables.count + !!survey->native == before)
		return fail_input("%s has no node or link that fabprobe can import", path);
	return err;
}

void survey_tell(const struct survey *survey, enum remark_kind kind, size_t most)
{
	static const char *const leads[REMARK_KINDS] = { "conflict", "warning", "missing",
							 "left out" };
	size_t count = survey->remarks[kind].count;

	for (size_t i = 0; i < MIN(count, most); i++)
		notice("%s: %s", leads[kind], survey->remarks[kind].items[i]);
	if (count > most)
		notice("%s: and %s more; `fabprobe import --verbose` lists them all", leads[kind],
		       format_count(count - most).text);
}

int topology_load(const char *path, struct topology **topology)
{
	CLEANUP(survey_free) struct survey survey = {};
	CLEANUP(loaded_free) struct loaded loaded = {};
	AUTO_TOPOLOGY struct topology *built = NULL;
	bool folder = is_folder(path);
	int result = folder ? import_path(&survey, path) : load_head(path, &loaded);

	/* Our own reader has the best words for a file that is nothing at all. */
	if (!result && !folder && loaded.format <= FORMAT_NATIVE)
		return read_native(&loaded, topology);
	if (!result && !folder)
		result = read_foreign(&survey, &loaded);
	if (result > 0)
		return fail_unrecognised(input_name(loaded.input));
	if (!result)
		result = survey_build(&survey, strcmp(path, "-") != 0 ? path : "stdin", &built);
	if (result)
		return result;
	survey_tell(&survey, REMARK_CONFLICT, REMARKS_SHOWN);
	survey_tell(&survey, REMARK_WARNING, REMARKS_SHOWN);
	*topology = TAKE(built, NULL);
	return 0;
}
