/* A client of Model Context Protocol servers, over stdio and streamable HTTP. */
#ifndef TOOL_MCP_H
#define TOOL_MCP_H

#include "tools.h"

/* Starts each server of an `mcpServers` file and adds its tools. `a` must last the whole run. */
MUST_CHECK const Fault *mcp_add_file(Arena *a, const ToolPolicy *policy, Toolset *set, Str file,
                                     Deadline deadline);
/* The same for an agent's `mcps` list in a project, with tools named as CrewAI names them. */
MUST_CHECK const Fault *mcp_add_list(Arena *a, const ToolPolicy *policy, Toolset *set,
                                     const Json *mcps, Deadline deadline);
/* Ends every session and server. Bounded in time, and works after a signal. */
void mcp_close_all(void);

#endif
