/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An attachment's settings and its own health. */
#pragma once

#include "loader/instance/instance.h"

/* These return EXIT_FINDINGS if probing is stalled anywhere, or an error. */
int status_write(const struct instance *instance);
int status_print(const struct instance *instance);
/* One line, for `attach`. */
void status_print_attached(const struct instance *instance);

size_t port_path_count(const struct instance *instance, const struct fp_port *port);
const char *send_result_name(enum fp_send_result result);
uint64_t attached_ms(const struct instance *instance);
