/* Each group of three bytes becomes four digits of six bits. */
#include "net/base64.h"

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

Str base64_encode(Arena *a, Str bytes)
{
	Buf out = buf_new(a);
	while (bytes.n) {
		Str group = str_take(&bytes, 3);
		uint32_t bits = 0;
		for (size_t i = 0; i < group.n; i++)
			bits |= (uint32_t)(uint8_t)group.p[i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++) {
			if (i <= group.n)
				buf_byte(&out, base64_digits[(bits >> (18 - 6 * i)) & 63]);
			else
				buf_byte(&out, '=');
		}
	}
	return buf_str(&out);
}
