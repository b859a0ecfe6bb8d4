/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The head and the style sheet that all our pages share. */
#pragma once

#include "user/render/html/markup.h"

/*
 * Writes everything up to the body's first element. The page may run no script and fetch nothing.
 */
void markup_begin_page(struct markup *to, const char *title);
