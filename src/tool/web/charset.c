#include "tool/web/charset.h"

#include "base/utf8.h"

/* The characters from byte `first` on. Bytes outside that run are as in Latin-1. */
static const struct {
	char names[24];
	unsigned char first;
	const char *characters;
} charsets[] = {
	{ "windows-1250 cp1250", 0x80,
	  "€?‚?„…†‡?‰Š‹ŚŤŽŹ?‘’“”•–—?™š›śťžź\u00a0ˇ˘Ł¤Ą¦§¨©Ş«¬\u00ad®Ż°±˛ł´µ¶·¸ąş»Ľ˝ľż"
	  "ŔÁÂĂÄĹĆÇČÉĘËĚÍÎĎĐŃŇÓÔŐÖ×ŘŮÚŰÜÝŢßŕáâăäĺćçčéęëěíîďđńňóôőö÷řůúűüýţ˙" },
	{ "windows-1251 cp1251", 0x80,
	  "ЂЃ‚ѓ„…†‡€‰Љ‹ЊЌЋЏђ‘’“”•–—?™љ›њќћџ\u00a0ЎўЈ¤Ґ¦§Ё©Є«¬\u00ad®Ї°±Ііґµ¶·ё№є»јЅѕї"
	  "АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯабвгдежзийклмнопрстуфхцчшщъыьэюя" },
	{ "iso-8859-2 latin2", 0xA1,
	  "Ą˘Ł¤ĽŚ§¨ŠŞŤŹ\u00adŽŻ°ą˛ł´ľśˇ¸šşťź˝žż"
	  "ŔÁÂĂÄĹĆÇČÉĘËĚÍÎĎĐŃŇÓÔŐÖ×ŘŮÚŰÜÝŢßŕáâăäĺćçčéęëěíîďđńňóôőö÷řůúűüýţ˙" },
	{ "iso-8859-15 latin9", 0xA4, "€¥Š§š©ª«¬\u00ad®¯°±²³Žµ¶·ž¹º»ŒœŸ" },
};

static Str charset_in(Arena *a, Str text)
{
	Str before, after;
	text = str_lower(a, str_head(text, KIB));
	if (!str_cut(text, "charset", &before, &after))
		str_cut(text, " encoding=", &before, &after);
	str_take_while(&after, " =\"'");
	return str_take_while(&after, "abcdefghijklmnopqrstuvwxyz0123456789-_");
}

static Str from_table(Arena *a, Str bytes, uint32_t first, Str characters)
{
	uint32_t table[256];
	for (uint32_t byte = 0; byte < COUNT(table); byte++) {
		table[byte] = byte;
		if (byte >= first && characters.n)
			utf8_next(&characters, &table[byte]);
	}
	Buf out = { .a = a };
	for (size_t i = 0; i < bytes.n; i++)
		utf8_add(&out, table[(unsigned char)bytes.p[i]]);
	return buf_str(&out);
}

Str charset_decode(Arena *a, Str bytes, Str content_type)
{
	Str name = str_or(charset_in(a, content_type), charset_in(a, bytes));
	Str text = utf8_from_unicode(a, bytes);
	/* Labels are often wrong, and hardly anything is valid UTF-8 by chance. */
	bool legacy = utf8_clean(a, text).p != text.p;
	for (size_t i = 0; legacy && i < COUNT(charsets); i++)
		if (str_among(name, charsets[i].names))
			return from_table(a, text, charsets[i].first,
			                  str_c(charsets[i].characters));
	Buf out = { .a = a };
	if (legacy && name.n &&
	    !str_among(name, "utf-8 utf8 iso-8859-1 latin1 windows-1252 us-ascii"))
		buf_fmt(&out, "[charset %.*s is not supported: only ASCII is right]\n", FMT(name));
	buf_add(&out, utf8_from_editor(a, text));
	return buf_str(&out);
}
