/* A server's tools: listing them in a form that routes accept, and calling them. */
#ifndef TOOL_MCP_TOOL_H
#define TOOL_MCP_TOOL_H

#include "tool/mcp/mcp_session.h"

#define MCP_MAX_TOOLS 1000 /* Of one server; also the limit on the pages of its list. */

typedef struct {
	Str name;           /* The server's own. */
	Tool tool;          /* All but its name. */
	const Json *schema; /* Kept only if it has arguments repeated in headers. */
	McpSession *session;
} McpTool;
typedef LIST(McpTool *) McpTools;

/* The tools go in `keep`; all else in `a`. */
MUST_CHECK const Fault *mcp_tool_list(Arena *a, Arena *keep, Run *run, McpSession *session,
                                      Deadline deadline, McpTools *tools);

/* An input schema with type object, with properties, and without an empty `required`. */
Str mcp_tool_parameters(Arena *a, const Json *schema);
Str mcp_tool_result(Arena *a, const Json *result); /* A call's content as text. */

#endif
