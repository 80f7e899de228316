/*
 * One MCP server, in whichever revision it speaks. It is started by the first request, and again
 * by the first after it has died or forgotten us. Jobs may share it.
 */
#ifndef TOOL_MCP_SESSION_H
#define TOOL_MCP_SESSION_H

#include "tool/mcp/mcp_http.h"
#include "tool/mcp/mcp_stdio.h"

/* Set `plan` and `http.spare.settings`; zero the rest. It must not move afterwards. */
typedef struct {
	McpPlan plan;
	McpStdio stdio;
	McpHttp http;
	int64_t last_id;
	bool open, opening, stateless;
	bool toolless; /* It declared no tools, so it need not know tools/list. */
} McpSession;

/* `params` is the members of an object, as JSON without the braces. An error reply is a fault. */
MUST_CHECK const Fault *mcp_session_request(Arena *a, McpSession *session, const char *method,
                                            Str params, HttpHeaders headers, Deadline deadline,
                                            const Json **result);
void mcp_session_close(McpSession *session);

#endif
