// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A line reads "[TIME] HOST:PID:TID [GPU] FILE:LINE NCCL WARN TEXT". Between NCCL 2.3 and 2.29 the
 * text of a failed completion has had seven forms, which the patterns here cover together.
 */
#include "user/collect/nccl_log.h"

#include <regex.h>

#include "loader/base/clock.h"
#include "user/lib/input/input.h"
#include "user/lib/moment.h"

#define MAX_LOG_BYTES (64ULL << 30)
#define MAX_LINE_BYTES (64 << 20)

enum part {
	PART_HOST,
	PART_TIME,
	PART_STATUS,
	PART_REMOTE_GID,
	PART_SOCKET,
	PARTS,
};

/* The last group of each pattern is its value. */
static const char *const patterns[PARTS] = {
	[PART_HOST] = "([[:alnum:]][[:alnum:]._-]*):[0-9]+:[0-9]+ \\[[0-9]+\\] ",
	[PART_TIME] = "([0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2})",
	[PART_STATUS] = "Got completion .*with (error |status=|status=[A-Z_]+\\()([0-9]+)",
	[PART_REMOTE_GID] = "remoteGids? ?([[:xdigit:]:.]+)",
	[PART_SOCKET] = "from peer ([[:xdigit:]:.]+)",
};

struct log_reader {
	regex_t compiled[PARTS];
	struct arena line_arena;
	struct nccl_log *log;
};

/* Returns "" where the line lacks the part. */
static const char *part_of(struct log_reader *self, const char *line, enum part part)
{
	regmatch_t groups[3];
	const regmatch_t *last = &groups[self->compiled[part].re_nsub];

	if (regexec(&self->compiled[part], line, ARRAY_SIZE(groups), groups, 0))
		return "";
	return arena_text(&self->line_arena, line + last->rm_so, last->rm_eo - last->rm_so);
}

static void take_line(struct log_reader *self, const char *line)
{
	const char *host = part_of(self, line, PART_HOST);
	struct completion_error error = {};
	struct names *hosts = &self->log->hosts;
	uint32_t id;

	if (!host[0])
		return;
	id = names_add(hosts, host, strlen(host));
	if (!strstr(line, "Got completion") ||
	    parse_count(part_of(self, line, PART_STATUS), &error.status))
		return;
	error.host = names_text(hosts, id);
	if (parse_moment(part_of(self, line, PART_TIME), wall_ms(), &error.time_ms))
		error.time_ms = 0;
	if (parse_address(part_of(self, line, PART_REMOTE_GID), &error.peer, NULL) &&
	    parse_address(part_of(self, line, PART_SOCKET), &error.peer, NULL))
		error.peer = (union fp_addr){};
	vec_push(&self->log->errors, error);
}

int nccl_log_read(const char *path, struct nccl_log *log)
{
	struct log_reader self = { .log = log };
	AUTO_INPUT struct input *input = NULL;
	int result = input_open_text(path, MAX_LOG_BYTES, &input);
	size_t len;
	char *line;

	if (result)
		return result;
	for (enum part part = 0; part < PARTS; part++)
		regcomp(&self.compiled[part], patterns[part], REG_EXTENDED);
	while ((result = input_line(input, MAX_LINE_BYTES, &line, &len)) > 0) {
		if (strstr(line, " NCCL "))
			take_line(&self, line);
		arena_reset(&self.line_arena);
	}
	for (enum part part = 0; part < PARTS; part++)
		regfree(&self.compiled[part]);
	arena_free(&self.line_arena);
	if (!result && !log->hosts.texts.count)
		return fail_input(
			"%s has no line of NCCL's; run the job with NCCL_DEBUG=WARN or INFO",
			input_name(input));
	return result;
}

void nccl_log_free(struct nccl_log *log)
{
	names_free(&log->hosts);
	vec_free(&log->errors);
}
