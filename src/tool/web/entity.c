/* Numbers, and the names that pages commonly use. Other names are left as they were written. */
#include "tool/web/entity.h"

#include "base/utf8.h"

typedef struct {
	char name[12]; /* Not a pointer, which every start would have to relocate. */
	uint32_t character;
} Entity;

/* clang-format off */
static const Entity entities[] = {
	/* Markup and typography. */
	{ "amp", 0x0026 }, { "lt", 0x003C }, { "gt", 0x003E }, { "quot", 0x0022 },
	{ "apos", 0x0027 }, { "ndash", 0x2013 }, { "mdash", 0x2014 }, { "lsquo", 0x2018 },
	{ "rsquo", 0x2019 }, { "sbquo", 0x201A }, { "ldquo", 0x201C }, { "rdquo", 0x201D },
	{ "bdquo", 0x201E }, { "lsaquo", 0x2039 }, { "rsaquo", 0x203A }, { "hellip", 0x2026 },
	{ "bull", 0x2022 }, { "euro", 0x20AC }, { "trade", 0x2122 }, { "dagger", 0x2020 },
	{ "prime", 0x2032 }, { "minus", 0x2212 }, { "le", 0x2264 }, { "ge", 0x2265 },
	{ "ne", 0x2260 }, { "larr", 0x2190 }, { "uarr", 0x2191 }, { "rarr", 0x2192 },
	{ "darr", 0x2193 }, { "oelig", 0x0153 }, { "OElig", 0x0152 },
	/* Latin-1. */
	{ "nbsp", 0x00A0 }, { "iexcl", 0x00A1 }, { "cent", 0x00A2 }, { "pound", 0x00A3 },
	{ "curren", 0x00A4 }, { "yen", 0x00A5 }, { "brvbar", 0x00A6 }, { "sect", 0x00A7 },
	{ "uml", 0x00A8 }, { "copy", 0x00A9 }, { "ordf", 0x00AA }, { "laquo", 0x00AB },
	{ "not", 0x00AC }, { "shy", 0x00AD }, { "reg", 0x00AE }, { "macr", 0x00AF },
	{ "deg", 0x00B0 }, { "plusmn", 0x00B1 }, { "sup2", 0x00B2 }, { "sup3", 0x00B3 },
	{ "acute", 0x00B4 }, { "micro", 0x00B5 }, { "para", 0x00B6 }, { "middot", 0x00B7 },
	{ "cedil", 0x00B8 }, { "sup1", 0x00B9 }, { "ordm", 0x00BA }, { "raquo", 0x00BB },
	{ "frac14", 0x00BC }, { "frac12", 0x00BD }, { "frac34", 0x00BE }, { "iquest", 0x00BF },
	{ "Agrave", 0x00C0 }, { "Aacute", 0x00C1 }, { "Acirc", 0x00C2 }, { "Atilde", 0x00C3 },
	{ "Auml", 0x00C4 }, { "Aring", 0x00C5 }, { "AElig", 0x00C6 }, { "Ccedil", 0x00C7 },
	{ "Egrave", 0x00C8 }, { "Eacute", 0x00C9 }, { "Ecirc", 0x00CA }, { "Euml", 0x00CB },
	{ "Igrave", 0x00CC }, { "Iacute", 0x00CD }, { "Icirc", 0x00CE }, { "Iuml", 0x00CF },
	{ "ETH", 0x00D0 }, { "Ntilde", 0x00D1 }, { "Ograve", 0x00D2 }, { "Oacute", 0x00D3 },
	{ "Ocirc", 0x00D4 }, { "Otilde", 0x00D5 }, { "Ouml", 0x00D6 }, { "times", 0x00D7 },
	{ "Oslash", 0x00D8 }, { "Ugrave", 0x00D9 }, { "Uacute", 0x00DA }, { "Ucirc", 0x00DB },
	{ "Uuml", 0x00DC }, { "Yacute", 0x00DD }, { "THORN", 0x00DE }, { "szlig", 0x00DF },
	{ "agrave", 0x00E0 }, { "aacute", 0x00E1 }, { "acirc", 0x00E2 }, { "atilde", 0x00E3 },
	{ "auml", 0x00E4 }, { "aring", 0x00E5 }, { "aelig", 0x00E6 }, { "ccedil", 0x00E7 },
	{ "egrave", 0x00E8 }, { "eacute", 0x00E9 }, { "ecirc", 0x00EA }, { "euml", 0x00EB },
	{ "igrave", 0x00EC }, { "iacute", 0x00ED }, { "icirc", 0x00EE }, { "iuml", 0x00EF },
	{ "eth", 0x00F0 }, { "ntilde", 0x00F1 }, { "ograve", 0x00F2 }, { "oacute", 0x00F3 },
	{ "ocirc", 0x00F4 }, { "otilde", 0x00F5 }, { "ouml", 0x00F6 }, { "divide", 0x00F7 },
	{ "oslash", 0x00F8 }, { "ugrave", 0x00F9 }, { "uacute", 0x00FA }, { "ucirc", 0x00FB },
	{ "uuml", 0x00FC }, { "yacute", 0x00FD }, { "thorn", 0x00FE }, { "yuml", 0x00FF },
	/* Other spaces become plain, and invisible marks a soft hyphen, which html.c drops. */
	{ "ensp", 0x0020 }, { "emsp", 0x0020 }, { "thinsp", 0x0020 }, { "zwnj", 0x00AD },
	{ "zwj", 0x00AD }, { "lrm", 0x00AD }, { "rlm", 0x00AD },
};
/* clang-format on */

/* Takes a name, and gives its character or 0. */
static uint32_t take_named(Str *s)
{
	size_t length = 0;
	while (length < s->n && (char_is_alpha(s->p[length]) || char_is_digit(s->p[length])))
		length++;
	if (!length)
		return 0;
	Str name = str_take(s, length);
	for (size_t i = 0; i < COUNT(entities); i++) {
		/* The first letter rules most out cheaply, and a page may hold millions. */
		if (entities[i].name[0] == name.p[0] && str_is(name, entities[i].name))
			return entities[i].character;
	}
	return 0;
}

/* Takes what follows "&#", and gives its character or 0. */
static uint32_t take_numbered(Str *s)
{
	int base = 10;
	if (str_eat(s, "x") || str_eat(s, "X"))
		base = 16;
	uint64_t number = str_take_number(s, base);
	if (number <= 0xFF) /* Browsers read the small ones as Windows-1252. */
		return utf8_from_1252((unsigned char)number);
	if (number > UTF8_LAST_CHARACTER)
		return UTF8_REPLACEMENT;
	return (uint32_t)number;
}

uint32_t entity_next(Str *s)
{
	uint32_t c;
	utf8_next(s, &c);
	if (c != '&')
		return c;
	Str rest = *s;
	if (str_eat(&rest, "#"))
		c = take_numbered(&rest);
	else
		c = take_named(&rest);
	bool is_parameter = str_starts(rest, "="); /* As in "?a=1&copy=2". */
	if (!c || is_parameter)
		return '&';
	str_eat(&rest, ";");
	*s = rest;
	return c;
}
