/* Words in a Python file that show it to do more than the project's other files say. */
#include "project/survey.h"

#define LOOK_AHEAD 250 /* Bytes after a word, so that a long statement is not read for each. */

/* Where a word stands. */
typedef struct {
	const Module *module;
	bool uses_crewai;
	Str statement, previous, word, rest;
} Spot;

/* ---- Single words ---- */

typedef struct {
	const char *after; /* The tokens that it may follow; NULL for any. */
	const char *words;
	const char *before; /* Those that may follow it; NULL for any. */
	Weight weight;
	const char *verb; /* The word ends the sentence. */
} Sign;

/* Each is of code that must run with the crew. A note matters only if something else objects. */
static const Sign signs[] = {
	{ "(", "Flow", "[ )", REFUSE, "has a " },
	{ ".", "kickoff_for_each kickoff_for_each_async akickoff_for_each", "(", REFUSE,
	  "runs the crew several times, with " },
	{ ".", "execute_sync execute_async execute_task", "(", WARN, "runs a task, with " },
	{ NULL, "ConditionalTask", "(", REFUSE, "has a " },
	{ "@",
	  "before_llm_call after_llm_call before_tool_call after_tool_call before_llm_call_crew "
	  "after_llm_call_crew before_tool_call_crew after_tool_call_crew",
	  NULL, WARN, "has a hook: " },
	{ NULL,
	  "register_before_llm_call_hook register_after_llm_call_hook "
	  "register_before_tool_call_hook register_after_tool_call_hook",
	  "(", WARN, "has a hook: " },
	{ NULL, "setattr exec eval import_module __import__", "(", WARN,
	  "does what cannot be read here, with " },
	{ "@", "before_kickoff after_kickoff", NULL, NOTE, "has a hook: " },
	{ "@", "tool", "( def", NOTE, "defines a " },
	{ NULL, "Tool StructuredTool load_tools MCPServerAdapter", "( .", NOTE,
	  "makes tools, with " },
	{ "(", "BaseLLM LLM", ")", NOTE, "defines a model, on " },
	{ "@", "validator field_validator model_validator", NULL, NOTE, "checks outputs with a " },
	{ "( ,", "callback step_callback task_callback", "=", NOTE, "has a " },
	{ "import", "streamlit gradio chainlit", NULL, NOTE, "is an application, on " },
	{ NULL, "socket requests httpx aiohttp urlopen ollama lmstudio", ". ( as import", NOTE,
	  "uses the network, with " },
	{ ".", "stdin", NULL, NOTE, "reads " },
};

static bool is_next(Str rest, const char *tokens)
{
	return python_take_if(&rest, tokens);
}

static void check_signs(Survey *s, Spot spot)
{
	for (size_t i = 0; i < COUNT(signs); i++) {
		const Sign *sign = &signs[i];
		if (!str_among(spot.word, sign->words) ||
		    (sign->after && !str_among(spot.previous, sign->after)))
			continue;
		/* A decorator is a statement to itself. */
		if (!sign->before || is_next(spot.rest, sign->before) || str_is(spot.previous, "@"))
			survey_object(s, sign->weight, PYTHON_NEEDED, spot.word, sign->verb,
			              spot.word);
	}
}

/* ---- The environment ---- */

static bool steers_route(Str variable)
{
	return str_has(variable, "MODEL") || str_ends(variable, "_BASE_URL") ||
	       str_ends(variable, "_API_BASE") || str_among(variable, "AZURE_ENDPOINT OLLAMA_HOST");
}

/* environ["NAME"] = ..., environ.setdefault("NAME", ...), environ.update(...), putenv(...) */
static void check_environment(Survey *s, Spot spot)
{
	Str rest = spot.rest;
	bool assigns = python_take_if(&rest, "[");
	if (python_take_if(&rest, ".") && !python_take_if(&rest, "setdefault update"))
		return;
	if (!assigns && !python_take_if(&rest, "( |"))
		return;
	Str name = python_take_item(&rest);
	if (assigns && !python_take_if(&rest, "="))
		return;
	Str value = python_take_token(&rest);
	if (!python_unquote(&name))
		survey_object(s, WARN, PYTHON_TO_EXPORT, spot.word, "changes the environment",
		              S(""));
	else if (steers_route(name))
		survey_object(s, assigns && python_unquote(&value) ? REFUSE : WARN,
		              PYTHON_TO_EXPORT, spot.word, "sets ", name);
}

static void check_dotenv(Survey *s, Spot spot)
{
	for (Str token; (token = python_take_token(&spot.rest)).n;)
		if (python_unquote(&token) && str_has(token, "env") && !str_ends(token, "/.env") &&
		    !str_is(token, ".env"))
			survey_object(s, WARN, PYTHON_TO_EXPORT, spot.word, "takes variables from ",
			              token);
}

/* An input that we would fill from the clock, unremarked. */
static void check_date_input(Survey *s, Spot spot)
{
	Str name = spot.word;
	if (!python_unquote(&name) || !str_among(name, "current_year current_date") ||
	    !python_take_if(&spot.rest, ":"))
		return;
	Str value = python_take_token(&spot.rest);
	if (value.n && char_in(value.p[0], "0123456789'\""))
		survey_object(s, WARN, PYTHON_TO_EXPORT, spot.word, "gives its own ", name);
}

