// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/nic.h"

static void write_list(const char *key, const nics_t *nics, struct json *json)
{
	json_list(json, key);
	vec_for_each(nic, nics) {
		json_object(json, NULL);
		nic_write_fields(nic, json);
		json_object_end(json);
	}
	json_list_end(json);
}

void nic_roles_write(const struct nic_roles *roles, struct json *json)
{
	write_list("victims", &roles->victims, json);
	write_list("contributors", &roles->contributors, json);
	write_list("retransmitting", &roles->retransmitting, json);
}
