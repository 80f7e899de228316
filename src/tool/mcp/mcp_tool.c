#include "tool/mcp/mcp_tool.h"

#include "base/wait.h"
#include "net/base64.h"

#define MAX_ROUNDS 10 /* Of one call that a stateless server asks us to repeat. */
#define MAX_MIRRORED 64
#define MIRROR "x-mcp-header"

/* --- Arguments that the stateless revision repeats in HTTP headers */

/* `direct`: nothing but `properties` leads here. Only such a property may be marked. */
static bool marks_valid(Arena *a, const Json *schema, bool direct, StrList *seen)
{
	const Json *mark = json_get(schema, MIRROR);
	if (mark) {
		Str name = json_str(mark);
		if (!direct || !message_is_token(name) ||
		    !str_among(json_text(schema, "type"), "string integer boolean") ||
		    seen->n == MAX_MIRRORED)
			return false;
		for (size_t i = 0; i < seen->n; i++)
			if (str_eq_nocase(seen->at[i], name))
				return false;
		PUSH(a, seen, name);
	}
	JSON_EACH (member, schema) {
		if (str_is(member->key, "properties")) {
			JSON_EACH (property, member)
				if (!marks_valid(a, property, direct, seen))
					return false;
		} else if (!str_among(member->key, "default examples const enum") &&
		           !marks_valid(a, member, false, seen)) {
			return false;
		}
	}
	return true;
}

static void mirror(Arena *a, HttpHeaders *headers, Str name, Str value)
{
	bool plain = str_trim(value).n == value.n && !str_starts(value, "=?base64?");
	for (size_t i = 0; i < value.n; i++)
		plain &= value.p[i] >= ' ' && value.p[i] <= '~';
	if (!plain) {
		value = base64_encode(a, value);
		value = str_fmt(a, "=?base64?%.*s?=", FMT(value));
	}
	PUSH(a, headers, (HttpHeader){ name, value });
}

static void mirror_marked(Arena *a, HttpHeaders *headers, const Json *schema, const Json *value)
{
	Str name = json_text(schema, MIRROR);
	if (!json_present(value))
		return;
	if (name.n && value->kind <= JSON_STRING)
		mirror(a, headers, str_fmt(a, "Mcp-Param-%.*s", FMT(name)), json_plain(a, value));
	JSON_EACH (property, json_get(schema, "properties"))
		mirror_marked(a, headers, property, json_member(value, property->key));
}

/* --- Calling */

Str mcp_tool_result(Arena *a, const Json *result)
{
	Buf out = { .a = a };
	bool has_text = false;
	JSON_EACH (part, json_get(result, "content")) {
		const Json *resource = json_get(part, "resource"),
			   *body = resource ? resource : part;
		Str text = json_text(body, "text"), type = json_text(part, "type");
		has_text |= text.n > 0;
		Str about = str_or(json_text(body, "uri"), json_text(body, "mimeType"));
		if (!json_get(body, "text"))
			text = str_fmt(a, "[%.*s: %.*s]", FMT(type), FMT(about));
		buf_join(&out, "\n", text);
	}
	/* Servers are told to repeat this as text, and it is not worth the tokens twice. */
	const Json *structured = json_get(result, "structuredContent");
	if (!has_text && json_present(structured))
		buf_join(&out, "\n", json_dump(a, structured));
	return buf_str(&out);
}

/* `interim` asks for the call again, with its state handed back. Forms are declined. */
static Str call_params(Arena *a, const McpTool *tool, const Json *arguments, const Json *interim)
{
	const Json *questions = json_get(interim, "inputRequests");
	JsonWriter w = json_writer(a);
	json_add(&w, "'name':%s", tool->name);
	json_put(&w, "arguments", arguments);
	json_put(&w, "requestState", json_get(interim, "requestState"));
	if (json_first(questions)) {
		json_open_object(&w, "inputResponses");
		JSON_EACH (question, questions)
			json_add(&w, "%s:{'action':'decline'}", question->key);
		json_close_object(&w);
	}
	return json_written(&w);
}

