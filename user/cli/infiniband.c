// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/infiniband.h"

struct ib_request ib_request;

const struct option ib_options[] = {
	OPTION("ib", OPTION_CHOICE, &ib_request.choice, .argument = "auto|off|only",
	       .help = "whether to ask InfiniBand's subnet managers; only needs nothing attached"),
	OPTION("ib-fabric", OPTION_TEXT, &ib_request.expected_fabric,
	       .argument = "[DEVICE=]NAME,...",
	       .help = "the fabric that the ports are expected on (default: $FABPROBE_IB_FABRIC)"),
	OPTION("state", OPTION_TEXT, &ib_request.state, .argument = "FILE",
	       .help = "where changes of the master are remembered (default: see the manual)"),
	{},
};
