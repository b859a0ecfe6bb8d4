// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/exec.h"

#include <string.h>
#include <sys/mman.h>

#include "loader/base/clock.h"
#include "user/lib/shell.h"
#include "user/lib/state_file.h"
#include "user/lib/stop.h"
#include "user/render/text/report.h"

/*
 * Both how long a command counts against the limit, and how long a finding must be gone to be new.
 */
#define HOUR_MS (3600 * 1000ULL)
#define RUN_KEY "run "
#define FAILED_KEY "failed "

struct actor {
	const struct exec_options *options;
	struct state_file state_file;
	struct arena arena;
	uint64_t now_ms;
	uint64_t recent_runs;
	size_t withheld, failed;
};

/* A file rather than a pipe, so that a command may ignore it or read it at leisure. */
static int finding_as_file(const struct finding *finding)
{
	AUTO_CLOSE int fd = memfd_create("finding", MFD_CLOEXEC);
	FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
	struct json json;

	if (!out)
		return -1;
	json = json_begin(out);
	finding_write_fields(finding, &json);
	json_end(&json);
	return fclose(out) || lseek(fd, 0, SEEK_SET) ? -1 : TAKE(fd, -1);
}

/* Returns NULL, or what went wrong. The command's stdout is our stderr: ours carries the report. */
static const char *run_command(struct actor *self, const struct finding *finding)
{
	AUTO_CLOSE int input = finding_as_file(finding);

	if (input < 0)
		return arena_printf(&self->arena, "could not start: %s", strerror(errno));
	return shell_run(&(struct shell_command){ .line = self->options->command,
						  .input = input,
						  .output = STDERR_FILENO,
						  .timeout_ns = self->options->timeout_ns },
			 &self->arena);
}

static const char *failed_key(struct actor *self, const char *key)
{
	return arena_printf(&self->arena, FAILED_KEY "%s", key);
}

static bool is_guarded(const struct actor *self, const struct finding *finding)
{
	return self->options->guard && finding->action == ACTION_DRAIN;
}

/* The run is on record before the command starts, so that a crash cannot make it act twice. */
static int run_for(struct actor *self, const struct finding *finding, const char *key)
{
	const char *run_key =
		arena_printf(&self->arena, RUN_KEY "%llu %s", (unsigned long long)wall_ns(), key);
	const char *failure;
	int err;

	notice("running the command for %s", key);
	state_file_put(&self->state_file, run_key, self->now_ms, 0);
	err = state_file_save(&self->state_file);
	if (err)
		return err;
	failure = run_command(self, finding);
	if (!failure)
		return 0;
	notice("the command for %s %s", key, failure);
	/* Nothing was done, so the run does not count against the hour's limit. */
	state_file_get(&self->state_file, key)->removed = true;
	state_file_get(&self->state_file, run_key)->removed = true;
	state_file_put(&self->state_file, failed_key(self, key), self->now_ms, 0);
	self->recent_runs--;
	self->failed++;
	return state_file_save(&self->state_file);
}

static int act(struct actor *self, const struct finding *finding, const char *key)
{
	const char *objection = NULL;
	int err = 0;

	if (is_guarded(self, finding))
		objection = drain_guard_objection(self->options->guard, finding);
	if (objection) {
		notice("withheld %s from the command: %s", key, objection);
		return 0;
	}
	self->recent_runs++;
	state_file_put(&self->state_file, key, self->now_ms, 0);
	if (self->options->dry_run)
		notice("would run the command for %s", key);
	else
		err = run_for(self, finding, key);
	if (!err && is_guarded(self, finding) && state_file_get(&self->state_file, key))
		err = drain_guard_record(self->options->guard, finding);
	return err;
}

static const char *key_of(struct actor *self, const struct finding *finding)
{
	return arena_printf(&self->arena, "%s %s", kind_name(finding->kind),
			    finding_where(finding, &self->arena));
}

static void recall(struct actor *self, const struct report *report)
{
	/* However long ago the last run was, what is still there has not been gone. */
	vec_for_each(finding, &report->findings) {
		struct state_entry *known =
			state_file_get(&self->state_file, key_of(self, finding));

		if (known)
			known->time_ms = self->now_ms;
	}
	state_file_expire_before(&self->state_file, self->now_ms - HOUR_MS);
	for (uint32_t id = 0; id < self->state_file.entries.count; id++)
		self->recent_runs +=
			!self->state_file.entries.items[id].removed &&
			!strncmp(names_text(&self->state_file.keys, id), RUN_KEY, strlen(RUN_KEY));
}

static bool is_wanted(const struct actor *self, const struct finding *finding)
{
	uint32_t actions = self->options->actions;

	if (finding->level == LEVEL_INFO)
		return false;
	/*
	 * A command for everything is likely to reboot or drain, which does not cure a wrong plan.
	 */
	return actions ? actions >> finding->action & 1 : finding->kind != KIND_never_answered;
}

/* Findings that the command has failed for go last, so that they cannot hold up the others. */
static void list_due(struct actor *self, const struct report *report, findings_t *due)
{
	for (int has_failed = 0; has_failed < 2; has_failed++)
		vec_for_each(finding, &report->findings) {
			const char *key = key_of(self, finding);

			if (is_wanted(self, finding) &&
			    !!state_file_get(&self->state_file, failed_key(self, key)) ==
				    has_failed)
				vec_push(due, *finding);
		}
}

static int act_on_all(struct actor *self, const struct report *report)
{
	AUTO_FINDINGS findings_t due = {};
	int err = 0;

	recall(self, report);
	list_due(self, report, &due);
	vec_for_each(finding, &due) {
		const char *key = key_of(self, finding);

		if (err || stop_requested() || self->failed == self->options->limit)
			break;
		if (state_file_get(&self->state_file, key))
			continue;
		if (self->recent_runs < self->options->limit)
			err = act(self, finding, key);
		else
			self->withheld++;
	}
	if (self->withheld)
		notice("%zu finding%s withheld from the command: --exec-limit allows %s an hour",
		       self->withheld, plural(self->withheld),
		       format_count(self->options->limit).text);
	return err || self->options->dry_run ? err : state_file_save(&self->state_file);
}

int exec_findings(const struct report *report, const struct exec_options *options)
{
	struct actor self = { options };
	int err = state_file_open(&self.state_file, options->state, "fabprobe-exec");

	self.now_ms = wall_ms();
	stop_catch();
	/*
	 * The guard looks at the journal under our lock, so that it sees what another run has done.
	 */
	if (!err && options->guard)
		err = drain_guard_begin(options->guard, report);
	if (!err)
		err = act_on_all(&self, report);
	state_file_close(&self.state_file);
	arena_free(&self.arena);
	stop_obey();
	if (!err && self.failed)
		return fail_system(-ECANCELED,
				   "--exec failed for %zu finding%s; the next run tries again",
				   self.failed, plural(self.failed));
	return err;
}
