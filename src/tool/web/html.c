#include "tool/web/html.h"

#include <string.h>

#include "base/utf8.h"
#include "net/url.h"

/* --- Character sets */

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

/* Takes characters off the front while they are letters, digits or among `others`. */
static Str take_word(Str *s, const char *others)
{
	size_t n = 0;
	while (n < s->n && str_made_of((Str){ s->p + n, 1 }, others))
		n++;
	Str word = str_head(*s, n);
	*s = str_skip(*s, n);
	return word;
}

static void skip_any(Str *s, const char *set)
{
	while (s->n && char_in(*s->p, set))
		*s = str_skip(*s, 1);
}

static Str charset_in(Arena *a, Str text)
{
	Str before, after;
	text = str_lower(a, str_head(text, KIB));
	if (!str_cut(text, "charset", &before, &after))
		str_cut(text, " encoding=", &before, &after);
	skip_any(&after, " =\"'");
	return take_word(&after, "-_");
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

Str html_decode(Arena *a, Str bytes, Str content_type)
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

/* --- Character references */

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

/* One character off non-empty text. What only looks like a reference stays as it was written. */
static uint32_t take_character(Str *s)
{
	uint32_t c;
	utf8_next(s, &c);
	if (c != '&')
		return c;
	Str rest = *s;
	bool numeric = str_eat(&rest, "#");
	c = numeric ? take_number(&rest) : named_character(take_word(&rest, ""));
	if (!c || (!str_eat(&rest, ";") && str_starts(rest, "="))) /* As in "?a=1&copy=2". */
		return '&';
	*s = rest;
	return c;
}

/* --- Laying out */

#define MAX_LISTS 8 /* Deeper ones are indented no further. */

typedef struct {
	Buf out;
	Arena scratch; /* For one tag. */
	Url base;
	bool based;    /* Only the first <base> counts. */
	size_t breaks; /* Line ends owed before the next character. */
	bool space;    /* Or a space. */
	Buf mark;      /* Then this: "# ", "- " or "| ". An element without text leaves no trace. */
	Buf link;      /* Where the open link leads. */
	bool linked;   /* Its "[" has been written. */
	bool verbatim;
	size_t links, lists;
	unsigned numbers[MAX_LISTS + 1]; /* Each open list's next number; 0 for bullets. */
} Page;

static void put_character(Page *p, uint32_t c)
{
	if (c == 0xA0 || (c <= ' ' && !(p->verbatim && char_in((char)c, "\n\t"))))
		c = ' ';
	if (c == 0xAD || (c <= ' ' && !p->verbatim)) {
		p->space |= c != 0xAD;
		return;
	}
	if (c == '\n') {
		p->breaks = MIN(p->breaks + 1, 2);
		return;
	}
	if (p->out.n)
		buf_add(&p->out,
		        p->breaks ? str_head(S("\n\n"), p->breaks) : (Str){ " ", p->space });
	buf_add(&p->out, buf_str(&p->mark));
	if (p->link.n && !p->linked) {
		buf_byte(&p->out, '[');
		p->linked = true;
	}
	p->breaks = p->mark.n = p->space = false;
	utf8_add(&p->out, c);
}

static void put_text(Page *p, Str text)
{
	while (text.n)
		put_character(p, take_character(&text));
}

/* Leaves `out` empty for what cannot be followed: a place on this page, a script, inline data. */
static void resolve(Page *p, Str href, Buf *out)
{
	Buf plain = { .a = &p->scratch };
	Url url;
	out->n = 0;
	href = str_trim(href);
	if (!href.n || *href.p == '#' || href.n > HTML_MAX_LINK || ++p->links > HTML_MAX_LINKS)
		return;
	for (uint32_t c; href.n;)
		if ((c = take_character(&href)) >= ' ')
			utf8_add(&plain, c);
	if (str_starts(buf_str(&plain), "mailto:"))
		buf_add(out, buf_str(&plain));
	else if (!url_resolve(plain.a, p->base.host.n ? &p->base : NULL, buf_str(&plain), &url))
		buf_add(out, url_text(plain.a, &url));
}

static void set_base(Page *p, Str url)
{
	Url base;
	if (url.n <= HTML_MAX_LINK && !url_parse(p->out.a, url, &base))
		p->base = base;
}

static void end_link(Page *p)
{
	if (p->linked)
		buf_fmt(&p->out, "](%.*s)", FMT(p->link));
	p->link.n = p->linked = false;
}

/* --- Tags */

typedef struct {
	Str name, href, alt;
	bool closing, empty; /* As in </p> and <br/>. */

} Tag;

#define BLANKS " \t\n\r\f"

static Str take_value(Str *s)
{
	Str value = S("");
	skip_any(s, BLANKS);
	if (!str_eat(s, "="))
		return value;
	skip_any(s, BLANKS);
	const char *quote = str_eat(s, "\"") ? "\"" : str_eat(s, "'") ? "'" : NULL;
	if (!quote)
		return str_take_until(s, BLANKS ">");
	str_cut(*s, quote, &value, s);
	return value;
}

/* From the tag's name to its end. */
static void take_tag(Str *s, Tag *tag)
{
	tag->name = str_take_until(s, BLANKS "/>");
	while (skip_any(s, BLANKS "/"), s->n && *s->p != '>') {
		Str name = str_take_until(s, BLANKS "/>="), value = take_value(s);
		if (str_is_nocase(name, "href"))
			tag->href = value;
		if (str_is_nocase(name, "alt"))
			tag->alt = value;
	}
	tag->empty = s->n && s->p[-1] == '/';
	*s = str_skip(*s, 1);
}

static void skip_element(Str *s, Str name)
{
	for (Str inside; str_cut(*s, "</", &inside, s);)
		if (str_eq_nocase(str_head(*s, name.n), name))
			break;
	take_tag(s, &(Tag){ 0 });
}

static void lay_out_list(Page *p, const Tag *tag)
{
	if (tag->closing)
		p->lists -= p->lists > 0;
	else {
		p->lists++;
		p->numbers[MIN(p->lists, MAX_LISTS)] = str_is(tag->name, "ol");
	}
	p->breaks = MAX(p->breaks, p->lists > !tag->closing ? 1u : 2u);
}

static void mark_item(Page *p)
{
	size_t depth = MIN(p->lists, MAX_LISTS);
	buf_fmt(&p->mark, "%*s", depth ? 2 * (int)depth - 2 : 0, "");
	if (p->numbers[depth])
		buf_fmt(&p->mark, "%u. ", p->numbers[depth]++);
	else
		buf_add_c(&p->mark, "- ");
}

static void lay_out(Page *p, const Tag *tag)
{
	Str name = tag->name;
	bool heading = name.n == 2 && name.p[0] == 'h' && char_in(name.p[1], "123456");
	bool item = str_is(name, "li"), row = str_is(name, "tr");
	if (heading || str_among(name, "p pre table blockquote title hr dl"))
		p->breaks = p->lists ? MAX(p->breaks, 1) : 2;
	else if (str_among(name,
	                   "div li tr dt dd section article header footer nav main aside form "
	                   "figure figcaption caption address summary option"))
		p->breaks = MAX(p->breaks, 1);
	else if (str_is(name, "br"))
		p->breaks = MIN(p->breaks + 1, 2);
	else if (str_among(name, "ul ol"))
		lay_out_list(p, tag);
	else if (str_is(name, "a")) {
		end_link(p);
		resolve(p, tag->href, &p->link);
	} else if (str_is(name, "base") && tag->href.n && !p->based) {
		Buf base = { .a = p->out.a };
		resolve(p, tag->href, &base);
		p->based = true;
		set_base(p, buf_str(&base));
	} else if (str_is(name, "img") && tag->alt.n) {
		p->space = true;
		put_text(p, tag->alt);
		p->space = true;
	}
	if (str_is(name, "pre"))
		p->verbatim = !tag->closing;
	if (item || row || (heading && (tag->closing || !p->lists)))
		p->mark.n = 0;
	if (tag->closing)
		return;
	if (heading)
		buf_fmt(&p->mark, "%.*s ", name.p[1] - '0', "######");
	else if (item)
		mark_item(p);
	else if (str_among(name, "td th")) {
		buf_add_c(&p->mark, "| ");
		p->space = true;
	}
}

/* What follows a "<". */
static void take_markup(Page *p, Str *s)
{
	Str skipped;
	Tag tag = { .closing = str_eat(s, "/") };
	if (s->n && char_is_alpha(*s->p)) {
		take_tag(s, &tag);
		arena_clear(&p->scratch);
		tag.name = str_lower(&p->scratch, tag.name);
		bool hidden = str_among(tag.name, "script style") ||
		              (!tag.empty && str_among(tag.name, "svg template iframe"));
		if (hidden && !tag.closing)
			skip_element(s, tag.name);
		else
			lay_out(p, &tag);
	} else if (str_starts(*s, "!--")) {
		str_cut(*s, "-->", &skipped, s);
	} else if (tag.closing || (s->n && char_in(*s->p, "!?"))) {
		str_cut(*s, ">", &skipped, s);
	} else {
		put_character(p, '<');
	}
}

Str html_to_text(Arena *a, Str html, Str url)
{
	Page page = { .out.a = a, .mark.a = a, .link.a = a };
	set_base(&page, url);
	for (Str text; html.n && page.out.n < HTML_MAX_TEXT;) {
		bool more = str_cut(html, "<", &text, &html);
		put_text(&page, text);
		if (more)
			take_markup(&page, &html);
	}
	end_link(&page);
	arena_free(&page.scratch);
	return buf_str(&page.out);
}
