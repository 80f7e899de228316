#include "net/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>

#include "base/process.h"

typedef struct {
	uint8_t bits, start[4];
} Range;

/* From IANA's registries of special-purpose addresses. */
static const Range special_v4[] = {
	{ 8, { 0 } },                 /* This host */
	{ 8, { 10 } },                /* Private */
	{ 10, { 100, 64 } },          /* Carriers' NAT */
	{ 8, { 127 } },               /* Loopback */
	{ 16, { 169, 254 } },         /* Link-local, with clouds' metadata services */
	{ 12, { 172, 16 } },          /* Private */
	{ 24, { 192, 0, 0 } },        /* Protocols' own */
	{ 24, { 192, 0, 2 } },        /* Documentation */
	{ 16, { 192, 168 } },         /* Private */
	{ 15, { 198, 18 } },          /* Benchmarks */
	{ 24, { 198, 51, 100 } },     /* Documentation */
	{ 24, { 203, 0, 113 } },      /* Documentation */
	{ 3, { 224 } },               /* Multicast, reserved and broadcast */
	{ 32, { 168, 63, 129, 16 } }, /* Azure's host services, which IANA does not list */
};
static const Range global_v6 = { 3, { 0x20 } };
static const Range special_v6[] = {
	{ 23, { 0x20, 0x01 } },             /* Protocols' own, with Teredo */
	{ 32, { 0x20, 0x01, 0x0d, 0xb8 } }, /* Documentation */
	{ 20, { 0x3f, 0xff } },             /* Documentation */
};

/* IPv6 prefixes that an IPv4 address follows. */
static const struct {
	uint8_t size, prefix[12];
} carriers[] = {
	{ 12, { [10] = 0xff, 0xff } },   /* Mapped */
	{ 12, { 0, 0x64, 0xff, 0x9b } }, /* NAT64 */
	{ 2, { 0x20, 0x02 } },           /* 6to4 */
};

bool address_parse(Str text, Address *address)
{
	char z[64] = "";
	struct in_addr v4;
	if (!text.n || text.n >= sizeof z || !str_made_of(text, ".:"))
		return false;
	memcpy(z, text.p, text.n);
	*address = (Address){ .size = strchr(z, ':') ? 16 : 4 };
	if (address->size == 16)
		return inet_pton(AF_INET6, z, address->bytes) == 1;
	if (!char_is_digit(z[0]) || !inet_aton(z, &v4))
		return false;
	memcpy(address->bytes, &v4, 4);
	return true;
}

Str address_text(Arena *a, const Address *address)
{
	char *text = arena_bytes(a, INET6_ADDRSTRLEN);
	int family = address->size == 4 ? AF_INET : AF_INET6;
	return str_c(inet_ntop(family, address->bytes, text, INET6_ADDRSTRLEN));
}

Str address_with_port(Arena *a, const Address *address, int port)
{
	return str_fmt(a, address->size == 4 ? "%s:%d" : "[%s]:%d", address_text(a, address).p,
	               port);
}

static bool same_bits(const uint8_t *x, const uint8_t *y, size_t bits)
{
	size_t whole = bits / 8, more = bits % 8;
	return memcmp(x, y, whole) == 0 && (!more || (x[whole] ^ y[whole]) >> (8 - more) == 0);
}

bool address_within(const Address *address, const Address *network, size_t bits)
{
	return address->size == network->size && bits <= 8 * (size_t)address->size &&
	       same_bits(address->bytes, network->bytes, bits);
}

static bool in_ranges(const uint8_t *bytes, const Range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (same_bits(bytes, ranges[i].start, ranges[i].bits))
			return true;
	return false;
}

/* The IPv4 address that this is or carries, or NULL. */
static const uint8_t *as_v4(const Address *address)
{
	if (address->size == 4)
		return address->bytes;
	for (size_t i = 0; i < COUNT(carriers); i++)
		if (memcmp(address->bytes, carriers[i].prefix, carriers[i].size) == 0)
			return address->bytes + carriers[i].size;
	return NULL;
}

static const Address loopback_v4 = { 4, { 127, 0, 0, 1 } }, loopback_v6 = { 16, { [15] = 1 } };

bool address_is_loopback(const Address *address)
{
	const uint8_t *v4 = as_v4(address);
	return v4 ? v4[0] == 127 : address_within(address, &loopback_v6, 128);
}

bool address_is_public(const Address *address)
{
	const uint8_t *v4 = as_v4(address);
	if (v4)
		return !in_ranges(v4, special_v4, COUNT(special_v4));
	return in_ranges(address->bytes, &global_v6, 1) &&
	       !in_ranges(address->bytes, special_v6, COUNT(special_v6));
}

bool address_known(Str host, Addresses *found)
{
	host.n -= str_ends(host, ".");
	if (str_is(host, "localhost") || str_ends(host, ".localhost"))
		*found = (Addresses){ { loopback_v4, loopback_v6 }, 2 };
	else
		found->n = address_parse(host, &found->at[0]);
	return found->n;
}

/* Adds the first address of the list that is of this family, or is not, and moves past it. */
static void add_next(Addresses *found, const struct addrinfo **list, int family, bool same)
{
	while (*list && ((*list)->ai_family == family) != same)
		*list = (*list)->ai_next;
	if (!*list || found->n == ADDRESSES_MAX)
		return;
	const void *socket_address = (*list)->ai_addr;
	Address *address = &found->at[found->n++];
	address->size = (*list)->ai_family == AF_INET ? 4 : 16;
	if (address->size == 4)
		memcpy(address->bytes, &((const struct sockaddr_in *)socket_address)->sin_addr, 4);
	else
		memcpy(address->bytes, &((const struct sockaddr_in6 *)socket_address)->sin6_addr,
		       16);
	*list = (*list)->ai_next;
}

/* In a child process, because getaddrinfo heeds neither deadlines nor signals. */
static const Fault *ask_resolver(Arena *a, const void *name, Str *result)
{
	struct addrinfo *list, hints = { .ai_socktype = SOCK_STREAM };
	int error = getaddrinfo(name, NULL, &hints, &list);
	if (error)
		return fault(a, FAULT_NETWORK, "%s",
		             error == EAI_AGAIN || error == EAI_SYSTEM || error == EAI_FAIL
		                     ? "no name server gave an answer"
		                     : "there is no such host");
	Addresses *found = NEW(a, Addresses, 1);
	const struct addrinfo *preferred = list, *other = list;
	while ((preferred || other) && found->n < ADDRESSES_MAX) {
		add_next(found, &preferred, list->ai_family, true);
		add_next(found, &other, list->ai_family, false);
	}
	*result = (Str){ (const char *)found, sizeof *found };
	return NULL;
}

const Fault *address_look_up(Arena *a, Str host, Deadline deadline, Addresses *found)
{
	Str result;
	if (address_known(host, found))
		return NULL;
	TRY(fault_in(a, process_call(a, ask_resolver, str_z(a, host), KIB, deadline, &result),
	             "looking up %.*s", FMT(host)));
	memcpy(found, result.p, sizeof *found);
	return NULL;
}
