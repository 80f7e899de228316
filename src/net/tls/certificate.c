#include "net/tls/certificate.h"

#include <string.h>

#include "base/clock.h"
#include "base/date.h"
#include "net/address.h"

enum {
	BOOLEAN = 0x01,
	INTEGER = 0x02,
	BIT_STRING = 0x03,
	OCTET_STRING = 0x04,
	OID = 0x06,
	UTC_TIME = 0x17,
	SEQUENCE = 0x30,
	DNS_NAME = 0x82,
	IP_ADDRESS = 0x87,
	FIELD = 0xA0, /* Plus its number. */
};
enum { COMMON_NAME = 3, ORGANIZATION = 10 };                                      /* 2.5.4.n */
enum { ALT_NAMES = 17, BASIC_CONSTRAINTS = 19, CONSTRAINTS = 30, PURPOSES = 37 }; /* 2.5.29.n */

#define RSA_KEY "\x2A\x86\x48\x86\xF7\x0D\x01\x01\x01"
#define SERVER_AUTH "\x2B\x06\x01\x05\x05\x07\x03\x01"
#define ANY_PURPOSE "\x55\x1D\x25\x00"

/* --- DER */

/* Takes the first element and gives its tag. At the end or at damage it gives 0, taking nothing. */
static int next(Str *der, Str *content)
{
	const uint8_t *p = (const uint8_t *)der->p;
	*content = S("");
	if (der->n < 2 || !p[0])
		return 0;
	size_t header = 2 + (p[1] & 0x80 ? p[1] & 0x7Fu : 0), length = p[1] & 0x80 ? 0 : p[1];
	if (header > MIN(der->n, 5))
		return 0;
	for (size_t i = 2; i < header; i++)
		length = length << 8 | p[i];
	if (length > der->n - header)
		return 0;
	*content = (Str){ der->p + header, length };
	*der = str_skip(*der, header + length);
	return p[0];
}

/* The content of the first element if it has this tag; otherwise empty, and nothing is taken. */
static Str take(Str *der, int tag)
{
	Str content = S("");
	if (der->n && (uint8_t)der->p[0] == tag)
		next(der, &content);
	return content;
}

static Str inside(Str der, int tag)
{
	return take(&der, tag);
}

static Str take_whole(Str *der)
{
	Str start = *der;
	take(der, SEQUENCE);
	return str_head(start, start.n - der->n);
}

/* The last number of an OID of the form 2.5.ARC.n, or 0. */
static int take_oid_under(Str *der, char arc)
{
	Str oid = take(der, OID);
	return oid.n == 3 && oid.p[0] == 0x55 && oid.p[1] == arc ? oid.p[2] : 0;
}

/* --- The parts */

static Str take_number(Str *der)
{
	Str number = take(der, INTEGER);
	return str_skip(number, number.n && !number.p[0]);
}

static void read_key(Str info, Certificate *c)
{
	Str algorithm = take(&info, SEQUENCE), kind = take(&algorithm, OID);
	Str curve = take(&algorithm, OID);
	c->key = str_skip(take(&info, BIT_STRING), 1);
	c->curve = str_is(kind, RSA_KEY)                               ? 0
	           : str_is(curve, "\x2A\x86\x48\xCE\x3D\x03\x01\x07") ? 23
	           : str_eq(curve, S("\x2B\x81\x04\x00\x22"))          ? 24
	           : str_eq(curve, S("\x2B\x81\x04\x00\x23"))          ? 25
	                                                               : -1;
	if (c->curve == 0) {
		Str numbers = inside(c->key, SEQUENCE);
		c->key = take_number(&numbers);
		c->exponent = take_number(&numbers);
	}
}

/* An extension that restricts must not read as absent just because it is malformed. */
static bool read_extensions(Str list, Certificate *c)
{
	for (Str extension; next(&list, &extension);) {
		int kind = take_oid_under(&extension, 29);
		take(&extension, BOOLEAN);
		Str value = inside(inside(extension, OCTET_STRING), SEQUENCE);
		if (kind == BASIC_CONSTRAINTS) {
			Str flag = inside(value, BOOLEAN);
			c->is_ca = flag.n && flag.p[0];
		} else if (kind == ALT_NAMES || kind == PURPOSES || kind == CONSTRAINTS) {
			Str *kept = kind == ALT_NAMES  ? &c->alt_names
			            : kind == PURPOSES ? &c->purposes
			                               : &c->constraints;
			if (kept->n || !value.n)
				return false;
			*kept = value;
		}
	}
	return !list.n;
}

bool certificate_parse(Str der, Certificate *c)
{
	*c = (Certificate){ .der = take_whole(&der) };
	Str fields = inside(inside(c->der, SEQUENCE), SEQUENCE);
	bool version_1 = !take(&fields, FIELD + 0).n;
	take(&fields, INTEGER);
	take(&fields, SEQUENCE);
	c->issuer = take_whole(&fields);
	c->validity = take(&fields, SEQUENCE);
	c->subject = take_whole(&fields);
	read_key(take(&fields, SEQUENCE), c);
	c->is_ca = version_1 && str_eq(c->issuer, c->subject); /* It has no way to say so. */
	for (Str rest; fields.n && (uint8_t)fields.p[0] != FIELD + 3 && next(&fields, &rest);)
		;
	return c->issuer.n && c->subject.n && c->key.n &&
	       read_extensions(inside(inside(fields, FIELD + 3), SEQUENCE), c);
}

