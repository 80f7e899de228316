/* CrewAI's keys: what becomes of each here, and reading their values. docs/crews.md has the table.
 */
#include "project/loader.h"

typedef enum {
	FIELD_PROSE, /* Str: required, and kept as it is */
	FIELD_TEXT,  /* Str: trimmed */
	FIELD_SWITCH,
	FIELD_FROM_0, /* int64_t */
	FIELD_FROM_1,
} FieldType;

typedef struct {
	char key[22];
	uint8_t entity : 4, type : 4, offset;
} Field;

#define AGENT(type, member) ENTITY_AGENT, FIELD_##type, offsetof(AgentSpec, member)
#define TASK(type, member) ENTITY_TASK, FIELD_##type, offsetof(TaskSpec, member)
#define LLM(type, member) ENTITY_LLM, FIELD_##type, offsetof(LlmSpec, member)

/* The keys that go straight into a spec. Of two with one member, the later wins. */
static const Field fields[] = {
	{ "role", AGENT(PROSE, role) },
	{ "goal", AGENT(PROSE, goal) },
	{ "backstory", AGENT(PROSE, backstory) },
	{ "max_iter", AGENT(FROM_1, max_iter) },
	{ "max_rpm", AGENT(FROM_1, max_rpm) },
	{ "allow_delegation", AGENT(SWITCH, allow_delegation) },

	{ "description", TASK(PROSE, description) },
	{ "expected_output", TASK(PROSE, expected_output) },
	{ "async_execution", TASK(SWITCH, async) },
	{ "human_input", TASK(SWITCH, human_input) },
	{ "markdown", TASK(SWITCH, markdown) },
	{ "create_directory", TASK(SWITCH, create_directory) },
	{ "guardrail_max_retries", TASK(FROM_0, guardrail_retries) },
	{ "max_retries", TASK(FROM_0, guardrail_retries) },

	{ "deployment_name", LLM(TEXT, model) },
	{ "model_name", LLM(TEXT, model) },
	{ "model", LLM(TEXT, model) },
	{ "endpoint", LLM(TEXT, base_url) },
	{ "api_base", LLM(TEXT, base_url) },
	{ "base_url", LLM(TEXT, base_url) },
	{ "api_version", LLM(TEXT, api_version) },
	{ "reasoning_effort", LLM(TEXT, reasoning_effort) },
	{ "max_tokens", LLM(FROM_1, max_tokens) },
	{ "max_completion_tokens", LLM(FROM_1, max_tokens) },
};

/* All the other keys. */
static const char *const vocabulary[][KEY_UNKNOWN] = {
	[ENTITY_AGENT] = {
		[KEY_USED] = "llm tools mcps max_execution_time use_system_prompt inject_date date_format settings type",
		[KEY_IDLE] = "max_tokens max_retry_limit respect_context_window guardrail_max_retries "
		             "allow_code_execution code_execution_mode max_reasoning_attempts "
		             "knowledge_config executor_class",
		[KEY_LACKING] = "reasoning planning_config guardrail multimodal system_template "
		                "prompt_template response_template i18n",
		[KEY_FATAL] = "apps a2a from_repository",
	},
	[ENTITY_TASK] = {
		[KEY_USED] = "name agent context tools output_file output_json output_pydantic response_model "
		             "guardrail guardrails type",
		[KEY_IDLE] = "prompt_context allow_crewai_trigger_context",
		[KEY_LACKING] = "callback converter_cls",
		[KEY_FATAL] = "condition input_files",
	},
	[ENTITY_CREW] = {
		[KEY_USED] = "name agents tasks inputs process manager_llm manager_agent max_rpm",
		[KEY_IDLE] = "$schema chat_llm planning_llm share_crew stream tracing",
		[KEY_LACKING] = "task_callback before_kickoff_callbacks after_kickoff_callbacks "
		                "output_log_file prompt_file trained_agents_file",
		[KEY_FATAL] = "",
	},
	[ENTITY_LLM] = {
		[KEY_USED] = "provider api_key api default_headers temperature " LLM_BODY_FIELDS,
		[KEY_IDLE] = "llm_type stream timeout max_retries",
		[KEY_LACKING] = "",
		[KEY_FATAL] = "",
	},
};

/* Those of more than one part. */
static const char *const common[KEY_UNKNOWN] = {
	[KEY_USED] = "",
	[KEY_IDLE] = "verbose cache embedder security_config checkpoint entity_type",
	[KEY_LACKING] =
		("memory knowledge knowledge_sources planning skills step_callback callbacks "
	         "function_calling_llm tool_failure_policy"),
	[KEY_FATAL] = "config",
};

KeyKind keys_kind(Entity entity, Str key)
{
	for (const Field *field = fields; field < fields + COUNT(fields); field++)
		if (field->entity == entity && str_is(key, field->key))
			return KEY_USED;
	KeyKind kind = KEY_USED;
	while (kind < KEY_UNKNOWN && !str_among(key, vocabulary[entity][kind]) &&
	       !str_among(key, common[kind]))
		kind++;
	return kind;
}

bool keys_has_required(Entity entity, const Json *object)
{
	for (const Field *field = fields; field < fields + COUNT(fields); field++)
		if (field->entity == entity && field->type == FIELD_PROSE &&
		    !json_get(object, field->key))
			return false;
	return true;
}

