/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Scans the YAML that fabprobe itself writes, several times faster than libyaml, which takes most
 * of the time of reading a huge topology. That is a mapping whose values, or whose sections'
 * entries, are in flow style, with ASCII scalars that need no escape. It gives libyaml's events for
 * such a file. It refuses anything else without saying why: the caller then starts again with
 * libyaml.
 */
#pragma once

#include <yaml.h>

#include "user/lib/input/input.h"

struct simple_yaml;

struct simple_yaml *simple_yaml_new(struct input *input);
void simple_yaml_free(struct simple_yaml **scanner);
/* Returns false on refusal. The event is good until the next call, and must not be deleted. */
bool simple_yaml_next(struct simple_yaml *scanner, yaml_event_t *event);
