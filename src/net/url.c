#include "net/url.h"

#include "net/address.h"

static const Fault *bad(Arena *a, const char *why)
{
	return fault(a, FAULT_CONFIG, "bad URL: %s", why);
}

static int usual_port(const Url *url)
{
	return url->secure ? 443 : 80;
}

/* The offset that follows the last `c`, or 0. */
static size_t after_last(Str s, char c)
{
	while (s.n && s.p[s.n - 1] != c)
		s.n--;
	return s.n;
}

static Str decoded(Arena *a, Str s)
{
	Buf out = { .a = a };
	for (size_t i = 0; i < s.n; i++) {
		Str hex = str_head(str_skip(s, i + 1), 2);
		uint64_t code = str_take_number(&hex, 16);
		bool escape = s.p[i] == '%' && i + 2 < s.n && !hex.n;
		buf_byte(&out, (char)(escape ? code : (uint8_t)s.p[i]));
		i += escape ? 2 : 0;
	}
	return buf_str(&out);
}

static Str encoded(Arena *a, Str s)
{
	Buf out = { .a = a };
	for (size_t i = 0; i < s.n; i++) {
		unsigned char c = (unsigned char)s.p[i];
		if (c <= ' ' || c >= 0x7F || char_in(s.p[i], "\"<>\\"))
			buf_fmt(&out, "%%%02X", c);
		else
			buf_byte(&out, s.p[i]);
	}
	return buf_str(&out);
}

/* Every spelling of an address becomes one, so that no proxy or resolver reads it otherwise. */
static const Fault *read_host(Arena *a, Str host, bool bracketed, Url *url)
{
	Address address;
	Str bare = str_head(host, host.n - str_ends(host, "."));
	if (address_parse(bare, &address) && bracketed == (address.size == 16)) {
		url->host = address_text(a, &address);
		return NULL;
	}
	if (!bare.n)
		return bad(a, "it names no host");
	Str last_label = str_skip(bare, after_last(bare, '.'));
	int64_t number;
	if (bracketed || str_to_int(last_label, &number))
		return bad(a, "its IP address is not valid");
	if (bare.n > 253 || !str_made_of(bare, "-._") || !last_label.n)
		return bad(a, "its host is not a valid name (write other alphabets as xn--)");
	url->host = str_lower(a, host);
	return NULL;
}

static const Fault *read_authority(Arena *a, Str text, Url *url)
{
	size_t login = after_last(text, '@');
	url->login = decoded(a, str_head(text, login ? login - 1 : 0));
	text = str_skip(text, login);
	bool bracketed = str_eat(&text, "[");
	Str host = str_take_until(&text, bracketed ? "]" : ":");
	if (bracketed && !str_eat(&text, "]"))
		return bad(a, "a '[' is not closed");
	int64_t port = usual_port(url);
	bool colon = str_eat(&text, ":");
	url->has_port = text.n;
	if (text.n && (!colon || !str_to_int(text, &port) || port < 1 || port > 65535))
		return bad(a, "its port is not a number from 1 to 65535");
	url->port = (int)port;
	return read_host(a, host, bracketed, url);
}

static Str without_dot_segments(Arena *a, Str path)
{
	Buf out = { .a = a };
	while (str_eat(&path, "/")) {
		Str segment = str_take_until(&path, "/");
		bool dots = str_among(segment, ". ..");
		if (dots && segment.n == 2)
			out.n = MAX(after_last(buf_str(&out), '/'), 1) - 1;
		if (!dots || !path.n)
			buf_byte(&out, '/');
		if (!dots)
			buf_add(&out, segment);
	}
	return str_or(buf_str(&out), S("/"));
}

/* Reads what follows the authority. An empty or relative path builds on the one in *url. */
static void read_target(Arena *a, Str text, Url *url)
{
	Str path = encoded(a, str_take_until(&text, "?#")), query = str_take_until(&text, "#");
	if (path.n || query.n)
		url->query = encoded(a, query);
	if (!path.n)
		return;
	if (path.p[0] != '/')
		path = str_fmt(a, "%.*s%.*s", (int)after_last(url->path, '/'), url->path.p,
		               FMT(path));
	url->path = without_dot_segments(a, path);
}

static bool take_scheme(Str *text, Str *scheme)
{
	Str rest;
	if (!str_cut(*text, ":", scheme, &rest) || !scheme->n || !char_is_alpha(scheme->p[0]) ||
	    !str_made_of(*scheme, "+-."))
		return false;
	*text = rest;
	return true;
}

const Fault *url_resolve(Arena *a, const Url *base, Str reference, Url *url)
{
	Str text = str_trim(reference), scheme;
	if (text.n > URL_MAX)
		return fault_limit(a, S("the URL"), URL_MAX);
	bool absolute = take_scheme(&text, &scheme), has_authority = str_eat(&text, "//");
	bool secure = absolute ? str_is_nocase(scheme, "https") : base && base->secure;
	if (absolute ? !has_authority || !(secure || str_is_nocase(scheme, "http")) : !base)
		return bad(a, "it must start with http:// or https://");
	if (has_authority) {
		*url = (Url){ .secure = secure, .path = S("/"), .query = S("") };
		TRY(read_authority(a, str_take_until(&text, "/?#\\"), url));
	} else {
		*url = *base;
	}
	read_target(a, text, url);
	return NULL;
}

const Fault *url_parse(Arena *a, Str text, Url *url)
{
	return url_resolve(a, NULL, text, url);
}

Str url_authority(Arena *a, const Url *url, bool with_usual_port)
{
	Buf out = { .a = a };
	buf_fmt(&out, str_has(url->host, ":") ? "[%.*s]" : "%.*s", FMT(url->host));
	if (with_usual_port || url->port != usual_port(url))
		buf_fmt(&out, ":%d", url->port);
	return buf_str(&out);
}

Str url_origin(Arena *a, const Url *url)
{
	Str authority = url_authority(a, url, false);
	return str_fmt(a, "http%s://%.*s", url->secure ? "s" : "", FMT(authority));
}

Str url_printable(Arena *a, const Url *url)
{
	Str origin = url_origin(a, url);
	return str_fmt(a, "%.*s%.*s", FMT(origin), FMT(url->path));
}

Str url_text(Arena *a, const Url *url)
{
	Str start = url_printable(a, url);
	return str_fmt(a, "%.*s%.*s", FMT(start), FMT(url->query));
}

bool url_same_origin(const Url *x, const Url *y)
{
	return x->secure == y->secure && x->port == y->port && str_eq(x->host, y->host);
}

bool url_is_loopback(const Url *url)
{
	Addresses found;
	return address_known(url->host, &found) && address_is_loopback(&found.at[0]);
}
