/* JSON-RPC messages, as both of MCP's transports carry them. */
#ifndef TOOL_MCP_RPC_H
#define TOOL_MCP_RPC_H

#include "http.h"
#include "json.h"

#define MCP_MAX_MESSAGE (32 * MIB)
#define MCP_PARTING_MS 1000 /* What a cancellation, or the end of a session, may take. */

/* One request, on its way from a tool through the session to a transport, and back. */
typedef struct {
	const char *method;
	Deadline deadline;
	Str params;          /* The members of an object, as JSON without the braces. */
	HttpHeaders headers; /* Parts of them that HTTP repeats, for gateways to route by. */
	int64_t id;          /* 0: a notification, to which no reply comes. */
	Str text;
	const Json *reply, *result; /* The whole message, and its part. */
} McpRequest;

/* Fills in the text. `more` is further members for the parameters. */
void mcp_rpc_write(Arena *a, McpRequest *request, const char *more);
/* What withdraws a request that we gave up. Empty unless it is a tool call. */
Str mcp_rpc_cancellation(Arena *a, const McpRequest *request);
/* The id of the request that this replies to, or 0. */
int64_t mcp_rpc_replies_to(const Json *message);
/* What we say to a request from the server. Empty if `message` is not one. */
Str mcp_rpc_answer(Arena *a, const Json *message);

#endif
