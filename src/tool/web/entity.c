#include "tool/web/entity.h"

#include <string.h>

#include "base/utf8.h"

/* First the names of U+00A0 to U+00FF, in order; then others, each followed by its character. */
static const char character_names[] =
	" nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg"
	" plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34"
	" iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml"
	" Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave"
	" Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil"
	" egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde"
	" ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml"
	" amp & lt < gt > quot \" apos ' ndash – mdash — lsquo ‘ rsquo ’ sbquo ‚ ldquo “ rdquo ”"
	" bdquo „ lsaquo ‹ rsaquo › hellip … bull • euro € trade ™ dagger † prime ′ minus − le ≤"
	" ge ≥ ne ≠ larr ← uarr ↑ rarr → darr ↓ oelig œ OElig Œ ensp   emsp   thinsp  "
	" zwnj \u00ad zwj \u00ad lrm \u00ad rlm \u00ad ";

/* The character, or 0. */
static uint32_t named_character(Str name)
{
	char room[] = "        ";
	if (!name.n || name.n > 6)
		return 0;
	memcpy(room + 1, name.p, name.n);
	Str word = { room, name.n + 2 }, names = str_c(character_names);
	size_t at = str_find(names, word);
	uint32_t c = 0xA0;
	if (at == names.n)
		return 0;
	for (size_t i = 0; i < at; i++)
		c += names.p[i] == ' ';
	names = str_skip(names, at + word.n);
	if (c > 0xFF)
		utf8_next(&names, &c);
	return c;
}

static uint32_t take_number(Str *s)
{
	uint64_t c = str_take_number(s, str_eat(s, "x") || str_eat(s, "X") ? 16 : 10);
	/* Browsers read the small ones as Windows-1252. */
	return c < 0x100 ? utf8_from_1252((unsigned char)c) : (uint32_t)MIN(c, 0x110000);
}

static Str take_name(Str *s)
{
	Str name = { s->p, 0 };
	while (name.n < s->n && str_made_of((Str){ s->p + name.n, 1 }, ""))
		name.n++;
	*s = str_skip(*s, name.n);
	return name;
}

uint32_t entity_next(Str *s)
{
	uint32_t c;
	utf8_next(s, &c);
	if (c != '&')
		return c;
	Str rest = *s;
	bool numeric = str_eat(&rest, "#");
	c = numeric ? take_number(&rest) : named_character(take_name(&rest));
	if (!c || (!str_eat(&rest, ";") && str_starts(rest, "="))) /* As in "?a=1&copy=2". */
		return '&';
	*s = rest;
	return c;
}
