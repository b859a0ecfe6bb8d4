// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/util/file.h"
#include <string.h>

int new_file_open(struct new_file *file, const char *path)
{
	if (!strcmp(path, "-")) {
		*file = (struct new_file){ stdout };
		return 0;
	}
	*file = (struct new_file){ .path = xstrdup(path),
				   .temporary = xasprintf("%s.%d.tmp", path, getpid()) };
	file->stream = fopen(file->temporary, "wxe");
	return file->stream ? 0 : fail_errno("cannot write %s", path);
}

int new_file_commit(struct new_file *file)
{
	bool failed = ferror(file->stream);
	int err;

	if (!file->path)
		return 0;
	if (!fclose(TAKE(file->stream, NULL)) && !failed && !rename(file->temporary, file->path))
		return 0;
	err = fail_errno("cannot write %s", file->path);
	unlink(file->temporary);
	return err;
}

void new_file_discard(struct new_file *file)
{
	if (file->stream && file->path) {
		fclose(file->stream);
		unlink(file->temporary);
	}
	free(file->path);
	free(file->temporary);
	*file = (struct new_file){};
}
