/* Parsing only finds the parts (RFC 5280, section 4). Each is read when it is asked about. */
#include "net/tls/certificate.h"

#include <bearssl.h>
#include <string.h>

#include "base/date.h"
#include "net/address.h"
#include "net/tls/der.h"

#define LONGEST_SHOWN 200 /* Bytes of names in a message. */

#define OID_COMMON_NAME S("\x55\x04\x03")
#define OID_ORGANIZATION S("\x55\x04\x0A")
#define OID_ALT_NAMES S("\x55\x1D\x11")
#define OID_BASIC_CONSTRAINTS S("\x55\x1D\x13")
#define OID_NAME_CONSTRAINTS S("\x55\x1D\x1E")
#define OID_PURPOSES S("\x55\x1D\x25")
#define OID_ANY_PURPOSE S("\x55\x1D\x25\x00")
#define OID_SERVER_AUTH S("\x2B\x06\x01\x05\x05\x07\x03\x01")
#define OID_P256 S("\x2A\x86\x48\xCE\x3D\x03\x01\x07")
#define OID_P384 S("\x2B\x81\x04\x00\x22")
#define OID_P521 S("\x2B\x81\x04\x00\x23")

enum {
	TAG_VERSION = DER_FIELD + 0,
	TAG_EXTENSIONS = DER_FIELD + 3,
	TAG_PERMITTED_NAMES = DER_FIELD + 0,
	TAG_EXCLUDED_NAMES = DER_FIELD + 1,
	TAG_DNS_NAME = 0x82,
	TAG_IP_ADDRESS = 0x87,
};

#define TAGS_OF_NAMES "\xA0\x81\x82\xA3\xA4\xA5\x86\x87\x88" /* GeneralName's nine kinds. */
#define MINIMUM_OF_0 S("\x80\x01\x00")

/* --- The parts */

int certificate_curve(Str oid)
{
	if (str_eq(oid, OID_P256))
		return BR_EC_secp256r1;
	if (str_eq(oid, OID_P384))
		return BR_EC_secp384r1;
	if (str_eq(oid, OID_P521))
		return BR_EC_secp521r1;
	return CERTIFICATE_OTHER_KEY;
}

size_t certificate_bits(Str number)
{
	if (!number.n || !number.p[0])
		return 0;
	size_t bits = 8 * (number.n - 1);
	for (uint8_t top = (uint8_t)number.p[0]; top; top >>= 1)
		bits++;
	return bits;
}

static void read_key(Str info, Certificate *c)
{
	Str algorithm = der_take(&info, DER_SEQUENCE);
	Str kind = der_take(&algorithm, DER_OID);
	Str bits = der_inside(info, DER_BIT_STRING);
	Str key = str_skip(bits, 1); /* The first byte counts unused bits. */
	if (str_eq(kind, OID_RSA)) {
		Str numbers = der_inside(key, DER_SEQUENCE);
		c->curve = CERTIFICATE_RSA;
		c->key = der_take_unsigned(&numbers);
		c->exponent = der_take_unsigned(&numbers);
	} else {
		c->curve = certificate_curve(der_inside(algorithm, DER_OID));
		c->key = key;
	}
}

/* An extension that restricts must not read as absent just because it is malformed or repeated. */
static bool keep_restriction(Str *kept, Str value)
{
	if (kept->n || !value.n)
		return false;
	*kept = value;
	return true;
}

static bool read_extension(Str extension, Certificate *c)
{
	Str kind = der_take(&extension, DER_OID);
	der_take(&extension, DER_BOOLEAN); /* Whether it is critical, which BearSSL judges. */
	Str rest = der_inside(extension, DER_OCTET_STRING);
	Str value = der_take(&rest, DER_SEQUENCE);
	if (str_eq(kind, OID_ALT_NAMES))
		return keep_restriction(&c->alt_names, value);
	if (str_eq(kind, OID_PURPOSES))
		return keep_restriction(&c->purposes, value);
	if (str_eq(kind, OID_NAME_CONSTRAINTS))
		return !rest.n && keep_restriction(&c->constraints, value);
	if (str_eq(kind, OID_BASIC_CONSTRAINTS)) {
		Str flag = der_inside(value, DER_BOOLEAN);
		c->is_ca = flag.n && flag.p[0];
	}
	return true;
}

/* `fields` are those after the key, where others may come before the extensions. */
static bool read_extensions(Str fields, Certificate *c)
{
	DerElement element;
	while (der_peek_tag(fields) != TAG_EXTENSIONS)
		if (!der_next(&fields, &element))
			break;
	Str list = der_inside(der_inside(fields, TAG_EXTENSIONS), DER_SEQUENCE);
	while (der_next(&list, &element))
		if (!read_extension(element.content, c))
			return false;
	return !list.n;
}

