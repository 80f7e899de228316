#include "model/route.h"

#include "base/env.h"
#include "base/file.h"
#include "base/secret.h"
#include "model/dialect.h"
#include "model/provider.h"

#define CREWAI_DEFAULT_MODEL "gpt-4.1-mini"
#define AZURE_DEFAULT_VERSION "2024-10-21"
#define FROM_LLM "the project's llm"

static const ProjectLlm no_project;

typedef struct {
	Str value, from;
	bool projects; /* It came from the project, not from the operator. */
} Setting;

typedef struct {
	Arena *a;
	const RouteOptions *options;
	const ProjectLlm *llm;
	Deadline deadline; /* For a key file that is a pipe. */
	Provider provider;
	bool usual; /* It is the provider that --base-url and --key-file speak of. */
	Setting model, url, key;
} Search;

/* Sources are offered in order of precedence, and the first value stays. */
static void offer(Setting *setting, Str value, Str from, bool projects)
{
	if (value.n && !setting->value.n)
		*setting = (Setting){ value, from, projects };
}

static void offer_environment(Setting *setting, Str names)
{
	for (Str name; str_next(&names, ' ', &name);)
		offer(setting, env_value(name), name, false);
}

static void offer_project(const Search *s, Setting *setting, Str names)
{
	for (Str name; s->llm->env && str_next(&names, ' ', &name);)
		offer(setting, str_trim(json_str(json_member(s->llm->env, name))),
		      str_fmt(s->a, "%.*s in .env", FMT(name)), true);
}

static void offer_variables(const Search *s, Setting *setting, Str names)
{
	offer_environment(setting, names);
	offer_project(s, setting, names);
}

static Str value_of(const Search *s, Str names)
{
	Setting setting = { 0 };
	offer_variables(s, &setting, names);
	return setting.value;
}

static Str first_word(Str words)
{
	return str_head(words, str_find(words, S(" ")));
}

void route_hide_keys(void)
{
	Provider provider;
	for (Str rest = provider_all(); provider_next(&rest, &provider);)
		for (Str name; str_next(&provider.key_variables, ' ', &name);)
			env_hide(name);
}

/* ---- Which provider, and which model ---- */

static bool is_set_up(const Search *s, Str name)
{
	Provider provider;
	return provider_find(name, &provider) &&
	       (value_of(s, provider.key_variables).n || value_of(s, provider.url_variables).n);
}

static bool anthropic_is_usual(const Search *s)
{
	if (s->options->api.n)
		return str_is(s->options->api, "anthropic");
	return !is_set_up(s, S("openai")) && !value_of(s, S("OPENAI_MODEL")).n &&
	       (is_set_up(s, S("anthropic")) || value_of(s, S("ANTHROPIC_MODEL")).n);
}

static void offer_models(Search *s)
{
	offer(&s->model, s->llm->model, S(FROM_LLM), true);
	offer(&s->model, s->options->model, S("--model"), false);
	offer_variables(s, &s->model,
	                anthropic_is_usual(s) ? S("ANTHROPIC_MODEL MODEL")
	                                      : S("OPENAI_MODEL MODEL OPENAI_MODEL_NAME"));
	if (s->llm != &no_project)
		offer_variables(s, &s->model, S("MODEL_NAME"));
}

bool route_names_a_model(const RouteOptions *options)
{
	Search s = { .options = options, .llm = &no_project };
	offer_models(&s);
	return s.model.value.n;
}

/* Reads a model in CrewAI's spelling, and strips its prefix once. */
static const Fault *read_prefix(Search *s)
{
	Str model = s->model.value, prefix, rest;
	if (!str_cut(model, "/", &prefix, &rest)) {
		str_cut(model, "-", &prefix, &rest);
		if (str_among(prefix, "claude gemini") && is_set_up(s, prefix))
			provider_find(prefix, &s->provider);
		else if (s->model.projects && !s->options->api.n)
			provider_find(S("openai"), &s->provider);
		return NULL;
	}
	if (provider_find(prefix, &s->provider)) {
		s->model.value = rest;
		return NULL;
	}
	/* On a server of one's own, "meta-llama/Llama-3" is simply a model's name. */
	if (!str_among(prefix, "bedrock aws snowflake vertex_ai") &&
	    (s->llm->base_url.n || s->options->base_url.n ||
	     value_of(s, s->provider.url_variables).n))
		return NULL;
	return fault(s->a, FAULT_CONFIG,
	             "the provider '%.*s' of the model %.*s is not supported: set "
	             "OPENAI_BASE_URL to a compatible endpoint and name the model with --model",
	             FMT(prefix), FMT(model));
}

