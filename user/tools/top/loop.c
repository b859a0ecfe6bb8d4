// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/top/loop.h"

#include "loader/base/clock.h"
#include "user/lib/stop.h"
#include "user/render/top/screen.h"
#include "user/tools/top/refresh.h"

/* A signal that comes just before the wait is noticed this much later. */
#define LONGEST_WAIT_MS 500

/* `attach` and `detach` may come and go meanwhile, so failing is no reason to leave. */
static void refresh_frame(struct screen *screen, const struct top_options *options)
{
	int err = frame_refresh(options->pin_root, options->window_ns, &screen->frame);

	free(TAKE(screen->trouble, NULL));
	if (err)
		screen->trouble =
			xstrdup(error_message() ? error_message() : "cannot read the maps");
	error_clear();
	view_make(&screen->view, screen->frame, &screen->choices);
}

static void interact(struct screen *screen, const struct top_options *options)
{
	uint64_t due_ns = monotonic_ns() + options->refresh_ns, shown = 1;

	view_make(&screen->view, screen->frame, &screen->choices);
	while (!stop_requested()) {
		uint64_t now_ns = monotonic_ns(), wait_ms;

		if (now_ns >= due_ns) {
			due_ns = now_ns + options->refresh_ns;
			if (!screen->paused && shown++ == options->count)
				return;
			if (!screen->paused)
				refresh_frame(screen, options);
		}
		screen_draw(screen);
		wait_ms = DIV_ROUND_UP(due_ns - now_ns, FP_NS_PER_MS);
		if (!screen_press(screen, terminal_key(&screen->terminal,
						       (int)MIN(wait_ms, LONGEST_WAIT_MS))))
			return;
	}
}

int screen_run(const struct top_options *options)
{
	struct screen screen = { .choices = options->choices, .slot = NONE };
	int result = terminal_check();

	if (!result)
		result = frame_refresh(options->pin_root, options->window_ns, &screen.frame);
	stop_catch();
	if (!result)
		result = terminal_open(&screen.terminal);
	if (!result) {
		interact(&screen, options);
		terminal_close(&screen.terminal);
		result = (int)report_status(&screen.frame->report);
	}
	view_free(&screen.view);
	frame_free(&screen.frame);
	free(screen.trouble);
	stop_obey();
	return result;
}
