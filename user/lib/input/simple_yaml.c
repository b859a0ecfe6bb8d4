// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/simple_yaml.h"

#include <string.h>

#include "user/lib/vec.h"

#define MAX_LINE_BYTES (1U << 20)
/* libyaml refuses a key of over 1,024 characters. */
#define MAX_SCALAR_BYTES 1000
#define MAX_FLOW_DEPTH 16
#define ENTRY_INDENT 2

struct token {
	yaml_event_type_t type;
	bool quoted;
	char *text; /* in the line, and not yet ended with a NUL */
	size_t len;
};

/* What the next token of a value in flow style may be. */
enum expected {
	EXPECT_VALUE,
	EXPECT_FIRST, /* a collection's first entry, or its end */
	EXPECT_ENTRY,
	EXPECT_COMMA, /* or the collection's end */
	EXPECT_NOTHING,
};

enum section {
	SECTION_NONE,
	SECTION_EMPTY, /* its key has come, and no entry yet */
	SECTION_MAPPING,
	SECTION_SEQUENCE,
};

struct simple_yaml {
	struct input *input;
	size_t line;
	char *at;
	VEC(struct token) tokens; /* of the present line */
	size_t given;
	bool begun, ended;
	enum section section;
	enum expected expected;
	char closers[MAX_FLOW_DEPTH];
	size_t depth;
};

static void add(struct simple_yaml *self, yaml_event_type_t type)
{
	vec_push(&self->tokens, { .type = type });
}

static bool is_alphanumeric(char byte)
{
	return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9');
}

static bool is_visible(char byte)
{
	return byte >= ' ' && byte <= '~';
}

static bool take_scalar(struct simple_yaml *self)
{
	bool quoted = *self->at == '"';
	char *text = self->at + quoted, *end = text;

	if (quoted) {
		while (is_visible(*end) && *end != '"' && *end != '\\')
			end++;
	} else {
		while (is_alphanumeric(*end) || *end == '_' || *end == '-' || *end == '.' ||
		       *end == '/')
			end++;
	}
	if ((quoted ? *end != '"' : !is_alphanumeric(*text)) || end - text > MAX_SCALAR_BYTES)
		return false;
	vec_push(&self->tokens,
		 { .type = YAML_SCALAR_EVENT, .quoted = quoted, .text = text, .len = end - text });
	self->at = end + quoted;
	return true;
}

static bool take_key(struct simple_yaml *self)
{
	if (!take_scalar(self) || *self->at != ':' || (self->at[1] && self->at[1] != ' '))
		return false;
	self->at++;
	self->expected = EXPECT_VALUE;
	return true;
}

static void end_value(struct simple_yaml *self)
{
	self->expected = self->depth ? EXPECT_COMMA : EXPECT_NOTHING;
}

static bool take_value(struct simple_yaml *self)
{
	bool is_mapping = *self->at == '{';

	if (!is_mapping && *self->at != '[') {
		end_value(self);
		return take_scalar(self);
	}
	if (self->depth == MAX_FLOW_DEPTH)
		return false;
	add(self, is_mapping ? YAML_MAPPING_START_EVENT : YAML_SEQUENCE_START_EVENT);
	self->closers[self->depth++] = is_mapping ? '}' : ']';
	self->expected = EXPECT_FIRST;
	self->at++;
	return true;
}

static bool take_token(struct simple_yaml *self)
{
	char closer;

	if (self->expected == EXPECT_VALUE)
		return take_value(self);
	if (self->expected == EXPECT_NOTHING)
		return false;
	closer = self->closers[self->depth - 1];
	if (*self->at == closer && self->expected != EXPECT_ENTRY) {
		add(self, closer == '}' ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT);
		self->depth--;
		self->at++;
		end_value(self);
		return true;
	}
	if (self->expected == EXPECT_COMMA) {
		self->expected = EXPECT_ENTRY;
		return *self->at++ == ',';
	}
	return closer == '}' ? take_key(self) : take_value(self);
}