static bool take_date(Str *der, int64_t *date)
{
	Str text;
	int64_t n;
	int tag = next(der, &text);
	size_t digits = tag == UTC_TIME ? 12 : 14;
	if (text.n <= digits || !str_to_int(str_head(text, digits), &n) || n < 0)
		return false;
	int day = (int)(n / 1000000), time = (int)(n % 1000000), year = day / 10000;
	if (tag == UTC_TIME)
		year += year < 50 ? 2000 : 1900;
	*date = date_from(year, day / 100 % 100, day % 100,
	                  time / 10000 * 3600 + time / 100 % 100 * 60 + time % 100);
	return true;
}

bool certificate_dates(const Certificate *c, int64_t *from, int64_t *until)
{
	Str validity = c->validity;
	return take_date(&validity, from) && take_date(&validity, until);
}

bool certificate_is_for_servers(const Certificate *c)
{
	for (Str list = c->purposes, purpose; next(&list, &purpose);)
		if (str_is(purpose, SERVER_AUTH) || (c->is_ca && str_eq(purpose, S(ANY_PURPOSE))))
			return true;
	return !c->purposes.n;
}

/* --- Names */

static Str name_part(Str name, int wanted)
{
	Str found = S("");
	for (Str sets = inside(name, SEQUENCE), set; next(&sets, &set);)
		for (Str pair; next(&set, &pair);)
			if (take_oid_under(&pair, 4) == wanted)
				next(&pair, &found);
	return found;
}

/* A host as certificates write it. The view may be of *address. */
static int host_tag(Str *host, Address *address)
{
	if (address_parse(*host, address)) {
		*host = (Str){ (const char *)address->bytes, address->size };
		return IP_ADDRESS;
	}
	host->n -= str_ends(*host, ".");
	return DNS_NAME;
}

/* A star stands for one whole first label, and not straight under a top-level domain. */
static bool name_matches(Str pattern, Str host)
{
	Str label;
	if (str_eat(&pattern, "*.") &&
	    !(str_cut(host, ".", &label, &host) && str_has(pattern, ".")))
		return false;
	return str_eq_nocase(pattern, host);
}

bool certificate_names(const Certificate *c, Str host)
{
	Address address;
	int wanted = host_tag(&host, &address);
	Str names = c->alt_names, name;
	for (int tag; (tag = next(&names, &name));)
		if (tag == wanted &&
		    (tag == DNS_NAME ? name_matches(name, host) : str_eq(name, host)))
			return true;
	return !c->alt_names.n && wanted == DNS_NAME &&
	       name_matches(name_part(c->subject, COMMON_NAME), host);
}

static bool is_under(Str host, int tag, Str base)
{
	if (tag == DNS_NAME) {
		size_t at = host.n - MIN(base.n, host.n);
		return str_eq_nocase(str_skip(host, at), base) &&
		       (!at || !base.n || base.p[0] == '.' || host.p[at - 1] == '.');
	}
	bool same = base.n == 2 * host.n; /* An address, then a mask. */
	for (size_t i = 0; same && i < host.n; i++)
		same = !((host.p[i] ^ base.p[i]) & base.p[host.n + i]);
	return same;
}

/* Is the host in one of these subtrees? `otherwise`, if none is of its kind. */
static bool is_listed(Str subtrees, Str host, int tag, bool otherwise)
{
	for (Str subtree, base; next(&subtrees, &subtree);)
		if (next(&subtree, &base) == tag) {
			if (is_under(host, tag, base))
				return true;
			otherwise = false;
		}
	return otherwise;
}

bool certificate_permits(const Certificate *ca, Str host)
{
	Address address;
	int tag = host_tag(&host, &address);
	Str lists = ca->constraints;
	return is_listed(take(&lists, FIELD + 0), host, tag, true) &&
	       !is_listed(take(&lists, FIELD + 1), host, tag, false);
}

static void add_printable(Buf *out, Str text)
{
	if (text.n && out->n < 200)
		buf_join(out, ", ", S(""));
	for (size_t i = 0; i < text.n && out->n < 200; i++)
		if ((uint8_t)text.p[i] >= ' ')
			buf_byte(out, text.p[i]);
}

const char *certificate_hosts(Arena *a, const Certificate *c)
{
	Buf out = { .a = a };
	Str names = c->alt_names, name;
	for (int tag; (tag = next(&names, &name));) {
		Address address = { (uint8_t)name.n };
		if (tag == IP_ADDRESS && (name.n == 4 || name.n == 16)) {
			memcpy(address.bytes, name.p, name.n);
			add_printable(&out,
			              str_fmt(a, "IP %s", str_z(a, address_text(a, &address))));
		} else if (tag == DNS_NAME) {
			add_printable(&out, name);
		}
	}
	if (!c->alt_names.n)
		add_printable(&out, name_part(c->subject, COMMON_NAME));
	return out.n ? str_z(a, buf_str(&out)) : "no host";
}

const char *certificate_label(Arena *a, Str name)
{
	Buf out = { .a = a };
	add_printable(&out, name_part(name, COMMON_NAME));
	add_printable(&out, name_part(name, ORGANIZATION));
	return out.n ? str_z(a, buf_str(&out)) : "no name";
}
