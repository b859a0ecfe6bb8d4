/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* BPF programs that are loaded in the kernel, by id. Looking at one takes CAP_SYS_ADMIN. */
#pragma once

#include "loader/base/base.h"

#define PROGRAM_MAX_MAPS 64

struct program {
	uint32_t id;
	uint32_t type; /* enum bpf_prog_type */
	char name[16];
	uint32_t map_ids[PROGRAM_MAX_MAPS];
	size_t map_count;
};

/* Records no error. */
int program_by_id(uint32_t id, struct program *program);
bool program_uses_map(const struct program *program, uint32_t map_id);
/* Whether it belongs to any instance of fabprobe. Those pass each other's probes on. */
bool program_is_fabprobes(const struct program *program);
/* Adds "NAME (id N)" to a list, which starts as NULL and which the caller frees. */
void program_list_add(char **list, const struct program *program);
/* Adds any text to such a list. */
void text_list_add(char **list, const char *format, ...) PRINTF_LIKE(2, 3);
