/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The folder on a bpffs that holds one instance's pins, and is its lock. */
#pragma once

#include "loader/base/base.h"

/* --pin-root if given, else $FABPROBE_PIN_ROOT, else the default. */
const char *pin_root_choose(const char *option);

bool is_bpffs(const char *path);

/*
 * Opens and locks the folder (LOCK_SH or LOCK_EX) and returns its descriptor. Without `create`, a
 * folder that is not there gives -ENOENT and records no error.
 */
int pin_root_lock(const char *path, int lock, bool create);

/* Unpins the programs that bpftool has left there. */
void pin_root_forget_programs(const char *path);
/* Unpins every map of ours. */
int pin_root_clear(const char *path);
/* Removes the folder and its parents, as far as they are empty and we made them. */
void pin_root_remove(const char *path);
