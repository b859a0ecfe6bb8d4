/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One reader for each kind of file. `stem` names the node that a file is of, should it not say. */
#pragma once

#include "user/fabric/import/survey.h"

struct source {
	const char *name;
	const char *stem;
	char *text; /* which a reader may cut up */
};

int read_containerlab(struct survey *survey, const struct source *source, const struct doc *top);
int read_testbed(struct survey *survey, const struct source *source, const struct doc *top);
int read_sonic(struct survey *survey, const struct source *source, const struct doc *top);
int read_sflow_rt(struct survey *survey, const struct source *source, const struct doc *top);
int read_lldp(struct survey *survey, const struct source *source, const struct doc *top);

int read_frr(struct survey *survey, const struct source *source);
int read_dot(struct survey *survey, const struct source *source);
int read_csv(struct survey *survey, const struct source *source);
int read_ibnetdiscover(struct survey *survey, const struct source *source);

/* Whether one of the text's first lines is the header of a table of cables or devices. */
bool is_cable_table(const char *text);
/* With ${VAR}, ${VAR:=default} and ${VAR:-default} replaced, as containerlab does. The caller frees
 * it. */
char *expand_variables(const char *text);

#define MAX_WORDS 32

/* Cuts a line into its first words, and ends them with NULL. Returns how many there are. */
size_t split_words(char *line, char *words[MAX_WORDS + 1]);
/* The word after `key`, or NULL. */
const char *word_after(char *const *words, const char *key);
