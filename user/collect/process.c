// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/process.h"

#include <regex.h>
#include <stdio.h>

#include "loader/base/clock.h"

/* In /proc/PID/stat, so many fields lie between the command and the start time. */
#define FIELDS_BEFORE_START 19

struct job_pattern {
	const char *pattern; /* its one group is the job */
	const char *prefix;
};

static const struct job_pattern in_cgroup[] = {
	{ "/slurm[^:]*/job_([0-9]+)", "" },
	{ "kubepods[^:]*pod([[:xdigit:]_-]{32,36})", "pod-" },
	{},
};

static const struct job_pattern in_environment[] = {
	{ "^SLURM_JOB_ID=([[:graph:]]{1,64})$", "" },
	{ "^PBS_JOBID=([[:graph:]]{1,64})$", "" },
	{ "^LSB_JOBID=([[:graph:]]{1,64})$", "" },
	{},
};

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

static FILE *open_part(uint32_t pid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/%s", pid, name);

	return fopen(path, "re");
}

static const char *match_job(const struct job_pattern *how, const char *entry, struct arena *arena)
{
	regmatch_t groups[2];
	regex_t compiled;
	char *job = NULL;

	if (regcomp(&compiled, how->pattern, REG_EXTENDED))
		return NULL;
	if (!regexec(&compiled, entry, ARRAY_SIZE(groups), groups, 0))
		job = arena_printf(arena, "%s%.*s", how->prefix,
				   (int)(groups[1].rm_eo - groups[1].rm_so),
				   entry + groups[1].rm_so);
	regfree(&compiled);
	/* systemd spells the dashes of a pod's UID as underscores. */
	for (char *at = job; at && how->prefix[0] && (at = strchr(at, '_'));)
		*at = '-';
	return job;
}

/* `hint` is in every entry that can match, and spares the others the patterns. */
static const char *find_job(FILE *file, char separator, const char *hint,
			    const struct job_pattern *patterns, struct arena *arena)
{
	AUTO_FREE char *entry = NULL;
	const char *job = NULL;
	size_t size = 0;

	while (file && !job && getdelim(&entry, &size, separator, file) > 0)
		for (size_t i = 0; patterns[i].pattern && !job && strstr(entry, hint); i++)
			job = match_job(&patterns[i], entry, arena);
	return job;
}

/* The cgroup comes first: a user cannot choose it, and reading it never waits for the process. */
static const char *job_of(uint32_t pid, struct arena *arena)
{
	CLEANUP(close_stream) FILE *cgroups = open_part(pid, "cgroup");
	CLEANUP(close_stream) FILE *environment = NULL;
	const char *job = find_job(cgroups, '\n', "/", in_cgroup, arena);

	if (job)
		return job;
	environment = open_part(pid, "environ");
	return find_job(environment, '\0', "_JOB", in_environment, arena);
}

static uint64_t boot_ms(void)
{
	struct timespec up;

	clock_gettime(CLOCK_BOOTTIME, &up);
	return wall_ms() - (uint64_t)up.tv_sec * 1000 - (uint64_t)up.tv_nsec / 1000000;
}

bool process_read(uint32_t pid, struct arena *arena, struct process *process)
{
	CLEANUP(close_stream) FILE *file = open_part(pid, "stat");
	char text[1024] = "";
	const char *open, *at;

	if (!file || !fread(text, 1, sizeof(text) - 1, file))
		return false;
	/* The command is in brackets, and may have brackets and blanks of its own. */
	open = strchr(text, '(');
	at = strrchr(text, ')');
	if (!open || !at || at < open)
		return false;
	process->command = arena_text(arena, open + 1, at - open - 1);
	for (int field = 0; at && field <= FIELDS_BEFORE_START; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	process->since_ms = boot_ms() + strtoull(at, NULL, 10) * 1000 / sysconf(_SC_CLK_TCK);
	process->job = job_of(pid, arena);
	return true;
}
