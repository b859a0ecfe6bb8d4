// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/infiniband.h"

struct ib_request ib_request;

const struct option ib_options[] = {
	{ "ib", "auto|off|only", OPTION_CHOICE, &ib_request.choice,
	  "whether to ask InfiniBand's subnet managers; only needs nothing attached" },
	{ "ib-fabric", "[DEVICE=]NAME,...", OPTION_TEXT, &ib_request.told,
	  "the fabric that the ports are meant to be on (default: $FABPROBE_IB_FABRIC)" },
	{ "state", "FILE", OPTION_TEXT, &ib_request.state,
	  "where changes of the master are remembered (default: see the manual)" },
	{},
};
