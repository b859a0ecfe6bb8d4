// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the files, loads them, and hands each to the reader of its format. */
#include "user/fabric/import/import.h"

#include <libgen.h>
#include <sys/stat.h>

#include "user/fabric/import/formats.h"
#include "user/lib/input/folder.h"
#include "user/lib/input/yaml.h"

#define HEAD_BYTES (256U << 10)
#define MAX_FOREIGN_BYTES (256U << 20)
#define MAX_NATIVE_BYTES (2ULL << 30)
#define REMARKS_SHOWN 3
#define HEADERS_SHOWN 4
#define NO_BREAK_SPACE "\xc2\xa0"

struct file {
	struct input *input;
	VEC(char) text; /* as much as has been read, with a NUL after it */
	bool complete;
	const struct import_format *format; /* NULL if it is of none */
};

static void file_free(struct file *file)
{
	vec_free(&file->text);
	input_close(&file->input);
}

static int read_up_to(struct file *file, size_t size)
{
	while (!file->complete && file->text.count < size) {
		ssize_t len;

		vec_reserve(&file->text, file->text.count + HEAD_BYTES + 1);
		len = input_read(file->input, file->text.items + file->text.count, HEAD_BYTES);
		if (len < 0)
			return (int)len;
		file->text.count += len;
		file->text.items[file->text.count] = '\0';
		file->complete = !len;
	}
	return 0;
}

/* The head of a file tells its format, unless it is JSON whose telling keys come late. */
static int file_open(const char *path, struct file *file)
{
	int err = input_open_text(path, MAX_NATIVE_BYTES, &file->input);

	if (!err)
		err = read_up_to(file, HEAD_BYTES);
	if (err)
		return err;
	file->format = format_recognise(file->text.items);
	if (!file->format && !file->complete &&
	    file->text.items[strspn(file->text.items, " \t\r\n")] == '{') {
		err = read_up_to(file, MAX_FOREIGN_BYTES);
		if (err || !file->complete)
			return err;
		file->format = format_recognise(file->text.items);
	}
	if (!file->format && file->complete)
		file->format = format_of_broken(file->text.items);
	return 0;
}

/* Returns whether the quick scanner could read it. If not, libyaml does, and words any error. */
static bool read_simple(const char *path, struct topology **topology)
{
	AUTO_INPUT struct input *input = NULL;
	struct stat status;
	int err;

	/* Only a regular file can be read twice. */
	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	err = input_open_text(path, MAX_NATIVE_BYTES, &input);
	if (!err)
		err = topology_read_from(&(struct yaml_source){ .name = input_name(input),
								.rest = input,
								.simple = true },
					 topology);
	if (err)
		error_clear();
	return !err;
}

/* Our own files can be huge, so the rest of one is read as a stream. */
static int read_native(struct file *file, struct topology **topology)
{
	const struct yaml_source source = {
		.name = input_name(file->input),
		.text = file->text.items,
		.len = file->text.count,
		.rest = file->input,
	};

	return topology_read_from(&source, topology);
}

/* The file's name up to its first dot; or its folder's name, if that only tells the format. */
static const char *stem_of(const char *path, struct arena *arena)
{
	char *name = basename(arena_strdup(arena, path));

	name[strcspn(name, ".")] = '\0';
	if (strchr(path, '/') && is_one_of(name, WORDS("frr", "config_db", "lldp", "lldpctl",
						       "config", "running-config")))
		return basename(dirname(arena_strdup(arena, path)));
	return name;
}

/* Text from spreadsheets and web pages may end its lines in CR alone, and have no-break spaces. */
static void normalise_blanks(char *text)
{
	bool has_newline = strchr(text, '\n');
	char *to = text;

	for (; *text; text++) {
		if (!strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
			text += strlen(NO_BREAK_SPACE) - 1;
			*to++ = ' ';
		} else if (*text == '\r' && !has_newline) {
			*to++ = '\n';
		} else {
			*to++ = *text;
		}
	}
	*to = '\0';
}

static int read_foreign(struct survey *survey, struct file *file)
{
	struct source source = { .name = input_name(file->input) };
	int err = read_up_to(file, MAX_FOREIGN_BYTES);

	if (err)
		return err;
	if (!file->complete)
		return fail_input("%s is over the limit of 256 MiB", source.name);
	if (strlen(file->text.items) != file->text.count)
		return fail_input("%s has a NUL in it; save it as text", source.name);
	source.stem = stem_of(source.name, &survey->arena);
	source.text = file->text.items;
	if (!file->format->keys)
		normalise_blanks(source.text);
	return format_read(file->format, survey, source);
}

static int fail_unrecognised(const char *name)
{
	CLEANUP(arena_free) struct arena arena = {};
	const char *examples = "";

	/* The first headings of the four required columns belong together, and so on. */
	for (size_t i = 0; i < HEADERS_SHOWN; i++)
		examples = arena_printf(&arena, "%s%s\"%s,%s,%s,%s\"", examples, i ? " or " : "",
					cable_columns[0].headings[i], cable_columns[2].headings[i],
					cable_columns[1].headings[i], cable_columns[3].headings[i]);
	return fail_input(
		"%s is not a file that fabprobe can import; `fabprobe import --help` lists the kinds, and a table needs its header row, with columns such as %s",
		name, examples);
}

