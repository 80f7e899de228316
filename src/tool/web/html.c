/* No tree is built. Tags leave line ends and marks owing, which the next character pays. */
#include "tool/web/html.h"

#include "base/utf8.h"
#include "net/url.h"
#include "tool/web/entity.h"

/* --- Laying out */

#define MAX_LISTS 8       /* Deeper ones are indented no further. */
#define PARAGRAPH_BREAK 2 /* Line ends. There are never more in a row. */
#define NO_BREAK_SPACE 0xA0
#define SOFT_HYPHEN 0xAD

typedef struct {
	Buf out;
	Arena scratch; /* For one tag. */
	Url base;
	bool has_base; /* Only the first <base> counts. */
	size_t breaks; /* Line ends owed before the next character. */
	bool space;    /* Or a space. */
	Buf prefix;    /* Then this: "# ", "- " or "| ". An element without text leaves no trace. */
	Buf link;      /* Where the open link leads. */
	bool link_begun; /* Its "[" has been written. */
	bool verbatim;   /* Inside <pre>. */
	size_t links, lists;
	unsigned numbers[MAX_LISTS + 1]; /* Each open list's next number; 0 for bullets. */
} Page;

static void add_break(Page *p)
{
	p->breaks = MIN(p->breaks + 1, PARAGRAPH_BREAK);
}

static void need_breaks(Page *p, size_t breaks)
{
	p->breaks = MAX(p->breaks, breaks);
}

/* Writes all that must come before a character. */
static void put_pending(Page *p)
{
	if (p->out.n && p->breaks)
		buf_add(&p->out, str_head(S("\n\n"), p->breaks));
	else if (p->out.n && p->space)
		buf_byte(&p->out, ' ');
	buf_add(&p->out, buf_str(&p->prefix));
	if (p->link.n && !p->link_begun) {
		buf_byte(&p->out, '[');
		p->link_begun = true;
	}
	p->breaks = 0;
	p->space = false;
	p->prefix.n = 0;
}

static void put_character(Page *p, uint32_t c)
{
	if (c == SOFT_HYPHEN)
		return;
	bool is_blank = c <= ' ' || c == NO_BREAK_SPACE;
	if (is_blank && !p->verbatim) {
		p->space = true;
		return;
	}
	if (c == '\n') {
		add_break(p);
		return;
	}
	if (is_blank && c != '\t')
		c = ' ';
	put_pending(p);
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
	Arena *a = &p->scratch;
	out->n = 0;
	href = str_trim(href);
	if (!href.n || str_starts(href, "#") || href.n > HTML_MAX_LINK)
		return;
	p->links++;
	if (p->links > HTML_MAX_LINKS)
		return;
	Buf decoded = buf_new(a);
	while (href.n) {
		uint32_t c = entity_next(&href);
		if (c >= ' ')
			utf8_add(&decoded, c);
	}
	Str target = buf_str(&decoded);
	if (str_starts(target, "mailto:")) {
		buf_add(out, target);
		return;
	}
	const Url *base = p->base.host.n ? &p->base : NULL;
	Url url;
	const Fault *f = url_resolve(a, base, target, &url);
	if (!f)
		buf_add(out, url_text(a, &url));
}

static void set_base(Page *p, Str url)
{
	if (url.n > HTML_MAX_LINK)
		return;
	Url base;
	const Fault *f = url_parse(p->out.a, url, &base);
	if (!f)
		p->base = base;
}

static void end_link(Page *p)
{
	if (p->link_begun)
		buf_fmt(&p->out, "](%.*s)", FMT(p->link));
	p->link.n = 0;
	p->link_begun = false;
}

/* --- Tags */

typedef struct {
	Str name, href, alt;
	bool closing, empty; /* As in </p> and <br/>. */
} Tag;

#define BLANKS " \t\n\r\f"
/* Elements that only start a line. */
#define LINE_ELEMENTS                                                                            \
	"div dt dd section article header footer nav main aside form figure figcaption caption " \
	"address summary option"

static Str take_value(Str *s)
{
	Str value = S("");
	str_take_while(s, BLANKS);
	if (!str_eat(s, "="))
		return value;
	str_take_while(s, BLANKS);
	if (str_eat(s, "\""))
		str_cut(*s, "\"", &value, s);
	else if (str_eat(s, "'"))
		str_cut(*s, "'", &value, s);
	else
		value = str_take_until(s, BLANKS ">");
	return value;
}

