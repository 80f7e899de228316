/* From configuration to tools: which servers there are, and what their tools are called. */
#include "tool/mcp/mcp.h"

#include <signal.h>

#include "base/event.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/secret.h"
#include "base/wait.h"
#include "format/jsonc.h"
#include "tool/mcp/mcp_name.h"
#include "tool/mcp/mcp_tool.h"

#define MAX_SERVERS 64       /* In one file or list. */
#define START_MS SECONDS(30) /* At least, however short a call's time-out is. */

typedef struct {
	Str identity;
	McpSession session;
	McpTools tools;
	bool listing, listed;
} Server;

static Arena memory;
static LIST(Server *) servers;

/* One mention of a server. Several may share it, each with a filter of its own. */
typedef struct {
	const Json *json;
	Str label;
	Server *server;
	const Fault *fault;
} Entry;

typedef struct {
	Arena *a;
	const Workplace *place;
	Deadline deadline;
	Source source;
	bool crewai;
	LIST(Entry) entries;
} Setup;

/* --- Servers */

static Str identity_of(Arena *a, const Entry *entry)
{
	JsonWriter w = { .out.a = a };
	json_put_str(&w, NULL, entry->label);
	JSON_EACH (member, entry->json)
		if (!str_among(member->key, "tool_filter cache_tools_list"))
			json_put(&w, str_z(a, member->key), member);
	return buf_str(&w.out);
}

