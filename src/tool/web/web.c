#include "tool/web/web.h"

#include "base/env.h"
#include "base/utf8.h"
#include "tool/web/charset.h"
#include "tool/web/html.h"

#define SERPER_KEY "SERPER_API_KEY"

typedef struct {
	HttpResponse response;
	Buf body;
} Download;

static const Fault *read_page(Arena *a, Download *d)
{
	for (Str piece; d->body.n <= WEB_MAX_PAGE; buf_add(&d->body, piece)) {
		TRY(http_read(a, &d->response, &piece));
		if (!piece.n)
			break;
	}
	return NULL;
}

/* The response's head stays in `a`, so it outlives the connection. */
static const Fault *download(Arena *a, const ToolUse *use, HttpRequest *request, bool public_only,
                             Download *d)
{
	if (use->policy->sandbox != SANDBOX_OFF && !use->policy->allow_net)
		return fault(a, FAULT_TOOL, "the sandbox allows no network without --allow-net");
	HttpClient client = { .settings = use->policy->http };
	client.settings.public_only = public_only;
	request->deadline = use->deadline;
	d->body = (Buf){ .a = a };
	const Fault *f = http_send(a, &client, request, &d->response);
	if (public_only && fault_is(f, FAULT_CONFIG) && str_has(f->text, "private address"))
		f = fault(a, FAULT_TOOL, "%.*s, which needs --allow-private", FMT(f->text));
	f = f ? f : read_page(a, d);
	http_close(&client);
	return f;
}

static const Fault *check_status(Arena *a, const HttpResponse *response)
{
	if (response->status / 100 == 2)
		return NULL;
	return fault(a, FAULT_TOOL, "HTTP %d from %.*s", response->status, FMT(response->url));
}

/* --- fetch_url */

/* Servers mislabel text, so bytes decide; but a PDF or an image may start like text. */
static bool is_binary(Str type, Str text)
{
	size_t controls = 0;
	text = str_head(text, 4 * KIB);
	for (size_t i = 0; i < text.n; i++)
		controls += (unsigned char)text.p[i] < '\t';
	return controls > text.n / 200 || str_starts(text, "%PDF-") ||
	       (str_starts(type, "image/") && !str_has(type, "svg"));
}

static bool is_html(Str type, Str text)
{
	return type.n ? str_has_nocase(type, "html") : str_has_nocase(str_head(text, KIB), "<html");
}

const Fault *web_fetch(Arena *a, const ToolUse *use, Str *result)
{
	HttpHeader accept = { S("Accept"), S("text/html, text/*;q=0.9, */*;q=0.5") };
	HttpRequest request = { "GET", str_trim(json_text(use->arguments, "url")), { &accept, 1 } };
	Download d;
	if (!str_has(request.url, "://"))
		request.url = str_fmt(a, "https://%.*s", FMT(request.url));
	TRY(download(a, use, &request, !use->policy->allow_private, &d));

	Str type = http_header(&d.response, "Content-Type");
	Str text = charset_decode(a, utf8_head(buf_str(&d.body), WEB_MAX_PAGE), type);
	if (is_binary(type, text)) {
		TRY(check_status(a, &d.response));
		type = str_or(type, S("no type"));
		return fault(a, FAULT_TOOL, "%.*s is not text (%.*s)", FMT(d.response.url),
		             FMT(type));
	}
	if (is_html(type, text))
		text = str_or(html_to_text(a, text, d.response.url),
		              S("[the page has no text; it may need JavaScript]"));
	if (d.body.n > WEB_MAX_PAGE) {
		Buf noted = { .a = a };
		buf_add(&noted, text);
		buf_add_c(&noted, "\n[only the first 4 MiB were read]");
		text = buf_str(&noted);
	}
	const Fault *f = check_status(a, &d.response);
	*result = f ? utf8_head(text, 2 * KIB) : text;
	return f;
}

/* --- web_search */

const Fault *web_search_ready(Arena *a)
{
	env_hide(S(SERPER_KEY));
	if (!env_get(SERPER_KEY).n)
		return fault(a, FAULT_CONFIG, "web_search needs a key in " SERPER_KEY);
	return NULL;
}

/* One finding as a paragraph, with a line for each of these fields that it has. */
static void add_finding(Buf *out, const Json *finding)
{
	Str fields = S("question title answer link website date snippet description");
	const char *separator = "\n\n";
	for (Str field; str_next(&fields, ' ', &field);) {
		Str value = json_str(json_member(finding, field));
		if (value.n) {
			buf_join(out, separator, value);
			separator = "\n";
		}
	}
	JSON_EACH (fact, json_get(finding, "attributes"))
		buf_fmt(out, "\n%.*s: %.*s", FMT(fact->key), FMT(fact->text));
}

static Str describe_findings(Arena *a, const Json *reply)
{
	Str sections = S("answerBox knowledgeGraph organic topStories peopleAlsoAsk");
	Buf out = { .a = a };
	for (Str name; str_next(&sections, ' ', &name);) {
		const Json *section = json_member(reply, name);
		if (!json_is(section, JSON_ARRAY))
			add_finding(&out, section);
		else
			JSON_EACH (finding, section)
				add_finding(&out, finding);
	}
	return str_or(buf_str(&out), S("No results."));
}

const Fault *web_search(Arena *a, const ToolUse *use, Str *result)
{
	Str base = str_or(env_get("SERPER_BASE_URL"), S("https://google.serper.dev"));
	base.n -= str_ends(base, "/");
	Str query = json_dump(a, json_get(use->arguments, "query"));
	HttpHeader headers[] = { { S("X-API-KEY"), env_get(SERPER_KEY) },
		                 { S("Content-Type"), S("application/json") } };
	HttpRequest request = { "POST",
		                str_fmt(a, "%.*s/search", FMT(base)),
		                { headers, COUNT(headers) },
		                str_fmt(a, "{\"q\":%.*s}", FMT(query)) };
	Download d;
	/* The operator chose this address, not the model, so it may be a private one. */
	TRY(download(a, use, &request, false, &d));

	const Json *reply = json_try(a, buf_str(&d.body));
	*result = json_text(reply, "message");
	TRY(check_status(a, &d.response));
	if (!json_is(reply, JSON_OBJECT))
		return fault(a, FAULT_TOOL, "%.*s did not answer in JSON", FMT(d.response.url));
	*result = describe_findings(a, reply);
	return NULL;
}
