/* A URL is read into one spelling, so that what is checked is what is sent. */
#include "net/url.h"

#include "net/address.h"

#define LONGEST_HOST 253

static const Fault *bad_url(Arena *a, const char *why)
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

/* A '%' that two hexadecimal digits do not follow stands for itself. */
static Str percent_decode(Arena *a, Str s)
{
	Buf out = buf_new(a);
	while (s.n) {
		if (s.n >= 3 && s.p[0] == '%' && char_hex(s.p[1]) >= 0 && char_hex(s.p[2]) >= 0) {
			buf_byte(&out, (char)(char_hex(s.p[1]) * 16 + char_hex(s.p[2])));
			s = str_skip(s, 3);
		} else {
			buf_byte(&out, s.p[0]);
			s = str_skip(s, 1);
		}
	}
	return buf_str(&out);
}

static Str percent_encode(Arena *a, Str s)
{
	Buf out = buf_new(a);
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
	Str bare = str_without_suffix(host, ".");
	size_t expected_size = bracketed ? ADDRESS_V6_SIZE : ADDRESS_V4_SIZE;
	if (address_parse(bare, &address) && address.size == expected_size) {
		url->host = address_text(a, &address);
		return NULL;
	}
	if (!bare.n)
		return bad_url(a, "it names no host");
	Str last_label = str_skip(bare, after_last(bare, '.'));
	int64_t number;
	if (bracketed || str_to_int(last_label, &number))
		return bad_url(a, "its IP address is not valid");
	if (bare.n > LONGEST_HOST || !str_made_of(bare, "-._") || !last_label.n)
		return bad_url(a, "its host is not a valid name (write other alphabets as xn--)");
	url->host = str_lower(a, host);
	return NULL;
}

/* `text` is what follows the host: nothing, a colon, or a colon and a number. */
static const Fault *read_port(Arena *a, Str text, Url *url)
{
	bool has_colon = str_eat(&text, ":");
	url->has_port = text.n > 0;
	url->port = usual_port(url);
	if (!url->has_port)
		return NULL;
	int64_t port;
	if (!has_colon || !str_to_int(text, &port) || port < 1 || port > 65535)
		return bad_url(a, "its port is not a number from 1 to 65535");
	url->port = (int)port;
	return NULL;
}

static const Fault *read_authority(Arena *a, Str text, Url *url)
{
	Str login = str_take(&text, after_last(text, '@'));
	url->login = percent_decode(a, str_without_suffix(login, "@"));
	Str host;
	bool bracketed = str_eat(&text, "[");
	if (bracketed) {
		if (!str_cut(text, "]", &host, &text))
			return bad_url(a, "a '[' is not closed");
	} else {
		host = str_take_until(&text, ":");
	}
	TRY(read_port(a, text, url));
	return read_host(a, host, bracketed, url);
}

static Str without_dot_segments(Arena *a, Str path)
{
	Buf out = buf_new(a);
	while (str_eat(&path, "/")) {
		Str segment = str_take_until(&path, "/");
		if (!str_among(segment, ". ..")) {
			buf_byte(&out, '/');
			buf_add(&out, segment);
			continue;
		}
		if (str_is(segment, "..") && out.n)
			out.n = after_last(buf_str(&out), '/') - 1;
		if (!path.n) /* A path that ends in dots names a folder. */
			buf_byte(&out, '/');
	}
	return str_or(buf_str(&out), S("/"));
}

/* Reads what follows the authority. An empty or relative path builds on the one in *url. */
static void read_target(Arena *a, Str text, Url *url)
{
	Str path = str_take_until(&text, "?#");
	Str query = str_take_until(&text, "#");
	if (path.n || query.n)
		url->query = percent_encode(a, query);
	if (!path.n)
		return;
	path = percent_encode(a, path);
	if (!str_starts(path, "/")) {
		Str folder = str_head(url->path, after_last(url->path, '/'));
		path = str_fmt(a, "%.*s%.*s", FMT(folder), FMT(path));
	}
	url->path = without_dot_segments(a, path);
}

/* Takes "scheme:" off the front, and gives the scheme. Empty if there is none. */
static Str take_scheme(Str *text)
{
	Str scheme, rest;
	if (!str_cut(*text, ":", &scheme, &rest))
		return S("");
	if (!scheme.n || !char_is_alpha(scheme.p[0]) || !str_made_of(scheme, "+-."))
		return S("");
	*text = rest;
	return scheme;
}

const Fault *url_resolve(Arena *a, const Url *base, Str reference, Url *url)
{
	Str text = str_trim(reference);
	if (text.n > URL_MAX)
		return fault_limit(a, S("the URL"), URL_MAX);
	Str scheme = take_scheme(&text);
	bool has_authority = str_eat(&text, "//");
	bool secure = str_is_nocase(scheme, "https");
	bool absolute = has_authority && (secure || str_is_nocase(scheme, "http"));
	bool relative = base && !scheme.n;
	if (!absolute && !relative)
		return bad_url(a, "it must start with http:// or https://");
	if (relative)
		secure = base->secure;
	if (has_authority) {
		Str authority = str_take_until(&text, "/?#\\");
		*url = (Url){ .secure = secure, .path = S("/"), .query = S("") };
		TRY(read_authority(a, authority, url));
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
	Buf out = buf_new(a);
	if (str_has(url->host, ":"))
		buf_fmt(&out, "[%.*s]", FMT(url->host));
	else
		buf_add(&out, url->host);
	if (with_usual_port || url->port != usual_port(url))
		buf_fmt(&out, ":%d", url->port);
	return buf_str(&out);
}

Str url_origin(Arena *a, const Url *url)
{
	Str authority = url_authority(a, url, false);
	return str_fmt(a, "%s://%.*s", url->secure ? "https" : "http", FMT(authority));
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
