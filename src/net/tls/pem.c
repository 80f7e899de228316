#include "net/tls/pem.h"

#include "net/base64.h"
#include "net/tls/certificate.h"

static const char opening[] = "BEGINCERTIFICATE-";

/* Where the reader stands: so many signs into the opening, or past it and into the base64. */
typedef struct {
	size_t matched;
	uint32_t bits, count;
	bool escaped;
} Reader;

static int8_t values[256]; /* Plus one. A table, since this is most of a bundle's cost. */

static int base64_value(unsigned c)
{
	if (!values['A'])
		for (int i = 0; i < 64; i++)
			values[(uint8_t)base64_digits[i]] = (int8_t)(i + 1);
	return values[c] - 1;
}

/* The bulk of a line, four digits at a time. It stops short of the last byte. */
static char *decode_groups(const uint8_t **next, const uint8_t *end, char *out)
{
	const uint8_t *p = *next;
	for (; end - p > 4; p += 4) {
		int bits = (values[p[0]] - 1) * 0x40000 | (values[p[1]] - 1) * 0x1000 |
		           (values[p[2]] - 1) * 0x40 | (values[p[3]] - 1);
		if (bits < 0)
			break;
		*out++ = (char)(bits >> 16);
		*out++ = (char)(bits >> 8);
		*out++ = (char)bits;
	}
	*next = p;
	return out;
}

/*
 * True when a certificate has ended. Whatever is not visible ASCII is passed over, which covers
 * line ends, indentation, byte-order marks, UTF-16 and no-break spaces. So is a written "\n".
 */
static bool scan(Reader *r, Str *input, Buf *der)
{
	const uint8_t *p = (const uint8_t *)input->p, *end = p + input->n;
	char *out = buf_reserve(der, input->n);
	Reader at = *r;
	bool ended = false;
	while (p < end && !ended) {
		if (at.matched == sizeof opening - 1 && !at.escaped && at.count % 4 == 0)
			out = decode_groups(&p, end, out);
		unsigned c = *p++;
		int value = base64_value(c);
		if (c <= ' ' || c > '~')
			continue;
		if (at.escaped || c == '\\') {
			at.escaped = !at.escaped;
		} else if (at.matched < sizeof opening - 1) {
			at.matched = (char)c == opening[at.matched] ? at.matched + 1 : c == 'B';
		} else if (value < 0) {
			ended = c == '-' && out > der->p;
		} else {
			at.bits = at.bits << 6 | (uint32_t)value;
			if (at.count++ % 4)
				*out++ = (char)(at.bits >> (0 - at.count) % 4 * 2);
		}
	}
	der->n = (size_t)(out - der->p);
	*input = str_between((const char *)p, (const char *)end);
	*r = at;
	return ended;
}

/* A long SEQUENCE. Text never starts so, since these bytes are neither ASCII nor UTF-8. */
static bool is_der(Str start)
{
	return str_starts(start, "\x30\x82") || str_starts(start, "\x30\x81");
}

static size_t der_size(Str start)
{
	const uint8_t *p = (const uint8_t *)start.p;
	return start.n < 4 ? 4 : p[1] == 0x81 ? 3u + p[2] : 4 + p[2] * 256u + p[3];
}

const Fault *pem_next(Arena *a, Stream *in, Buf *der)
{
	Reader reader = { 0 };
	der->n = 0;
	TRY(stream_peek(a, in));
	if (is_der(in->unread)) {
		for (Str piece = in->unread; piece.n && der->n < der_size(buf_str(der));) {
			TRY(stream_take(a, in, der_size(buf_str(der)) - der->n, &piece));
			buf_add(der, piece);
		}
		return NULL;
	}
	while (in->unread.n && !scan(&reader, &in->unread, der)) {
		if (der->n > CERTIFICATE_MAX)
			return fault_limit(a, S("a certificate"), CERTIFICATE_MAX);
		TRY(stream_peek(a, in));
	}
	return NULL;
}
