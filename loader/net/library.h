/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What libbpf and libxdp say while they work, and where libxdp finds its files. */
#pragma once

/* Silences the libraries, unless $FABPROBE_DEBUG is set, and forgets what they last said. */
void library_listen(void);
/*
 * libxdp looks for its dispatcher where its own package put it. This sends it to the copy beside
 * the library instead, which is the only one on a node that has a portable build.
 */
void library_find_dispatcher(void);
/* The kernel's message that the libraries have relayed since then, or else the text of `err`. */
const char *library_why(int err);
