/* What an entry of an `mcpServers` file, or of a CrewAI agent's `mcps`, asks for. */
#ifndef TOOL_MCP_CONFIG_H
#define TOOL_MCP_CONFIG_H

#include "tool/program/child.h"

typedef struct {
	bool trusted;      /* The operator wrote it, so it may name the route's key. */
	ChildSpec program; /* Over stdio; */
	Str url;           /* or, if this is set, over HTTP. */
	HttpHeaders headers;
	bool stateless; /* Known to speak 2026-07-28, so `initialize` is not tried. */
} McpConfig;

/*
 * *config starts cleared but for `trusted`, and gets copies in `a`. Expands variables, and makes
 * secrets of credentials. Faults point into `source`.
 */
MUST_CHECK const Fault *mcp_config_read(Arena *a, Source source, const Json *entry,
                                        McpConfig *config);
/* Lists of tool names, or NULL. */
const Json *mcp_config_allowed(const Json *entry);
const Json *mcp_config_blocked(const Json *entry);

#endif
