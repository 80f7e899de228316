#include "net/base64.h"

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

Str base64_encode(Arena *a, Str bytes)
{
	Buf out = { .a = a };
	for (; bytes.n; bytes = str_skip(bytes, 3)) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < bytes.n ? (uint8_t)bytes.p[i] : 0);
		for (size_t i = 0; i < 4; i++)
			buf_byte(&out,
			         (char)(i <= bytes.n ? base64_digits[group >> (18 - 6 * i) & 63]
			                             : '='));
	}
	return buf_str(&out);
}
