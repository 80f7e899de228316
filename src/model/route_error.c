#include "model/route_error.h"

#include "base/secret.h"
#include "base/utf8.h"
#include "model/dialect.h"

#define MAX_WORDS 1000

#define FAIL(kind, meaning) REMEDY_FAIL, 0, kind, meaning
#define WAIT(kind, meaning) REMEDY_WAIT, 0, kind, meaning
#define ADAPT(quirk, meaning) REMEDY_ADAPT, quirk, FAULT_ROUTE, meaning
#define SHRINK REMEDY_SHRINK, 0, FAULT_LIMIT, "the request does not fit the model's context window"

#define BAD "400 422:"
#define UNSUPPORTED "support|unsupport|not allowed|not permitted|not enabled|unrecognized|unknown"

static const RouteErrorRule rules[] = {
	{ "401", FAIL(FAULT_AUTH, "the route refused the key") },
	{ "402", FAIL(FAULT_RATE_LIMIT, "the account's credit is spent") },
	{ "4xx:insufficient_quota|credit balance|insufficient balance|insufficient credit|"
	  "billing_hard_limit|budget_exceeded|budget has been exceeded",
	  FAIL(FAULT_RATE_LIMIT, "the account's quota is spent") },
	{ "429", WAIT(FAULT_RATE_LIMIT, "the route is limiting the rate") },
	{ "4xx 5xx:throttl", WAIT(FAULT_RATE_LIMIT, "the route is limiting the rate") },

	{ BAD "max_tokens|max_completion_tokens|max_output_tokens&"
	      ">|too large|at most|range|less than|exceed",
	  ADAPT(FEWER_TOKENS, "asking for fewer output tokens") },
	{ BAD "in the completion|in the output|max_new_tokens",
	  ADAPT(FEWER_TOKENS, "asking for fewer output tokens") },
	{ "4xx 5xx:context_length_exceeded|context window|context size|context length|"
	  "context limit|prompt is too long|input is too long|input token count|"
	  "maximum prompt length|reduce the length of the messages|prompt token count of|"
	  "exceeded model token limit|request_too_large|ContextWindowExceeded|"
	  "maximum model length|range of input length|exceeds max length|tokens + `max_new",
	  SHRINK },
	{ "413", SHRINK },

	{ BAD "temperature|top_p|top_k|_penalty|'stop'|'seed'",
	  ADAPT(NO_SAMPLING, "dropping sampling settings") },
	{ BAD "reasoning_effort|reasoning.effort&none&tool",
	  ADAPT(EFFORT_NONE, "turning reasoning off") },
	{ BAD "reasoning|extra_content|signature|thinking|encrypted",
	  ADAPT(NO_ECHO, "leaving reasoning out") },
	{ BAD "encrypted|include", ADAPT(NO_INCLUDE, "dropping include") },
	{ BAD "effort|reasoning|output_config|thinking",
	  ADAPT(NO_EFFORT, "dropping the reasoning effort") },
	{ BAD "max_tokens|max_completion_tokens",
	  ADAPT(COMPLETION_TOKENS, "renaming the token limit") },
	{ BAD "stream_options|include_usage", ADAPT(NO_STREAM_OPTIONS, "dropping stream_options") },
	{ BAD "cache_control", ADAPT(NO_CACHE, "dropping cache_control") },
	{ BAD "store&" UNSUPPORTED, ADAPT(NO_STORE, "dropping store") },
	{ BAD "stream&" UNSUPPORTED "|must|only|requir|cannot",
	  ADAPT(STREAM, "changing whether to stream") },
	{ BAD "tool_choice", ADAPT(NO_TOOL_CHOICE, "dropping tool_choice") },
	{ "400 422 500:tool_use_failed|output_parse_failed|failed to call a function|"
	  "parsing tool call",
	  WAIT(FAULT_ROUTE, "the model wrote a call that the route could not read") },
	{ "400 404 422 500 501:tool|function call|function_call|functions&"
	  "support|unsupport|--jinja|--enable-auto",
	  ADAPT(TEXT_TOOLS, "writing tool calls as text") },
	{ BAD "tools|functions&" UNSUPPORTED, ADAPT(TEXT_TOOLS, "writing tool calls as text") },
	{ "400 422 500:system|developer instruction&role|message|prompt|instruction&" UNSUPPORTED,
	  ADAPT(NO_SYSTEM, "moving the system text") },

	{ "4xx:content_filter|content_policy|content management policy|moderation|flagged",
	  FAIL(FAULT_REFUSED, "the route's filter refused the request") },
	{ "400:api key not valid|api_key_invalid|invalid_api_key|incorrect api key",
	  FAIL(FAULT_AUTH, "the route refused the key") },
	{ "403", FAIL(FAULT_AUTH, "the route denied access") },
	{ "404", FAIL(FAULT_ROUTE, "the route has no such model or endpoint") },
	{ "408 409 5xx", WAIT(FAULT_ROUTE, "the route failed") },
	{ "xxx", FAIL(FAULT_ROUTE, "the route refused the request") },
};