static const Fault *find_model(Search *s)
{
	const char *usual = anthropic_is_usual(s) ? "anthropic" : "openai";
	provider_find(str_c(usual), &s->provider);
	offer_models(s);
	if (s->llm->model.n || str_starts(s->model.from, "MODEL"))
		TRY(read_prefix(s));
	if (s->options->base_url.n && !s->llm->model.n && s->model.projects)
		provider_find(str_c(usual), &s->provider); /* The flag beats a project's .env. */
	s->usual = provider_is(&s->provider, usual) || !s->model.projects;
	return NULL;
}

/* ---- Its URL and key ---- */

static const Fault *find_key(Search *s)
{
	Str names = s->provider.key_variables;
	offer(&s->key, s->llm->key, S(FROM_LLM), true);
	if (s->url.projects)
		offer_project(s, &s->key, names);
	if (s->usual && s->options->key_file.n) {
		Source file;
		TRY(file_read_text(s->a, s->options->key_file, 64 * KIB, s->deadline, &file));
		Str key = str_trim(file.text);
		if (!key.n)
			return fault(s->a, FAULT_CONFIG, "the key file %.*s is empty",
			             FMT(file.path));
		secret_add(key);
		offer(&s->key, key, S("--key-file"), false);
	}
	offer_variables(s, &s->key, names);
	secret_add(s->key.value);
	for (size_t i = 0; i < s->key.value.n; i++)
		if ((unsigned char)s->key.value.p[i] < ' ' || s->key.value.p[i] == 0x7F)
			return fault(s->a, FAULT_CONFIG,
			             "the key in %.*s holds a control character", FMT(s->key.from));
	return NULL;
}

