// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/netlink.h"

#include <linux/genetlink.h>
#include <string.h>
#include <sys/socket.h>

#include "loader/base/base.h"

static char kernel_message[256];

void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size)
{
	memset(request->buffer, 0, sizeof(request->buffer));
	request->protocol = NETLINK_ROUTE;
	request->message = mnl_nlmsg_put_header(request->buffer);
	request->message->nlmsg_type = type;
	request->message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	request->message->nlmsg_seq = 1;
	return mnl_nlmsg_put_extra_header(request->message, header_size);
}

const void *netlink_attribute(const struct nlmsghdr *message, size_t header_size, uint16_t type,
			      size_t min_size)
{
	const struct nlattr *attribute;

	mnl_attr_for_each(attribute, message, header_size)
		if (mnl_attr_get_type(attribute) == type &&
		    mnl_attr_get_payload_len(attribute) >= min_size)
			return mnl_attr_get_payload(attribute);
	return NULL;
}

static int on_acknowledgement(const struct nlmsghdr *message, void *context)
{
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(message);
	const char *text;

	if (!ack->error)
		return MNL_CB_STOP;
	text = netlink_attribute(message, sizeof(*ack), NLMSGERR_ATTR_MSG, 1);
	if (text && message->nlmsg_flags & NLM_F_ACK_TLVS)
		COPY_TEXT(kernel_message, text);
	errno = -ack->error;
	return MNL_CB_ERROR;
}

static int on_done(const struct nlmsghdr *message, void *context)
{
	return MNL_CB_STOP;
}

static int exchange(struct mnl_socket *socket, const struct nlmsghdr *message, mnl_cb_t each,
		    void *context)
{
	mnl_cb_t control[] = { [NLMSG_ERROR] = on_acknowledgement, [NLMSG_DONE] = on_done };
	char reply[32768] __attribute__((aligned(8)));
	int on = 1, status = MNL_CB_OK;

	if (mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_sendto(socket, message, message->nlmsg_len) < 0)
		return -errno;
	while (status == MNL_CB_OK) {
		ssize_t len = mnl_socket_recvfrom(socket, reply, sizeof(reply));

		if (len < 0)
			return -errno;
		status = mnl_cb_run2(reply, len, message->nlmsg_seq, 0, each, context, control,
				     ARRAY_SIZE(control));
	}
	return status == MNL_CB_ERROR ? -errno : 0;
}

int netlink_send(struct netlink_request *request, mnl_cb_t each, void *context)
{
	struct mnl_socket *socket = mnl_socket_open2(request->protocol, SOCK_CLOEXEC);
	int err;

	kernel_message[0] = '\0';
	if (!socket)
		return -errno;
	err = exchange(socket, request->message, each, context);
	mnl_socket_close(socket);
	return err;
}

static void begin_generic(struct netlink_request *request, uint16_t family, uint8_t command)
{
	struct genlmsghdr *header = netlink_begin(request, family, 0, sizeof(*header));

	request->protocol = NETLINK_GENERIC;
	header->cmd = command;
	header->version = 1;
}

static int on_family(const struct nlmsghdr *message, void *id)
{
	const void *value =
		netlink_attribute(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID, sizeof(uint16_t));

	if (value)
		memcpy(id, value, sizeof(uint16_t));
	return MNL_CB_OK;
}

int netlink_begin_generic(struct netlink_request *request, const char *family, uint8_t command)
{
	uint16_t id = 0;
	int err;

	begin_generic(request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	mnl_attr_put_strz(request->message, CTRL_ATTR_FAMILY_NAME, family);
	err = netlink_send(request, on_family, &id);
	begin_generic(request, id, command);
	return err;
}

const char *netlink_why(int err)
{
	return kernel_message[0] ? kernel_message : strerror(-err);
}