static bool status_fits(Str patterns, int status)
{
	const int digits[] = { status / 100, status / 10 % 10, status % 10 };
	for (Str pattern; str_next(&patterns, ' ', &pattern);) {
		size_t i = 0;
		while (i < 3 && (pattern.p[i] == 'x' || pattern.p[i] - '0' == digits[i]))
			i++;
		if (i == 3)
			return true;
	}
	return false;
}

/* At the start of a word, so that "upstream" says nothing of streams. */
static bool occurs(Str phrase, Str clues)
{
	for (size_t at = 0; at < clues.n; at++)
		if (!(at && char_is_alpha(clues.p[at - 1]) && char_is_alpha(phrase.p[0])) &&
		    str_eq_nocase(str_head(str_skip(clues, at), phrase.n), phrase))
			return true;
	return false;
}

static bool one_occurs(Str phrases, Str clues)
{
	for (Str phrase; str_next(&phrases, '|', &phrase);)
		if (occurs(phrase, clues))
			return true;
	return false;
}

static bool fits(const RouteErrorRule *rule, const RouteError *refusal)
{
	Str statuses, groups;
	str_cut(str_c(rule->signs), ":", &statuses, &groups);
	bool all = status_fits(statuses, refusal->status);
	for (Str phrases; all && str_next(&groups, '&', &phrases);)
		all = one_occurs(phrases, refusal->clues);
	return all;
}

const RouteErrorRule *route_error_rule(const RouteError *refusal, const RouteErrorRule *after)
{
	const RouteErrorRule *rule = after ? after + 1 : rules;
	while (!fits(rule, refusal))
		rule++;
	return rule;
}

/* ---- Envelopes ---- */

/* Some gateways send an error of empty fields with every good reply. */
static bool is_set(const Json *error)
{
	JSON_EACH (part, error)
		if (is_set(part))
			return true;
	return json_str(error).n || json_int(error, 0);
}

/* The part of a body that describes the error, or NULL. */
static const Json *error_of(const Json *body)
{
	if (json_is(body, JSON_ARRAY))
		body = body->first;
	const Json *places[] = { body, json_get(body, "response"),
		                 json_first(json_get(body, "choices")) };
	for (size_t i = 0; i < COUNT(places); i++)
		if (is_set(json_get(places[i], "error")))
			return json_get(places[i], "error");
	bool labelled = str_is(json_text(body, "object"), "error") ||
	                str_is(json_text(body, "type"), "error");
	return labelled ? body : NULL;
}

bool route_error_in(const Json *body)
{
	return error_of(body) != NULL;
}

static void add_words(Buf *words, const Json *value)
{
	if (is_set(value))
		buf_join(words, ": ",
		         value->kind == JSON_STRING ? value->text : json_dump(words->a, value));
}

/* One line of bounded length, without an error page's tags. */
static Str tidy(Arena *a, Str text)
{
	Buf line = buf_new(a);
	text = str_trim(secret_scrub(a, text));
	bool page = str_starts(text, "<"), in_tag = false, gap = false;
	for (size_t i = 0; i < text.n && line.n < MAX_WORDS + 4; i++) {
		in_tag |= page && text.p[i] == '<';
		if (in_tag || (unsigned char)text.p[i] <= ' ') {
			gap = true;
		} else {
			buf_join(&line, gap ? " " : "", (Str){ text.p + i, 1 });
			gap = false;
		}
		in_tag &= text.p[i] != '>';
	}
	return utf8_head(buf_str(&line), MAX_WORDS);
}

/* An error that came with status 200 is passing, unless its code says otherwise. */
static int status_meant(const Json *error, Str clues)
{
	int64_t code = json_int(json_get(error, "code"), json_int(json_get(error, "status"), 0));
	if (!code)
		str_to_int(json_text(error, "code"), &code);
	if (code >= 400 && code <= 599)
		return (int)code;
	if (one_occurs(S("authentication|invalid_api_key"), clues))
		return 401;
	if (one_occurs(S("rate_limit|rate limit|quota"), clues))
		return 429;
	if (one_occurs(S("invalid_|not_found|permission|content_filter|_policy|tool_use_failed"),
	               clues))
		return 400;
	return 500;
}

RouteError route_error_read(Arena *a, int status, Str body)
{
	const Json *json = json_try(a, body), *error = error_of(json);
	Buf words = buf_new(a), clues = buf_new(a);
	error = error ? error : json;
	add_words(&words, json_is(error, JSON_STRING) ? error : json_get(error, "message"));
	add_words(&words, json_get(json_get(error, "metadata"), "raw"));
	add_words(&words, json_get(error, "detail"));
	RouteError refusal = { status, tidy(a, str_or(buf_str(&words), body)) };
	buf_add(&clues, refusal.words);
	add_words(&clues, json_get(error, "code"));
	add_words(&clues, json_get(error, "type"));
	add_words(&clues, json_get(error, "param"));
	if (status == 400 && !refusal.words.n) /* How Cerebras and Mistral say it. */
		buf_add_c(&clues, "context_length_exceeded");
	refusal.clues = str_head(buf_str(&clues), 4 * KIB);
	if (status < 300)
		refusal.status = status_meant(error, refusal.clues);
	return refusal;
}
