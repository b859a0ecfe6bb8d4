/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options by which `attach` and `replay` are told about sFlow and mirrors. */
#pragma once
#include "loader/instance/configure.h"
#include "user/cli/command.h"

extern const struct option collecting_options[];

/* Copies those options. The caller sets the senders, the speed and the topology's part. */
void collecting_read(struct collection *collection);
/* Reads the prefixes that were given to --`option`. */
int prefixes_read(const char *option, const texts_t *texts, struct fp_prefix *prefixes,
		  size_t room);