bool certificate_parse(Str der, Certificate *c)
{
	*c = (Certificate){ 0 };
	c->der = der_take_whole(&der, DER_SEQUENCE);
	Str fields = der_inside(der_inside(c->der, DER_SEQUENCE), DER_SEQUENCE);
	Str version = der_take(&fields, TAG_VERSION);
	der_take(&fields, DER_INTEGER);  /* The serial number. */
	der_take(&fields, DER_SEQUENCE); /* The signature's algorithm. */
	c->issuer = der_take_whole(&fields, DER_SEQUENCE);
	c->validity = der_take(&fields, DER_SEQUENCE);
	c->subject = der_take_whole(&fields, DER_SEQUENCE);
	Str key_info = der_take(&fields, DER_SEQUENCE);
	read_key(key_info, c);
	/* A root of version 1, which names no version, has no way to say that it is one. */
	c->is_ca = !version.n && str_eq(c->issuer, c->subject);
	if (!c->issuer.n || !c->subject.n || !c->key.n)
		return false;
	return read_extensions(fields, c);
}

static bool take_date(Str *der, int64_t *date)
{
	char full[sizeof "20310517093000" - 1];
	DerElement time;
	der_next(der, &time);
	Str digits = str_take_while(&time.content, "0123456789");
	Str century = S("");
	if (time.tag == DER_UTC_TIME && digits.n) /* Its years run from 1950 to 2049. */
		century = digits.p[0] < '5' ? S("20") : S("19");
	if (century.n + digits.n != sizeof full)
		return false;
	memcpy(full, century.p, century.n);
	memcpy(full + century.n, digits.p, digits.n);
	return date_read((Str){ full, sizeof full }, "%Y%m%d%H%M%S", date);
}

bool certificate_dates(const Certificate *c, int64_t *from, int64_t *until)
{
	Str validity = c->validity;
	return take_date(&validity, from) && take_date(&validity, until);
}

bool certificate_is_for_servers(const Certificate *c)
{
	if (!c->purposes.n)
		return true;
	Str list = c->purposes;
	for (DerElement purpose; der_next(&list, &purpose);) {
		if (str_eq(purpose.content, OID_SERVER_AUTH))
			return true;
		if (c->is_ca && str_eq(purpose.content, OID_ANY_PURPOSE))
			return true;
	}
	return false;
}

/* --- Names */

/* The last value of that kind in an issuer or a subject, or empty. */
static Str name_part(Str name, Str wanted)
{
	DerElement found = { .content = S("") };
	Str sets = der_inside(name, DER_SEQUENCE);
	for (DerElement set; der_next(&sets, &set);) {
		for (DerElement pair; der_next(&set.content, &pair);) {
			Str kind = der_take(&pair.content, DER_OID);
			if (str_eq(kind, wanted))
				der_next(&pair.content, &found);
		}
	}
	return found.content;
}

/* A host as certificates write it. The content may be a view of *address. */
static DerElement host_element(Str host, Address *address)
{
	if (!address_parse(host, address))
		return (DerElement){ .tag = TAG_DNS_NAME,
			             .content = str_without_suffix(host, ".") };
	Str bytes = { (const char *)address->bytes, address->size };
	return (DerElement){ .tag = TAG_IP_ADDRESS, .content = bytes };
}

Str certificate_server_name(Str host)
{
	Address address;
	DerElement name = host_element(host, &address);
	if (name.tag != TAG_DNS_NAME)
		return S("");
	return name.content;
}

/* A star stands for one whole first label, and not straight under a top-level domain. */
static bool name_matches(Str pattern, Str host)
{
	if (!str_starts(pattern, "*."))
		return str_eq_nocase(pattern, host);
	Str domain = str_skip(pattern, strlen("*."));
	Str first_label, rest;
	str_cut(host, ".", &first_label, &rest);
	return str_has(domain, ".") && str_eq_nocase(domain, rest);
}

static bool alt_name_matches(DerElement name, DerElement host)
{
	if (name.tag != host.tag)
		return false;
	if (host.tag == TAG_DNS_NAME)
		return name_matches(name.content, host.content);
	return str_eq(name.content, host.content);
}

bool certificate_names(const Certificate *c, Str host)
{
	Address address;
	DerElement wanted = host_element(host, &address);
	if (!c->alt_names.n) {
		Str common_name = name_part(c->subject, OID_COMMON_NAME);
		return wanted.tag == TAG_DNS_NAME && name_matches(common_name, wanted.content);
	}
	Str names = c->alt_names;
	for (DerElement name; der_next(&names, &name);)
		if (alt_name_matches(name, wanted))
			return true;
	return false;
}

