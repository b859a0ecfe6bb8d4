// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sends on whatever the programs before it have passed. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define RELAY_IFINDEX 4242

SEC("tc")
int relay(struct __sk_buff *skb)
{
	return bpf_redirect(RELAY_IFINDEX, 0);
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
