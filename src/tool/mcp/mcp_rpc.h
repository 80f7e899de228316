/* JSON-RPC messages, as both of MCP's transports carry them. */
#ifndef TOOL_MCP_RPC_H
#define TOOL_MCP_RPC_H

#include "http.h"
#include "json.h"

#define MCP_MAX_MESSAGE (32 * MIB)
#define MCP_CLEANUP_MS 1000 /* What a cancellation, or the end of a session, may take. */

/* The newest revision that begins with `initialize`, and the one that needs no handshake. */
#define MCP_HANDSHAKE_VERSION "2025-11-25"
#define MCP_STATELESS_VERSION "2026-07-28"

enum {
	MCP_NO_SUCH_METHOD = -32601,
	MCP_HEADER_MISMATCH = -32020,
	MCP_UNSUPPORTED_VERSION = -32022,
};

/* Writes members of `params`, an object that is open. It runs each time that a request is sent. */
typedef void McpWriteParams(JsonWriter *w, const void *context);

/* One request, on its way from a tool through the session to a transport, and back. */
typedef struct {
	const char *method;
	Deadline deadline;
	McpWriteParams *write_params; /* NULL if it has none. */
	const void *context;          /* For that. */
	HttpHeaders headers;          /* Parameters that HTTP repeats, for gateways to route by. */

	/* The session fills in the rest. */
	int64_t id; /* 0: a notification, to which no reply comes. */
	Str text;
	const Json *reply;  /* The whole message. */
	const Json *result; /* Its member of that name. */
} McpRequest;

Str mcp_rpc_request(Arena *a, const McpRequest *request, bool stateless); /* Its text. */
void mcp_rpc_initialize_params(JsonWriter *w, const void *context);       /* It needs no context. */
/* What withdraws a request that we gave up. Empty unless it is a tool call. */
Str mcp_rpc_cancellation(Arena *a, const McpRequest *request);
/* The id of the request that this replies to, or 0. */
int64_t mcp_rpc_replies_to(const Json *message);
/* What we say to a request from the server. Empty if `message` is not one. */
Str mcp_rpc_answer(Arena *a, const Json *message);

#endif