/* From the tag's name to its end. */
static void take_tag(Str *s, Tag *tag)
{
	tag->name = str_take_until(s, BLANKS "/>");
	for (;;) {
		str_take_while(s, BLANKS "/");
		if (!s->n || s->p[0] == '>')
			break;
		Str name = str_take_until(s, BLANKS "/>=");
		Str value = take_value(s);
		if (str_is_nocase(name, "href"))
			tag->href = value;
		if (str_is_nocase(name, "alt"))
			tag->alt = value;
	}
	tag->empty = s->n && s->p[-1] == '/';
	*s = str_skip(*s, 1);
}

/* From the end of its opening tag to the end of its closing one. */
static void skip_element(Str *s, Str name)
{
	Str skipped;
	while (str_cut(*s, "</", &skipped, s))
		if (str_eq_nocase(str_head(*s, name.n), name))
			break;
	Tag closing = { 0 };
	take_tag(s, &closing);
}

/* A block is set off by a blank line, but inside a list only by a line end. */
static void break_block(Page *p)
{
	need_breaks(p, p->lists ? 1 : PARAGRAPH_BREAK);
}

static void lay_out_list(Page *p, const Tag *tag)
{
	if (tag->closing) {
		if (p->lists)
			p->lists--;
		break_block(p);
		return;
	}
	break_block(p);
	p->lists++;
	p->numbers[MIN(p->lists, MAX_LISTS)] = str_is(tag->name, "ol") ? 1 : 0;
}

static void lay_out_item(Page *p, const Tag *tag)
{
	need_breaks(p, 1);
	p->prefix.n = 0;
	if (tag->closing)
		return;
	size_t depth = MIN(p->lists, MAX_LISTS);
	for (size_t i = 1; i < depth; i++)
		buf_add_c(&p->prefix, "  ");
	if (p->numbers[depth]) {
		buf_fmt(&p->prefix, "%u. ", p->numbers[depth]);
		p->numbers[depth]++;
	} else {
		buf_add_c(&p->prefix, "- ");
	}
}

static void lay_out_heading(Page *p, const Tag *tag)
{
	break_block(p);
	if (tag->closing || !p->lists) /* In a list, it keeps its item's bullet. */
		p->prefix.n = 0;
	int level = tag->name.p[1] - '0';
	if (!tag->closing)
		buf_fmt(&p->prefix, "%.*s ", level, "######");
}

static void take_base(Page *p, Str href)
{
	Buf base = buf_new(p->out.a);
	resolve(p, href, &base);
	set_base(p, buf_str(&base));
	p->has_base = true;
}

static void lay_out(Page *p, const Tag *tag)
{
	Str name = tag->name;
	if (name.n == 2 && name.p[0] == 'h' && char_in(name.p[1], "123456")) {
		lay_out_heading(p, tag);
	} else if (str_among(name, "p table blockquote title hr dl")) {
		break_block(p);
	} else if (str_is(name, "pre")) {
		break_block(p);
		p->verbatim = !tag->closing;
	} else if (str_among(name, LINE_ELEMENTS)) {
		need_breaks(p, 1);
	} else if (str_is(name, "br")) {
		add_break(p);
	} else if (str_among(name, "ul ol")) {
		lay_out_list(p, tag);
	} else if (str_is(name, "li")) {
		lay_out_item(p, tag);
	} else if (str_is(name, "tr")) {
		need_breaks(p, 1);
		p->prefix.n = 0;
	} else if (str_among(name, "td th") && !tag->closing) {
		buf_add_c(&p->prefix, "| ");
		p->space = true;
	} else if (str_is(name, "a")) {
		end_link(p);
		resolve(p, tag->href, &p->link);
	} else if (str_is(name, "base") && tag->href.n && !p->has_base) {
		take_base(p, tag->href);
	} else if (str_is(name, "img") && tag->alt.n) {
		p->space = true;
		put_text(p, tag->alt);
		p->space = true;
	}
}

/* What follows a "<". */
static void take_markup(Page *p, Str *s)
{
	Str skipped;
	Tag tag = { 0 };
	tag.closing = str_eat(s, "/");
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
	Page page = { .out = buf_new(a), .prefix = buf_new(a), .link = buf_new(a) };
	set_base(&page, url);
	while (html.n && page.out.n < HTML_MAX_TEXT) {
		Str text;
		bool more = str_cut(html, "<", &text, &html);
		put_text(&page, text);
		if (more)
			take_markup(&page, &html);
	}
	end_link(&page);
	arena_free(&page.scratch);
	return buf_str(&page.out);
}
