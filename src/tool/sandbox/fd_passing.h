/* Handing a descriptor to another process, over a Unix socket. Both calls block. */
#ifndef TOOL_FD_PASSING_H
#define TOOL_FD_PASSING_H

#include <stdbool.h>

bool fd_send(int socket, int fd); /* On false, see errno. */
int fd_receive(int socket);       /* -1 if none came. */

#endif
