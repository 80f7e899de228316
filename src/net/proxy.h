/* HTTP proxies: which one the environment names, and tunnels through it. */
#ifndef NET_PROXY_H
#define NET_PROXY_H

#include "net/http_message.h"
#include "net/url.h"

typedef struct {
	const char *variable; /* Where it is named. NULL: there is none, so go direct. */
	Url url;
} Proxy;

MUST_CHECK const Fault *proxy_choose(Arena *a, const Url *target, Proxy *proxy);
bool proxy_is_bypassed(Str no_proxy, Str host);
void proxy_add_credentials(Buf *head, const Proxy *proxy);
/* Asks the proxy at the other end of the link to join it to "host:port". */
MUST_CHECK const Fault *proxy_tunnel(Arena *a, const Proxy *proxy, Link *link, Str authority);
MUST_CHECK const Fault *proxy_refusal(Arena *a, const Proxy *proxy, int status);

#endif
