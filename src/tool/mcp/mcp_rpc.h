/* JSON-RPC messages, as both of MCP's transports carry them. */
#ifndef TOOL_MCP_RPC_H
#define TOOL_MCP_RPC_H

#include "http.h"
#include "json.h"

#define MCP_MAX_MESSAGE (32 * MIB)
#define MCP_PARTING_MS 1000 /* What a cancellation, or the end of a session, may take. */

typedef struct {
	int64_t id; /* 0: a notification or an answer, to which no reply comes. */
	const char *method;
	Str text;
	HttpHeaders headers; /* Parts of the text that HTTP repeats, for gateways to route by. */
} McpMessage;

/* `params` is a JSON object. */
McpMessage mcp_rpc_message(Arena *a, int64_t id, const char *method, Str params);
McpMessage mcp_rpc_cancellation(Arena *a, int64_t id);
/* The id of the request that this replies to, or 0. */
int64_t mcp_rpc_replies_to(const Json *message);
/* What we say to a request from the server. No text if `message` is not one. */
McpMessage mcp_rpc_answer(Arena *a, const Json *message);

#endif
