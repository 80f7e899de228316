/* Reading X.509 certificates, for the checks and the messages that BearSSL does not give. */
#ifndef NET_CERTIFICATE_H
#define NET_CERTIFICATE_H

#include "base/buf.h"

#define CERTIFICATE_MAX (64 * KIB)

enum { CERTIFICATE_RSA = 0, CERTIFICATE_OTHER_KEY = -1 }; /* Keys that have no curve of ours. */

/* Every Str is a view of the DER. */
typedef struct {
	Str der;
	Str issuer, subject; /* Whole elements, which is how they are compared. */
	Str validity;
	int curve;         /* TLS's number for it, or one of those two. */
	Str key, exponent; /* A point, or a modulus without leading zeros. */
	bool is_ca;
	Str alt_names, purposes, constraints; /* The contents of those extensions, or empty. */
} Certificate;

bool certificate_parse(Str der, Certificate *c);
bool certificate_dates(const Certificate *c, int64_t *from, int64_t *until);
bool certificate_is_for_servers(const Certificate *c);
bool certificate_names(const Certificate *c, Str host);    /* Was it issued for this host? */
bool certificate_permits(const Certificate *ca, Str host); /* Do its name constraints? */

/* For messages: printable, and of bounded length. */
const char *certificate_hosts(Arena *a, const Certificate *c);
const char *certificate_label(Arena *a, Str name); /* Of an issuer or a subject. */

#endif
