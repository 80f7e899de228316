/*
 * Does crew.py say more than the YAML beside it? Python is not run or fully parsed: each argument
 * of Agent(), Task() and Crew() must be known to be harmless, be a plain setting that we can take
 * over, or repeat the YAML. Anything else is refused, so an oddity errs towards a refusal.
 */
#include "base/file.h"
#include "project/loader.h"

#define PLAIN_SETTINGS                                                                           \
	"output_file create_directory markdown max_iter max_rpm max_execution_time inject_date " \
	"date_format use_system_prompt"

/* An agent or task of the YAML, and the method that builds it. */
typedef struct {
	Json *object;
	Str method;
} Entry;

typedef struct {
	Loader *l;
	Str rest;
	Str decorator, method; /* Of the method that we are in. */
	Index *entries[ENTITY_CREW];
	StrList built[ENTITY_CREW];      /* Methods, as they stand in the file. */
	const Json *listed[ENTITY_CREW]; /* Methods, if Crew() lists them itself. */
	const char *first_call;
	size_t crews;
} Scan;

static void refuse_at(Scan *s, const char *at, const char *verb, Str what)
{
	report_problem(s->l, at, "Python %s%.*s", verb, FMT(what));
}

/* `word` is in the file. */
static void refuse(Scan *s, Str word, const char *verb)
{
	refuse_at(s, word.p, verb, word);
}

/* ---- Tokens ---- */

static bool in_word(char c)
{
	return char_is_alpha(c) || char_is_digit(c) || c == '_' || c & 0x80;
}

static size_t string_length(Str s)
{
	char quote[] = { *s.p, *s.p, *s.p, '\0' };
	size_t width = str_starts(s, quote) ? 3 : 1, n = width;
	while (n < s.n && !str_starts(str_skip(s, n), quote + 3 - width) &&
	       (width == 3 || s.p[n] != '\n'))
		n += s.p[n] == '\\' ? 2 : 1;
	return n + width;
}

/* A word, a string, "==" or one sign; empty at the end. */
static Str take_token(Str *s)
{
	while (s->n && (char_is_space(s->p[0]) || char_in(s->p[0], "#\\")))
		if (str_take(s, 1).p[0] == '#')
			str_take_until(s, "\n");
	size_t n = 0;
	while (n < s->n && in_word(s->p[n]))
		n++;
	if (!n && s->n)
		n = char_in(s->p[0], "'\"") ? string_length(*s) : str_starts(*s, "==") ? 2 : 1;
	return str_take(s, n);
}

/* Takes the next token if it is among these. */
static bool take_sign(Str *s, const char *signs)
{
	Str rest = *s;
	bool found = str_among(take_token(&rest), signs);
	if (found)
		*s = rest;
	return found;
}

/* Up to the ',' or ')' that ends an argument, which is taken too: its tokens, run together. */
static Str take_expression(Scan *s, bool *last)
{
	Buf out = buf_new(s->l->a);
	for (size_t depth = 0;;) {
		Str token = take_token(&s->rest);
		bool closes = !token.n || char_in(*token.p, ")]}");
		*last = !token.n || (closes && !depth);
		if (*last || (!depth && *token.p == ','))
			return buf_str(&out);
		depth = depth + char_in(*token.p, "([{") - closes;
		buf_add(&out, token);
	}
}

/* ---- Values ---- */

static bool unwrap(Str *s, const char *before, const char *after)
{
	Str inner = *s;
	if (!str_eat(&inner, before) || !str_ends(inner, after))
		return false;
	*s = str_head(inner, inner.n - str_c(after).n);
	return true;
}

static bool unquote(Str *s)
{
	if (!unwrap(s, "'", "'") && !unwrap(s, "\"", "\""))
		return false;
	Str rest = *s;
	str_take_until(&rest, "'\"\\");
	return !rest.n;
}

/* NULL unless it is a constant, or with `methods` a call self.NAME(), which gives the name. */
static Json *constant(Arena *a, Str text, bool methods)
{
	int64_t n;
	if (str_among(text, "None False True"))
		return json_new(a,
		                *text.p == 'N'   ? JSON_NULL
		                : *text.p == 'T' ? JSON_TRUE
		                                 : JSON_FALSE,
		                S(""));
	if (str_to_int(text, &n))
		return json_new(a, JSON_NUMBER, text);
	bool named = (methods && unwrap(&text, "self.", "()")) || str_eat(&text, "Process.");
	return (named ? str_made_of(text, "_") : unquote(&text)) ? json_new(a, JSON_STRING, text)
	                                                         : NULL;
}

static Json *value_of(Arena *a, Str key, Str text)
{
	bool methods = str_among(key, "agent context agents tasks");
	if (!unwrap(&text, "[", "]"))
		return constant(a, text, methods);
	Json *list = json_new(a, JSON_ARRAY, S(""));
	for (Str entity; str_next(&text, ',', &entity);) {
		Json *item = constant(a, entity, methods);
		if (!item)
			return NULL;
		json_append(list, S(""), item);
	}
	return list;
}

