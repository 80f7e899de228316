/* An agent's keys, with its model and its tools. */
#include "base/file.h"
#include "base/secret.h"
#include "project/loader.h"

static void read_llm_object(Loader *l, const Json *object, LlmSpec *llm)
{
	llm->api_key = keys_text(l, object, "api_key");
	secret_add(llm->api_key);
	keys_read(l, ENTITY_LLM, object, llm);
	if (!llm->model.n)
		report_lack(l, object, "model");
	Str provider = keys_text(l, object, "provider");
	if (provider.n)
		llm->model = str_fmt(l->a, "%.*s/%.*s", FMT(provider), FMT(llm->model));

	llm->responses = str_is(keys_text(l, object, "api"), "responses");

	const Json *temperature = keys_value(l, object, "temperature", JSON_NUMBER);
	if (temperature)
		llm->temperature = temperature->text;
	llm->headers = keys_value(l, object, "default_headers", JSON_OBJECT);
	JSON_EACH (header, llm->headers)
		if (header->kind != JSON_STRING)
			report_must_be(l, header, "a header", "text");
	Json *extra = json_object(l->a);
	JSON_EACH (member, object)
		if (json_present(member) && str_among(member->key, LLM_BODY_FIELDS))
			json_append(extra, member->key, json_alias(l->a, member));
	llm->extra = extra->count ? extra : NULL;
}

void spec_read_llm(Loader *l, const Json *object, const char *key, LlmSpec *llm)
{
	const Json *value = json_get(object, key);
	if (json_is(value, JSON_OBJECT) && !json_get(value, "python"))
		read_llm_object(l, value, llm);
	else
		llm->model = keys_text(l, object, key);
}

/* Our name, then CrewAI's class in lower case and without "Tool". Either may be written. */
#define BUILTINS                                                                         \
	"read_file=fileread write_file=filewriter list_directory=directoryread "         \
	"fetch_url=scrapewebsite web_search=serperdev edit_file search_files run_shell " \
	"get_working_folder"

static Str builtin_for(Loader *l, Str name)
{
	Buf folded = buf_new(l->a);
	str_eat(&name, "crewai_tools:");
	for (size_t i = 0; i < name.n; i++)
		if (name.p[i] != '_')
			buf_byte(&folded, char_lower(name.p[i]));
	Str class = buf_str(&folded);
	class.n -= str_ends(class, "tool") ? 4 : 0;
	for (Str rest = S(BUILTINS), row; str_next(&rest, ' ', &row);) {
		Str ours = str_take_until(&row, "=");
		if ((str_eat(&row, "=") && str_eq(class, row)) || str_eq(name, ours))
			return ours;
	}
	return S("");
}

static Str command_file(Loader *l, const Json *entry, Str name)
{
	Str relative = str_fmt(l->a, "tools/%.*s.json", FMT(name));
	Str file = path_join(l->a, l->project->folder, relative);
	Str beside_python = path_join(l->a, l->package, relative);
	if (l->classic && !file_exists(l->a, file) && file_exists(l->a, beside_python))
		file = beside_python;
	if (!name.n || !str_made_of(name, "_-"))
		report_must_be(l, entry, "a custom tool's name", "letters, digits, _ or -");
	else if (!file_exists(l->a, file))
		report_problem(
			l, entry->at,
			"there is no command tool %.*s; if the tool is Python, " SEE_EXPORTER,
			FMT(file));
	else if (index_add(l->a, &l->tool_files, file))
		report_read_object(l, file);
	return file;
}

void spec_read_tools(Loader *l, const Json *object, ToolSpecs *tools)
{
	Index *seen = NULL;
	for (const Json *entry = keys_strings(l, object, "tools"); entry; entry = entry->next) {
		ToolSpec tool = { 0 };
		Str name = str_trim(entry->text);
		if (str_eat(&name, "custom:"))
			tool.file = command_file(l, entry, name);
		else if (!(tool.builtin = builtin_for(l, name)).n)
			report_problem(l, entry->at,
			               "unknown tool '%.*s': use FileReadTool, FileWriterTool, "
			               "DirectoryReadTool, ScrapeWebsiteTool, SerperDevTool, or "
			               "custom:NAME for the command in tools/NAME.json",
			               FMT(name));
		if (index_add(l->a, &seen, str_or(tool.builtin, tool.file)))
			PUSH(l->a, tools, tool);
	}
}

void spec_read_agent(Loader *l, Json *object, AgentSpec *agent)
{
	/* Put last, `settings` wins. */
	if (!l->classic)
		json_append_all(l->a, object, keys_value(l, object, "settings", JSON_OBJECT));
	keys_read(l, ENTITY_AGENT, object, agent);
	keys_text(l, object, "type"); /* Refuses a Python class. */
	agent->name = object->key;

	spec_read_llm(l, object, "llm", &agent->llm);
	spec_read_tools(l, object, &agent->tools);
	const Json *mcps = keys_value(l, object, "mcps", JSON_ARRAY);
	JSON_EACH (server, mcps)
		if (server->kind == JSON_STRING && !str_has(server->text, "://") &&
		    !str_starts(server->text, "${"))
			report_must_be(l, server, "an MCP server", "a URL or a command");
	agent->mcps = json_first(mcps) ? mcps : NULL;

	agent->max_time_ms = 1000 * keys_count(l, object, "max_execution_time");

	agent->no_system_prompt = !keys_switch(l, object, "use_system_prompt", true);
	if (keys_switch(l, object, "inject_date", false))
		agent->date_format = str_or(keys_text(l, object, "date_format"), S("%Y-%m-%d"));
}
