/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One reader for each kind of file. Each takes down cables and facts; formats.c chooses it. */
#pragma once

#include "user/fabric/import/survey.h"
#include "user/lib/input/csv_table.h"
#include "user/lib/input/words.h"

struct source {
	const char *name;
	const char *stem;      /* names the node that the file describes, if the file does not */
	char *text;	       /* which the reader may cut up */
	const struct doc *top; /* the parsed text, for a YAML or JSON format */
	const struct csv_column *columns; /* for a table */
};

int read_containerlab(struct survey *survey, const struct source *source);
int read_testbed(struct survey *survey, const struct source *source);
int read_sonic(struct survey *survey, const struct source *source);
int read_sflow_rt(struct survey *survey, const struct source *source);
int read_netbox(struct survey *survey, const struct source *source);
int read_lldp(struct survey *survey, const struct source *source);
int read_frr(struct survey *survey, const struct source *source);
int read_dot(struct survey *survey, const struct source *source);
int read_ibnetdiscover(struct survey *survey, const struct source *source);
int read_discovery(struct survey *survey, const struct source *source);
int read_netbox_address(struct survey *survey, const struct doc *object);

extern const struct csv_column address_columns[];
int read_address_table(struct survey *survey, const struct source *source);

extern const struct csv_column cable_columns[], device_columns[], netbox_device_columns[],
	front_port_columns[];
int read_cable_table(struct survey *survey, const struct source *source);
int read_front_port_table(struct survey *survey, const struct source *source);
int read_device_table(struct survey *survey, const struct source *source);

/*
 * Returns a copy of `text` with ${VAR}, ${VAR:=default} and ${VAR:-default} replaced, as
 * containerlab does. The caller frees it.
 */
char *expand_variables(const char *text);
