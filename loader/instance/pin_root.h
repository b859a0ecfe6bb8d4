/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The folder on a bpffs that holds one instance's pins, and is its lock. */
#pragma once

#include "loader/base/base.h"

/* Returns --pin-root if it was given, else $FABPROBE_PIN_ROOT, else the default. */
const char *pin_root_choose(const char *option);

/* Whether the path is on a BPF file system. */
bool is_bpffs(const char *path);

/*
 * Opens and locks the folder (LOCK_SH or LOCK_EX) and returns its descriptor. Without `create`, a
 * folder that is not there gives -ENOENT and records no error.
 */
int pin_root_lock(const char *path, int lock, bool create);
/* Locks a folder that is open. A long wait is announced, and ends with -EAGAIN after 20 s. */
int pin_root_flock(int fd, const char *path, int lock);

/* Unpins the programs that bpftool has left there. */
void pin_root_forget_programs(const char *path);
/* Unpins all of our maps and links. */
int pin_root_clear(const char *path);
/* Removes the folder and its parents, as far as they are empty and we made them. */
void pin_root_remove(const char *path);