bool keys_is_set(const Json *value)
{
	return value && (value->kind == JSON_TRUE || value->count ||
	                 (value->kind > JSON_TRUE && value->text.n && json_int(value, 1)));
}

const char *keys_place(const Json *member)
{
	uintptr_t distance = (uintptr_t)member->at - (uintptr_t)member->key.p;
	return distance < member->key.n + 200 ? member->key.p : member->at;
}

void keys_warn_lacking(Loader *l, const char *at, Str key)
{
	report_warning(l, at, "%.*s is not supported: the crew runs without it", FMT(key));
}

void keys_check(Loader *l, Entity entity, const Json *object)
{
	JSON_EACH (member, object) {
		KeyKind kind = keys_kind(entity, member->key);
		const char *at = keys_place(member);
		bool unknown = kind == KEY_UNKNOWN && entity != ENTITY_LLM;
		if (unknown && l->classic)
			report_warning(l, at, "unknown key '%.*s' is ignored, as in CrewAI",
			               FMT(member->key));
		else if (unknown)
			report_problem(l, at, "unknown key '%.*s'", FMT(member->key));
		else if (kind < KEY_LACKING || !keys_is_set(member))
			continue;
		else if (kind == KEY_FATAL)
			report_problem(
				l, at,
				"%.*s is not supported, and the result would be wrong without it",
				FMT(member->key));
		else
			keys_warn_lacking(l, at, member->key);
	}
}

static void report_type(Loader *l, const Json *value, const char *key, const char *wanted)
{
	if (json_get(value, "python"))
		report_problem(l, value->at, "%s cannot be a Python object here: " SEE_EXPORTER,
		               key);
	else
		report_must_be(l, value, key, wanted);
}

const Json *keys_value(Loader *l, const Json *object, const char *key, JsonKind kind)
{
	static const char names[][10] = {
		[JSON_NUMBER] = "a number",
		[JSON_STRING] = "text",
		[JSON_ARRAY] = "a list",
		[JSON_OBJECT] = "a mapping",
	};
	const Json *value = json_get(object, key);
	if (json_is(value, kind) && !json_get(value, "python"))
		return value;
	if (json_present(value))
		report_type(l, value, key, names[kind]);
	return NULL;
}

Str keys_text(Loader *l, const Json *object, const char *key)
{
	return str_trim(json_str(keys_value(l, object, key, JSON_STRING)));
}

/* Like CrewAI, these two also take the value in quotes. */
bool keys_switch(Loader *l, const Json *object, const char *key, bool otherwise)
{
	const Json *value = json_get(object, key);
	if (!json_present(value))
		return otherwise;
	if (value->kind == JSON_TRUE || str_among(value->text, "true True yes 1"))
		return true;
	if (value->kind != JSON_FALSE && !str_among(value->text, "false False no 0"))
		report_type(l, value, key, "true or false");
	return false;
}

static int64_t count_from(Loader *l, const Json *object, const char *key, int least,
                          int64_t otherwise)
{
	const Json *value = json_get(object, key);
	int64_t n = json_int(value, -1);
	if (!json_present(value))
		return otherwise;
	if ((n >= 0 || str_to_int(json_str(value), &n)) && n >= least && n <= INT32_MAX)
		return n;
	report_type(l, value, key, least ? "a whole number from 1" : "a whole number from 0");
	return otherwise;
}

int64_t keys_count(Loader *l, const Json *object, const char *key)
{
	return count_from(l, object, key, 1, 0);
}

static void read_field(Loader *l, const Json *object, const Field *field, void *member)
{
	Str *text = member;
	if (field->type == FIELD_PROSE && !json_present(json_get(object, field->key)))
		report_lack(l, object, field->key);
	else if (field->type == FIELD_PROSE)
		*text = json_str(keys_value(l, object, field->key, JSON_STRING));
	else if (field->type == FIELD_TEXT)
		*text = str_or(keys_text(l, object, field->key), *text);
	else if (field->type == FIELD_SWITCH)
		*(bool *)member = keys_switch(l, object, field->key, *(bool *)member);
	else
		*(int64_t *)member = count_from(l, object, field->key, field->type == FIELD_FROM_1,
		                                *(int64_t *)member);
}

void keys_read(Loader *l, Entity entity, const Json *object, void *spec)
{
	keys_check(l, entity, object);
	for (const Field *field = fields; field < fields + COUNT(fields); field++)
		if (field->entity == entity)
			read_field(l, object, field, (char *)spec + field->offset);
}

const Json *keys_strings(Loader *l, const Json *object, const char *key)
{
	const Json *value = json_get(object, key);
	if (json_is(value, JSON_STRING)) {
		Json *alone = json_new(l->a, JSON_STRING, value->text);
		alone->at = value->at;
		return str_trim(value->text).n ? alone : NULL;
	}
	value = keys_value(l, object, key, JSON_ARRAY);
	JSON_EACH (item, value) {
		if (item->kind != JSON_STRING) {
			report_type(l, item, key, "a list of texts");
			return NULL;
		}
	}
	return json_first(value);
}
