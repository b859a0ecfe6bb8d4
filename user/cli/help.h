/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `--help` prints. */
#pragma once

#include "user/cli/command.h"

/* `path` is how the command is invoked, as in "fabprobe lab up". */
void help_print(const struct command *command, const char *path);
/* What follows the path in a synopsis. The caller frees it. */
char *help_arguments(const struct command *command);
