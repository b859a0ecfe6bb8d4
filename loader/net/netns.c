// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/netns.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>

#define OWN_NETNS "/proc/thread-self/ns/net"

int netns_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot open the network namespace %s", path) : fd;
}

int netns_enter(const char *path)
{
	AUTO_CLOSE int home = netns_open(OWN_NETNS);
	AUTO_CLOSE int target = netns_open(path);

	if (home < 0 || target < 0)
		return MIN(home, target);
	if (setns(target, CLONE_NEWNET))
		return fail_errno("cannot enter the network namespace %s", path);
	return TAKE(home, -1);
}

void netns_leave(const int *home)
{
	if (*home < 0)
		return;
	/* Carrying on in the wrong namespace would change the wrong interfaces. */
	if (setns(*home, CLONE_NEWNET))
		abort();
	close(*home);
}

int netns_create(const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	NETNS_VISIT int home = netns_open(OWN_NETNS);

	if (home < 0)
		return home;
	if (file < 0 || unshare(CLONE_NEWNET) || mount(OWN_NETNS, path, "none", MS_BIND, NULL))
		return fail_errno("cannot create the network namespace %s", path);
	return 0;
}

int netns_remove(const char *path)
{
	umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
	if (unlink(path) && errno != ENOENT)
		return fail_errno("cannot remove the network namespace %s", path);
	return 0;
}

uint64_t netns_cookie(void)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	uint64_t cookie = 0;
	socklen_t len = sizeof(cookie);

	return fd < 0 || getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &len) ? 0 : cookie;
}
