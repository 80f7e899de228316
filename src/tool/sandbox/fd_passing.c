/* A descriptor travels as SCM_RIGHTS beside one byte, since a stream carries no empty message. */
#include "tool/sandbox/fd_passing.h"

#include <string.h>
#include <sys/socket.h>

/* It points into itself, so it must not move. */
typedef struct {
	struct msghdr message;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Packet;

static void prepare(Packet *packet)
{
	memset(packet, 0, sizeof *packet);
	packet->data.iov_base = &packet->byte;
	packet->data.iov_len = 1;
	packet->message.msg_iov = &packet->data;
	packet->message.msg_iovlen = 1;
	packet->message.msg_control = packet->control;
	packet->message.msg_controllen = sizeof packet->control;
}

bool fd_send(int socket, int fd)
{
	Packet packet;
	prepare(&packet);
	struct cmsghdr *header = (struct cmsghdr *)packet.control;
	header->cmsg_len = CMSG_LEN(sizeof fd);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof fd);
	return sendmsg(socket, &packet.message, 0) > 0;
}

int fd_receive(int socket)
{
	Packet packet;
	prepare(&packet);
	if (recvmsg(socket, &packet.message, 0) <= 0)
		return -1;
	int fd;
	const struct cmsghdr *header = CMSG_FIRSTHDR(&packet.message);
	if (!header || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof fd))
		return -1;
	memcpy(&fd, CMSG_DATA(header), sizeof fd);
	return fd;
}