static const Fault *nothing_set(const Search *s)
{
	Str key = first_word(s->provider.key_variables),
	    url = first_word(s->provider.url_variables);
	if (!s->provider.url.n)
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

static const Fault *find_url_and_key(Search *s)
{
	offer(&s->url, s->llm->base_url, S(FROM_LLM), true);
	if (s->usual)
		offer(&s->url, s->options->base_url, S("--base-url"), false);
	offer_variables(s, &s->url, s->provider.url_variables);
	TRY(find_key(s));
	if (s->key.value.n ||
	    str_starts(s->provider.url, "http://")) /* A local one needs no key. */
		offer(&s->url, s->provider.url, S("the provider's default"), false);
	return s->url.value.n ? NULL : nothing_set(s);
}

static Str endpoint_url(const Search *s, const Dialect *dialect)
{
	Str base, query;
	str_cut(str_trim(s->url.value), "?", &base, &query);
	while (str_ends(base, "/"))
		base.n--;
	Buf url = buf_new(s->a);
	bool ollama = provider_is(&s->provider, "ollama");
	if (ollama && !str_has(base, "://")) /* OLLAMA_HOST may be a bare host. */
		buf_fmt(&url, "http://%.*s%s", FMT(base), str_has(base, ":") ? "" : ":11434");
	else
		buf_add(&url, base);
	if ((ollama || provider_is(&s->provider, "hosted_vllm")) && !str_ends(base, "/v1"))
		buf_add_c(&url, "/v1");
	bool azure = provider_is(&s->provider, "azure");
	if (azure && !str_has(base, "/openai/"))
		buf_fmt(&url, "%s/deployments/%.*s", str_ends(base, "/openai") ? "" : "/openai",
		        FMT(s->model.value));
	if (azure && !query.n && !str_ends(base, "/v1")) {
		Str version = str_or(s->llm->api_version, value_of(s, S("AZURE_API_VERSION")));
		query = str_fmt(s->a, "api-version=%.*s",
		                FMT(str_or(version, S(AZURE_DEFAULT_VERSION))));
	}
	for (Str rest = query, name, value; str_next(&rest, '&', &value);)
		if (str_cut(value, "=", &name, &value) && route_header_is_secret(name))
			secret_add(value);
	buf_add_c(&url, dialect->endpoint);
	if (query.n)
		buf_join(&url, "?", query);
	return buf_str(&url);
}

/* ---- The request's headers and tuning ---- */

/* An empty value removes the header. */
static void set_header(Route *route, const char *name, Str value)
{
	HttpHeaders *headers = &route->tuning.headers;
	size_t kept = 0;
	for (size_t i = 0; i < headers->n; i++)
		if (!str_is_nocase(headers->at[i].name, name))
			headers->at[kept++] = headers->at[i];
	headers->n = kept;
	if (value.n)
		PUSH(route->arena, headers, (HttpHeader){ str_c(name), value });
}

bool route_header_is_secret(Str name)
{
	return secret_suspected(name) || str_is(name, "key") || str_has_nocase(name, "token") ||
	       str_has_nocase(name, "auth") || str_has_nocase(name, "cookie");
}

static void set_headers(Route *route, const HttpHeaders *more)
{
	for (size_t i = 0; i < more->n; i++) {
		Str value = more->at[i].value, scheme, token;
		if (route_header_is_secret(more->at[i].name))
			secret_add(str_cut(value, " ", &scheme, &token) ? token : value);
		set_header(route, str_z(route->arena, more->at[i].name), value);
	}
}

static bool is_azure(const Search *s, Str url)
{
	return provider_is(&s->provider, "azure") ||
	       (str_has(url, ".azure.com/") && !str_has(url, ".cloudapp.")) ||
	       str_has(url, "/openai/deployments/") || str_has(url, "api-version=");
}

static void set_key(const Search *s, Route *route)
{
	Str key = s->key.value;
	bool anthropic = route->dialect == &anthropic_dialect;
	route->key_from = s->key.from;
	if (anthropic && !str_starts(s->key.from, "ANTHROPIC_AUTH_TOKEN"))
		set_header(route, "x-api-key", key);
	else if (!anthropic && is_azure(s, route->url) && !str_starts(key, "eyJ")) /* Not a JWT. */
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
	route->key_withheld = s->url.projects && s->key.value.n && !s->key.projects;
	if (s->key.value.n && !route->key_withheld)
		set_key(s, route);
	if (provider_is(&s->provider, "openai") && !s->url.projects) {
		set_header(route, "OpenAI-Organization", env_get("OPENAI_ORG_ID"));
		set_header(route, "OpenAI-Project", env_get("OPENAI_PROJECT_ID"));
	}
	set_headers(route, &s->llm->tuning.headers);
	/* The operator's may hold a key, so they go only where the operator's key would. */
	if (s->usual && !s->url.projects)
		set_headers(route, &s->options->tuning.headers);
}

static void set_tuning(Tuning *tuning, const Tuning *given, const Tuning *projects)
{
	tuning->temperature = str_or(given->temperature, projects->temperature);
	tuning->effort = str_or(given->effort, projects->effort);
	tuning->max_tokens = given->max_tokens ? given->max_tokens : projects->max_tokens;
	tuning->extra = given->extra ? given->extra : projects->extra;
}

static const Dialect *dialect_for(const Search *s)
{
	if (provider_is(&s->provider, "anthropic"))
		return &anthropic_dialect;
	bool responses = s->llm->responses || (s->usual && str_is(s->options->api, "responses"));
	return responses ? &responses_dialect : &chat_dialect;
}

const Fault *route_find(Arena *a, const RouteOptions *options, const ProjectLlm *llm,
                        Deadline deadline, Route *route)
{
	Search s = { a, options, llm ? llm : &no_project, deadline };
	TRY(find_model(&s));
	TRY(find_url_and_key(&s));
	if (llm && provider_is(&s.provider, "openai"))
		offer(&s.model, S(CREWAI_DEFAULT_MODEL), S("CrewAI's default"), false);
	if (!s.model.value.n)
		return fault(a, FAULT_CONFIG, "no model is named: set %s_MODEL or give --model",
		             provider_is(&s.provider, "anthropic") ? "ANTHROPIC" : "OPENAI");
	*route = (Route){
		.dialect = dialect_for(&s),
		.model = s.model.value,
		.url_from = s.url.from,
		.model_from = s.model.from,
		.retries = options->retries,
		.http = options->http,
		.quirks = (options->stream ? STREAM : 0u) | (options->text_tools ? TEXT_TOOLS : 0u),
		.arena = a,
	};
	route->url = endpoint_url(&s, route->dialect);
	set_all_headers(&s, route);
	set_tuning(&route->tuning, &options->tuning, &s.llm->tuning);
	/* Other servers ignore the newer name in silence; OpenAI's refuse the older one aloud. */
	if (str_starts(route->url, "https://api.openai.com/"))
		route->quirks |= COMPLETION_TOKENS;
	return NULL;
}
