// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Linked only into the builds that bring their own glibc. It keeps that glibc from loading the
 * node's plug-ins, which were built for another version and may not be there at all.
 */
#include <dlfcn.h>
#include <iconv.h>
#include <libgen.h>
#include <nss.h>
#include <stdlib.h>

#include "loader/base/base.h"

#define CONVERTERS_VARIABLE "GCONV_PATH"

/* The character set converters are in a folder beside the C library. */
static void use_bundled_converters(void)
{
	const char *inherited = getenv(CONVERTERS_VARIABLE);
	AUTO_FREE char *saved = inherited ? xstrdup(inherited) : NULL;
	AUTO_FREE char *library = NULL, *folder = NULL;
	Dl_info libc;

	if (!dladdr(iconv_open, &libc))
		return;
	library = xstrdup(libc.dli_fname);
	folder = xasprintf("%s/gconv", dirname(library));
	setenv(CONVERTERS_VARIABLE, folder, true);
	/* glibc reads the variable once. The commands that we start must not inherit it. */
	iconv_close(iconv_open("UTF-8", "ASCII"));
	if (saved)
		setenv(CONVERTERS_VARIABLE, saved, true);
	else
		unsetenv(CONVERTERS_VARIABLE);
}

__attribute__((constructor)) static void use_bundled_runtime(void)
{
	use_bundled_converters();
	/* These two sources of host names are built into glibc. */
	__nss_configure_lookup("hosts", "files dns");
}
