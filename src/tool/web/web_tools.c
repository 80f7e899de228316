/* The web tools, as the model is told of them. */
#include "tool/builtin.h"
#include "tool/web/web.h"

const BuiltinTool builtin_fetch_url = {
	.name = "fetch_url",
	.description = "Fetch a web page and return it as readable text.",
	.parameters = (const ToolParameter[]){ { "url", "string" }, { 0 } },
	.may = MAY_NET,
	.run = web_fetch,
};

const BuiltinTool builtin_web_search = {
	.name = "web_search",
	.description = "Search the web and return the top results with their links.",
	.parameters = (const ToolParameter[]){ { "query", "string" }, { 0 } },
	.may = MAY_NET,
	.run = web_search,
	.check = web_search_ready,
};
