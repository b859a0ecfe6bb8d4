// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/pin_root.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "loader/base/clock.h"

#define DEFAULT_PIN_ROOT "/sys/fs/bpf/fabprobe"
#define PIN_PREFIX "fp_"
#define MANIFEST_PIN "fp_manifest"
/* The sticky bit marks the folders that we made, in the same step that makes them. */
#define OUR_MODE (S_ISVTX | 0700)

#define LOCK_POLL_NS (5 * FP_NS_PER_MS)
#define LOCK_ANNOUNCE_NS FP_NS_PER_S
#define LOCK_LIMIT_S 20

const char *pin_root_choose(const char *option)
{
	const char *environment = getenv("FABPROBE_PIN_ROOT");

	if (option)
		return option;
	return environment && environment[0] ? environment : DEFAULT_PIN_ROOT;
}

bool is_bpffs(const char *path)
{
	struct statfs filesystem;

	return !statfs(path, &filesystem) && (uint32_t)filesystem.f_type == BPF_FS_MAGIC;
}

static int make_folders(const char *path, const char *root)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct stat status;
	int err;

	errno = 0;
	if (is_bpffs(path))
		return 0;
	if (errno != ENOENT)
		return fail_system(
			-ENOTSUP,
			"%s is not on a bpffs; run `mount -t bpf bpf /sys/fs/bpf`, or give a folder on one with --pin-root",
			root);
	err = make_folders(dirname(copy), root);
	if (err)
		return err;
	if (!lstat(path, &status) && S_ISLNK(status.st_mode) && !is_bpffs(path))
		return fail_system(-ENOTDIR, "%s is a symbolic link that leads nowhere", path);
	if (mkdir(path, OUR_MODE) && errno != EEXIST)
		return fail_errno("cannot create %s (a bpffs allows no dots in names)", path);
	return 0;
}

/* A `detach` that held the lock before us may have removed the folder. */
static bool still_there(int fd, const char *path)
{
	struct stat held, named;

	return !fstat(fd, &held) && !stat(path, &named) && held.st_ino == named.st_ino;
}

/*
 * Names a process that holds the lock, from lines such as "1: FLOCK ADVISORY
 * READ 77 00:1e:5 0 EOF".
 */
static char *lock_holder(int fd)
{
	FILE *locks = fopen("/proc/locks", "re");
	struct stat folder = {};
	char line[256], file[64], pid[16];
	char *holder = NULL;

	fstat(fd, &folder);
	snprintf(file, sizeof(file), " %02x:%02x:%llu ", major(folder.st_dev), minor(folder.st_dev),
		 (unsigned long long)folder.st_ino);
	while (locks && !holder && fgets(line, sizeof(line), locks))
		if (strstr(line, file) && sscanf(line, "%*s FLOCK %*s %*s %15[0-9]", pid) == 1)
			holder = xasprintf("process %s", pid);
	if (locks)
		fclose(locks);
	return holder ? holder : xstrdup("another process");
}

int pin_root_flock(int fd, const char *path, int lock)
{
	uint64_t start_ns = monotonic_ns();
	AUTO_FREE char *holder = NULL;

	while (flock(fd, lock | LOCK_NB)) {
		uint64_t waited_ns;

		if (errno != EWOULDBLOCK)
			return fail_errno("cannot lock %s", path);
		waited_ns = monotonic_ns() - start_ns;
		if (waited_ns > LOCK_ANNOUNCE_NS && !holder) {
			holder = lock_holder(fd);
			notice("waiting up to %d s for %s, which has locked %s", LOCK_LIMIT_S,
			       holder, path);
		}
		if (waited_ns > LOCK_LIMIT_S * FP_NS_PER_S) {
			free(holder);
			holder = lock_holder(fd);
			return fail_system(
				-EAGAIN,
				"%s is still locked by %s after %d s; if that process is stopped, resume or end it",
				path, holder, LOCK_LIMIT_S);
		}
		sleep_ns(LOCK_POLL_NS);
	}
	return 0;
}

int pin_root_lock(const char *path, int lock, bool create)
{
	for (;;) {
		int err = create ? make_folders(path, path) : 0;
		AUTO_CLOSE int fd = err ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (err)
			return err;
		if (fd < 0 && errno == ENOENT && create)
			continue;
		if (fd < 0 && errno == ENOENT)
			return -ENOENT;
		if (fd < 0 && errno == EACCES)
			return fail_system(-EACCES, "no privilege to read %s; run as root", path);
		if (fd < 0)
			return fail_errno("cannot lock %s", path);
		err = pin_root_flock(fd, path, lock);
		if (err)
			return err;
		if (still_there(fd, path))
			return TAKE(fd, -1);
	}
}

/* The pins that bpftool makes besides our maps. */
static const char *const bpftool_pins[] = { "fabprobe_xdp", "fabprobe_pacer", "rx_xdp_rodata",
					    "rx_xdp_b_rodata" };

void pin_root_forget_programs(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(bpftool_pins); i++) {
		AUTO_FREE char *pin = xasprintf("%s/%s", path, bpftool_pins[i]);

		unlink(pin);
	}
}

/* The manifest goes last: until then, another `detach` can finish the job. */
int pin_root_clear(const char *path)
{
	const struct dirent *entry;
	DIR *folder;
	int err = 0;

	if (!is_bpffs(path))
		return 0;
	folder = opendir(path);
	if (!folder)
		return fail_errno("cannot read %s", path);
	pin_root_forget_programs(path);
	while ((entry = readdir(folder)))
		if (!strncmp(entry->d_name, PIN_PREFIX, strlen(PIN_PREFIX)) &&
		    entry->d_type != DT_DIR && strcmp(entry->d_name, MANIFEST_PIN) != 0 &&
		    unlinkat(dirfd(folder), entry->d_name, 0))
			err = fail_errno("cannot unpin %s/%s", path, entry->d_name);
	if (!err)
		unlinkat(dirfd(folder), MANIFEST_PIN, 0);
	/* libxdp has a folder here if /sys/fs/bpf was not mounted. It stays unless it is empty. */
	unlinkat(dirfd(folder), "xdp", AT_REMOVEDIR);
	closedir(folder);
	return err;
}

void pin_root_remove(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct stat status;

	for (char *folder = copy; strcmp(folder, "/") != 0 && strcmp(folder, ".") != 0;
	     folder = dirname(folder))
		if (!stat(folder, &status) &&
		    ((status.st_mode & ALLPERMS) != OUR_MODE || !is_bpffs(folder) || rmdir(folder)))
			return;
}
