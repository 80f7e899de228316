/* From configuration to tools: which servers there are, and what their tools are called. */
#include "tool/mcp/mcp.h"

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
	Run *run;
	const ToolPolicy *policy;
	Source source;
	bool crewai;
	LIST(Entry) entries;
} Setup;

/* --- Servers */

static Str identity_of(Arena *a, const Json *json, Str label)
{
	JsonWriter w = json_writer(a);
	json_put_str(&w, NULL, label);
	JSON_EACH (member, json)
		if (!str_among(member->key, "tool_filter allowedTools cache_tools_list"))
			json_put(&w, str_z(a, member->key), member);
	return json_written(&w);
}

static const Fault *add_entry(Setup *s, const Json *json, Str label)
{
	if (s->entries.n == MAX_SERVERS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP servers", MAX_SERVERS);
	Str identity = identity_of(s->a, json, label);
	Server *known = NULL;
	for (size_t i = 0; i < servers.n; i++)
		if (str_eq(servers.at[i]->identity, identity))
			known = servers.at[i];
	/* A new server outlives whoever mentions it first. A later mention is only checked. */
	Arena *home = known ? s->a : &memory;
	Server *server = NEW(home, Server, 1);
	server->identity = str_copy(home, identity);
	server->session.config.trusted = !s->crewai;
	server->session.http.spare.settings = s->policy->http;
	TRY(fault_keep(s->a, mcp_config_read(home, s->source, json, &server->session.config)));
	if (!known)
		PUSH(home, &servers, server);
	PUSH(s->a, &s->entries, (Entry){ json, label, known ? known : server });
	return NULL;
}

static const Fault *list_tools(Arena *a, Run *run, Server *server, Deadline deadline)
{
	TRY(wait_while(a, &server->listing, deadline));
	if (server->listed)
		return NULL;
	server->listing = true;
	server->tools.n = 0;
	const Fault *f = mcp_tool_list(a, &memory, run, &server->session, deadline, &server->tools);
	server->listed = !f;
	server->listing = false;
	return f;
}

static bool start_server(void *context, size_t index)
{
	Setup *s = context;
	Entry *entry = &s->entries.at[index];
	Arena scratch = { 0 };
	Deadline deadline = deadline_in(MAX(s->policy->timeout_ms, START_MS), s->run->deadline);
	const Fault *f = list_tools(&scratch, s->run, entry->server, deadline);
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
	jobs_run(servers.n, stop_server, NULL);
	arena_free(&memory);
	servers = (__typeof__(servers)){ 0 };
}

/* --- Tools */

typedef struct {
	const McpTool *tool;
	Str label, name;
} Candidate;
typedef LIST(Candidate) Candidates;

static Str clean(const Setup *s, Str name)
{
	return (s->crewai ? mcp_name_crewai : mcp_name_plain)(s->a, name);
}

/* In a project, a filter may also spell a name as CrewAI does. */
static bool is_among(const Json *names, Str name, Str loose)
{
	JSON_EACH (item, names)
		if (str_eq(item->text, name) || str_eq(item->text, loose))
			return true;
	return false;
}

static void gather(const Setup *s, const Entry *entry, Candidates *candidates)
{
	const Json *allowed = mcp_config_allowed(entry->json);
	const Json *blocked = mcp_config_blocked(entry->json);
	size_t before = candidates->n;
	for (size_t i = 0; i < entry->server->tools.n; i++) {
		const McpTool *tool = entry->server->tools.at[i];
		Str name = clean(s, tool->name), loose = s->crewai ? name : tool->name;
		if ((!allowed || is_among(allowed, tool->name, loose)) &&
		    !is_among(blocked, tool->name, loose))
			PUSH(s->a, candidates, (Candidate){ tool, entry->label, name });
	}
	if (candidates->n == before)
		run_warn(s->run, "MCP server %.*s has no tools%s", FMT(entry->label),
		         entry->server->tools.n ? " that pass its filter" : "");
}

static bool clashes(const Toolset *set, const Candidates *candidates, const Candidate *candidate)
{
	for (size_t i = 0; i < candidates->n; i++)
		if (candidates->at[i].tool->session != candidate->tool->session &&
		    str_eq(candidates->at[i].name, candidate->name))
			return true;
	return tools_find(set, candidate->name);
}

/* Every party to a clash takes its server's name, so the order of the file decides nothing. */
static void add_candidate(const Setup *s, Toolset *set, const Candidates *candidates,
                          const Candidate *candidate)
{
	Str stem = candidate->name, label = secret_scrub(s->a, candidate->label);
	if (s->crewai || clashes(set, candidates, candidate))
		stem = str_fmt(s->a, "%.*s_%.*s", FMT(label), FMT(stem));
	Str name = clean(s, stem);
	const Tool *taken = tools_find(set, name);
	if (taken && taken->context == candidate->tool)
		return;
	for (size_t n = set->n + 1; tools_find(set, name); n++) /* As a.b and a_b would be. */
		name = clean(s, str_fmt(s->a, "%.*s_%zu", FMT(stem), n));
	PUSH(s->a, set, candidate->tool->tool);
	set->at[set->n - 1].name = str_z(s->a, name);
}

static const Fault *add_tools(Setup *s, Toolset *set)
{
	Candidates candidates = { 0 };
	jobs_run(s->entries.n, start_server, s);
	for (size_t i = 0; i < s->entries.n; i++) {
		TRY(s->entries.at[i].fault);
		gather(s, &s->entries.at[i], &candidates);
	}
	if (candidates.n > MCP_MAX_TOOLS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP tools", MCP_MAX_TOOLS);
	for (size_t i = 0; i < candidates.n; i++)
		add_candidate(s, set, &candidates, &candidates.at[i]);
	return NULL;
}

/* --- The two ways to name servers */

const Fault *mcp_add_file(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set, Str file)
{
	Setup s = { .a = a, .run = run, .policy = policy };
	Json *root;
	TRY(file_read_text(a, file, 4 * MIB, run->deadline, &s.source));
	TRY(jsonc_parse(a, s.source, &root));
	const Json *entries = json_get(root, "mcpServers");
	entries = entries ? entries : json_get(root, "servers"); /* VS Code's spelling. */
	if (!json_is(entries, JSON_OBJECT))
		return fault_at(a, s.source, entries ? entries->at : NULL,
		                "expected {\"mcpServers\": {\"NAME\": {...}}}");
	JSON_EACH (entry, entries)
		if (!json_true(entry, "disabled") &&
		    !json_is(json_get(entry, "enabled"), JSON_FALSE))
			TRY(add_entry(&s, entry, entry->key));
	return add_tools(&s, set);
}

/* "URL#tool" as the object that means the same. */
static const Json *entry_from_text(Arena *a, Str text)
{
	Json *entry = json_object(a), *names = json_new(a, JSON_ARRAY, S(""));
	json_append(entry, S("url"), json_new(a, JSON_STRING, str_take_until(&text, "#")));
	json_append(names, S(""), json_new(a, JSON_STRING, mcp_name_crewai(a, text)));
	if (text.n > 1)
		json_append(entry, S("allowedTools"), names);
	return entry;
}

const Fault *mcp_add_list(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set,
                          const Json *mcps)
{
	Setup s = {
		.a = a, .run = run, .policy = policy, .source.path = S("mcps"), .crewai = true
	};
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
