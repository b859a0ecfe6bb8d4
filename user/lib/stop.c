// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/stop.h"

#include <signal.h>
#include <stdio.h>

#include "loader/base/base.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction before[ARRAY_SIZE(signals)];
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
	caught = number;
}

void stop_catch(void)
{
	/* Waits return early regardless; a write must not be cut short. */
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, &before[i]);
}

bool stop_requested(void)
{
	return caught;
}

void stop_obey(void)
{
	if (!caught)
		return;
	fflush(stdout);
	signal(caught, SIG_DFL);
	raise(caught);
}

void stop_release(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &before[i], NULL);
	stop_obey();
}
