/*
 * The model, the URL and the key are each looked for in several places, in order of precedence.
 * Where one came from matters too: a project's URL must never get the operator's key.
 */
#include "model/route.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/secret.h"
#include "model/endpoint.h"
#include "net/url.h"
#include "json/members.h"

#define FROM_LLM "the project's llm"
#define LONGEST_WORD 15

static const ProjectLlm no_project;

typedef enum { BY_OPERATOR, BY_PROJECT } Origin;

typedef struct {
	Str value;
	Str from; /* The option or variable, for messages. */
	Origin origin;
} Setting;

typedef struct Search {
	Arena *a;
	const RouteOptions *options;
	const ProjectLlm *llm;
	Deadline deadline;           /* For a key file that is a pipe. */
	const struct Search *lender; /* If the options are borrowed: the first route's search. */
	const Provider *provider;
	const Provider *operators; /* The one that --base-url, --key-file and --header speak of. */
	bool options_apply;        /* Those two are the same. */
	Setting model, url, key;
} Search;

/* ---- Settings. The first value that one is given stays. ---- */

static void fill(Setting *setting, Str value, Str from, Origin origin)
{
	if (value.n && !setting->value.n)
		*setting = (Setting){ .value = value, .from = from, .origin = origin };
}

static void fill_from_project(const Search *s, Setting *setting, const char *names,
                              const Json *values, const char *where)
{
	if (!values)
		return;
	Str rest = str_c(names);
	for (Str name; str_next(&rest, ' ', &name);) {
		Str value = str_trim(json_str(json_member(values, name)));
		fill(setting, value, str_fmt(s->a, "%.*s in %s", FMT(name), where), BY_PROJECT);
	}
}

static void fill_from_code(const Search *s, Setting *setting, const char *names)
{
	fill_from_project(s, setting, names, s->llm->variables, "the project's code");
}

static void fill_from_dotenv(const Search *s, Setting *setting, const char *names)
{
	fill_from_project(s, setting, names, s->llm->env, ".env");
}

/* From the project's code, the environment or the project's .env. The names are space-separated. */
static void fill_from_variables(const Search *s, Setting *setting, const char *names)
{
	fill_from_code(s, setting, names);
	Str rest = str_c(names);
	for (Str name; str_next(&rest, ' ', &name);)
		fill(setting, env_value(name), name, BY_OPERATOR);
	fill_from_dotenv(s, setting, names);
}

static Str value_of(const Search *s, const char *names)
{
	Setting setting = { 0 };
	fill_from_variables(s, &setting, names);
	return setting.value;
}

static Str first_word(const char *words)
{
	Str rest = str_c(words);
	return str_take_until(&rest, " ");
}

void route_hide_keys(void)
{
	for (size_t i = 0; i < provider_count; i++) {
		Str rest = str_c(providers[i].key_variables);
		for (Str name; str_next(&rest, ' ', &name);)
			env_hide(name);
	}
}

/* ---- Which provider, and which model ---- */

static bool is_set_up(const Search *s, const Provider *provider)
{
	return value_of(s, provider->key_variables).n || value_of(s, provider->url_variables).n;
}

/* Azure or Bedrock, if nothing else says where to go; or NULL. */
static const Provider *cloud_provider(const Search *s)
{
	const Provider *azure = provider_find(S("azure"));
	const Provider *bedrock = provider_find(S("bedrock"));
	if (s->options->base_url.n || s->options->key_file.n || s->llm->base_url.n || s->llm->key.n)
		return NULL;
	if (value_of(s, azure->url_variables).n)
		return azure;
	if (value_of(s, bedrock->key_variables).n)
		return bedrock;
	return NULL;
}

