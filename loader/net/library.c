// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/library.h"

#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xdp/libxdp.h>

#include "loader/base/base.h"

static char kernel_message[256];

PRINTF_LIKE(2, 0) static int on_message(bool debug, const char *format, va_list args)
{
	static const char marker[] = "Kernel error message: ";
	AUTO_FREE char *text = NULL;
	char *words;

	if (debug || vasprintf(&text, format, args) < 0) {
		text = NULL;
		return 0;
	}
	if (getenv("FABPROBE_DEBUG"))
		fputs(text, stderr);
	words = strstr(text, marker);
	if (words)
		COPY_TEXT(kernel_message, strtok(words, "\n") + strlen(marker));
	return 0;
}

PRINTF_LIKE(2, 0)
static int on_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return on_message(level == LIBBPF_DEBUG, format, args);
}

PRINTF_LIKE(2, 0)
static int on_libxdp(enum libxdp_print_level level, const char *format, va_list args)
{
	return on_message(level == LIBXDP_DEBUG, format, args);
}

void library_listen(void)
{
	libbpf_set_print(on_libbpf);
	libxdp_set_print(on_libxdp);
	kernel_message[0] = '\0';
}

void library_find_dispatcher(void)
{
	AUTO_FREE char *path = NULL;
	Dl_info libxdp;

	if (!dladdr(libxdp_set_print, &libxdp))
		return;
	path = xasprintf("%s/bpf/xdp-dispatcher.o", dirname(strdupa(libxdp.dli_fname)));
	if (!access(path, R_OK))
		setenv("LIBXDP_OBJECT_PATH", dirname(path), false);
}

const char *library_why(int err)
{
	return kernel_message[0] ? kernel_message : strerror(-err);
}
