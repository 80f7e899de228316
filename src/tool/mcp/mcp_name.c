#include "tool/mcp/mcp_name.h"

#include "net/tls/digest.h"

#define MAX_NAME 64

static Str shortened(Arena *a, Str name)
{
	if (name.n <= MAX_NAME)
		return name;
	unsigned char sum[32];
	digest_sha256(name, sum);
	name.n = MAX_NAME - sizeof "01234567";
	name.n -= str_ends(name, "_");
	return str_fmt(a, "%.*s_%02x%02x%02x%02x", FMT(name), sum[0], sum[1], sum[2], sum[3]);
}

Str mcp_name_plain(Arena *a, Str name)
{
	Buf out = { .a = a };
	if (!name.n || char_in(*name.p, "0123456789-")) /* Gemini refuses such a start. */
		buf_byte(&out, '_');
	for (size_t i = 0; i < name.n; i++)
		buf_byte(&out, (char)(str_made_of((Str){ name.p + i, 1 }, "-") ? name.p[i] : '_'));
	return shortened(a, buf_str(&out));
}

static bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

Str mcp_name_crewai(Arena *a, Str name)
{
	Buf out = { .a = a };
	bool gap = false;
	for (size_t i = 0; i < name.n; i++) {
		char c = name.p[i];
		if (!char_is_alpha(c) && !char_is_digit(c)) {
			gap |= !(c & 0x80) && !char_in(c, "'\"");
			continue;
		}
		if (i && is_upper(c)) /* getHTTPStatus is get_http_status. */
			gap |= is_lower(name.p[i - 1]) ||
			       (is_upper(name.p[i - 1]) && i + 1 < name.n &&
			        is_lower(name.p[i + 1]));
		if (gap && out.n)
			buf_byte(&out, '_');
		buf_byte(&out, char_lower(c));
		gap = false;
	}
	return shortened(a, buf_str(&out));
}

/* From the entry as it was written, so that no variable's value gets into a name. */
Str mcp_name_label(Arena *a, const Json *entry)
{
	Str url = json_text(entry, "url"), dropped;
	Buf out = { .a = a };
	buf_add(&out, json_text(entry, "command"));
	JSON_EACH (argument, json_get(entry, "args"))
		buf_join(&out, " ", argument->text);
	if (str_has(url, "://"))
		str_cut(url, "://", &dropped, &url);
	Str host = str_take_until(&url, "/?"), path = str_take_until(&url, "?");
	while (str_has(host, "@"))
		str_cut(host, "@", &dropped, &host);
	buf_add(&out, host);
	if (path.n > 1)
		buf_add(&out, path);
	return buf_str(&out);
}
