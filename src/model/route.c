#include "model/route.h"

#include "base/file.h"
#include "base/secret.h"
#include "model/dialect.h"
#include "model/provider.h"

#define CREWAI_DEFAULT_MODEL "gpt-4.1-mini"
#define AZURE_DEFAULT_VERSION "2024-10-21"

typedef struct {
	Str value, from;
	bool projects; /* It came from the project, not from the operator. */
} Setting;

typedef struct {
	Arena *a;
	const RouteOptions *options;
	const RouteWish *wish;
	Provider provider;
	bool usual; /* It is the provider that --base-url and --key-file speak of. */
	Setting model, url, key;
} Search;

static Setting from_environment(Str names)
{
	for (Str name; str_next(&names, ' ', &name);) {
		Str value = env_value(name);
		if (value.n)
			return (Setting){ value, name };
	}
	return (Setting){ 0 };
}

static Setting from_project(const Search *s, Str names)
{
	for (Str name; str_next(&names, ' ', &name);) {
		Str value = str_trim(json_str(json_member(s->wish->env, name)));
		if (value.n)
			return (Setting){ value, str_fmt(s->a, "%.*s in .env", FMT(name)), true };
	}
	return (Setting){ 0 };
}

static Setting either(Setting first, Setting second)
{
	return first.value.n ? first : second;
}

static Setting look_up(const Search *s, Str names)
{
	return either(from_environment(names), from_project(s, names));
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
	return provider_find(name, &provider) && (look_up(s, provider.key_variables).value.n ||
	                                          look_up(s, provider.url_variables).value.n);
}

static Str usual_provider(const Search *s)
{
	if (s->options->api.n)
		return str_is(s->options->api, "anthropic") ? S("anthropic") : S("openai");
	bool openai = is_set_up(s, S("openai")) || look_up(s, S("OPENAI_MODEL")).value.n;
	bool anthropic = is_set_up(s, S("anthropic")) || look_up(s, S("ANTHROPIC_MODEL")).value.n;
	return anthropic && !openai ? S("anthropic") : S("openai");
}

/* The model that the operator's or the project's variables name. *crewai: it may have a prefix. */
static Setting named_model(const Search *s, bool *crewai)
{
	Str names = str_is(usual_provider(s), "anthropic")
	                    ? S("ANTHROPIC_MODEL MODEL")
	                    : S("OPENAI_MODEL MODEL OPENAI_MODEL_NAME");
	Setting model = either((Setting){ s->options->model, S("--model") }, look_up(s, names));
	*crewai = str_starts(model.from, "MODEL");
	return model;
}

bool route_names_a_model(const RouteOptions *options)
{
	bool crewai;
	return named_model(&(Search){ .options = options, .wish = &(RouteWish){ 0 } }, &crewai)
	        .value.n;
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
	    (s->wish->base_url.n || s->options->base_url.n ||
	     look_up(s, s->provider.url_variables).value.n))
		return NULL;
	return fault(
		s->a, FAULT_CONFIG,
		"the provider '%.*s' of the model %.*s is not supported: set OPENAI_BASE_URL to "
		"an OpenAI-compatible endpoint and name the model with --model",
		FMT(prefix), FMT(model));
}

static const Fault *find_model(Search *s)
{
	bool crewai = true;
	Str usual = usual_provider(s);
	provider_find(usual, &s->provider);
	s->model = (Setting){ s->wish->model, S("the project's llm"), true };
	if (!s->model.value.n)
		s->model = named_model(s, &crewai);
	if (crewai)
		TRY(read_prefix(s));
	s->usual = str_eq(first_word(s->provider.prefixes), usual);
	return NULL;
}

/* ---- Its URL and key ---- */