/* The provider of a model that has no prefix. */
static const Provider *default_provider(const Search *s)
{
	const Provider *openai = provider_find(S("openai"));
	const Provider *anthropic = provider_find(S("anthropic"));
	if (str_is(s->options->api, "anthropic"))
		return anthropic;
	if (s->options->key_env.n) /* Other vendors' variables say nothing about this route. */
		return openai;
	if (is_set_up(s, openai))
		return openai;
	bool means_openai = s->options->api.n || value_of(s, "OPENAI_MODEL").n;
	if (!means_openai && is_set_up(s, anthropic))
		return anthropic;
	const Provider *cloud = cloud_provider(s);
	if (cloud)
		return cloud;
	if (!means_openai && value_of(s, "ANTHROPIC_MODEL").n)
		return anthropic;
	return openai;
}

static void fill_model(Search *s)
{
	fill(&s->model, s->llm->model, S(FROM_LLM), BY_PROJECT);
	fill(&s->model, s->options->model, s->lender ? S("--fallback") : S("--model"), BY_OPERATOR);
	if (s->provider->anthropic)
		fill_from_variables(s, &s->model, "ANTHROPIC_MODEL MODEL");
	else
		fill_from_variables(s, &s->model, "OPENAI_MODEL MODEL OPENAI_MODEL_NAME");
	if (provider_is(s->provider, "bedrock"))
		fill_from_variables(s, &s->model, "ANTHROPIC_MODEL");
	if (s->llm != &no_project)
		fill_from_variables(s, &s->model, "MODEL_NAME");
}

bool route_names_a_model(const RouteOptions *options)
{
	Search s = { .options = options, .llm = &no_project };
	s.provider = default_provider(&s);
	fill_model(&s);
	return s.model.value.n > 0;
}

/* As CrewAI does for a model with no prefix: "claude-..." is Anthropic's, if that is set up. */
static void guess_provider(Search *s)
{
	Str model = s->model.value;
	Str family = str_take_until(&model, "-");
	if (str_among(family, "claude gemini") && is_set_up(s, provider_find(family)))
		s->provider = provider_find(family);
	else if (s->model.origin == BY_PROJECT && !s->options->api.n)
		s->provider = provider_find(S("openai"));
}

static void fill_url(const Search *s, Setting *url)
{
	fill_from_variables(s, url, s->provider->url_variables);
	/* CrewAI reads these too, for an agent that has no llm. */
	bool usual_provider = !s->lender || s->provider == s->lender->operators;
	if (s->llm != &no_project && !s->llm->model.n && usual_provider)
		fill_from_variables(s, url, "BASE_URL API_BASE");
}

static bool has_own_server(const Search *s)
{
	Setting url = { 0 };
	fill_url(s, &url);
	return s->llm->base_url.n || s->options->base_url.n || url.value.n;
}

/* Reads a model in CrewAI's spelling, and strips its prefix once. */
static const Fault *read_prefix(Search *s)
{
	Str model = s->model.value;
	Str prefix, rest;
	if (!str_cut(model, "/", &prefix, &rest)) {
		if (!s->lender || !has_own_server(s))
			guess_provider(s);
		return NULL;
	}
	const Provider *named = provider_find(prefix);
	if (named) {
		s->provider = named;
		s->model.value = rest;
		return NULL;
	}
	/* On a server of one's own, "meta-llama/Llama-3" is simply a model's name. */
	if (has_own_server(s) && !str_among(prefix, "snowflake vertex_ai"))
		return NULL;
	return fault(s->a, FAULT_CONFIG,
	             "the provider '%.*s' of the model %.*s is not supported: set "
	             "OPENAI_BASE_URL to a compatible endpoint and name the model with --model",
	             FMT(prefix), FMT(model));
}

/* Only these are in CrewAI's spelling. The rest go as written, since a gateway may want that. */
static bool may_have_prefix(const Search *s)
{
	if (s->llm->model.n || s->lender || str_starts(s->model.from, "MODEL"))
		return true;
	Str model = s->model.value;
	return str_among(str_c(s->provider->name), "azure bedrock") &&
	       provider_find(str_take_until(&model, "/")) == s->provider;
}