static int import_named(struct survey *survey, const char *path)
{
	CLEANUP(file_free) struct file file = {};
	int err = file_open(path, &file);

	if (err)
		return err;
	if (!file.format)
		return fail_unrecognised(input_name(file.input));
	if (file.format->read)
		return read_foreign(survey, &file);
	if (survey->native)
		return fail_input("%s and %s are both topologies of fabprobe's; give one",
				  survey->native->file, input_name(file.input));
	return read_native(&file, &survey->native);
}

/* Notes, scripts and templates quote configurations. Only ibnetdiscover's output is saved so. */
static bool only_quotes(const char *path, const struct import_format *format)
{
	const char *extension = strrchr(path, '.');

	return format->read != read_ibnetdiscover &&
	       is_one_of(extension, WORDS(".md", ".txt", ".rst", ".py", ".sh", ".html", ".j2"));
}

/* In a folder, an unrecognised file is passed over: a lab has its scripts and its pictures. */
static int import_found(struct survey *survey, const char *path)
{
	CLEANUP(file_free) struct file file = {};
	int err = file_open(path, &file);

	/* A picture may start like UTF-16, and a symbolic link may lead nowhere. */
	if (err && err != -EILSEQ && !access(path, F_OK))
		return err;
	error_clear();
	if (!file.format || only_quotes(path, file.format))
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s, which is no kind of file that is imported", path);
	else if (file.format->read)
		return read_foreign(survey, &file);
	else /* An earlier import's result may well lie beside its sources. */
		survey_remark(survey, REMARK_LEFT_OUT,
			      "%s, a topology of fabprobe's; name it too, to merge it", path);
	return 0;
}

static int visit_file(void *survey, const char *path, bool in_folder)
{
	return in_folder ? import_found(survey, path) : import_named(survey, path);
}

static void skip_entry(void *context, const char *path, const char *reason)
{
	struct survey *survey = context;

	survey_remark(survey, REMARK_LEFT_OUT, "%s, which is %s", path, reason);
}

static size_t survey_size(const struct survey *survey)
{
	return survey->facts.count + survey->cables.count + !!survey->native;
}

int import_path(struct survey *survey, const char *path)
{
	const struct folder_visitor visitor = { .file = visit_file,
						.skip = skip_entry,
						.context = survey };
	size_t before = survey_size(survey), left_out = survey->remarks[REMARK_LEFT_OUT].count;
	int err = folder_walk(path, &visitor);

	if (err || survey_size(survey) > before)
		return err;
	if (survey->remarks[REMARK_LEFT_OUT].count > left_out)
		return fail_input("%s has no node or link that fabprobe can import; left out: %s",
				  path, survey->remarks[REMARK_LEFT_OUT].items[left_out]);
	return fail_input("%s has no node or link that fabprobe can import", path);
}

void survey_print_remarks(const struct survey *survey, enum remark_kind kind, size_t most)
{
	static const char *const labels[REMARK_KINDS] = {
		[REMARK_CONFLICT] = "conflict",
		[REMARK_WARNING] = "warning",
		[REMARK_MISSING] = "missing",
		[REMARK_LEFT_OUT] = "left out",
	};
	size_t count = survey->remarks[kind].count;

	for (size_t i = 0; i < MIN(count, most); i++)
		notice("%s: %s", labels[kind], survey->remarks[kind].items[i]);
	if (count > most)
		notice("%s: and %s more; `fabprobe import --verbose` lists them all", labels[kind],
		       format_count(count - most).text);
}

static int finish_load(struct survey *survey, const char *name, struct topology **topology)
{
	AUTO_TOPOLOGY struct topology *built = NULL;
	int err = survey_build(survey, name, &built);

	if (err)
		return err;
	survey_print_remarks(survey, REMARK_CONFLICT, REMARKS_SHOWN);
	survey_print_remarks(survey, REMARK_WARNING, REMARKS_SHOWN);
	*topology = TAKE(built, NULL);
	return 0;
}

int topology_load(const char *path, struct topology **topology)
{
	CLEANUP(survey_free) struct survey survey = {};
	CLEANUP(file_free) struct file file = {};
	int err;

	if (is_folder(path)) {
		err = import_path(&survey, path);
		return err ? err : finish_load(&survey, path, topology);
	}
	err = file_open(path, &file);
	if (err)
		return err;
	/* A file of no format is likely a broken one of ours, whose reader finds the mistake. */
	if (!file.format || !file.format->read)
		return !file.complete && read_simple(path, topology) ? 0 :
								       read_native(&file, topology);
	err = read_foreign(&survey, &file);
	return err ? err : finish_load(&survey, input_name(file.input), topology);
}
