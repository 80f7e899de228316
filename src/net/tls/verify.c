/* A search from the server's certificate up through its issuers, until a trusted one passes. */
#include "net/tls/verify.h"

#include "base/clock.h"
#include "base/date.h"
#include "net/tls/curves.h"

#define MIN_RSA_BYTES 256
#define MAX_STEPS 32 /* So that a chain full of like names cannot make the search explode. */
#define DAYS_BEFORE_1970 719528 /* BearSSL counts from the year 0. */

#define OR_A_PROXY ", or let a local proxy make the connection"
#define TRUST_ONE_BELOW "trust a certificate below it with --ca-file" OR_A_PROXY

typedef struct {
	Arena *a;
	const Verification *v;
	br_x509_minimal_context *x509;
	int64_t now;
	Certificates anchors;
	const Certificate *path[VERIFY_MAX_CHAIN]; /* From the server's up. */
	size_t length, steps;
	const Certificate *top; /* Of the latest path, which names the missing issuer. */
	const Fault *rejection; /* Of the first path that reached an anchor. */
} Search;

static int64_t current_date(const Verification *v)
{
	if (v->date)
		return v->date;
	return date_now();
}

static const char *dates_text(Arena *a, const Verification *v, int64_t from, int64_t until)
{
	Str first = date_text(a, from);
	Str last = date_text(a, until);
	Str now = date_text(a, current_date(v));
	const char *clock = v->date ? "--cert-time" : "this machine's clock";
	Str text = str_fmt(a, "valid from %.*s to %.*s, and %s says %.*s", FMT(first), FMT(last),
	                   clock, FMT(now));
	return text.p;
}

static const char *find_date_defect(const Search *s, const Certificate *c)
{
	int64_t from, until;
	if (!c->validity.n) /* A built-in root has no dates. */
		return NULL;
	if (!certificate_dates(c, &from, &until))
		return "has dates that cannot be read";
	if (s->now >= from && s->now <= until)
		return NULL;
	const char *dates = dates_text(s->a, s->v, from, until);
	if (s->now > until)
		return str_fmt(s->a, "has expired: it is %s", dates).p;
	return str_fmt(s->a, "is not valid yet: it is %s (if the clock is wrong, give --cert-time)",
	               dates)
	        .p;
}

/* What is wrong with one certificate of the path, or NULL. */
static const char *find_defect(const Search *s, const Certificate *c)
{
	const char *date_defect = find_date_defect(s, c);
	if (date_defect)
		return date_defect;
	if (c->curve == CERTIFICATE_OTHER_KEY)
		return "has a key that BearSSL cannot use (only plain RSA, P-256, P-384 and "
		       "P-521); " TRUST_ONE_BELOW;
	if (c->curve == CERTIFICATE_RSA && certificate_bits(c->key) < 8 * MIN_RSA_BYTES)
		return "has an RSA key of under 2048 bits";
	if (!certificate_is_for_servers(c))
		return "is not meant for servers (its extended key usage lacks serverAuth)";
	if (!certificate_permits(c, s->v->host))
		return "has name constraints that forbid this host, or cannot be read";
	return NULL;
}

static br_x509_trust_anchor as_anchor(const Certificate *c, bool is_issuer)
{
	br_x509_trust_anchor anchor = {
		.dn = { .data = (uint8_t *)c->subject.p, .len = c->subject.n },
	};
	if (is_issuer)
		anchor.flags = BR_X509_TA_CA;
	if (c->curve == CERTIFICATE_RSA) {
		anchor.pkey.key_type = BR_KEYTYPE_RSA;
		anchor.pkey.key.rsa = (br_rsa_public_key){
			.n = (uint8_t *)c->key.p,
			.nlen = c->key.n,
			.e = (uint8_t *)c->exponent.p,
			.elen = c->exponent.n,
		};
	} else {
		anchor.pkey.key_type = BR_KEYTYPE_EC;
		anchor.pkey.key.ec = (br_ec_public_key){
			.curve = c->curve,
			.q = (uint8_t *)c->key.p,
			.qlen = c->key.n,
		};
	}
	return anchor;
}

/* *culprit is the certificate at which BearSSL stopped. */
static unsigned check_with_bearssl(const Search *s, const br_x509_trust_anchor *anchor,
                                   const Certificate **culprit)
{
	br_x509_minimal_context *x = s->x509;
	br_x509_minimal_init(x, &br_sha256_vtable, anchor, 1);
	br_x509_minimal_set_hash(x, br_sha256_ID, &br_sha256_vtable);
	br_x509_minimal_set_hash(x, br_sha384_ID, &br_sha384_vtable);
	br_x509_minimal_set_hash(x, br_sha512_ID, &br_sha512_vtable);
	br_x509_minimal_set_rsa(x, br_rsa_i31_pkcs1_vrfy);
	br_x509_minimal_set_ecdsa(x, curves_all(), br_ecdsa_i31_vrfy_asn1);
	br_x509_minimal_set_minrsa(x, MIN_RSA_BYTES);
	br_x509_minimal_set_time(x, (uint32_t)(s->now / DATE_DAY + DAYS_BEFORE_1970),
	                         (uint32_t)(s->now % DATE_DAY));
	x->vtable->start_chain(&x->vtable, NULL); /* The host has been checked. */
	for (size_t i = 0; i < s->length && !x->err; i++) {
		*culprit = s->path[i];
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
		return "has an RSA key of over 4096 bits, which BearSSL cannot use; " TRUST_ONE_BELOW;
	default:
		return "is malformed";
	}
}

