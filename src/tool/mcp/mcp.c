/*
 * From a file's or an agent's entries to tools: the servers are started side by side, and then
 * the tools that pass each entry's filter are given names that do not clash.
 */
#include "tool/mcp/mcp.h"

#include "base/env.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/secret.h"
#include "base/wait.h"
#include "format/jsonc.h"
#include "tool/mcp/mcp_name.h"
#include "tool/mcp/mcp_servers.h"

#define MAX_SERVERS 64       /* In one file or list. */
#define START_MS SECONDS(30) /* At least, however short a call's time-out is. */

typedef struct {
	const Json *json;
	Str label;
	McpServer *server;
	const Fault *fault; /* Of its start. */
} Entry;

/* The reading of one file or list. */
typedef struct {
	Arena *a;
	Run *run;
	const ToolPolicy *policy;
	McpOrigin origin;
	bool from_project; /* Then its tools are named as by CrewAI. */
	LIST(Entry) entries;
} Setup;

/* ---- Servers ---- */

static bool is_optional(const ToolPolicy *policy, const Json *entry)
{
	return policy->mcp_optional || json_true(entry, "optional") ||
	       json_is(json_get(entry, "required"), JSON_FALSE);
}

static const Fault *add_entry(Setup *s, const Json *json, Str label)
{
	if (s->entries.n == MAX_SERVERS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP servers", MAX_SERVERS);
	McpMention mention = { .origin = &s->origin, .json = json, .label = label };
	Entry entry = { .json = json, .label = label };
	const Fault *f =
		mcp_servers_get(s->a, &mention, &s->policy->http, s->run->deadline, &entry.server);
	if (f && !is_optional(s->policy, json))
		return f;
	entry.fault = fault_in(s->a, f, "MCP server %.*s", FMT(label));
	PUSH(s->a, &s->entries, entry);
	return NULL;
}

static bool start_server(void *context, size_t index)
{
	Setup *s = context;
	Entry *entry = &s->entries.at[index];
	if (entry->fault)
		return true;
	Arena scratch = { 0 };
	/* A project's code may say how long it will wait. */
	int64_t ms = json_int(json_get(entry->json, "$start_ms"), 0);
	if (ms <= 0)
		ms = MAX(s->policy->timeout_ms, START_MS);
	Deadline deadline = deadline_in(ms, s->run->deadline);
	const Fault *f = mcp_servers_list_tools(&scratch, s->run, entry->server, deadline);
	if (!fault_is_config(f))
		f = fault_as(&scratch, FAULT_TOOL, f);
	entry->fault = fault_in(s->a, f, "MCP server %.*s", FMT(entry->label));
	arena_free(&scratch);
	return !entry->fault || is_optional(s->policy, entry->json);
}

void mcp_close_all(void)
{
	mcp_servers_close();
}

/* ---- Tools ---- */

/* A tool that has passed its entry's filter, and the name that it gets if nothing clashes. */
typedef struct {
	const McpTool *tool;
	Str label, name;
} Candidate;

typedef LIST(Candidate) Candidates;

static Str valid_name(const Setup *s, Str name)
{
	if (s->from_project)
		return mcp_name_crewai(s->a, name);
	return mcp_name_plain(s->a, name);
}

/* In a project, a filter may also spell a name as CrewAI does. */
static bool is_listed(const Setup *s, const Json *names, const Candidate *candidate)
{
	JSON_EACH (name, names) {
		if (str_eq(json_scalar(name), candidate->tool->name))
			return true;
		if (s->from_project && str_eq(json_scalar(name), candidate->name))
			return true;
	}
	return false;
}

static void add_candidates(const Setup *s, const Entry *entry, Candidates *candidates)
{
	const McpTools *tools = &entry->server->tools;
	const Json *allowed = mcp_config_allowed(entry->json);
	const Json *blocked = mcp_config_blocked(entry->json);
	size_t before = candidates->n;
	for (size_t i = 0; i < tools->n; i++) {
		Candidate candidate = {
			.tool = tools->at[i],
			.label = entry->label,
			.name = valid_name(s, tools->at[i]->name),
		};
		if (allowed && !is_listed(s, allowed, &candidate))
			continue;
		if (!is_listed(s, blocked, &candidate))
			PUSH(s->a, candidates, candidate);
	}
	if (!tools->n)
		run_warn(s->run, "MCP server %.*s has no tools", FMT(entry->label));
	else if (candidates->n == before)
		run_warn(s->run, "MCP server %.*s has no tools that pass its filter",
		         FMT(entry->label));
}

static bool clashes(const Toolset *set, const Candidates *candidates, const Candidate *candidate)
{
	for (size_t i = 0; i < candidates->n; i++) {
		const Candidate *other = &candidates->at[i];
		if (other->tool->session != candidate->tool->session &&
		    str_eq(other->name, candidate->name))
			return true;
	}
	return tools_find(set, candidate->name) != NULL;
}

static void add_tool(const Setup *s, Toolset *set, const Candidates *candidates,
                     const Candidate *candidate)
{
	/* Every party to a clash takes its server's name, so the file's order decides nothing. */
	Str stem = candidate->name;
	if (s->from_project || clashes(set, candidates, candidate)) {
		Str label = secret_scrub(s->a, candidate->label);
		stem = str_fmt(s->a, "%.*s_%.*s", FMT(label), FMT(candidate->name));
	}
	Str name = valid_name(s, stem);
	Tool tool = candidate->tool->tool;
	if (s->from_project && name.n && char_is_digit(*name.p)) { /* Which routes refuse. */
		tool.aliases = str_z(s->a, name);
		stem = str_fmt(s->a, "mcp_%.*s", FMT(stem));
		name = valid_name(s, stem);
	}
	const Tool *namesake = tools_find(set, name);
	if (namesake && namesake->context == candidate->tool) /* Another entry has added it. */
		return;
	/* Names that differ may be the same once they are valid, as a.b and a_b are. */
	size_t number = set->n;
	while (tools_find(set, name)) {
		number++;
		name = valid_name(s, str_fmt(s->a, "%.*s_%zu", FMT(stem), number));
	}
	tool.name = str_z(s->a, name);
	PUSH(s->a, set, tool);
}

/* CrewAI would have gone on, so a project may count on that. */
static const Fault *with_remedy(const Setup *s, const Fault *f)
{
	if (!s->from_project || f->kind != FAULT_TOOL)
		return f;
	return fault(s->a, f->kind, "%.*s (--mcp-optional goes on without it)", FMT(f->text));
}

static const Fault *add_tools(Setup *s, Toolset *set)
{
	jobs_run(s->entries.n, start_server, s);
	Candidates candidates = { 0 };
	for (size_t i = 0; i < s->entries.n; i++) {
		const Entry *entry = &s->entries.at[i];
		if (!entry->fault) {
			add_candidates(s, entry, &candidates);
			continue;
		}
		if (!is_optional(s->policy, entry->json))
			return with_remedy(s, entry->fault);
		TRY(wait_check(s->a, s->run->deadline));
		run_warn(s->run, "going on without the optional %.*s", FMT(entry->fault->text));
	}
	if (candidates.n > MCP_MAX_TOOLS)
		return fault(s->a, FAULT_LIMIT, "more than %d MCP tools", MCP_MAX_TOOLS);
	for (size_t i = 0; i < candidates.n; i++)
		add_tool(s, set, &candidates, &candidates.at[i]);
	return NULL;
}

/* ---- The two ways to name servers ---- */

static bool is_disabled(const Json *entry)
{
	return json_true(entry, "disabled") || json_is(json_get(entry, "enabled"), JSON_FALSE);
}

/* An editor keeps a project's file in a folder such as .vscode, and the user's own under HOME. */
static Str workspace_of(Arena *a, Str file)
{
	Str folder = path_folder(path_absolute(a, file));
	Str above = path_folder(folder);
	bool is_editors = str_among(path_name(folder), ".vscode .cursor .zed .roo .gemini .kiro");
	if (is_editors && !str_eq(above, str_without_suffix(env_get("HOME"), "/")))
		return above;
	return path_absolute(a, S("."));
}

/* Where the editors keep them: Claude and Cursor, VS Code, Zed, VS Code's settings, opencode. */
static const Json *find_entries(const Json *root)
{
	Str names = S("mcpServers servers context_servers mcp.servers");
	for (Str name; str_next(&names, ' ', &name);)
		if (json_member(root, name))
			return json_member(root, name);
	const Json *section = json_get(root, "mcp");
	const Json *nested = json_get(section, "servers");
	return nested ? nested : section;
}

const Fault *mcp_add_file(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set, Str file)
{
	Setup s = {
		.a = a,
		.run = run,
		.policy = policy,
		.origin = { .trusted = true, .workspace = workspace_of(a, file) },
	};
	TRY(file_read_text(a, file, 4 * MIB, run->deadline, &s.origin.source));
	Json *root;
	TRY(jsonc_parse(a, s.origin.source, &root));
	const Json *section = json_get(root, "mcp");
	s.origin.inputs = json_get(section ? section : root, "inputs");
	const Json *entries = find_entries(root);
	if (!json_is(entries, JSON_OBJECT))
		return fault_at(a, s.origin.source, entries ? json_place(entries) : NULL,
		                "expected {\"mcpServers\": {\"NAME\": {...}}}");
	JSON_EACH (entry, entries)
		if (!is_disabled(entry))
			TRY(add_entry(&s, entry, json_name(entry)));
	return add_tools(&s, set);
}

/* "URL" or "URL#tool" as the object that means the same. */
static const Json *entry_from_text(Arena *a, Str text)
{
	Str url, tool;
	str_cut(text, "#", &url, &tool);
	Json *entry = json_object(a);
	json_append(entry, S("url"), json_new(a, JSON_STRING, url));
	if (tool.n) {
		Json *names = json_new(a, JSON_ARRAY, S(""));
		json_append(names, S(""), json_new(a, JSON_STRING, mcp_name_crewai(a, tool)));
		json_append(entry, S("allowedTools"), names);
	}
	return entry;
}

const Fault *mcp_add_list(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set,
                          const Json *mcps)
{
	Setup s = {
		.a = a,
		.run = run,
		.policy = policy,
		.origin = { .source.path = S("mcps"), .workspace = path_absolute(a, S(".")) },
		.from_project = true,
	};
	JSON_EACH (item, mcps) {
		const Json *entry = item;
		if (item->kind == JSON_STRING) {
			if (!str_has(json_scalar(item), "://") &&
			    !str_starts(json_scalar(item), "${"))
				return fault(a, FAULT_CONFIG,
				             "mcps: \"%.*s\" is in CrewAI's hosted catalogue, "
				             "which is not supported; give the server's URL",
				             FMT(json_scalar(item)));
			entry = entry_from_text(a, json_scalar(item));
		}
		TRY(add_entry(&s, entry, mcp_name_label(a, entry)));
	}
	return add_tools(&s, set);
}

const Fault *mcp_check_entry(Arena *a, const ToolPolicy *policy, Source source, const Json *entry,
                             Deadline deadline)
{
	if (is_optional(policy, entry))
		return NULL;
	McpOrigin origin = { .source = source, .workspace = path_absolute(a, S(".")) };
	McpConfig config = { 0 };
	return mcp_config_read(a, &origin, entry, deadline, &config);
}