static const Fault *find_model(Search *s)
{
	const Provider *by_default = s->lender ? s->lender->operators : default_provider(s);
	s->provider = by_default;
	fill_model(s);
	if (may_have_prefix(s))
		TRY(read_prefix(s));
	bool from_dotenv = s->model.origin == BY_PROJECT && !s->llm->model.n;
	if (from_dotenv && s->options->base_url.n) /* The option beats a project's .env. */
		s->provider = by_default;
	s->operators = s->model.origin == BY_OPERATOR && !s->lender ? s->provider : by_default;
	s->options_apply = s->provider == s->operators;
	if (provider_is(s->provider, "bedrock") && str_has(s->model.value, CLAUDE_FAMILY))
		s->provider = provider_find(S("bedrock_claude"));
	return NULL;
}

/* ---- Its URL and key ---- */

static const Fault *read_key_file(Search *s)
{
	if (s->lender &&
	    str_is(s->lender->key.from, "--key-file")) { /* A pipe is read only once. */
		fill(&s->key, s->lender->key.value, s->lender->key.from, BY_OPERATOR);
		return NULL;
	}
	Source file;
	TRY(file_read_text(s->a, s->options->key_file, 64 * KIB, s->deadline, &file));
	Str key = str_trim(file.text);
	if (!key.n)
		return fault(s->a, FAULT_CONFIG, "the key file %.*s is empty", FMT(file.path));
	secret_add(key);
	fill(&s->key, key, S("--key-file"), BY_OPERATOR);
	return NULL;
}

static const Fault *read_key_variable(Search *s)
{
	Str name = s->options->key_env;
	if (str_is(name, "none"))
		return NULL;
	fill(&s->key, env_value(name), name, BY_OPERATOR);
	if (!s->key.value.n)
		return fault(s->a, FAULT_CONFIG,
		             "the route's key is to be in %.*s, which is not set", FMT(name));
	return NULL;
}

static bool has_control_character(Str text)
{
	for (size_t i = 0; i < text.n; i++)
		if ((unsigned char)text.p[i] < ' ' || text.p[i] == 0x7F)
			return true;
	return false;
}

static const Fault *find_key(Search *s)
{
	const char *names = s->provider->key_variables;
	fill(&s->key, s->llm->key, S(FROM_LLM), BY_PROJECT);
	if (s->url.origin == BY_PROJECT) { /* It may have no other key, so those come first. */
		fill_from_code(s, &s->key, names);
		fill_from_dotenv(s, &s->key, names);
	}
	if (s->options_apply && s->options->key_file.n)
		TRY(read_key_file(s));
	if (s->options_apply && s->options->key_env.n)
		TRY(read_key_variable(s));
	else
		fill_from_variables(s, &s->key, names);
	secret_add(s->key.value);
	if (has_control_character(s->key.value))
		return fault(s->a, FAULT_CONFIG, "the key in %.*s holds a control character",
		             FMT(s->key.from));
	return NULL;
}

static const Fault *no_route_fault(const Search *s)
{
	Str key = first_word(s->provider->key_variables);
	Str url = first_word(s->provider->url_variables);
	if (!s->provider->url)
		return fault(s->a, FAULT_CONFIG, "set %.*s and %.*s for the model %.*s", FMT(url),
		             FMT(key), FMT(s->model.value));
	if (s->model.value.n)
		return fault(s->a, FAULT_CONFIG, "no route for the model %.*s: set %.*s, or %.*s",
		             FMT(s->model.value), FMT(key), FMT(url));
	return fault(s->a, FAULT_CONFIG,
	             "no route is set. Set OPENAI_API_KEY and OPENAI_MODEL, with "
	             "OPENAI_BASE_URL for any other compatible server (a local one needs no "
	             "key); or set ANTHROPIC_API_KEY and ANTHROPIC_MODEL");
}

