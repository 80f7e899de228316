/* A client of Model Context Protocol servers, over stdio and HTTP. */
#ifndef TOOL_MCP_H
#define TOOL_MCP_H

#include "tools.h"

/* Starts each server of an `mcpServers` file and adds its tools. `a` must outlive their use. */
MUST_CHECK const Fault *mcp_add_file(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set,
                                     Str file);
/* The same for an agent's `mcps` list in a project, with tools named as CrewAI names them. */
MUST_CHECK const Fault *mcp_add_list(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set,
                                     const Json *mcps);
/* One object of such a list. It starts nothing, and finds no fault with an optional server. */
MUST_CHECK const Fault *mcp_check_entry(Arena *a, const ToolPolicy *policy, Source source,
                                        const Json *entry, Deadline deadline);
/* Servers outlive runs, which share them. This ends them all, in bounded time. */
void mcp_close_all(void);

#endif