static const Fault *find_key(Search *s)
{
	Setting wished = { s->wish->key, S("the project's llm"), true };
	Str names = s->provider.key_variables;
	Source file = { 0 };
	if (s->usual && s->options->key_file.n) {
		TRY(file_read_text(s->a, s->options->key_file, 64 * KIB, &file));
		file.text = str_trim(file.text);
		if (!file.text.n)
			return fault(s->a, FAULT_CONFIG, "the key file %.*s is empty",
			             FMT(file.path));
		secret_add(file.text);
	}
	Setting operators =
		either((Setting){ file.text, S("--key-file") }, from_environment(names));
	s->key = s->url.projects ? either(either(wished, from_project(s, names)), operators)
	                         : either(either(wished, operators), from_project(s, names));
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
	return fault(
		s->a, FAULT_CONFIG,
		"no route is set. Set OPENAI_API_KEY and OPENAI_MODEL, with OPENAI_BASE_URL for "
		"any other compatible server (a local one needs no key); or set "
		"ANTHROPIC_API_KEY and ANTHROPIC_MODEL");
}

static const Fault *find_url_and_key(Search *s)
{
	Setting wished = { s->wish->base_url, S("the project's llm"), true };
	Setting given = { s->usual ? s->options->base_url : S(""), S("--base-url") };
	s->url = either(either(wished, given), look_up(s, s->provider.url_variables));
	TRY(find_key(s));
	if (s->url.value.n)
		return NULL;
	bool local = str_starts(s->provider.url, "http://");
	if (!s->provider.url.n || (!s->key.value.n && !local))
		return nothing_set(s);
	s->url = (Setting){ s->provider.url, S("the provider's default") };
	return NULL;
}

static Str endpoint_url(const Search *s, const Dialect *dialect)
{
	Str base, query;
	str_cut(str_trim(s->url.value), "?", &base, &query);
	while (str_ends(base, "/"))
		base.n--;
	Buf url = { .a = s->a };
	bool ollama = provider_is(&s->provider, "ollama");
	if (ollama && !str_has(base, "://")) /* OLLAMA_HOST may be a bare host. */
		buf_fmt(&url, "http://%.*s%s", FMT(base), str_has(base, ":") ? "" : ":11434");
	else
		buf_add(&url, base);
	if ((ollama || provider_is(&s->provider, "hosted_vllm")) && !str_ends(base, "/v1"))
		buf_add_c(&url, "/v1");
	if (provider_is(&s->provider, "azure") && !str_has(base, "/openai/")) {
		Str version =
			str_or(s->wish->api_version, look_up(s, S("AZURE_API_VERSION")).value);
		version = str_or(version, S(AZURE_DEFAULT_VERSION));
		buf_fmt(&url, "/openai/deployments/%.*s", FMT(s->model.value));
		query = str_or(query, str_fmt(s->a, "api-version=%.*s", FMT(version)));
	}
	buf_add_c(&url, dialect->endpoint);
	if (query.n)
		buf_join(&url, "?", query);
	return buf_str(&url);
}

/* ---- The request's headers and tuning ---- */

static void set_header(Arena *a, HttpHeaders *headers, Str name, Str value)
{
	size_t kept = 0;
	for (size_t i = 0; i < headers->n; i++)
		if (!str_eq_nocase(headers->at[i].name, name))
			headers->at[kept++] = headers->at[i];
	headers->n = kept;
	if (value.n)
		PUSH(a, headers, (HttpHeader){ name, value });
}

bool route_header_is_secret(Str name)
{
	return secret_suspected(name) || str_has_nocase(name, "token") ||
	       str_has_nocase(name, "auth") || str_has_nocase(name, "cookie");
}

static void set_headers(Arena *a, HttpHeaders *headers, HttpHeaders more)
{
	for (size_t i = 0; i < more.n; i++) {
		Str name = more.at[i].name, value = more.at[i].value, scheme, token;
		if (route_header_is_secret(name))
			secret_add(str_cut(value, " ", &scheme, &token) ? token : value);
		set_header(a, headers, name, value);
	}
}

static bool is_azure(const Search *s, Str url)
{
	return provider_is(&s->provider, "azure") || str_has(url, ".azure.com/") ||
	       str_has(url, "/openai/deployments/") || str_has(url, "api-version=");
}