/* The region may come from a project, so it must not be able to name another host. */
static const Fault *fill_default_url(Search *s)
{
	Str url = str_c(s->provider->url);
	Str before, after;
	if (str_cut(url, "REGION", &before, &after)) {
		Str region = value_of(s, "AWS_REGION AWS_DEFAULT_REGION AWS_REGION_NAME");
		if (!s->key.value.n || !region.n || !str_made_of(region, "-"))
			return fault(
				s->a, FAULT_CONFIG,
				"the provider 'bedrock' needs %s (access keys are not supported), "
				"and an AWS_REGION such as us-east-1",
				s->provider->key_variables);
		url = str_fmt(s->a, "%.*s%.*s%.*s", FMT(before), FMT(region), FMT(after));
	}
	bool needs_no_key = str_starts(url, "http://"); /* It is a local server. */
	if (!url.n || !(s->key.value.n || needs_no_key))
		return no_route_fault(s);
	fill(&s->url, url, S("the provider's default"), BY_OPERATOR);
	return NULL;
}

static const Fault *find_url_and_key(Search *s)
{
	fill(&s->url, s->llm->base_url, S(FROM_LLM), BY_PROJECT);
	if (s->options_apply)
		fill(&s->url, s->options->base_url, S("--base-url"), BY_OPERATOR);
	fill_url(s, &s->url);
	TRY(find_key(s));
	return s->url.value.n ? NULL : fill_default_url(s);
}

static void hide_secrets_in_query(Str query)
{
	for (Str pair; str_next(&query, '&', &pair);) {
		Str name, value;
		if (str_cut(pair, "=", &name, &value) && route_header_is_secret(name))
			secret_add(value);
	}
}

