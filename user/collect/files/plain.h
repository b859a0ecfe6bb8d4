/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads plain JSON snapshots, and rejoins those that a launcher has cut into labelled lines. */
#pragma once

#include "user/collect/files/read_ahead.h"
#include "user/collect/files/reader.h"

/* All zeros is the state at the start of a file. */
struct plain_reader {
	struct names labels;
	VEC(struct task_output) outputs; /* by the label's number */
	struct json_parser *spare;	 /* saves making one for each snapshot */
	size_t held_bytes;
	bool in_banner; /* between the rules that `clush -b` and dshbak put round a node's name */
	bool spliced;	/* srun has been seen to mix tasks' output within a line */
};

/*
 * Returns the line's document if that is a whole snapshot. It depends on no other line, so any
 * thread may call it. The parser is made if there is none, and owns the document.
 */
const struct doc *plain_parse_whole(struct json_parser **parser, const char *file, uint32_t number,
				    const struct parsed_line *line);
int plain_take_line(struct plain_reader *plain, struct file_reader *reader,
		    const struct parsed_line *line);
/* Names the snapshots that the file's end has cut short. */
void plain_finish(struct plain_reader *plain, struct file_reader *reader);
void plain_free(struct plain_reader *plain);