static HttpHeaders headers_for(const Search *s, const Route *route)
{
	Arena *a = s->a;
	HttpHeaders headers = { 0 };
	Str key = route->key_withheld ? S("") : s->key.value;
	bool anthropic = route->dialect == &anthropic_dialect;
	set_header(a, &headers, S("Content-Type"), S("application/json"));
	set_header(a, &headers, S("Accept"), S("application/json"));
	set_header(a, &headers, S("anthropic-version"), anthropic ? S("2023-06-01") : S(""));
	if (anthropic && !str_starts(s->key.from, "ANTHROPIC_AUTH_TOKEN"))
		set_header(a, &headers, S("x-api-key"), key);
	else if (!anthropic && is_azure(s, route->url) && !str_starts(key, "eyJ")) /* Not a JWT. */
		set_header(a, &headers, S("api-key"), key);
	else if (key.n)
		set_header(a, &headers, S("Authorization"), str_fmt(a, "Bearer %.*s", FMT(key)));
	set_headers(a, &headers, s->wish->tuning.headers);
	if (s->url.projects)
		return headers;
	if (provider_is(&s->provider, "openai")) {
		set_header(a, &headers, S("OpenAI-Organization"), env_get("OPENAI_ORG_ID"));
		set_header(a, &headers, S("OpenAI-Project"), env_get("OPENAI_PROJECT_ID"));
	}
	if (s->usual) /* They may hold a key, so they go where the operator's key would. */
		set_headers(a, &headers, s->options->tuning.headers);
	return headers;
}

static Tuning tuning_for(const Search *s, const Route *route)
{
	const Tuning *given = &s->options->tuning, *wished = &s->wish->tuning;
	return (Tuning){
		.temperature = str_or(given->temperature, wished->temperature),
		.effort = str_or(given->effort, wished->effort),
		.max_tokens = given->max_tokens ? given->max_tokens : wished->max_tokens,
		.extra = given->extra ? given->extra : wished->extra,
		.headers = headers_for(s, route),
	};
}

static const Dialect *dialect_for(const Search *s)
{
	if (provider_is(&s->provider, "anthropic"))
		return &anthropic_dialect;
	bool responses = s->wish->responses || (s->usual && str_is(s->options->api, "responses"));
	return responses ? &responses_dialect : &chat_dialect;
}

const Fault *route_find(Arena *a, const RouteOptions *options, const RouteWish *wish, Route *route)
{
	Search s = { a, options, wish ? wish : &(const RouteWish){ 0 } };
	TRY(find_model(&s));
	TRY(find_url_and_key(&s));
	if (!s.model.value.n && wish && provider_is(&s.provider, "openai"))
		s.model = (Setting){ S(CREWAI_DEFAULT_MODEL), S("CrewAI's default") };
	if (!s.model.value.n)
		return fault(a, FAULT_CONFIG, "no model is named: set %s_MODEL or give --model",
		             provider_is(&s.provider, "anthropic") ? "ANTHROPIC" : "OPENAI");
	*route = (Route){
		.dialect = dialect_for(&s),
		.model = s.model.value,
		.url_from = s.url.from,
		.model_from = s.model.from,
		.key_withheld = s.url.projects && s.key.value.n && !s.key.projects,
		.retries = options->retries,
		.http = options->http,
		.quirks = (options->stream ? STREAM : 0u) | (options->text_tools ? TEXT_TOOLS : 0u),
		.arena = a,
	};
	route->key_from = route->key_withheld ? S("") : s.key.from;
	route->url = endpoint_url(&s, route->dialect);
	route->tuning = tuning_for(&s, route);
	/* Other servers ignore the newer name in silence; OpenAI's refuse the older one aloud. */
	if (str_starts(route->url, "https://api.openai.com/"))
		route->quirks |= COMPLETION_TOKENS;
	return NULL;
}