/* ---- Agent(), Task() and Crew() ---- */

typedef struct {
	Str key, text; /* The key is in the file, and empty for an argument given by position. */
} Argument;

static bool repeats_yaml(Scan *s, const Json *object, Str key, const Json *value)
{
	const Json *yaml = json_member(object, key);
	if (str_is(key, "process"))
		return str_is(value->text, "sequential");
	if (yaml && value->kind == JSON_NULL)
		return true;
	if (!keys_is_set(yaml) &&
	    !keys_is_set(value)) /* No context differs from the default one. */
		return yaml || !str_is(key, "context");
	return str_eq(json_dump(s->l->a, yaml), json_dump(s->l->a, value));
}

static void judge(Scan *s, Entity entity, Json *object, const Argument *argument)
{
	Str key = argument->key;
	KeyKind kind = keys_kind(entity, key);
	Json *value = value_of(s->l->a, key, argument->text);
	if (value)
		value->at = key.p;
	if (!key.n) {
		refuse(s, key, "passes arguments that cannot be read here");
	} else if (kind == KEY_IDLE || kind == KEY_UNKNOWN || str_is(key, "name")) {
		return; /* CrewAI, too, ignores a keyword that it does not know. */
	} else if (kind == KEY_LACKING) {
		if (!value || keys_is_set(value))
			keys_warn_lacking(s->l, key.p, key);
	} else if (entity == ENTITY_CREW && str_among(key, "agents tasks")) {
		Str text = argument->text;
		s->listed[key.p[0] == 't' ? ENTITY_TASK : ENTITY_AGENT] = value;
		if (!json_is(value, JSON_ARRAY) && !(str_eat(&text, "self.") && str_eq(text, key)))
			refuse(s, key, "chooses the ");
	} else if (json_present(value) && str_among(key, PLAIN_SETTINGS)) {
		json_append(object, key, value);
		s->l->project->fingerprint =
			report_hash(s->l->project->fingerprint + object->key.n, value);
	} else if (!value || !repeats_yaml(s, object, key, value)) {
		refuse(s, key, "sets ");
	}
}

/* The object that config=self.agents_config["NAME"] names, if a decorated method builds it. */
static Json *claim(Scan *s, Entity entity, Str config)
{
	bool agent = entity == ENTITY_AGENT;
	if (!str_eat(&config, agent ? "self.agents_config" : "self.tasks_config") ||
	    !(unwrap(&config, "[", "]") || unwrap(&config, ".get(", ")")) || !unquote(&config))
		return NULL;
	Entry *entry = index_get(s->entries[entity], config);
	if (!entry || entry->method.n || !str_is(s->decorator, agent ? "agent" : "task"))
		return NULL;
	entry->method = s->method;
	str_push(s->l->a, &s->built[entity], s->method);
	return entry->object;
}

static void read_call(Scan *s, Entity entity, Str callee)
{
	LIST(Argument) arguments = { 0 };
	Json *object = entity == ENTITY_CREW ? s->l->crew : NULL;
	for (bool last = false; !last;) {
		Str before = s->rest, key = take_token(&s->rest);
		if (!take_sign(&s->rest, "=")) {
			s->rest = before;
			key.n = 0;
		}
		Str text = take_expression(s, &last);
		if (entity != ENTITY_CREW && str_is(key, "config"))
			object = claim(s, entity, text);
		else if (text.n)
			PUSH(s->l->a, &arguments, (Argument){ key, text });
	}
	s->decorator = S(""); /* A method builds one thing. */
	s->first_call = s->first_call ? s->first_call : callee.p;
	if (!object || (entity == ENTITY_CREW && s->crews++))
		refuse(s, callee, "makes its own ");
	for (size_t i = 0; object && i < arguments.n; i++)
		judge(s, entity, object, &arguments.at[i]);
}

/* ---- The rest of the file ---- */

static void read_decorator(Scan *s, Str name)
{
	if (str_among(name, "llm tool output_json output_pydantic"))
		refuse(s, name, "defines its own ");
	else if (str_among(name, "before_kickoff after_kickoff"))
		keys_warn_lacking(s->l, name.p, name);
}

/* agents_config = "config/agents.yaml" is fine; another file, or self.tasks_config[...][...], is
 * not. */
static void read_config_use(Scan *s, Str name)
{
	Str rest = s->rest;
	bool annotated = take_sign(&rest, ":") && take_token(&rest).n;
	if (take_sign(&rest, "=")) {
		Str path = take_token(&rest), stem, ending;
		bool plain = unquote(&path) && str_cut(path_name(path), ".", &stem, &ending);
		if (!plain || !str_among(stem, name.p[0] == 'a' ? "agents" : "tasks"))
			refuse(s, name, "sets ");
	} else if (!annotated && take_sign(&rest, "[")) {
		refuse(s, name, "reads or changes ");
	}
}

