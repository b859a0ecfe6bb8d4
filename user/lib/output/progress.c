// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/output/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/ioctl.h>

#include "loader/base/clock.h"

#define QUIET_NS (500 * FP_NS_PER_MS)
#define REDRAW_NS (100 * FP_NS_PER_MS)
#define USUAL_COLUMNS 80
#define ERASE "\033[K"

static struct {
	bool allowed, shares_screen;
	unsigned int depth;
	uint64_t began_ns, drawn_ns;
} line;

void progress_allow(void)
{
	const char *terminal = getenv("TERM");

	line.allowed = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
	line.shares_screen = isatty(STDOUT_FILENO);
	if (line.allowed)
		setvbuf(stderr, NULL, _IOLBF, 0);
}

bool progress_is_visible(void)
{
	return line.allowed;
}

void progress_begin(void)
{
	if (!line.depth++)
		line.began_ns = monotonic_ns();
}

void progress_end(void)
{
	if (--line.depth || !TAKE(line.drawn_ns, 0))
		return;
	fflush(stderr);
	if (line.shares_screen)
		fflush(stdout);
}

static bool has_lasted(void)
{
	return line.allowed && line.depth && monotonic_ns() - line.began_ns >= QUIET_NS;
}

bool progress_is_due(void)
{
	return has_lasted() && monotonic_ns() - line.drawn_ns >= REDRAW_NS;
}

/* A job in the background must not write over the prompt, nor we over half a line of data. */
static bool is_screen_ours(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	if (foreground > 0 && foreground != getpgrp())
		return false;
	if (line.shares_screen && __fpending(stdout) > (line.drawn_ns ? strlen(ERASE) : 0))
		line.allowed = false;
	return line.allowed;
}

/* Its end, which has the figure. A line that wrapped could not be erased. */
static const char *fitted(const char *text)
{
	struct winsize size;
	size_t room = !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col :
										USUAL_COLUMNS;

	text += strlen(text) - MIN(strlen(text), room - 1);
	while ((*text & 0xc0) == 0x80)
		text++;
	return text;
}

void progress_show(const char *format, ...)
{
	AUTO_FREE char *clean = NULL;
	char text[512];
	va_list args;

	if (!has_lasted() || !is_screen_ours())
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	clean = printable(text);
	fprintf(stderr, "%s\r", fitted(clean));
	fflush(stderr);
	line.drawn_ns = monotonic_ns();

	/* Left in the streams' buffers, so that whatever is printed next first clears the line. */
	fputs(ERASE, stderr);
	if (line.shares_screen && !__fpending(stdout))
		fputs(ERASE, stdout);
}
