// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Linked only into the builds that bring their own glibc. It keeps that glibc from loading the
 * node's plug-ins, which were built for another version and may not be there at all.
 */
#include <dlfcn.h>
#include <iconv.h>
#include <libgen.h>
#include <limits.h>
#include <nss.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONVERTERS_VARIABLE "GCONV_PATH"

/* The character set converters are in a folder beside the C library. */
static void use_bundled_converters(void)
{
	const char *inherited = getenv(CONVERTERS_VARIABLE);
	char *saved = inherited ? strdupa(inherited) : NULL;
	char folder[PATH_MAX];
	Dl_info libc;

	if (!dladdr(iconv_open, &libc))
		return;
	snprintf(folder, sizeof(folder), "%s/gconv", dirname(strdupa(libc.dli_fname)));
	setenv(CONVERTERS_VARIABLE, folder, 1);
	/* glibc reads the variable once. The commands that we start must not inherit it. */
	iconv_close(iconv_open("UTF-8", "ASCII"));
	if (saved)
		setenv(CONVERTERS_VARIABLE, saved, 1);
	else
		unsetenv(CONVERTERS_VARIABLE);
}

__attribute__((constructor)) static void use_bundled_runtime(void)
{
	use_bundled_converters();
	/* These two sources of host names are built into glibc. */
	__nss_configure_lookup("hosts", "files dns");
}
