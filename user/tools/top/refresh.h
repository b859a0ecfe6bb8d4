/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Collects and analyses what `top` shows next. */
#pragma once

#include "user/render/top/frame.h"

/* Replaces `*frame`, which is NULL at first, with a new one. On failure it is untouched. */
int frame_refresh(const char *pin_root, uint64_t window_ns, struct frame **frame);
void frame_free(struct frame **frame);
#define AUTO_FRAME CLEANUP(frame_free)
