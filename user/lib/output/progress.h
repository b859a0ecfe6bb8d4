/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One line on stderr that tells how far long work has come. Only a terminal gets it. */
#pragma once

#include "loader/base/base.h"

/* Turns it on if stderr is a terminal that can redraw a line. Call before anything is printed. */
void progress_allow(void);
bool progress_is_visible(void);

/* These go round the work, and nest. The outermost end erases the line. */
void progress_begin(void);
void progress_end(void);

/* Draws the line, unless the work began under half a second ago: quick commands stay silent. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
/* For inner loops: whether the line is old enough to be drawn again. */
bool progress_is_due(void);