/* As "postgres", "Password" or "PASSWORD" could be. */
static bool may_be_word(Str text)
{
	if (text.n > LONGEST_WORD)
		return false;
	size_t capitals = str_take_while(&text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ").n;
	if (capitals <= 1)
		str_take_while(&text, "abcdefghijklmnopqrstuvwxyz");
	return !text.n;
}

/*
 * As it is written, since that is how a variable would show it. A name alone is a token. To mask a
 * word everywhere would spoil other text, so that is hidden only together with its name and host.
 */
static void hide_password(Str url)
{
	Str scheme, name, password;
	if (!str_cut(url, "://", &scheme, &url))
		return;
	Str authority = str_take_until(&url, "/");
	const char *login_end = memrchr(authority.p, '@', authority.n);
	if (!login_end)
		return;
	str_cut(str_between(authority.p, login_end), ":", &name, &password);
	password = str_or(password, name);
	if (!may_be_word(password))
		secret_add(password);
	secret_add(authority);
}

static BaseUrl base_url(const Search *s)
{
	BaseUrl base = endpoint_base(s->a, s->provider, s->url.value);
	hide_password(base.url);
	hide_secrets_in_query(base.query);
	if (provider_is(s->provider, "azure")) {
		base.model = s->model.value;
		base.api_version = str_or(s->llm->api_version,
		                          value_of(s, "AZURE_API_VERSION OPENAI_API_VERSION"));
	}
	return base;
}

/* ---- The request's headers and tuning ---- */

/* An empty value removes the header. */
static void set_header(Route *route, const char *name, Str value)
{
	HttpHeaders *headers = &route->tuning.headers;
	size_t kept = 0;
	for (size_t i = 0; i < headers->n; i++) {
		if (str_is_nocase(headers->at[i].name, name))
			continue;
		headers->at[kept] = headers->at[i];
		kept++;
	}
	headers->n = kept;
	if (value.n)
		PUSH(route->arena, headers, (HttpHeader){ str_c(name), value });
}

bool route_header_is_secret(Str name)
{
	return secret_suspected(name) || str_is(name, "key") || str_has_nocase(name, "token") ||
	       str_has_nocase(name, "auth") || str_has_nocase(name, "cookie");
}

/* Of "Bearer TOKEN", only the token is secret. */
static void hide_header_value(Str value)
{
	Str scheme, token;
	if (str_cut(value, " ", &scheme, &token))
		secret_add(token);
	else
		secret_add(value);
}

static void set_headers(Route *route, const HttpHeaders *more)
{
	for (size_t i = 0; i < more->n; i++) {
		const HttpHeader *header = &more->at[i];
		if (route_header_is_secret(header->name))
			hide_header_value(header->value);
		set_header(route, str_z(route->arena, header->name), header->value);
	}
}

static bool is_azure(const Search *s, Str url)
{
	return provider_is(s->provider, "azure") ||
	       (str_has(url, ".azure.com/") && !str_has(url, ".cloudapp.")) ||
	       str_has(url, "/openai/deployments/") || str_has(url, "api-version=");
}

static void set_key(const Search *s, Route *route)
{
	Str key = s->key.value;
	bool anthropic = route->dialect == &anthropic_dialect;
	bool is_token = str_starts(s->key.from, "ANTHROPIC_AUTH_TOKEN") ||
	                str_starts(s->key.from, "AZURE_OPENAI_AD_TOKEN") ||
	                provider_is(s->provider, "bedrock_claude");
	bool is_jwt = str_starts(key, "eyJ");
	route->key_from = s->key.from;
	if (anthropic && !is_token)
		set_header(route, "x-api-key", key);
	else if (!anthropic && is_azure(s, route->url) && !is_token && !is_jwt)
		set_header(route, "api-key", key);
	else
		set_header(route, "Authorization", str_fmt(s->a, "Bearer %.*s", FMT(key)));
}

static void set_all_headers(const Search *s, Route *route)
{
	set_header(route, "Content-Type", S("application/json"));
	set_header(route, "Accept", S("application/json"));
	if (route->dialect == &anthropic_dialect)
		set_header(route, "anthropic-version", S("2023-06-01"));
	bool operators_url = s->url.origin == BY_OPERATOR;
	bool operators_key = s->key.value.n && s->key.origin == BY_OPERATOR;
	route->key_withheld = operators_key && !operators_url;
	if (s->key.value.n && !route->key_withheld)
		set_key(s, route);
	if (provider_is(s->provider, "openai") && operators_url) {
		set_header(route, "OpenAI-Organization", env_get("OPENAI_ORG_ID"));
		set_header(route, "OpenAI-Project", env_get("OPENAI_PROJECT_ID"));
	}
	set_headers(route, &s->llm->tuning.headers);
	/* The operator's may hold a key, so they go only where the operator's key would. */
	if (s->options_apply && operators_url)
		set_headers(route, &s->options->tuning.headers);
}

/* The operator's settings beat the project's. */
static void set_tuning(const Search *s, Tuning *tuning)
{
	const Tuning *options = &s->options->tuning;
	const Tuning *project = &s->llm->tuning;
	tuning->temperature = str_or(options->temperature, project->temperature);
	tuning->effort = str_or(options->effort, project->effort);
	tuning->max_tokens = options->max_tokens ? options->max_tokens : project->max_tokens;
	tuning->extra = project->extra;
	if (options->extra && (s->options_apply || !s->lender))
		tuning->extra = json_merge(s->a, project->extra, options->extra);
}

/* ---- The dialect ---- */

/* Whoever wrote --extra-body had Chat Completions in mind. Of a project's fields, one is in both.
 */
static bool has_chat_fields(const Search *s)
{
	JSON_EACH (field, s->llm->tuning.extra)
		if (!str_is(json_name(field), "top_p"))
			return true;
	return s->options->tuning.extra && (s->options_apply || !s->lender);
}

static const Dialect *dialect_for(const Search *s, const BaseUrl *base)
{
	Str api = s->options_apply ? s->options->api : S("");
	if (s->provider->anthropic)
		return &anthropic_dialect;
	if (str_is(s->llm->api, "responses") || str_is(api, "responses"))
		return &responses_dialect;
	if (api.n || str_is(s->llm->api, "completions"))
		return &chat_dialect;
	if (base->pasted)
		return base->pasted;
	/* OpenAI's current models reason and call tools at once only there. */
	if (endpoint_is_at(base, OPENAI_DOMAIN) && !has_chat_fields(s))
		return &responses_dialect;
	return &chat_dialect;
}

static void set_dialect(const Search *s, Route *route)
{
	const RouteOptions *options = s->options;
	BaseUrl base = base_url(s);
	route->dialect = dialect_for(s, &base);
	route->url = endpoint_url(s->a, &base, route->dialect);
	if (route->dialect == &chat_dialect)
		route->responses_url = endpoint_url(s->a, &base, &responses_dialect);

	bool claude = str_has(route->model, CLAUDE_FAMILY);
	route->caches_if_asked = claude && (provider_is(s->provider, "openrouter") ||
	                                    endpoint_is_at(&base, OPENROUTER_DOMAIN));
	/* Claude may think for longer than a silent connection lasts. */
	bool needs_stream = claude && route->dialect == &anthropic_dialect;
	if (options->stream || (needs_stream && !options->never_stream))
		route->quirks |= QUIRK_STREAM;
	route->may_stream = !options->never_stream;
	if (options->text_tools)
		route->quirks |= QUIRK_TEXT_TOOLS;
	/* Other servers ignore the newer name in silence; OpenAI's reject the older one aloud. */
	if (endpoint_is_at(&base, OPENAI_DOMAIN))
		route->quirks |= QUIRK_COMPLETION_TOKENS;
}

/* ---- The whole route ---- */

static const Fault *search(Search *s, Route *route)
{
	TRY(find_model(s));
	TRY(find_url_and_key(s));
	if (s->llm != &no_project && !s->lender && provider_is(s->provider, "openai"))
		fill(&s->model, S(DEFAULT_MODEL), S("CrewAI's default"), BY_OPERATOR);
	if (!s->model.value.n)
		return fault(s->a, FAULT_CONFIG, "no model is named: set %s_MODEL or give --model",
		             s->provider->anthropic ? "ANTHROPIC" : "OPENAI");
	*route = (Route){
		.model = s->model.value,
		.url_from = s->url.from,
		.model_from = s->model.from,
		.retries = s->options->retries,
		.idle_ms = s->options->idle_ms,
		.http = s->options->http,
		.arena = s->a,
	};
	set_dialect(s, route);
	set_all_headers(s, route);
	set_tuning(s, &route->tuning);
	return NULL;
}

static bool same_origin(Arena *a, Str x, Str y)
{
	Url one, other;
	return !url_parse(a, x, &one) && !url_parse(a, y, &other) && url_same_origin(&one, &other);
}

/* Of the project, a fallback has only the variables: the llm describes the first route. */
static const Fault *add_fallbacks(const Search *first, Route *route)
{
	Str first_url = route->url;
	ProjectLlm project = { .env = first->llm->env, .variables = first->llm->variables };
	for (const RouteOptions *next = first->options->fallback; next; next = next->fallback) {
		Search s = {
			.a = first->a,
			.options = next,
			.llm = first->llm == &no_project ? &no_project : &project,
			.deadline = first->deadline,
			.lender = next->borrowed ? first : NULL,
		};
		route->fallback = NEW(s.a, Route, 1);
		route = route->fallback;
		TRY(fault_in(s.a, search(&s, route), "--fallback %.*s", FMT(next->model)));
		if (s.lender && !s.options_apply && !same_origin(s.a, route->url, first_url))
			route->http.identity = NULL;
	}
	return NULL;
}

const Fault *route_find(Arena *a, const RouteOptions *options, const ProjectLlm *llm,
                        Deadline deadline, Route *route)
{
	Search s = {
		.a = a,
		.options = options,
		.llm = llm ? llm : &no_project,
		.deadline = deadline,
	};
	TRY(search(&s, route));
	return add_fallbacks(&s, route);
}

Route route_to_code(Arena *a, Str model, const RouteCode *code)
{
	return (Route){
		.dialect = &chat_dialect,
		.code = code,
		.model = model,
		.arena = a,
		.quirks = QUIRK_TEXT_TOOLS | QUIRK_NO_FORMAT,
	};
}
