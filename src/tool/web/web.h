/* The web tools: fetch_url(url) and web_search(query). */
#ifndef TOOL_WEB_H
#define TOOL_WEB_H

#include "tools.h"

/* The rest of a longer page is not read, and the result says so. */
#define WEB_MAX_PAGE (4 * MIB)

/* Both refuse to work in a sandbox without allow_net. */
MUST_CHECK const Fault *web_fetch(Arena *a, const ToolUse *use, Str *result);
MUST_CHECK const Fault *web_search(Arena *a, const ToolUse *use, Str *result);
/* FAULT_CONFIG without SERPER_API_KEY. With it, the key is a secret from here on. */
MUST_CHECK const Fault *web_search_ready(Arena *a);

#endif