static bool take_rest_of_line(struct simple_yaml *self)
{
	while (*self->at)
		if (*self->at == ' ')
			self->at++;
		else if (!take_token(self))
			return false;
	return self->expected != EXPECT_VALUE;
}

static bool end_section(struct simple_yaml *self)
{
	enum section section = TAKE(self->section, SECTION_NONE);

	if (section == SECTION_MAPPING)
		add(self, YAML_MAPPING_END_EVENT);
	if (section == SECTION_SEQUENCE)
		add(self, YAML_SEQUENCE_END_EVENT);
	return section != SECTION_EMPTY;
}

static bool take_top_line(struct simple_yaml *self)
{
	if (!TAKE(self->begun, true))
		add(self, YAML_MAPPING_START_EVENT);
	if (!end_section(self) || !take_key(self))
		return false;
	if (*self->at)
		return take_rest_of_line(self);
	self->section = SECTION_EMPTY;
	return true;
}

static bool take_entry_line(struct simple_yaml *self)
{
	enum section kind = strncmp(self->at, "- ", 2) != 0 ? SECTION_MAPPING : SECTION_SEQUENCE;

	if (self->section == SECTION_EMPTY) {
		self->section = kind;
		add(self,
		    kind == SECTION_MAPPING ? YAML_MAPPING_START_EVENT : YAML_SEQUENCE_START_EVENT);
	}
	if (self->section != kind)
		return false;
	if (kind == SECTION_MAPPING)
		return take_key(self) && take_rest_of_line(self);
	self->at++;
	self->expected = EXPECT_VALUE;
	return take_rest_of_line(self);
}

static bool is_comment(const char *text)
{
	const char *end = text;

	while (is_visible(*end))
		end++;
	return *text == '#' && !*end;
}

static bool take_line(struct simple_yaml *self, char *line)
{
	size_t indent = strspn(line, " ");

	self->at = line + indent;
	if (self->depth)
		return indent > ENTRY_INDENT && take_rest_of_line(self);
	if (!*self->at || is_comment(self->at))
		return true;
	if (!indent)
		return take_top_line(self);
	return indent == ENTRY_INDENT && take_entry_line(self);
}

static bool take_end(struct simple_yaml *self)
{
	if (!self->begun || self->depth || TAKE(self->ended, true) || !end_section(self))
		return false;
	add(self, YAML_MAPPING_END_EVENT);
	add(self, YAML_STREAM_END_EVENT);
	return true;
}

static bool refill(struct simple_yaml *self)
{
	self->tokens.count = self->given = 0;
	while (!self->tokens.count) {
		size_t len;
		char *line;
		int more = input_line(self->input, MAX_LINE_BYTES, &line, &len);

		self->line++;
		if (more <= 0)
			return !more && take_end(self);
		if (strlen(line) != len || !take_line(self, line))
			return false;
	}
	return true;
}

bool simple_yaml_next(struct simple_yaml *self, yaml_event_t *event)
{
	const struct token *token;

	if (self->given == self->tokens.count && !refill(self))
		return false;
	token = &self->tokens.items[self->given++];
	*event = (yaml_event_t){ .type = token->type, .start_mark.line = self->line - 1 };
	if (token->type != YAML_SCALAR_EVENT)
		return true;
	/* The whole line has been scanned, so the byte after the scalar is no longer needed. */
	token->text[token->len] = '\0';
	event->data.scalar.value = (yaml_char_t *)token->text;
	event->data.scalar.length = token->len;
	event->data.scalar.style =
		token->quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
	return true;
}

struct simple_yaml *simple_yaml_new(struct input *input)
{
	struct simple_yaml *self = xcalloc(1, sizeof(*self));

	self->input = input;
	return self;
}

void simple_yaml_free(struct simple_yaml **scanner)
{
	if (*scanner)
		vec_free(&(*scanner)->tokens);
	free(TAKE(*scanner, NULL));
}