/* task.context = ..., agent.tools.append(...), self.tasks += ... */
static void read_attribute(Scan *s, Str owner, Str name)
{
	Str rest = s->rest;
	bool setting = str_among(name, "agents tasks");
	for (Entity entity = ENTITY_AGENT; entity <= ENTITY_CREW && !str_is(owner, "self");
	     entity++)
		setting |= keys_kind(entity, name) == KEY_USED;
	take_sign(&rest, "+");
	if (setting && (take_sign(&rest, "=") ||
	                (take_sign(&rest, ".") &&
	                 take_sign(&rest, "append extend insert remove pop reverse sort"))))
		refuse(s, name, "changes ");
}

/* A decorated method that has built nothing by its end leaves that to code that we do not see. */
static void start_method(Scan *s, Str name, Str decorator)
{
	if (s->decorator.n)
		refuse(s, s->method, "builds this elsewhere: ");
	s->method = name;
	s->decorator = decorator;
}

static void read_file(Scan *s)
{
	Str decorator = { 0 }, previous = { 0 }, owner = { 0 };
	for (Str token; (token = take_token(&s->rest)).n; owner = previous, previous = token) {
		Entity entity = token.p[0] == 'A'   ? ENTITY_AGENT
		                : token.p[0] == 'T' ? ENTITY_TASK
		                                    : ENTITY_CREW;
		if (str_is(previous, "@")) {
			decorator = str_among(token, "agent task crew") ? token : decorator;
			read_decorator(s, token);
		} else if (str_among(previous, "def class")) {
			start_method(s, token, decorator);
			decorator = S("");
		} else if (str_among(token, "Agent Task Crew") && take_sign(&s->rest, "(")) {
			read_call(s, entity, token);
		} else if (str_among(token, "agents_config tasks_config")) {
			read_config_use(s, token);
		} else if (str_is(previous, ".")) {
			read_attribute(s, owner, token);
		}
	}
	start_method(s, S(""), S(""));
}

static void index_entries(Scan *s, Entity entity, Json *objects)
{
	for (Json *object = objects->first; object; object = object->next) {
		Entry *entry = NEW(s->l->a, Entry, 1);
		entry->object = object;
		*index_slot(s->l->a, &s->entries[entity], object->key) = entry;
	}
}

/* CrewAI knows agents and tasks by their methods' names, and so does the YAML. */
static void rename_entries(Scan *s, Entity entity, Json *objects)
{
	for (Json *object = objects->first; object; object = object->next) {
		const Entry *entry = index_get(s->entries[entity], object->key);
		object->key = str_or(entry->method, object->key);
	}
}

static void compare_tasks(Scan *s)
{
	const Json *listed = json_first(s->listed[ENTITY_TASK]), *task = s->l->tasks->first;
	StrList order = s->listed[ENTITY_TASK] ? (StrList){ 0 } : s->built[ENTITY_TASK];
	for (; listed; listed = listed->next)
		str_push(s->l->a, &order, listed->text);
	size_t i = 0;
	while (task && i < order.n && str_eq(task->key, order.at[i])) {
		task = task->next;
		i++;
	}
	const char *at = s->listed[ENTITY_TASK] ? s->listed[ENTITY_TASK]->at
	                 : i < order.n          ? order.at[i].p
	                                        : s->first_call;
	if (i < order.n)
		refuse_at(s, at, "orders the tasks otherwise than the YAML, from ", order.at[i]);
	else if (task)
		refuse_at(s, at, "leaves out the task ", task->key);
}

/* Which agents are in the crew matters only to one that delegates. */
static void compare_agents(Scan *s)
{
	const Json *listed = s->listed[ENTITY_AGENT];
	bool delegation = false;
	JSON_EACH (agent, s->l->agents)
		delegation |= keys_is_set(json_get(agent, "allow_delegation"));
	if (delegation &&
	    (listed ? listed->count : s->built[ENTITY_AGENT].n) != s->l->agents->count)
		refuse_at(s, listed ? listed->at : s->first_call, "chooses the ", S("agents"));
}

void python_scan(Loader *l, Str text)
{
	Scan s = { l, text };
	size_t before = l->problems.n;
	index_entries(&s, ENTITY_AGENT, l->agents);
	index_entries(&s, ENTITY_TASK, l->tasks);
	read_file(&s);
	rename_entries(&s, ENTITY_AGENT, l->agents);
	rename_entries(&s, ENTITY_TASK, l->tasks);
	if (s.first_call && l->problems.n == before) {
		compare_tasks(&s);
		compare_agents(&s);
	}
	if (l->problems.n > before)
		str_push(l->a, &l->problems,
		         S("The YAML alone is not this crew: " SEE_EXPORTER
		           ". --ignore-python runs the YAML as it is."));
}
