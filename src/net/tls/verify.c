#include "net/tls/verify.h"

#include "base/clock.h"
#include "base/date.h"
#include "net/tls/curves.h"

#define MIN_RSA_BYTES 256
#define MAX_STEPS 32 /* So that a chain full of like names cannot make the search explode. */
#define DAY 86400
#define DAYS_BEFORE_1970 719528 /* BearSSL counts from the year 0. */

typedef struct {
	Arena *a;
	const Verification *v;
	br_x509_minimal_context *x509;
	int64_t now;
	Certificates anchors;
	const Certificate *path[VERIFY_MAX_CHAIN + 1]; /* From the server's up, then the anchor. */
	size_t length, steps;
	const Certificate *top; /* Of the latest path, which names the missing issuer. */
	const Fault *objection; /* To the first path that reached an anchor. */
} Search;

static const char *dates_text(Arena *a, const Verification *v, int64_t from, int64_t until)
{
	Str first = date_text(a, from), last = date_text(a, until);
	Str now = date_text(a, v->date ? v->date : date_now());
	return str_fmt(a, "valid from %.*s to %.*s, and %s says %.*s", FMT(first), FMT(last),
	               v->date ? "--cert-time" : "this machine's clock", FMT(now))
	        .p;
}

/* What is wrong with one certificate of the path, or NULL. */
static const char *flaw(const Search *s, const Certificate *c)
{
	int64_t from, until;
	if (certificate_dates(c, &from, &until) && (s->now < from || s->now > until)) {
		const char *format = s->now > until ? "has expired: it is %s"
		                                    : "is not valid yet: it is %s (if the clock is "
		                                      "wrong, give --cert-time)";
		return str_fmt(s->a, format, dates_text(s->a, s->v, from, until)).p;
	}
	if (c->curve < 0)
		return "has a key that BearSSL cannot use (only plain RSA, P-256, P-384 and P-521)";
	if (!c->curve && c->key.n - ((uint8_t)c->key.p[0] < 0x80) < MIN_RSA_BYTES)
		return "has an RSA key of under 2048 bits";
	if (!certificate_is_for_servers(c))
		return "is not meant for servers (its extended key usage lacks serverAuth)";
	return certificate_permits(c, s->v->host) ? NULL
	                                          : "has name constraints that forbid this host";
}

static br_x509_trust_anchor as_anchor(const Certificate *c, bool issues)
{
	br_x509_trust_anchor anchor = { .dn = { (uint8_t *)c->subject.p, c->subject.n },
		                        .flags = issues ? BR_X509_TA_CA : 0 };
	anchor.pkey.key_type = c->curve ? BR_KEYTYPE_EC : BR_KEYTYPE_RSA;
	if (c->curve)
		anchor.pkey.key.ec = (br_ec_public_key){ c->curve, (uint8_t *)c->key.p, c->key.n };
	else
		anchor.pkey.key.rsa =
			(br_rsa_public_key){ (uint8_t *)c->key.p, c->key.n,
			                     (uint8_t *)c->exponent.p, c->exponent.n };
	return anchor;
}

static unsigned ask_bearssl(const Search *s, const br_x509_trust_anchor *anchor)
{
	br_x509_minimal_context *x = s->x509;
	br_x509_minimal_init(x, &br_sha256_vtable, anchor, 1);
	br_x509_minimal_set_hash(x, br_sha256_ID, &br_sha256_vtable);
	br_x509_minimal_set_hash(x, br_sha384_ID, &br_sha384_vtable);
	br_x509_minimal_set_hash(x, br_sha512_ID, &br_sha512_vtable);
	br_x509_minimal_set_rsa(x, br_rsa_i31_pkcs1_vrfy);
	br_x509_minimal_set_ecdsa(x, curves_all(), br_ecdsa_i31_vrfy_asn1);
	br_x509_minimal_set_minrsa(x, MIN_RSA_BYTES);
	br_x509_minimal_set_time(x, (uint32_t)(s->now / DAY + DAYS_BEFORE_1970),
	                         (uint32_t)(s->now % DAY));
	x->vtable->start_chain(&x->vtable, NULL); /* The host has been checked. */
	for (size_t i = 0; i < s->length; i++) {
		Str der = s->path[i]->der;
		x->vtable->start_cert(&x->vtable, (uint32_t)der.n);
		x->vtable->append(&x->vtable, (const uint8_t *)der.p, der.n);
		x->vtable->end_cert(&x->vtable);
	}
	return x->vtable->end_chain(&x->vtable);
}

