/* CrewAI's keys: what becomes of each here, and reading their values. docs/crews.md has the table.
 */
#include "project/loader.h"

static const char *const vocabulary[][KEY_UNKNOWN] = {
	[PART_AGENT] = {
		[KEY_USED] = "role goal backstory llm tools mcps max_iter max_rpm max_execution_time "
		             "allow_delegation use_system_prompt inject_date date_format settings type",
		[KEY_IDLE] = "max_tokens max_retry_limit respect_context_window guardrail_max_retries "
		             "allow_code_execution code_execution_mode max_reasoning_attempts "
		             "knowledge_config executor_class",
		[KEY_LACKING] = "reasoning planning_config guardrail multimodal system_template "
		                "prompt_template response_template i18n",
		[KEY_FATAL] = "apps a2a from_repository",
	},
	[PART_TASK] = {
		[KEY_USED] = "name description expected_output agent context tools async_execution "
		             "human_input markdown output_file create_directory output_json "
		             "output_pydantic response_model guardrail guardrails guardrail_max_retries "
		             "max_retries type",
		[KEY_IDLE] = "prompt_context allow_crewai_trigger_context",
		[KEY_LACKING] = "callback converter_cls",
		[KEY_FATAL] = "condition input_files",
	},
	[PART_CREW] = {
		[KEY_USED] = "name agents tasks inputs process manager_llm manager_agent max_rpm",
		[KEY_IDLE] = "$schema chat_llm planning_llm share_crew stream tracing",
		[KEY_LACKING] = "task_callback before_kickoff_callbacks after_kickoff_callbacks "
		                "output_log_file prompt_file trained_agents_file",
		[KEY_FATAL] = "",
	},
	[PART_LLM] = {
		[KEY_USED] = "model model_name deployment_name provider base_url api_base endpoint "
		             "api_key api_version api default_headers temperature reasoning_effort "
		             "max_tokens max_completion_tokens " LLM_BODY_FIELDS,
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

KeyKind keys_kind(Part part, Str key)
{
	KeyKind kind = KEY_USED;
	while (kind < KEY_UNKNOWN && !str_among(key, vocabulary[part][kind]) &&
	       !str_among(key, common[kind]))
		kind++;
	return kind;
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

void keys_check(Loader *l, Part part, const Json *object)
{
	JSON_EACH (member, object) {
		KeyKind kind = keys_kind(part, member->key);
		const char *at = keys_place(member);
		if (kind == KEY_UNKNOWN && part != PART_LLM && l->classic)
			report_warning(l, at, "unknown key '%.*s' is ignored, as in CrewAI",
			               FMT(member->key));
		else if (kind == KEY_UNKNOWN && part != PART_LLM)
			report_problem(l, at, "unknown key '%.*s'", FMT(member->key));
		else if (kind == KEY_FATAL && keys_is_set(member))
			report_problem(
				l, at,
				"%.*s is not supported, and the result would be wrong without it",
				FMT(member->key));
		else if (kind >= KEY_LACKING && keys_is_set(member))
			keys_warn_lacking(l, at, member->key);
	}
}

static void report_type(Loader *l, const Json *value, const char *key, const char *wanted)
{
	if (json_get(value, "python"))
		report_problem(l, value->at, "%s cannot be a Python object here: " SEE_EXPORTER,
		               key);
	else
		report_problem(l, value->at, "%s must be %s", key, wanted);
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

Str keys_required(Loader *l, const Json *object, const char *key)
{
	if (!json_present(json_get(object, key)))
		report_problem(l, keys_place(object), "%.*s has no %s", FMT(object->key), key);
	return json_str(keys_value(l, object, key, JSON_STRING));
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

int64_t keys_count(Loader *l, const Json *object, const char *key, int64_t least, int64_t otherwise)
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
