// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "loader/base/clock.h"
#include "user/cli/commands.h"
#include "user/fabric/generate.h"
#include "user/lib/output/table.h"
#include "user/lib/stop.h"
#include "user/render/html/html.h"
#include "user/render/text/report.h"
#include "user/tools/lab/fault.h"
#include "user/tools/lab/roce_frame.h"
#include "user/tools/lab/traffic.h"

/* Long enough for an uplink to lose 70 probes or so, which puts its loss within a quarter. */
#define WATCH_NS (8 * FP_NS_PER_S)
#define INCAST_AT_NS (1500 * FP_NS_PER_MS)
#define INCAST_NS (1500 * FP_NS_PER_MS)
#define DEFAULT_PAGE "fabprobe-demo.html"

static const char *html;

/* The lab is held by mounts that only this process can see, so even kill -9 leaves nothing. */
static int hide_from_system(void)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("fabprobe", "/run", "tmpfs", 0, "mode=755"))
		return fail_errno("cannot make a mount namespace for the demo");
	return 0;
}

static int wait_until(uint64_t deadline_ns)
{
	for (uint64_t now_ns; !stop_requested() && (now_ns = monotonic_ns()) < deadline_ns;)
		sleep_ns(deadline_ns - now_ns);
	return stop_requested() ? -EINTR : 0;
}

static int inject(struct lab *lab, const char *first, const char *second, double loss)
{
	struct fault_target target;
	int err = fault_find_target(lab, first, second, &target);

	return err ? err : fault_set(lab, &target, &(struct fault){ loss });
}

static int send_incast(struct lab *lab)
{
	static const char *const senders[] = { "h1", "h3", "h5" };
	struct traffic_job job = { .duration_ns = INCAST_NS,
				   .payload_len = ROCE_MAX_PAYLOAD,
				   .sflow_rate = LAB_SFLOW_RATE };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(senders) && !err; i++)
		err = traffic_add(lab, &job, senders[i], "h8", 1, 0.96 * LAB_DEFAULT_SPEED_BPS / 3);
	if (!err)
		err = traffic_run(lab, &job);
	vec_free(&job.flows);
	return err;
}

static int break_things(struct lab *lab)
{
	uint64_t start_ns = monotonic_ns();
	int err;

	notice("the uplink from leaf2 to spine1 starts to lose 1%%");
	err = inject(lab, "leaf2", "spine1", 0.01);
	if (!err)
		err = wait_until(start_ns + INCAST_AT_NS);
	if (err)
		return err;
	notice("h1, h3 and h5 all write to h8; the switches send sFlow to h2");
	err = send_incast(lab);
	if (err || stop_requested())
		return err ? err : -EINTR;
	notice("spine2 stops forwarding; its links stay up");
	err = inject(lab, "spine2", NULL, 1);
	return err ? err : wait_until(start_ns + WATCH_NS);
}

static int take_snapshot(void *fleet, const struct snapshot *snapshot)
{
	return fleet_add(fleet, snapshot);
}

static int save_page(const struct report *report, const struct fleet *fleet,
		     const struct topology *topology)
{
	const char *path = html ? html : DEFAULT_PAGE;
	int err = html_save(report, fleet, topology, path);
	AUTO_FREE char *whole = realpath(path, NULL);

	fflush(stdout);
	if (!err) {
		notice("the same report, with drawings, is in %s", whole ? whole : path);
	} else if (!html) {
		/* Nobody asked for the page, so a read-only folder does not spoil the demo. */
		notice("%s; name another place with --html", error_message());
		error_clear();
		return 0;
	}
	return err;
}

static int tell(struct lab *lab, bool json)
{
	AUTO_FLEET struct fleet fleet = {};
	AUTO_REPORT struct report report = {};
	int err = lab_each_snapshot(lab, &(struct period){ .window_ns = WATCH_NS }, take_snapshot,
				    &fleet);

	if (err)
		return err;
	notice("the report, from the hosts' maps alone:");
	fleet_finish(&fleet);
	report_make(&fleet, &(struct report_options){ lab->topology, .min_loss = DEFAULT_MIN_LOSS },
		    &report);
	if (json) {
		report_write(&report, stdout);
	} else {
		say_blank();
		report_print(&report);
	}
	return save_page(&report, &fleet, lab->topology);
}

static int run(const struct invocation *call)
{
	struct shape shape = { .groups = 1, .leaves = 4, .spines = 2, .hosts_per_leaf = 2 };
	AUTO_LAB struct lab lab = {};
	int err;

	if (html && !strcmp(html, "-"))
		return fail_input("the demo prints its report on stdout; give --html a file");
	err = lab_init(&lab, "demo");
	stop_catch();
	if (!err)
		err = hide_from_system();
	if (!err)
		err = topology_generate(&shape, &lab.topology);
	if (err)
		return err;
	notice("building 2 spines, 4 leaves and 8 hosts, each probing every millisecond");
	err = lab_up(&lab, &(struct lab_options){ LAB_DEFAULT_SPEED_BPS, LAB_DEFAULT_MTU,
						  settings_default(), .collector = "h2" });
	if (!err)
		err = break_things(&lab);
	if (!err)
		err = tell(&lab, call->json);
	fflush(stdout);
	lab_down(&lab);
	stop_obey();
	/* The faults were ours, so finding them is success. */
	return err;
}

static const struct option options[] = {
	OPTION("html", OPTION_TEXT, &html, .argument = "FILE",
	       .help = "where to write the report as a web page (default " DEFAULT_PAGE ")"),
	{},
};

const struct command demo_command = {
	.name = "demo",
	.summary = "build a small fabric, break it in three ways, show the report and clean up",
	.options = options,
	.examples = EXAMPLES("sudo fabprobe demo"),
	.run = run,
};
