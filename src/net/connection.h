/* The way to one origin: look-up, TCP, the proxy and TLS, each only if it is needed. */
#ifndef NET_CONNECTION_H
#define NET_CONNECTION_H

#include "net/proxy.h"
#include "net/socket.h"

typedef enum { STEP_PROXY, STEP_DNS, STEP_TCP, STEP_TUNNEL, STEP_TLS } ConnectionStep;

typedef struct {
	/* Empty: SSL_CERT_FILE, REQUESTS_CA_BUNDLE, the system's bundle, built-in roots. */
	Str ca_file;
	int64_t cert_date; /* When certificates must be valid; 0 for the clock. */
	bool public_only;  /* Refuse loopback, link-local and private addresses, at each hop. */
	/* Optional, for diagnosis: told of each step that succeeds, and what it found. */
	void (*on_step)(ConnectionStep step, Str finding);
} HttpSettings;

typedef struct {
	Arena arena; /* Holds whatever must last as long as the connection. */
	Url origin;
	Proxy proxy;
	bool relayed;        /* Requests go to the proxy itself, rather than through a tunnel. */
	ConnectionStep step; /* The latest that was begun. */
	Socket socket;
	Link *link; /* The top layer. */
} Connection;

/* *c starts cleared but for `arena`. Whatever the outcome, end it with connection_close. */
MUST_CHECK const Fault *connection_open(Arena *a, Connection *c, const Url *url,
                                        const HttpSettings *settings, Deadline deadline);
void connection_close(Connection *c); /* *c may itself live in its `arena`. */

#endif
