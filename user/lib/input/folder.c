// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "user/lib/names.h"

#define MAX_DEPTH 8

struct walk {
	const struct folder_visitor *visitor;
	struct names entered; /* the device and inode of each folder */
};

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static bool is_new_folder(struct walk *walk, const struct stat *status)
{
	const uint64_t identity[] = { status->st_dev, status->st_ino };
	size_t known = walk->entered.texts.count;

	return names_add(&walk->entered, (const char *)identity, sizeof(identity)) == known;
}

static int skip(const struct walk *walk, const char *path, const char *reason)
{
	walk->visitor->skip(walk->visitor->context, path, reason);
	return 0;
}

static int visit(struct walk *walk, const char *path, int depth);

static int visit_folder(struct walk *walk, const char *path, int depth)
{
	const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_visible, versionsort), err = 0;

	if (count < 0 && depth && walk->visitor->skip_unreadable) {
		AUTO_FREE char *reason = xasprintf("a folder that cannot be read: %m");

		return skip(walk, path, reason);
	}
	if (count < 0)
		return fail_input("cannot read %s: %m", path);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *inner = xasprintf("%s%s%s", path, separator, entries[i]->d_name);

		free(entries[i]);
		if (!err)
			err = visit(walk, inner, depth + 1);
	}
	return err;
}

static int visit(struct walk *walk, const char *path, int depth)
{
	struct stat status;

	/* A file that cannot be examined cannot be opened either, and its reader says why. */
	if (stat(path, &status) || S_ISREG(status.st_mode))
		return walk->visitor->file(walk->visitor->context, path, true);
	if (!S_ISDIR(status.st_mode))
		return skip(walk, path, "not a regular file");
	if (depth >= MAX_DEPTH)
		return skip(walk, path, "a folder whose files lie over 8 folders deep");
	return is_new_folder(walk, &status) ? visit_folder(walk, path, depth) : 0;
}

bool is_folder(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

int folder_walk(const char *path, const struct folder_visitor *visitor)
{
	struct walk walk = { .visitor = visitor };
	int err;

	if (!is_folder(path))
		return visitor->file(visitor->context, path, false);
	err = visit(&walk, path, 0);
	names_free(&walk.entered);
	return err;
}
