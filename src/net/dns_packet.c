#include "net/dns_packet.h"

#include <string.h>

#include "base/random.h"

enum { HEADER = 12, RECORD = 10, TYPE_AAAA = 28 };
enum { IS_RESPONSE = 0x8000, IS_TRUNCATED = 0x0200, CODE = 0x000F, NO_SUCH_NAME = 3 };

Str dns_question(Arena *a, Str name, bool v6)
{
	Buf packet = { .a = a };
	buf_add(&packet, S("id\1\0\0\1\0\0\0\0\0\0")); /* Recursion desired; one question. */
	random_fill(packet.p, 2);
	if (name.n > 253)
		return S("");
	for (Str label; str_next(&name, '.', &label); buf_add(&packet, label)) {
		if (!label.n || label.n > 63)
			return S("");
		buf_byte(&packet, (char)label.n);
	}
	buf_add(&packet, v6 ? S("\0\0\x1c\0\1") : S("\0\0\1\0\1"));
	return buf_str(&packet);
}

static size_t word_at(Str s, size_t at)
{
	return at + 2 <= s.n ? (size_t)((uint8_t)s.p[at] << 8 | (uint8_t)s.p[at + 1]) : 0;
}

/* A name ends with an empty label, or with a pointer, which need not be followed. */
static Str after_name(Str s)
{
	while (s.n && s.p[0] && (uint8_t)s.p[0] < 64)
		s = str_skip(s, 1 + (size_t)s.p[0]);
	return str_skip(s, s.n && s.p[0] ? 2 : 1);
}

/* The server has followed any aliases, so every address among the answers is the name's. */
DnsVerdict dns_read_answer(Str question, Str answer, Addresses *found)
{
	size_t flags = word_at(answer, 2), code = flags & CODE;
	if (!(flags & IS_RESPONSE) || word_at(answer, 0) != word_at(question, 0))
		return DNS_STRAY;
	if (code && code != NO_SUCH_NAME)
		return DNS_FAILED;
	if (!str_eq_nocase(str_skip(str_head(answer, question.n), HEADER),
	                   str_skip(question, HEADER)))
		return DNS_STRAY;
	if (flags & IS_TRUNCATED)
		return DNS_TRUNCATED;
	size_t wanted = word_at(question, question.n - 4);
	Address address = { wanted == TYPE_AAAA ? 16 : 4 };
	Str rest = str_skip(answer, question.n);
	for (size_t count = word_at(answer, 6); count && rest.n; count--) {
		rest = after_name(rest);
		Str data = str_head(str_skip(rest, RECORD), word_at(rest, RECORD - 2));
		if (word_at(rest, 0) == wanted && data.n == address.size &&
		    found->n < ADDRESSES_MAX) {
			memcpy(address.bytes, data.p, data.n);
			found->at[found->n++] = address;
		}
		rest = str_skip(rest, RECORD + data.n);
	}
	return DNS_ANSWERED;
}
