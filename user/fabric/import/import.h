/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Topologies from whatever files operators have. */
#pragma once

#include "user/fabric/import/survey.h"

/* Adds a file, of any kind that is recognised, or all such files in a folder. */
int import_path(struct survey *survey, const char *path);
/* Loads what `-t` takes: our own format, or any other. Conflicts and warnings go to stderr. */
int topology_load(const char *path, struct topology **topology);
/* Prints at most `most` remarks of a kind on stderr, and how many others there are. */
void survey_print_remarks(const struct survey *survey, enum remark_kind kind, size_t most);