/* ---- Answers to input() ---- */

/* An export makes an input of an answer, if the code at most strips it and passes it on. */
static void check_answer(Survey *s, Spot spot, Str owner)
{
	Str rest = spot.rest;
	if (str_is(spot.word, "input") && python_take_if(&rest, "(")) {
		python_take_item(&rest);
		if (str_is(spot.previous, "="))
			index_add(s->l->a, &s->answers, owner);
	} else if (!index_get(s->answers, spot.word)) {
		return;
	}
	str_eat(&rest, ".strip()");
	if (is_next(rest, ". [ == ! in not") || str_among(owner, "int float"))
		survey_object(s, NOTE, PYTHON_NEEDED, spot.word, "works on an answer from input()",
		              S(""));
}

/* ---- Agents, tasks and tools ---- */

static void check_building(Survey *s, Spot spot)
{
	if (!spot.uses_crewai || str_is(spot.previous, "class") || !is_next(spot.rest, "( as"))
		return;
	if (str_is(spot.word, "Crew"))
		s->any_crew = str_or(s->any_crew, spot.word);
	if (spot.module->has_crew_class || s->objected_to_building)
		return;
	s->objected_to_building = true;
	survey_object(s, REFUSE, PYTHON_TO_EXPORT, spot.word, "makes its own ", spot.word);
}

static void check_tool(Survey *s, Spot spot)
{
	if (is_next(spot.statement, "class") && str_among(spot.previous, "( , ."))
		survey_object(s, NOTE, PYTHON_NEEDED, spot.word, "defines a tool, on ", spot.word);
	else if (str_is(spot.word, "CodeInterpreterTool") && is_next(spot.rest, "("))
		survey_object(s, NOTE, PYTHON_NEEDED, spot.word, "runs the model's code, with ",
		              spot.word);
	else if (is_next(spot.rest, "(") && !stock_find(s->l->a, spot.word))
		s->other_tool = str_or(s->other_tool, spot.word);
}

static void check_guardrail(Survey *s, Spot spot)
{
	if (!str_among(spot.previous, "( ,") || !python_take_if(&spot.rest, "="))
		return;
	python_take_if(&spot.rest, "[ (");
	Str value = python_take_token(&spot.rest);
	if (value.n && !char_in(value.p[0], "'\"") && !str_among(value, "None f"))
		survey_object(s, NOTE, PYTHON_NEEDED, spot.word, "has a function as ", spot.word);
}

/* Outside the crew's class, the owner of an attribute may be anything. */
static void check_change(Survey *s, Spot spot, Str owner)
{
	if (spot.module->has_crew_class || str_is(owner, "self"))
		return;
	if (str_among(spot.word, "agents_config tasks_config"))
		survey_object(s, WARN, PYTHON_TO_EXPORT, spot.word, "reads or changes ", spot.word);
	else if (str_is(spot.previous, ".") && python_changes_setting(spot.word, spot.rest))
		survey_object(s, WARN, PYTHON_TO_EXPORT, spot.word, "changes ", spot.word);
}

static void check_word(Survey *s, Spot spot, Str owner)
{
	check_signs(s, spot);
	check_change(s, spot, owner);
	check_date_input(s, spot);
	if (str_among(spot.word, "environ putenv"))
		check_environment(s, spot);
	else if (str_is(spot.word, "load_dotenv"))
		check_dotenv(s, spot);
	else if (str_among(spot.word, "Agent Task Crew"))
		check_building(s, spot);
	else if (str_among(spot.word, "guardrail guardrails"))
		check_guardrail(s, spot);
	else if (str_ends(spot.word, "Tool"))
		check_tool(s, spot);
	else if (str_is(spot.previous, ".") && kickoffs_is_one(spot.word))
		s->any_kickoff = str_or(s->any_kickoff, spot.word);
	else if (str_is(spot.previous, ".") && str_among(spot.word, "call invoke"))
		s->any_call = str_or(s->any_call, spot.word);
}

static bool imports_crewai(const Module *module)
{
	for (size_t i = 0; i < module->statements.n; i++) {
		Str text = module->statements.at[i].text;
		if (python_take_if(&text, "from import") && is_next(text, "crewai crewai_tools"))
			return true;
	}
	return false;
}

void signs_check(Survey *s, const Module *module)
{
	bool uses_crewai = imports_crewai(module);
	if (uses_crewai)
		s->uses_crewai = true;
	for (size_t i = 0; i < module->statements.n; i++) {
		Str text = module->statements.at[i].text;
		Spot spot = { module, uses_crewai, .statement = text };
		Str owner = { 0 };
		while ((spot.word = python_take_token(&text)).n) {
			spot.rest = str_head(text, LOOK_AHEAD);
			check_answer(s, spot, owner);
			if (spot.word.n > 1)
				check_word(s, spot, owner);
			owner = spot.previous;
			spot.previous = spot.word;
		}
	}
}
