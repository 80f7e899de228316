/* Names for MCP tools that every route accepts: 1 to 64 letters, digits, _ and -. */
#ifndef TOOL_MCP_NAME_H
#define TOOL_MCP_NAME_H

#include "json.h"

/* Other characters become _, and a name that is too long ends in a digest of itself. */
Str mcp_name_plain(Arena *a, Str name);
/* As CrewAI makes it: in lower case, with _ between words. */
Str mcp_name_crewai(Arena *a, Str name);
/* What CrewAI puts before the tools of an entry: its command line, or its host and path. */
Str mcp_name_label(Arena *a, const Json *entry);

#endif
