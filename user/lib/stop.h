/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Ctrl-C as a request: for commands that must finish a file or clean up before they go. */
#pragma once

#include <stdbool.h>

/* From now on SIGINT, SIGTERM and SIGHUP only interrupt waits and set a flag. */
void stop_catch(void);
bool stop_requested(void);
/* Dies of the signal that was caught, if any, so that a calling shell stops too. */
void stop_obey(void);
/* Undoes the last stop_catch(), and then obeys. */
void stop_release(void);
