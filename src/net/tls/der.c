/* A length is one byte, or a byte that says how many follow. Every one is checked. */
#include "net/tls/der.h"

#define LONG_FORM 0x80
#define MAX_LENGTH_BYTES 3

int der_peek_tag(Str der)
{
	if (!der.n)
		return DER_NONE;
	return (uint8_t)der.p[0];
}

bool der_next(Str *der, DerElement *element)
{
	*element = (DerElement){ .tag = DER_NONE, .content = S("") };
	int tag = der_peek_tag(*der);
	if (der->n < 2 || tag == DER_NONE)
		return false;
	size_t length = (uint8_t)der->p[1];
	Str rest = str_skip(*der, 2);
	if (length >= LONG_FORM) {
		size_t length_bytes = length - LONG_FORM;
		if (length_bytes > MAX_LENGTH_BYTES || length_bytes > rest.n)
			return false;
		length = 0;
		for (size_t i = 0; i < length_bytes; i++)
			length = length * 256 + (uint8_t)rest.p[i];
		rest = str_skip(rest, length_bytes);
	}
	if (length > rest.n)
		return false;
	element->tag = tag;
	element->content = str_head(rest, length);
	*der = str_skip(rest, length);
	return true;
}

Str der_take(Str *der, int tag)
{
	if (der_peek_tag(*der) != tag)
		return S("");
	DerElement element;
	der_next(der, &element);
	return element.content;
}

Str der_take_whole(Str *der, int tag)
{
	Str start = *der;
	der_take(der, tag);
	return str_head(start, start.n - der->n);
}

Str der_take_unsigned(Str *der)
{
	Str number = der_take(der, DER_INTEGER);
	if (number.n && number.p[0] == 0)
		return str_skip(number, 1);
	return number;
}

Str der_inside(Str der, int tag)
{
	return der_take(&der, tag);
}