static const Fault *add_entry(Setup *s, const Json *json, Str label)
{
	Entry entry = { json, label };
	McpPlan plan;
	if (s->entries.n == MAX_SERVERS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP servers", MAX_SERVERS);
	TRY(mcp_plan_read(s->a, s->source, json, &plan));
	Str identity = identity_of(s->a, &entry);
	for (size_t i = 0; i < servers.n; i++)
		if (str_eq(servers.at[i]->identity, identity))
			entry.server = servers.at[i];
	if (!entry.server) {
		/* Read again, into memory that outlives whoever mentioned it first. */
		json = json_try(&memory, json_dump(&memory, json));
		TRY(mcp_plan_read(&memory, s->source, json, &plan));
		entry.server = NEW(&memory, Server, 1);
		entry.server->identity = str_copy(&memory, identity);
		entry.server->session.plan = plan;
		entry.server->session.http.spare.settings = s->place->http;
		PUSH(&memory, &servers, entry.server);
	}
	PUSH(s->a, &s->entries, entry);
	return NULL;
}

static const Fault *list_tools(Arena *a, Server *server, Deadline deadline)
{
	TRY(wait_while(a, &server->listing, deadline));
	if (server->listed)
		return NULL;
	server->listing = true;
	server->tools.n = 0;
	const Fault *f = mcp_tool_list(a, &memory, &server->session, deadline, &server->tools);
	server->listed = !f;
	server->listing = false;
	return f;
}

static bool start_server(void *context, size_t index)
{
	Setup *s = context;
	Entry *entry = &s->entries.at[index];
	Arena scratch = { 0 };
	Deadline deadline = deadline_in(MAX(s->place->timeout_ms, START_MS), s->deadline);
	const Fault *f = list_tools(&scratch, entry->server, deadline);
	if (!fault_is(f, FAULT_CONFIG))
		f = fault_as(&scratch, FAULT_TOOL, f);
	entry->fault = fault_in(s->a, f, "MCP server %.*s", FMT(entry->label));
	arena_free(&scratch);
	return !entry->fault;
}

static bool stop_server(void *context, size_t index)
{
	(void)context;
	mcp_session_close(&servers.at[index]->session);
	return true;
}

void mcp_close_all(void)
{
	if (!servers.n)
		return;
	int signal = wait_signal(); /* Set aside so that we can wait, and then put back. */
	wait_forget_signal();
	jobs_run(servers.n, stop_server, NULL);
	if (signal)
		(void)raise(signal);
	arena_free(&memory);
	servers = (__typeof__(servers)){ 0 };
}

/* --- Tools */

typedef struct {
	const McpTool *tool;
	Str label, name;
} Offer;
typedef LIST(Offer) Offers;

static bool is_among(Arena *a, Str name, const Json *names, bool loosely)
{
	Str loose = loosely ? mcp_name_crewai(a, name) : name;
	JSON_EACH (item, names)
		if (str_eq(item->text, name) || str_eq(item->text, loose))
			return true;
	return false;
}

static void gather(const Setup *s, const Entry *entry, Offers *offers)
{
	const Json *allowed = mcp_plan_allowed(entry->json);
	size_t before = offers->n;
	for (size_t i = 0; i < entry->server->tools.n; i++) {
		const McpTool *tool = entry->server->tools.at[i];
		if ((allowed && !is_among(s->a, tool->name, allowed, s->crewai)) ||
		    is_among(s->a, tool->name, mcp_plan_blocked(entry->json), s->crewai))
			continue;
		Str name = (s->crewai ? mcp_name_crewai : mcp_name_plain)(s->a, tool->name);
		PUSH(s->a, offers, (Offer){ tool, entry->label, name });
	}
	if (offers->n == before)
		event_say(s->a, EVENT_WARNING, "MCP server %.*s has no tools%s", FMT(entry->label),
		          entry->server->tools.n ? " that pass its filter" : "");
}

static bool clashes(const Toolset *set, const Offers *offers, const Offer *offer)
{
	for (size_t i = 0; i < offers->n; i++)
		if (offers->at[i].tool->session != offer->tool->session &&
		    str_eq(offers->at[i].name, offer->name))
			return true;
	return tools_find(set, offer->name);
}

/* Every party to a clash takes its server's name, so the order of the file decides nothing. */
static void add_offer(const Setup *s, Toolset *set, const Offers *offers, const Offer *offer)
{
	Str (*clean)(Arena *, Str) = s->crewai ? mcp_name_crewai : mcp_name_plain;
	Str stem = offer->name;
	if (s->crewai || clashes(set, offers, offer))
		stem = str_fmt(s->a, "%.*s_%.*s", FMT(secret_scrub(s->a, offer->label)), FMT(stem));
	Str name = clean(s->a, stem);
	const Tool *taken = tools_find(set, name);
	if (taken && taken->context == offer->tool)
		return;
	for (size_t n = set->n + 1; tools_find(set, name); n++) /* As a.b and a_b would be. */
		name = clean(s->a, str_fmt(s->a, "%.*s_%zu", FMT(stem), n));
	Tool tool = offer->tool->tool;
	tool.name = str_z(s->a, name);
	PUSH(s->a, set, tool);
}

static const Fault *add_tools(Setup *s, Toolset *set)
{
	Offers offers = { 0 };
	jobs_run(s->entries.n, start_server, s);
	for (size_t i = 0; i < s->entries.n; i++) {
		TRY(s->entries.at[i].fault);
		gather(s, &s->entries.at[i], &offers);
	}
	if (offers.n > MCP_MAX_TOOLS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP tools", MCP_MAX_TOOLS);
	for (size_t i = 0; i < offers.n; i++)
		add_offer(s, set, &offers, &offers.at[i]);
	return NULL;
}

/* --- The two ways to name servers */

const Fault *mcp_add_file(Arena *a, const Workplace *place, Toolset *set, Str file,
                          Deadline deadline)
{
	Setup s = { a, place, deadline };
	Json *root;
	TRY(file_read_text(a, file, 4 * MIB, &s.source));
	TRY(jsonc_parse(a, s.source, &root));
	const Json *entries = json_get(root, "mcpServers");
	entries = entries ? entries : json_get(root, "servers"); /* VS Code's spelling. */
	if (!json_is(entries, JSON_OBJECT))
		return fault_at(a, s.source, entries ? entries->at : NULL,
		                "expected {\"mcpServers\": {\"NAME\": {...}}}");
	JSON_EACH (entry, entries)
		if (!json_is(json_get(entry, "disabled"), JSON_TRUE) &&
		    !json_is(json_get(entry, "enabled"), JSON_FALSE))
			TRY(add_entry(&s, entry, entry->key));
	return add_tools(&s, set);
}

/* "URL#tool" as the object that means the same. */
static const Json *entry_from_text(Arena *a, Str text)
{
	Str url, tool;
	JsonWriter w = { .out.a = a };
	str_cut(text, "#", &url, &tool);
	json_open(&w, NULL, '{');
	json_put_str(&w, "url", url);
	if (tool.n) {
		json_put_raw(&w, "tool_filter", S("{\"type\":\"static\""));
		json_open(&w, "allowed_tool_names", '[');
		json_put_str(&w, NULL, mcp_name_crewai(a, tool));
		buf_add_c(&w.out, "]}");
	}
	json_close(&w, '}');
	return json_try(a, buf_str(&w.out));
}

const Fault *mcp_add_list(Arena *a, const Workplace *place, Toolset *set, const Json *mcps,
                          Deadline deadline)
{
	Setup s = { a, place, deadline, { S("mcps") }, .crewai = true };
	JSON_EACH (item, mcps) {
		bool text = item->kind == JSON_STRING;
		if (text && !str_has(item->text, "://") && !str_starts(item->text, "${"))
			return fault(a, FAULT_CONFIG,
			             "mcps: \"%.*s\" is in CrewAI's hosted catalogue, which is not "
			             "supported; give the server's URL",
			             FMT(item->text));
		const Json *entry = text ? entry_from_text(a, item->text) : item;
		TRY(add_entry(&s, entry, mcp_name_label(a, entry)));
	}
	return add_tools(&s, set);
}
