/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What libbpf and libxdp say while they work. */
#pragma once

/* Silences the libraries, unless $FABPROBE_DEBUG is set, and forgets what they last said. */
void library_listen(void);
/* The kernel's message that the libraries have relayed since then, or else the text of `err`. */
const char *library_why(int err);
