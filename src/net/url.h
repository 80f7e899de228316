/* http and https URLs. A fault is FAULT_CONFIG, and quotes nothing that could be a secret. */
#ifndef NET_URL_H
#define NET_URL_H

#include "base/fault.h"

#define URL_MAX (16 * KIB)

typedef struct {
	bool secure;
	Str login; /* "user:password", decoded; or empty. */
	Str host;  /* In lower case. An address is in its usual spelling, without brackets. */
	int port;
	bool has_port;
	/* Fit for a request line. The path starts with '/'; the query, if any, with '?'. */
	Str path, query;
} Url;

/* The parts are copies in `a`. A fragment is dropped. */
MUST_CHECK const Fault *url_parse(Arena *a, Str text, Url *url);
/* Where a link or a redirect on the page at `base` leads (RFC 3986, section 5). */
MUST_CHECK const Fault *url_resolve(Arena *a, const Url *base, Str reference, Url *url);

Str url_text(Arena *a, const Url *url);      /* With the query; without the login. */
Str url_printable(Arena *a, const Url *url); /* With neither. */
Str url_origin(Arena *a, const Url *url);    /* "https://example.com:8443" */
Str url_authority(Arena *a, const Url *url, bool with_usual_port);
bool url_same_origin(const Url *x, const Url *y);
bool url_is_loopback(const Url *url); /* By its spelling alone: no name is looked up. */

#endif
