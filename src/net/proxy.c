#include "net/proxy.h"

#include "base/env.h"
#include "net/address.h"

#define USUAL_PORT 1080 /* curl's, for a proxy without TLS. */

/* The first of the two that is set. */
static const char *either(const char *lower, const char *upper)
{
	return env_get(lower).n ? lower : env_get(upper).n ? upper : NULL;
}

static const char *variable_for(const Url *target)
{
	const char *name = target->secure ? either("https_proxy", "HTTPS_PROXY")
	                                  : either("http_proxy", "HTTP_PROXY");
	/* Under CGI, a stranger's "Proxy" header becomes this variable. */
	if (str_is(str_c(name), "HTTP_PROXY") && env_get("REQUEST_METHOD").n)
		name = NULL;
	return name ? name : either("all_proxy", "ALL_PROXY");
}

static bool covers_address(Str entry, const Address *address)
{
	Str start, suffix;
	Address network;
	int64_t bits = 8 * (int64_t)address->size;
	if (str_cut(entry, "/", &start, &suffix) && (!str_to_int(suffix, &bits) || bits < 0))
		return false;
	if (str_eat(&start, "["))
		start.n -= str_ends(start, "]");
	return address_parse(start, &network) &&
	       address_within(address, &network, (size_t)MIN(bits, 129));
}

static bool covers_name(Str domain, Str host)
{
	domain.n -= str_ends(domain, ".");
	host.n -= str_ends(host, ".");
	if (!str_eat(&domain, "*."))
		str_eat(&domain, ".");
	if (!domain.n || domain.n > host.n)
		return false;
	size_t at = host.n - domain.n;
	return str_eq_nocase(str_skip(host, at), domain) && (!at || host.p[at - 1] == '.');
}

bool proxy_is_bypassed(Str no_proxy, Str host)
{
	Address address;
	bool numeric = address_parse(host, &address);
	for (Str item; str_next(&no_proxy, ',', &item);)
		for (Str entry; str_next(&item, ' ', &entry);)
			if (str_is(entry, "*") ||
			    (numeric ? covers_address(entry, &address) : covers_name(entry, host)))
				return true;
	return false;
}

const Fault *proxy_choose(Arena *a, const Url *target, Proxy *proxy)
{
	*proxy = (Proxy){ 0 };
	const char *variable = variable_for(target);
	if (!variable || url_is_loopback(target) ||
	    proxy_is_bypassed(str_or(env_get("no_proxy"), env_get("NO_PROXY")), target->host))
		return NULL;
	Str text = env_get(variable);
	if (str_starts(text, "socks") && str_has(text, "://"))
		return fault(a, FAULT_CONFIG,
		             "%s names a SOCKS proxy, and only HTTP proxies are supported",
		             variable);
	if (!str_has(text, "://"))
		text = str_fmt(a, "http://%.*s", FMT(text));
	TRY(fault_in(a, url_parse(a, text, &proxy->url), "%s", variable));
	if (!proxy->url.has_port && !proxy->url.secure)
		proxy->url.port = USUAL_PORT;
	proxy->variable = variable;
	return NULL;
}

void proxy_add_credentials(Buf *head, const Proxy *proxy)
{
	if (!proxy->url.login.n)
		return;
	Str credentials = message_basic(head->a, proxy->url.login);
	buf_fmt(head, "Proxy-Authorization: %.*s\r\n", FMT(credentials));
}

const Fault *proxy_refusal(Arena *a, const Proxy *proxy, int status)
{
	if (status != 407 && status != 401)
		return fault(a, status >= 500 ? FAULT_NETWORK : FAULT_CONFIG,
		             "it %s the server (status %d)",
		             status >= 500 ? "could not reach" : "forbids a tunnel to", status);
	return fault(a, FAULT_CONFIG,
	             proxy->url.login.n
	                     ? "it refused the user and password (status %d); only Basic is spoken"
	                     : "it wants a login (status %d): write http://USER:PASSWORD@HOST:PORT",
	             status);
}

const Fault *proxy_tunnel(Arena *a, const Proxy *proxy, Link *link, Str authority)
{
	Buf request = { .a = a };
	buf_fmt(&request, "CONNECT %.*s HTTP/1.1\r\nHost: %.*s\r\n", FMT(authority),
	        FMT(authority));
	proxy_add_credentials(&request, proxy);
	bool done;
	TRY(link->write(a, link, (Str[]){ buf_str(&request), S("\r\n") }, false, &done));
	Head head = { 0 };
	while (head.status < 200)
		TRY(message_read_head(a, &link->in, &head));
	return head.status < 300 ? NULL : proxy_refusal(a, proxy, head.status);
}