static const char *explain(unsigned error)
{
	switch (error) {
	case BR_ERR_X509_UNSUPPORTED:
		return "is signed with SHA-1, MD5, RSA-PSS or EdDSA, which crew does not accept";
	case BR_ERR_X509_CRITICAL_EXTENSION:
		return "has a critical extension that BearSSL cannot check, such as name "
		       "constraints or extended key usage";
	case BR_ERR_X509_NOT_CA:
	case BR_ERR_X509_FORBIDDEN_KEY_USAGE:
		return "was issued by a certificate that may not issue others";
	case BR_ERR_X509_NOT_TRUSTED:
	case BR_ERR_X509_BAD_SIGNATURE:
	case BR_ERR_X509_WRONG_KEY_TYPE:
		return "has a false signature: its issuer has the name of a trusted one, but not "
		       "its key";
	case BR_ERR_X509_LIMIT_EXCEEDED:
		return "has an RSA key of over 4096 bits, which BearSSL cannot use";
	default:
		return "is malformed";
	}
}

static const Fault *check_path(Search *s, const Certificate *anchor, bool issues)
{
	s->path[s->length] = anchor;
	for (size_t i = 0; i < s->length + issues; i++) {
		const char *why = flaw(s, s->path[i]);
		if (why)
			return fault(s->a, FAULT_TLS, "the certificate \"%s\" %s",
			             certificate_label(s->a, s->path[i]->subject), why);
	}
	br_x509_trust_anchor converted = as_anchor(anchor, issues);
	unsigned error = ask_bearssl(s, &converted);
	return error ? fault(s->a, FAULT_TLS, "a certificate in the chain %s", explain(error))
	             : NULL;
}

static bool is_on_path(const Search *s, const Certificate *c)
{
	for (size_t i = 0; i < s->length; i++)
		if (s->path[i] == c)
			return true;
	return false;
}

/* Depth first, since a server may send two certificates of one name, only one of them good. */
static bool climb(Search *s, const Certificate *c)
{
	s->path[s->length++] = s->top = c;
	for (size_t i = 0; i < s->anchors.n; i++) {
		const Certificate *anchor = &s->anchors.at[i];
		bool itself = s->length == 1 && str_eq(anchor->der, c->der);
		if (!itself && !(anchor->is_ca && str_eq(anchor->subject, c->issuer)))
			continue;
		const Fault *f = check_path(s, anchor, !itself);
		if (!f)
			return true;
		s->objection = s->objection ? s->objection : f;
	}
	for (size_t i = 1; i < s->v->chain.n; i++) {
		const Certificate *issuer = &s->v->chain.at[i];
		if (str_eq(issuer->subject, c->issuer) && !is_on_path(s, issuer) &&
		    s->steps++ < MAX_STEPS && climb(s, issuer))
			return true;
	}
	s->length--;
	return false;
}

const Fault *verify_chain(Arena *a, Verification *v, br_x509_minimal_context *x509)
{
	Search s = { a, v, x509, v->date ? v->date : date_now() };
	TRY(trust_find(a, v->ca_file, v->deadline, &v->chain, &s.anchors, &v->source));
	if (!certificate_names(&v->chain.at[0], v->host))
		return fault(a, FAULT_TLS, "the certificate has the wrong name: it is for %s",
		             certificate_hosts(a, &v->chain.at[0]));
	if (climb(&s, &v->chain.at[0]))
		return NULL;
	if (s.objection)
		return s.objection;
	return fault(a, FAULT_TLS,
	             "unknown issuer \"%s\"%s: it is not in %.*s; to trust it, give --ca-file",
	             certificate_label(a, s.top->issuer),
	             str_eq(v->chain.at[0].issuer, v->chain.at[0].subject) ? " (self-signed)" : "",
	             FMT(v->source));
}

Str verify_describe(Arena *a, const Verification *v)
{
	int64_t from = 0, until = 0;
	certificate_dates(&v->chain.at[0], &from, &until);
	return str_fmt(a, "issued by \"%s\", trusted through %.*s; %s",
	               certificate_label(a, v->chain.at[0].issuer), FMT(v->source),
	               dates_text(a, v, from, until));
}
