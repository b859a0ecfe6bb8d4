// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/file.h"

#include <string.h>
#include <sys/stat.h>

int new_file_open(struct new_file *file, const char *path)
{
	struct stat old;
	bool exists;

	if (!strcmp(path, "-")) {
		*file = (struct new_file){ stdout };
		return 0;
	}
	exists = !stat(path, &old);
	if (exists && !S_ISREG(old.st_mode)) {
		*file = (struct new_file){ fopen(path, "we"), xstrdup(path) };
		return file->stream ? 0 : fail_errno("cannot write %s", path);
	}
	*file = (struct new_file){ .path = exists ? realpath(path, NULL) : NULL };
	if (!file->path)
		file->path = xstrdup(path);
	file->temporary = xasprintf("%s.%d.tmp", file->path, getpid());
	file->stream = fopen(file->temporary, "wxe");
	if (!file->stream)
		return fail_errno("cannot write %s", path);
	/* As far as we may: only root can give a file away, and some file systems have no modes. */
	if (exists) {
		(void)!fchown(fileno(file->stream), old.st_uid, old.st_gid);
		fchmod(fileno(file->stream), old.st_mode & ACCESSPERMS);
	}
	return 0;
}

int new_file_commit(struct new_file *file)
{
	bool failed = ferror(file->stream);
	int err;

	if (!file->path)
		return 0;
	if (!fclose(TAKE(file->stream, NULL)) && !failed &&
	    (!file->temporary || !rename(file->temporary, file->path)))
		return 0;
	err = fail_errno("cannot write %s", file->path);
	if (file->temporary)
		unlink(file->temporary);
	return err;
}

void new_file_discard(struct new_file *file)
{
	if (file->stream && file->path) {
		fclose(file->stream);
		if (file->temporary)
			unlink(file->temporary);
	}
	free(file->path);
	free(file->temporary);
	*file = (struct new_file){};
}
