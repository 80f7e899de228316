/* Valid Unicode is taken as it is. For other bytes, the label picks a table of single bytes. */
#include "tool/web/charset.h"

#include "base/utf8.h"

typedef struct {
	const char *names; /* Between spaces. */
	uint32_t first;
	const char *characters; /* From byte `first` on. Other bytes are as in Latin-1. */
} Charset;

/* What utf8_from_editor reads rightly. */
#define WESTERN_NAMES "utf-8 utf8 iso-8859-1 latin1 windows-1252 us-ascii"

static const Charset charsets[] = {
	{
		.names = "windows-1250 cp1250",
		.first = 0x80,
		.characters =
			"€?‚?„…†‡?‰Š‹ŚŤŽŹ?‘’“”•–—?™š›śťžź\u00a0ˇ˘Ł¤Ą¦§¨©Ş«¬\u00ad®Ż°±˛ł´µ¶·¸ąş»Ľ˝ľż"
			"ŔÁÂĂÄĹĆÇČÉĘËĚÍÎĎĐŃŇÓÔŐÖ×ŘŮÚŰÜÝŢßŕáâăäĺćçčéęëěíîďđńňóôőö÷řůúűüýţ˙",
	},
	{
		.names = "windows-1251 cp1251",
		.first = 0x80,
		.characters =
			"ЂЃ‚ѓ„…†‡€‰Љ‹ЊЌЋЏђ‘’“”•–—?™љ›њќћџ\u00a0ЎўЈ¤Ґ¦§Ё©Є«¬\u00ad®Ї°±Ііґµ¶·ё№є»јЅѕї"
			"АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯабвгдежзийклмнопрстуфхцчшщъыьэюя",
	},
	{
		.names = "iso-8859-2 latin2",
		.first = 0xA1,
		.characters = "Ą˘Ł¤ĽŚ§¨ŠŞŤŹ\u00adŽŻ°ą˛ł´ľśˇ¸šşťź˝žż"
			      "ŔÁÂĂÄĹĆÇČÉĘËĚÍÎĎĐŃŇÓÔŐÖ×ŘŮÚŰÜÝŢßŕáâăäĺćçčéęëěíîďđńňóôőö÷řůúűüýţ˙",
	},
	{
		.names = "iso-8859-15 latin9",
		.first = 0xA4,
		.characters = "€¥Š§š©ª«¬\u00ad®¯°±²³Žµ¶·ž¹º»ŒœŸ",
	},
};

/* What a Content-Type, a <meta> or an XML declaration names; or empty. */
static Str named_charset(Arena *a, Str text)
{
	Str before, after;
	text = str_lower(a, str_head(text, KIB));
	if (!str_cut(text, "charset", &before, &after))
		str_cut(text, " encoding=", &before, &after);
	str_take_while(&after, " =\"'");
	return str_take_while(&after, "abcdefghijklmnopqrstuvwxyz0123456789-_");
}

static Str decode_with(Arena *a, const Charset *charset, Str bytes)
{
	Str characters = str_c(charset->characters);
	uint32_t table[256];
	for (uint32_t byte = 0; byte < COUNT(table); byte++) {
		table[byte] = byte;
		if (byte >= charset->first && characters.n)
			utf8_next(&characters, &table[byte]);
	}
	Buf out = buf_new(a);
	for (size_t i = 0; i < bytes.n; i++)
		utf8_add(&out, table[(unsigned char)bytes.p[i]]);
	return buf_str(&out);
}

Str charset_decode(Arena *a, Str bytes, Str content_type)
{
	Str text = utf8_from_unicode(a, bytes);
	/* Labels are often wrong, and hardly anything is valid UTF-8 by chance. */
	if (utf8_is_valid(text))
		return utf8_from_editor(a, text);
	Str name = str_or(named_charset(a, content_type), named_charset(a, bytes));
	for (size_t i = 0; i < COUNT(charsets); i++)
		if (str_among(name, charsets[i].names))
			return decode_with(a, &charsets[i], text);
	Buf out = buf_new(a);
	if (name.n && !str_among(name, WESTERN_NAMES))
		buf_fmt(&out, "[charset %.*s is not supported: only ASCII is right]\n", FMT(name));
	buf_add(&out, utf8_from_editor(a, text));
	return buf_str(&out);
}
