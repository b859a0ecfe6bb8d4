// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/program.h"

#include <bpf/bpf.h>
#include <stdarg.h>
#include <stdio.h>

#define OUR_PREFIX "fabprobe_"

int program_by_id(uint32_t id, struct program *program)
{
	AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(id);
	struct bpf_prog_info info = { .nr_map_ids = PROGRAM_MAX_MAPS,
				      .map_ids = (uintptr_t)program->map_ids };
	uint32_t info_len = sizeof(info);

	*program = (struct program){ .id = id };
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &info_len))
		return -errno;
	program->type = info.type;
	program->map_count = MIN(info.nr_map_ids, PROGRAM_MAX_MAPS);
	COPY_TEXT(program->name, info.name);
	return 0;
}

bool program_uses_map(const struct program *program, uint32_t map_id)
{
	for (size_t i = 0; i < program->map_count; i++)
		if (program->map_ids[i] == map_id)
			return true;
	return false;
}

bool program_is_fabprobes(const struct program *program)
{
	return !strncmp(program->name, OUR_PREFIX, strlen(OUR_PREFIX));
}

void text_list_add(char **list, const char *format, ...)
{
	AUTO_FREE char *earlier = *list;
	char item[256];
	va_list args;

	va_start(args, format);
	vsnprintf(item, sizeof(item), format, args);
	va_end(args);
	*list = earlier ? xasprintf("%s, %s", earlier, item) : xstrdup(item);
}

void program_list_add(char **list, const struct program *program)
{
	text_list_add(list, "%s (id %u)", program->name[0] ? program->name : "a program",
		      program->id);
}
