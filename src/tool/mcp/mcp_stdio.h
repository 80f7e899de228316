/* MCP's stdio transport: a child program, with one message a line. Jobs may share it. */
#ifndef TOOL_MCP_STDIO_H
#define TOOL_MCP_STDIO_H

#include "tool/mcp/mcp_rpc.h"
#include "tool/program/child.h"

/* All zeros is a server that is not running. It must not move once started. */
typedef struct {
	Child child;
	bool running;
	Arena memory;     /* Holds the three buffers, and is emptied at each stop. */
	Buf unsent;       /* Whole lines, so that an abandoned call cannot tear the stream. */
	size_t sent;      /* Of those. */
	Buf unfinished;   /* The line being received. */
	Buf stray_output; /* The latest of its errors, and of output that was no message. */
	struct McpCall *calls;
} McpStdio;

MUST_CHECK const Fault *mcp_stdio_start(Arena *a, McpStdio *server, const ChildSpec *spec,
                                        Deadline deadline);
bool mcp_stdio_alive(McpStdio *server); /* Notices an end that came between calls. */
/* Sends the message and awaits its reply, if one is due. A call that gives up is cancelled. */
MUST_CHECK const Fault *mcp_stdio_exchange(Arena *a, McpStdio *server, McpRequest *request);
/* Closes its input, then sends SIGTERM, then kills it, within MCP_PARTING_MS. */
void mcp_stdio_stop(McpStdio *server);

#endif
