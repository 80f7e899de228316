/* MCP's stdio transport: a child program, with one message a line. Jobs may share it. */
#ifndef TOOL_MCP_STDIO_H
#define TOOL_MCP_STDIO_H

#include "tool/mcp/mcp_rpc.h"
#include "tool/program/child.h"

/* All zeros is a server that is not running. It must not move once started. */
typedef struct {
	bool running;
	Child child;  /* Only while it is running. */
	Arena memory; /* Holds the three buffers, and is emptied at each stop. */
	Buf outgoing; /* Whole lines, so that an abandoned call cannot tear the stream. */
	size_t sent;  /* Of those. */
	Buf incoming; /* The line being received. */
	Buf log;      /* The latest of its standard error, and of output that was no message. */
	struct McpCall *calls;
} McpStdio;

MUST_CHECK const Fault *mcp_stdio_start(Arena *a, McpStdio *server, const ChildSpec *spec,
                                        Deadline deadline);
/* Notices an end that came between calls, and then waits for what is left to be killed. */
bool mcp_stdio_alive(McpStdio *server);
/* Sends the message and awaits its reply, if one is due. A call that gives up is cancelled. */
MUST_CHECK const Fault *mcp_stdio_exchange(Arena *a, McpStdio *server, McpRequest *request);
/* Closes its input, then sends SIGTERM, then kills it, within MCP_CLEANUP_MS. */
void mcp_stdio_stop(McpStdio *server);

#endif