/* --- Name constraints */

static bool is_in_domain(Str host, Str domain)
{
	if (!domain.n)
		return true;
	if (domain.n > host.n)
		return false;
	size_t at = host.n - domain.n;
	bool starts_a_label = at == 0 || domain.p[0] == '.' || host.p[at - 1] == '.';
	return starts_a_label && str_eq_nocase(str_skip(host, at), domain);
}

/* The network is an address and then a mask. */
static bool is_in_network(Str address, Str network)
{
	if (network.n != 2 * address.n)
		return false;
	Str mask = str_skip(network, address.n);
	for (size_t i = 0; i < address.n; i++)
		if ((address.p[i] & mask.p[i]) != (network.p[i] & mask.p[i]))
			return false;
	return true;
}

/* A subtree is one name, and at most a minimum of 0 (RFC 5280, section 4.2.1.10). */
static bool take_subtree(Str *subtrees, DerElement *base)
{
	Str subtree = der_take(subtrees, DER_SEQUENCE);
	if (!der_next(&subtree, base) || !strchr(TAGS_OF_NAMES, base->tag))
		return false;
	size_t size = base->content.n;
	if (base->tag == TAG_IP_ADDRESS && size != 2 * ADDRESS_V4_SIZE &&
	    size != 2 * ADDRESS_V6_SIZE)
		return false;
	return !subtree.n || str_eq(subtree, MINIMUM_OF_0);
}

typedef enum { LISTED, NOT_LISTED, NONE_OF_ITS_KIND, UNREADABLE } Listing;

static Listing find_in_subtrees(Str subtrees, DerElement host)
{
	Listing listing = NONE_OF_ITS_KIND;
	while (subtrees.n) {
		DerElement base;
		if (!take_subtree(&subtrees, &base))
			return UNREADABLE;
		if (base.tag != host.tag || listing == LISTED)
			continue;
		listing = NOT_LISTED;
		if (host.tag == TAG_DNS_NAME && is_in_domain(host.content, base.content))
			listing = LISTED;
		if (host.tag == TAG_IP_ADDRESS && is_in_network(host.content, base.content))
			listing = LISTED;
	}
	return listing;
}

bool certificate_permits(const Certificate *ca, Str host)
{
	Address address;
	DerElement wanted = host_element(host, &address);
	Str lists = ca->constraints;
	Listing permitted = find_in_subtrees(der_take(&lists, TAG_PERMITTED_NAMES), wanted);
	Listing excluded = find_in_subtrees(der_take(&lists, TAG_EXCLUDED_NAMES), wanted);
	/* What cannot be read may well forbid it. */
	if (lists.n || permitted == UNREADABLE || excluded == UNREADABLE)
		return false;
	return permitted != NOT_LISTED && excluded != LISTED;
}

/* --- For messages */

static void add_printable(Buf *out, Str text)
{
	if (text.n && out->n && out->n < LONGEST_SHOWN)
		buf_add_c(out, ", ");
	for (size_t i = 0; i < text.n && out->n < LONGEST_SHOWN; i++)
		if ((uint8_t)text.p[i] >= ' ')
			buf_byte(out, text.p[i]);
}

static void add_address(Buf *out, Str bytes)
{
	if (bytes.n != ADDRESS_V4_SIZE && bytes.n != ADDRESS_V6_SIZE)
		return;
	Address address = { .size = bytes.n };
	memcpy(address.bytes, bytes.p, bytes.n);
	Str text = address_text(out->a, &address);
	add_printable(out, str_fmt(out->a, "IP %.*s", FMT(text)));
}

const char *certificate_hosts(Arena *a, const Certificate *c)
{
	Buf out = buf_new(a);
	Str names = c->alt_names;
	for (DerElement name; der_next(&names, &name);) {
		if (name.tag == TAG_IP_ADDRESS)
			add_address(&out, name.content);
		else if (name.tag == TAG_DNS_NAME)
			add_printable(&out, name.content);
	}
	if (!c->alt_names.n)
		add_printable(&out, name_part(c->subject, OID_COMMON_NAME));
	return str_z(a, str_or(buf_str(&out), S("no host")));
}

const char *certificate_label(Arena *a, Str name)
{
	Buf out = buf_new(a);
	add_printable(&out, name_part(name, OID_COMMON_NAME));
	add_printable(&out, name_part(name, OID_ORGANIZATION));
	return str_z(a, str_or(buf_str(&out), S("no name")));
}
