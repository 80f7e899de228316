/* One pass over the bytes: look for an opening line, then decode base64 up to the next dash. */
#include "net/tls/pem.h"

#include <string.h>

#include "net/base64.h"
#include "net/tls/certificate.h"

#define NOT_BASE64 0xFF
#define DER_LONGEST_HEADER 4

typedef struct {
	const char *opening;      /* The end of the line before the block, without blanks. */
	size_t matched;           /* How much of the opening has been seen. */
	bool escaped;             /* By a backslash. */
	uint32_t bits, bit_count; /* Decoded, and not yet a whole byte. */
} Scanner;

/* A table, since decoding is most of a bundle's cost. */
static const uint8_t *base64_values(void)
{
	static uint8_t values[256];
	static bool made;
	if (!made) {
		memset(values, NOT_BASE64, sizeof values);
		for (uint8_t i = 0; i < 64; i++)
			values[(uint8_t)base64_digits[i]] = i;
		made = true;
	}
	return values;
}

/* The fast way through the bulk of a line: four digits at a time, for as long as there are four. */
static void decode_groups(Str *input, Buf *der)
{
	const uint8_t *values = base64_values();
	const uint8_t *p = (const uint8_t *)input->p;
	const uint8_t *end = p + input->n;
	char *out = buf_reserve(der, input->n);
	while (end - p >= 4) {
		uint32_t first = values[p[0]];
		uint32_t second = values[p[1]];
		uint32_t third = values[p[2]];
		uint32_t fourth = values[p[3]];
		if ((first | second | third | fourth) == NOT_BASE64)
			break;
		uint32_t bits = first << 18 | second << 12 | third << 6 | fourth;
		out[0] = (char)(bits >> 16);
		out[1] = (char)(bits >> 8);
		out[2] = (char)bits;
		out += 3;
		p += 4;
	}
	der->n = (size_t)(out - der->p);
	*input = str_between((const char *)p, (const char *)end);
}

static void decode_digit(Scanner *s, uint32_t value, Buf *der)
{
	s->bits = s->bits << 6 | value;
	s->bit_count += 6;
	if (s->bit_count >= 8) {
		s->bit_count -= 8;
		buf_byte(der, (char)(s->bits >> s->bit_count));
	}
}

static bool is_past_opening(const Scanner *s)
{
	return !s->opening[s->matched];
}

static void match_opening(Scanner *s, char c)
{
	if (c != s->opening[s->matched])
		s->matched = 0;
	if (c == s->opening[s->matched])
		s->matched++;
}

/*
 * True when a block has ended. Whatever is not visible ASCII is passed over, which covers
 * line ends, indentation, byte-order marks, UTF-16 and no-break spaces. So is a written "\n".
 */
static bool scan(Scanner *s, Str *input, Buf *der)
{
	const uint8_t *values = base64_values();
	while (input->n) {
		if (is_past_opening(s) && !s->escaped && s->bit_count == 0)
			decode_groups(input, der);
		if (!input->n)
			break;
		uint8_t c = (uint8_t)input->p[0];
		input->p++;
		input->n--;
		if (c <= ' ' || c > '~')
			continue;
		if (s->escaped) {
			s->escaped = false;
		} else if (c == '\\') {
			s->escaped = true;
		} else if (!is_past_opening(s)) {
			match_opening(s, (char)c);
		} else if (values[c] != NOT_BASE64) {
			decode_digit(s, values[c], der);
		} else if (c == '-' && der->n) {
			return true;
		}
	}
	return false;
}

/* A long SEQUENCE. Text never starts so, since these bytes are neither ASCII nor UTF-8. */
static bool is_der(Str start)
{
	if (str_is(start, "\x30")) /* A read ended here. Between PEM blocks, a dash comes first. */
		return true;
	return str_starts(start, "\x30\x82") || str_starts(start, "\x30\x81");
}

/* Of the whole element; or of its header, until that is there to tell. */
static size_t der_size(Str start)
{
	const uint8_t *p = (const uint8_t *)start.p;
	if (start.n < DER_LONGEST_HEADER)
		return DER_LONGEST_HEADER;
	if (p[1] == 0x81) /* One byte of length follows; after 0x82, two do. */
		return 3u + p[2];
	return 4u + p[2] * 256u + p[3];
}

static const Fault *read_der(Arena *a, Stream *in, Buf *der)
{
	for (;;) {
		size_t size = der_size(buf_str(der));
		if (der->n >= size)
			return NULL;
		Str piece;
		TRY(stream_take(a, in, size - der->n, &piece));
		if (!piece.n)
			return NULL;
		buf_add(der, piece);
	}
}

const Fault *pem_next(Arena *a, Stream *in, Buf *der)
{
	Scanner scanner = { .opening = "BEGINCERTIFICATE-" };
	der->n = 0;
	TRY(stream_peek(a, in));
	if (is_der(in->unread))
		return read_der(a, in, der);
	while (in->unread.n) {
		bool ended = scan(&scanner, &in->unread, der);
		if (ended)
			break;
		if (der->n > CERTIFICATE_MAX)
			return fault_limit(a, S("a certificate"), CERTIFICATE_MAX);
		TRY(stream_peek(a, in));
	}
	return NULL;
}

Str pem_private_key(Arena *a, Str text)
{
	Scanner scanner = { .opening = "PRIVATEKEY-" };
	Buf der = buf_new(a);
	buf_reserve(&der, 2 * text.n + 1); /* So that it never moves, leaving a copy behind. */
	if (!scan(&scanner, &text, &der))
		return S("");
	return buf_str(&der);
}
