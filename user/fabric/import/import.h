/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Topologies from whatever files operators have. */
#pragma once

#include "user/fabric/import/survey.h"

/* Adds a file, of any kind that is recognised, or all such files in a folder. */
int import_path(struct survey *survey, const char *path);
/* What `-t` takes: our own format, or any of the others. Conflicts and warnings go to stderr. */
int topology_load(const char *path, struct topology **topology);
/* The first few remarks of a kind, on stderr. */
void survey_tell(const struct survey *survey, enum remark_kind kind, size_t most);
