/*
 * An HTTP/1.1 client. It keeps one connection alive between requests, and reopens it if the
 * server dropped it. Proxies come from the environment, as curl reads them.
 *
 * Faults: FAULT_NETWORK (worth a retry), FAULT_TLS, FAULT_CONFIG (a bad URL, header, proxy or CA
 * file; a refused address), FAULT_ROUTE (not HTTP; bad gzip; a redirect loop), FAULT_LIMIT, and
 * those of wait.h. None shows a URL's password or query.
 */
#ifndef HTTP_H
#define HTTP_H

#include "base/clock.h"
#include "base/fault.h"

#define HTTP_MAX_HEAD (64 * KIB)
#define HTTP_MAX_BODY (32 * MIB)

typedef struct {
	Str ca_file; /* Empty: SSL_CERT_FILE, REQUESTS_CA_BUNDLE, the system's bundle, built-in
	                roots. */
	int64_t cert_date; /* When certificates must be valid; 0 for the clock. */
	bool public_only; /* Refuse loopback, link-local and private addresses, after redirects too.
	                   */
} HttpSettings;

/* `HttpClient c = { .settings = s };` is ready. It serves one job at a time; end with http_close.
 */
typedef struct {
	HttpSettings settings;
	struct HttpConnection *connection;
} HttpClient;

typedef struct {
	Str name, value;
} HttpHeader;
typedef LIST(HttpHeader) HttpHeaders;

typedef struct {
	const char *method;
	Str url;
	/* Host, Content-Length and User-Agent are added. To another origin go only Accept and
	 * Content-Type, so that no key follows a redirect. */
	HttpHeaders headers;
	Str body;
	Deadline deadline; /* For the whole exchange, reading the body included. */
} HttpRequest;

typedef struct {
	int status;
	Str url; /* After redirects (307 and 308; for GET also 301 to 303), safe to print. */
	HttpHeaders headers;
	struct HttpBody *body;
} HttpResponse;

/* Sends the request and reads the head of the final response. An unread body may be abandoned. */
MUST_CHECK const Fault *http_send(Arena *a, HttpClient *client, const HttpRequest *request,
                                  HttpResponse *response);
/* The next piece of the body, unframed and inflated, good until the next call. Empty at the end. */
MUST_CHECK const Fault *http_read(Arena *a, HttpResponse *response, Str *piece);
MUST_CHECK const Fault *http_read_all(Arena *a, HttpResponse *response, Str *body);
void http_close(HttpClient *client); /* It can be used again afterwards. */

Str http_header(const HttpResponse *response, const char *name); /* Empty if it is absent. */
bool http_parse_date(Str text, int64_t *date);

#endif
