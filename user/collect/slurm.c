// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/slurm.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "user/lib/hostlist.h"
#include "user/lib/units.h"

/*
 * Slurm's commands wait for minutes on a controller that is down. Its times come as Unix seconds.
 */
#define SLURM(...) \
	((char *const[]){ "env", "SLURM_TIME_FORMAT=%s", "timeout", "20", __VA_ARGS__, NULL })
#define SLURM_PROGRAM 4
#define STATUS_NOT_FOUND 127
#define OUR_REASON "fabprobe:"
#define SQUEUE_FORMAT "--format=%i|%N|%S|%e|%T"

/* Returns the command's exit status, or a negative errno. Its errors are thrown away if `quiet`. */
static int run_into(char *const *argv, int output, bool quiet)
{
	posix_spawn_file_actions_t files;
	int err, status = 0;
	pid_t child;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	if (quiet)
		posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	err = posix_spawnp(&child, argv[0], &files, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	if (err)
		return -err;
	if (waitpid(child, &status, 0) < 0)
		return -errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* Calls `take` for each line. A quiet command that is missing or fails records no error. */
static int read_lines(char *const *argv, bool quiet, int (*take)(char *line, void *context),
		      void *context)
{
	int fd = memfd_create("slurm", MFD_CLOEXEC);
	CLEANUP(close_stream) FILE *output = fd < 0 ? NULL : fdopen(fd, "r");
	int err = output ? run_into(argv, fd, quiet) : -errno;
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	if (err && quiet)
		return err == STATUS_NOT_FOUND ? -ENOENT : -EIO;
	if (err || !output)
		return fail_system(-EIO, "Slurm's %s %s", argv[SLURM_PROGRAM],
				   err == STATUS_NOT_FOUND ? "is not installed here" : "failed");
	rewind(output);
	while (!err && getline(&line, &size, output) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		err = line[0] ? take(line, context) : 0;
	}
	return err;
}

/* Slurm writes a word, such as "Unknown", for a time that has not come. */
static uint64_t milliseconds_of(const char *seconds)
{
	return seconds ? strtoull(seconds, NULL, 10) * 1000 : 0;
}

/* A line is "ID|NODES|START|END|STATE". The end of a running job is only its time limit. */
static int take_job(char *line, void *context)
{
	struct slurm_jobs *jobs = context;
	const char *id = strsep(&line, "|"), *nodes = strsep(&line, "|");
	const char *start = strsep(&line, "|"), *end = strsep(&line, "|");
	struct slurm_job *job;

	if (!line)
		return fail_system(-EPROTO, "Slurm's answer about job %s has too few fields", id);
	if (!nodes[0] || !strcmp(nodes, "None assigned") || !strcmp(line, "PENDING"))
		return 0;
	job = vec_push(&jobs->list,
		       { .id = arena_strdup(&jobs->arena, id),
			 .start_ms = milliseconds_of(start),
			 .end_ms = strcmp(line, "RUNNING") != 0 ? milliseconds_of(end) : 0 });
	return hostlist_expand(nodes, &job->nodes);
}

int slurm_running_jobs(struct slurm_jobs *jobs)
{
	return read_lines(SLURM("squeue", "--all", "--noheader", "--states=RUNNING", SQUEUE_FORMAT),
			  true, take_job, jobs);
}

int slurm_find_job(const char *id, struct slurm_jobs *jobs)
{
	AUTO_FREE char *which = xasprintf("--jobs=%s", id);
	int accounting, queue;

	if (!id[0] || id[strspn(id, "0123456789_+")])
		return fail_input("\"%s\" is not a Slurm job id, such as 4711 or 4711_3", id);
	accounting = read_lines(SLURM("sacct", "--noheader", "--parsable2", "--allocations", which,
				      "--format=JobID,NodeList,Start,End,State"),
				true, take_job, jobs);
	if (jobs->list.count || error_message())
		return accounting;
	queue = read_lines(SLURM("squeue", "--noheader", "--states=all", which, SQUEUE_FORMAT),
			   true, take_job, jobs);
	if (jobs->list.count || error_message())
		return queue;
	if (accounting == -ENOENT && queue == -ENOENT)
		return fail_system(
			-ENOENT,
			"Slurm's sacct and squeue are not installed here; give --nodes and the period instead");
	return fail_input(
		"neither sacct nor squeue knows of a job %s that has started; give --nodes and the period instead",
		id);
}

void slurm_jobs_free(struct slurm_jobs *jobs)
{
	vec_for_each(job, &jobs->list)
		names_free(&job->nodes);
	vec_free(&jobs->list);
	arena_free(&jobs->arena);
}

/* A line is "NODES|REASON". If the health check took a node out, its link still wants repairing. */
static int take_nodes(char *line, void *nodes)
{
	const char *list = strsep(&line, "|");

	if (line && !strncmp(line, OUR_REASON, strlen(OUR_REASON)))
		return 0;
	return hostlist_expand(list, nodes);
}

int slurm_down_nodes(struct names *nodes)
{
	return read_lines(SLURM("sinfo", "--all", "--noheader",
				"--states=down,drained,powered_down", "--format=%N|%E"),
			  false, take_nodes, nodes);
}