static const Fault *call(Arena *a, const ToolUse *use, McpRequest *request)
{
	const McpTool *tool = use->context;
	mirror(a, &request->headers, S("Mcp-Name"), tool->name);
	mirror_marked(a, &request->headers, tool->schema, use->arguments);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		if (round)
			TRY(wait_sleep(a, 50 * (int64_t)round, use->deadline));
		request->params = call_params(a, tool, use->arguments, request->result);
		TRY(mcp_session_request(a, tool->session, request));
		if (!str_is(json_text(request->result, "resultType"), "input_required"))
			return NULL;
	}
	return fault(a, FAULT_TOOL, "it keeps asking for input, which is not supported");
}

static const Fault *run_tool(Arena *a, const ToolUse *use, Str *text)
{
	McpRequest request = { "tools/call", use->deadline };
	TRY(fault_in(a, call(a, use, &request), "the MCP server"));
	*text = mcp_tool_result(a, request.result);
	if (json_true(request.result, "isError"))
		return fault(a, FAULT_TOOL, "the tool reported a failure");
	return NULL;
}

/* --- Listing */

Str mcp_tool_parameters(Arena *a, const Json *schema)
{
	Json *fit = json_try(a, json_is(json_get(schema, "properties"), JSON_OBJECT)
	                                ? S("{\"type\":\"object\"}")
	                                : S(TOOL_NO_PARAMETERS));
	JSON_EACH (member, json_is(schema, JSON_OBJECT) ? schema : NULL)
		if (!str_is(member->key, "type") &&
		    (!str_is(member->key, "properties") || member->kind == JSON_OBJECT) &&
		    (!str_is(member->key, "required") || member->count))
			json_append(fit, member->key, json_alias(a, member));
	return json_dump(a, fit);
}

static void add_tool(Arena *a, Arena *keep, Run *run, McpSession *session, const Json *listed,
                     McpTools *tools)
{
	Str name = json_text(listed, "name");
	const Json *schema = json_get(listed, "inputSchema");
	StrList marks = { 0 };
	if (!name.n || (session->config.url.n && !marks_valid(a, schema, true, &marks))) {
		run_warn(run, "the MCP tool \"%.*s\" is left out: bad %s", FMT(name),
		         name.n ? MIRROR : "name");
		return;
	}
	bool read_only = json_true(json_get(listed, "annotations"), "readOnlyHint");
	Str about =
		str_or(json_text(listed, "description"), str_or(json_text(listed, "title"), name));
	McpTool *tool = NEW(keep, McpTool, 1);
	tool->name = str_copy(keep, name);
	tool->session = session;
	tool->tool = (Tool){
		.description = str_z(keep, about),
		.parameters = str_z(keep, mcp_tool_parameters(a, schema)),
		.may = CHECKS_OWN_ARGUMENTS | (read_only ? MAY_READ : MAY_EXEC),
		.run = run_tool,
		.context = tool,
	};
	if (marks.n)
		tool->schema = json_try(keep, str_c(tool->tool.parameters));
	PUSH(keep, tools, tool);
}

const Fault *mcp_tool_list(Arena *a, Arena *keep, Run *run, McpSession *session, Deadline deadline,
                           McpTools *tools)
{
	McpRequest request = { "tools/list", deadline };
	for (size_t pages = 0, count = 0; pages < MCP_MAX_TOOLS; pages++) {
		const Fault *f = mcp_session_request(a, session, &request);
		if (f)
			return session->open && session->toolless && f->kind == FAULT_TOOL ? NULL
			                                                                   : f;
		const Json *listed = json_get(request.result, "tools");
		count += listed ? listed->count : 0;
		if (count > MCP_MAX_TOOLS)
			break;
		JSON_EACH (tool, listed)
			add_tool(a, keep, run, session, tool, tools);
		const Json *cursor = json_get(request.result, "nextCursor");
		if (!json_str(cursor).n)
			return NULL;
		request.params = str_fmt(a, "\"cursor\":%s", str_z(a, json_dump(a, cursor)));
	}
	return fault(a, FAULT_LIMIT, "its list is over the limit of %d tools or pages",
	             MCP_MAX_TOOLS);
}