/* BearSSL checks no anchor's signature, and its extensions only if it is the server's own. */
static const char *way_round(bool is_the_servers_own, unsigned error)
{
	if (!is_the_servers_own)
		return "to get round that, trust this intermediate itself, with --ca-file";
	if (error == BR_ERR_X509_UNSUPPORTED)
		return "to get round that, trust this certificate itself, with --ca-file";
	return "have it issued anew without that" OR_A_PROXY;
}

static const Fault *check_certificate(const Search *s, const Certificate *c)
{
	const char *defect = find_defect(s, c);
	if (!defect)
		return NULL;
	return fault(s->a, FAULT_TLS, "the certificate \"%s\" %s",
	             certificate_label(s->a, c->subject), defect);
}

/* The anchor is the issuer of the path's last certificate, or else the server's own. */
static const Fault *check_path(const Search *s, const Certificate *anchor, bool is_issuer)
{
	for (size_t i = 0; i < s->length; i++)
		TRY(check_certificate(s, s->path[i]));
	if (is_issuer)
		TRY(check_certificate(s, anchor));
	br_x509_trust_anchor converted = as_anchor(anchor, is_issuer);
	const Certificate *culprit = s->path[0];
	unsigned error = check_with_bearssl(s, &converted, &culprit);
	if (error == BR_ERR_X509_UNSUPPORTED || error == BR_ERR_X509_CRITICAL_EXTENSION)
		return fault(s->a, FAULT_TLS, "the certificate \"%s\" %s; %s",
		             certificate_label(s->a, culprit->subject), explain(error),
		             way_round(culprit == s->path[0], error));
	if (error)
		return fault(s->a, FAULT_TLS, "a certificate in the chain %s", explain(error));
	return NULL;
}

/* Does the path as it stands end at an anchor, and pass? */
static bool ends_at_anchor(Search *s)
{
	const Certificate *last = s->path[s->length - 1];
	for (size_t i = 0; i < s->anchors.n; i++) {
		const Certificate *anchor = &s->anchors.at[i];
		bool is_the_servers_own = s->length == 1 && str_eq(anchor->der, last->der);
		bool may_have_issued = anchor->is_ca && str_eq(anchor->subject, last->issuer);
		if (!is_the_servers_own && !may_have_issued)
			continue;
		const Fault *f = check_path(s, anchor, !is_the_servers_own);
		if (!f)
			return true;
		if (!s->rejection)
			s->rejection = f;
	}
	return false;
}

static bool is_on_path(const Search *s, const Certificate *c)
{
	for (size_t i = 0; i < s->length; i++)
		if (s->path[i] == c)
			return true;
	return false;
}

/* Depth first, since a server may send two certificates of one name, only one of them good. */
static bool find_path(Search *s, const Certificate *c)
{
	s->path[s->length++] = c;
	s->top = c;
	if (ends_at_anchor(s))
		return true;
	for (size_t i = 1; i < s->v->chain.n && s->steps < MAX_STEPS; i++) {
		const Certificate *issuer = &s->v->chain.at[i];
		if (!str_eq(issuer->subject, c->issuer) || is_on_path(s, issuer))
			continue;
		s->steps++;
		if (find_path(s, issuer))
			return true;
	}
	s->length--;
	return false;
}

Verification verify_for(const TlsPeer *peer)
{
	return (Verification){
		.host = peer->host,
		.ca_file = peer->ca_file,
		.date = peer->date,
		.deadline = peer->deadline,
	};
}

const Fault *verify_chain(Arena *a, Verification *v, br_x509_minimal_context *x509)
{
	const Certificate *server = &v->chain.at[0];
	Search s = { .a = a, .v = v, .x509 = x509, .now = current_date(v) };
	TRY(trust_find(a, v->ca_file, v->deadline, &v->chain, &s.anchors, &v->source));
	if (!certificate_names(server, v->host))
		return fault(a, FAULT_TLS, "the certificate has the wrong name: it is for %s",
		             certificate_hosts(a, server));
	if (find_path(&s, server))
		return NULL;
	if (s.rejection)
		return s.rejection;
	const char *remark = str_eq(server->issuer, server->subject) ? " (self-signed)" : "";
	return fault(a, FAULT_TLS,
	             "unknown issuer \"%s\"%s: it is not in %.*s; to trust it, give --ca-file",
	             certificate_label(a, s.top->issuer), remark, FMT(v->source));
}

const Fault *verify_signer(Arena *a, Verification *v)
{
	br_x509_minimal_context *x509 = NEW(a, br_x509_minimal_context, 1);
	unsigned usages = 0;
	TRY(verify_chain(a, v, x509));
	if (!x509->vtable->get_pkey(&x509->vtable, &usages) || !(usages & BR_KEYTYPE_SIGN))
		return fault(a, FAULT_TLS, "the certificate's key usage does not let it sign");
	return NULL;
}

Str verify_describe(Arena *a, const Verification *v)
{
	int64_t from = 0;
	int64_t until = 0;
	certificate_dates(&v->chain.at[0], &from, &until);
	return str_fmt(a, "issued by \"%s\", trusted through %.*s; %s",
	               certificate_label(a, v->chain.at[0].issuer), FMT(v->source),
	               dates_text(a, v, from, until));
}
