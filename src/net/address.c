#include "net/address.h"

#include <string.h>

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

/* Up to four numbers, written as in C, of which the last fills all the bytes that are left. */
static bool parse_v4(Str text, uint8_t *bytes)
{
	for (size_t at = 0; at < 4; at++) {
		Str digits;
		bool more = str_cut(text, ".", &digits, &text);
		int base = str_eat(&digits, "0x") || str_eat(&digits, "0X") ? 16
		           : str_starts(digits, "0")                        ? 8
		                                                            : 10;
		size_t width = more ? 1 : 4 - at, length = digits.n;
		uint64_t value = str_take_number(&digits, base);
		if (!length || digits.n || value >> 8 * width)
			return false;
		for (size_t i = width; i--; value >>= 8)
			bytes[at + i] = (uint8_t)value;
		if (!more)
			return true;
	}
	return false;
}

/* Inside IPv6, only the usual spelling of IPv4 counts. */
static bool parse_dotted(Str text, uint8_t *bytes)
{
	size_t parts = 0;
	for (Str rest = text, part; str_next(&rest, '.', &part); parts++)
		if (part.n > 1 && part.p[0] == '0')
			return false;
	return parts == 4 && parse_v4(text, bytes);
}

/* Groups between colons. Gives how many bytes they make, or over 16 if they are malformed. */
static size_t parse_groups(Str text, uint8_t bytes[static 20])
{
	size_t n = 0;
	for (bool more = text.n; more && n <= 16; n += 2) {
		Str group;
		more = str_cut(text, ":", &group, &text);
		if (!more && str_has(group, "."))
			return parse_dotted(group, bytes + n) ? n + 4 : 17;
		size_t length = group.n;
		uint64_t value = str_take_number(&group, 16);
		if (!length || length > 4 || group.n)
			return 17;
		bytes[n] = (uint8_t)(value >> 8);
		bytes[n + 1] = (uint8_t)value;
	}
	return n;
}

/* "::" stands for one or more groups of zeros. */
static bool parse_v6(Str text, uint8_t *bytes)
{
	Str head, tail;
	uint8_t first[20], last[20];
	bool gap = str_cut(text, "::", &head, &tail);
	size_t before = parse_groups(head, first), after = parse_groups(tail, last);
	if (gap ? before + after > 14 || str_has(head, ".") : before != 16)
		return false;
	memcpy(bytes, first, before);
	memcpy(bytes + 16 - after, last, after);
	return true;
}

bool address_parse(Str text, Address *address)
{
	*address = (Address){ .size = str_has(text, ":") ? 16 : 4 };
	return (address->size == 16 ? parse_v6 : parse_v4)(text, address->bytes);
}

static unsigned group_at(const Address *address, size_t i)
{
	return address->bytes[2 * i] * 256u + address->bytes[2 * i + 1];
}

/* In IPv6, "::" stands for the first of the longest runs of two or more zeros (RFC 5952). */
Str address_text(Arena *a, const Address *address)
{
	const uint8_t *b = address->bytes;
	if (address->size == 4)
		return str_fmt(a, "%d.%d.%d.%d", b[0], b[1], b[2], b[3]);
	size_t gap = 0, gap_end = 0;
	for (size_t i = 0, run = 0; i < 8; i++) {
		run = group_at(address, i) ? 0 : run + 1;
		if (run > MAX(gap_end - gap, 1)) {
			gap_end = i + 1;
			gap = gap_end - run;
		}
	}
	Buf out = { .a = a };
	for (size_t i = 0; i < 8; i++)
		if (i < gap || i >= gap_end)
			buf_fmt(&out, i == 0 || i == gap_end ? "%x" : ":%x", group_at(address, i));
		else if (i == gap)
			buf_add_c(&out, "::");
	return buf_str(&out);
}

Str address_with_port(Arena *a, const Address *address, int port)
{
	Str text = address_text(a, address);
	return str_fmt(a, address->size == 4 ? "%.*s:%d" : "[%.*s]:%d", FMT(text), port);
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
