#include "tool/web/html.h"

#include "base/utf8.h"
#include "net/url.h"
#include "tool/web/entity.h"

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
		put_character(p, entity_next(&text));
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
		if ((c = entity_next(&href)) >= ' ')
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
	str_take_while(s, BLANKS);
	if (!str_eat(s, "="))
		return value;
	str_take_while(s, BLANKS);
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
	while (str_take_while(s, BLANKS "/"), s->n && *s->p != '>') {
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
