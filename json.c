/*
 * jsmn finds the tokens, but it accepts much that is not JSON and is quadratic in depth. So a
 * value is first checked against the grammar, which also counts the tokens that jsmn will need.
 */
#include "json.h"

#include <limits.h>
#include <string.h>

#include "base/utf8.h"

#define JSMN_STATIC
#define JSMN_PARENT_LINKS /* Without it, closing a bracket searches all earlier tokens. */
#include <jsmn.h>

static const char escape_letters[] = "\"\\/bfnrt", escape_meanings[] = "\"\\/\b\f\n\r\t";

/* The length of the start of a string's text that is printable ASCII and needs no escape. */
static size_t plain_run(Str s)
{
	const uint64_t ones = 0x0101010101010101;
	size_t n = 0;
	for (uint64_t w; s.n - n >= sizeof w; n += sizeof w) {
		memcpy(&w, s.p + n, sizeof w);
		/* Each term sets a byte's top bit if it is: a control, DEL or above, '"', '\'. */
		uint64_t odd = (w - ones * ' ') | w | (w + ones) | ((w ^ ones * '"') - ones) |
		               ((w ^ ones * '\\') - ones);
		if (odd & ones * 0x80)
			break;
	}
	while (n < s.n && s.p[n] >= ' ' && s.p[n] < 0x7F && s.p[n] != '"' && s.p[n] != '\\')
		n++;
	return n;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* The value of "\uXXXX" at the start of the text, or -1. */
static int32_t unicode_escape(Str s)
{
	if (s.n < 6 || s.p[0] != '\\' || s.p[1] != 'u')
		return -1;
	int32_t unit = 0;
	for (size_t i = 2; i < 6 && unit >= 0; i++)
		unit = char_hex(s.p[i]) < 0 ? -1 : unit * 16 + char_hex(s.p[i]);
	return unit;
}

/* ---- Checking the grammar ---- */

typedef struct {
	const char *p, *end;
	bool loose, only_ascii;
	bool saw_escape;
	size_t tokens;
	const char *problem;
} Checker;

static const char too_deep[] = "nesting is over the limit of 128 levels";

static bool refuse(Checker *c, const char *problem)
{
	c->problem = c->p == c->end ? "the JSON ends too early" : problem;
	return false;
}

static Str unread(const Checker *c)
{
	return str_between(c->p, c->end);
}

static bool take_byte(Checker *c, char wanted)
{
	bool found = c->p < c->end && *c->p == wanted;
	c->p += found;
	return found;
}

static void skip_blanks(Checker *c)
{
	while (c->p < c->end && is_blank(*c->p))
		c->p++;
}

static bool take_mark(Checker *c, char mark)
{
	skip_blanks(c);
	return take_byte(c, mark);
}

static bool take_word(Checker *c, const char *word)
{
	Str rest = unread(c);
	bool found = str_eat(&rest, word);
	c->p = rest.p;
	return found;
}

static bool take_digits(Checker *c)
{
	const char *start = c->p;
	while (c->p < c->end && char_is_digit(*c->p))
		c->p++;
	return c->p > start || refuse(c, "expected a digit");
}

static bool check_number(Checker *c)
{
	take_byte(c, '-');
	if (!take_byte(c, '0') && !take_digits(c))
		return false;
	if (take_byte(c, '.') && !take_digits(c))
		return false;
	if (!take_byte(c, 'e') && !take_byte(c, 'E'))
		return true;
	if (!take_byte(c, '+'))
		take_byte(c, '-');
	return take_digits(c);
}

/* After the opening quote. */
static bool check_string(Checker *c)
{
	c->tokens++;
	for (;;) {
		c->p += plain_run(unread(c));
		if (take_byte(c, '"'))
			return true;
		Str rest = unread(c);
		uint32_t character;
		if (!rest.n || !rest.p[0] || ((unsigned char)rest.p[0] < ' ' && !c->loose))
			return refuse(c, "a control character inside a string");
		if (rest.p[0] == '\\') {
			if (unicode_escape(rest) < 0 &&
			    (rest.n < 2 || !char_in(rest.p[1], escape_letters)))
				return refuse(c, "a bad escape");
			rest = str_skip(rest, 2);
			c->saw_escape = true;
		} else if (c->only_ascii || (!utf8_next(&rest, &character) && !c->loose)) {
			return refuse(c, "bytes that are not UTF-8");
		}
		c->p = rest.p;
	}
}

static bool check_value(Checker *c, int depth);

static bool check_name(Checker *c)
{
	if (!take_mark(c, '"'))
		return refuse(c, "expected a name in double quotes");
	return check_string(c) && (take_mark(c, ':') || refuse(c, "expected ':'"));
}

static bool check_end(Checker *c, char closer)
{
	return take_mark(c, closer) ||
	       refuse(c, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool check_container(Checker *c, char closer, int depth)
{
	if (depth > JSON_MAX_DEPTH) {
		c->problem = too_deep;
		return false;
	}
	if (take_mark(c, closer))
		return true;
	do {
		if ((closer == '}' && !check_name(c)) || !check_value(c, depth))
			return false;
	} while (take_mark(c, ','));
	return check_end(c, closer);
}

static bool check_value(Checker *c, int depth)
{
	if (take_mark(c, '"'))
		return check_string(c);
	c->tokens++;
	if (take_byte(c, '{'))
		return check_container(c, '}', depth + 1);
	if (take_byte(c, '['))
		return check_container(c, ']', depth + 1);
	if (take_word(c, "true") || take_word(c, "false") || take_word(c, "null"))
		return true;
	if (c->loose &&
	    (take_word(c, "NaN") || take_word(c, "Infinity") || take_word(c, "-Infinity")))
		return true;
	if (c->p < c->end && (*c->p == '-' || char_is_digit(*c->p)))
		return check_number(c);
	return refuse(c, "expected a value");
}

/* ---- From tokens to a tree ---- */

/* Takes a checked escape off the text, or two that make a surrogate pair. */
static uint32_t take_escape(Str *s)
{
	int32_t unit = unicode_escape(*s);
	if (unit < 0) {
		char meaning = escape_meanings[strchr(escape_letters, s->p[1]) - escape_letters];
		*s = str_skip(*s, 2);
		return (uint32_t)meaning;
	}
	*s = str_skip(*s, 6);
	int32_t low = unicode_escape(*s);
	if (unit < 0xD800 || unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
		return (uint32_t)unit;
	*s = str_skip(*s, 6);
	return (uint32_t)(0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)));
}

static Str unescape(Arena *a, Str s)
{
	size_t plain = str_find(s, S("\\"));
	if (plain == s.n)
		return s;
	Buf out = { a, arena_bytes(a, s.n + 1), .room = s.n + 1 }; /* Decoding never lengthens. */
	for (;; plain = str_find(s, S("\\"))) {
		buf_add(&out, str_head(s, plain));
		s = str_skip(s, plain);
		if (!s.n)
			return buf_str(&out);
		utf8_add(&out, take_escape(&s));
	}
}

typedef struct {
	Arena *nodes, *texts;
	const char *base;
	const jsmntok_t *token;
} Builder;

static Str take_token(Builder *b)
{
	const jsmntok_t *t = b->token++;
	return str_between(b->base + t->start, b->base + t->end);
}

static JsonKind kind_of_word(Str word)
{
	if (char_is_digit(word.p[word.n - 1]))
		return JSON_NUMBER;
	return word.p[0] == 't' ? JSON_TRUE : word.p[0] == 'f' ? JSON_FALSE : JSON_NULL;
}

static Json *build(Builder *b)
{
	const jsmntok_t *token = b->token;
	Str span = take_token(b);
	Json *value = NEW(b->nodes, Json, 1);
	value->at = span.p - (token->type == JSMN_STRING);
	if (token->type == JSMN_STRING) {
		value->kind = JSON_STRING;
		value->text = unescape(b->texts, span);
	} else if (token->type == JSMN_PRIMITIVE) {
		value->kind = kind_of_word(span);
		value->text = span;
	} else {
		value->kind = token->type == JSMN_OBJECT ? JSON_OBJECT : JSON_ARRAY;
		for (int i = 0; i < token->size; i++) {
			Str key = value->kind == JSON_OBJECT ? unescape(b->nodes, take_token(b))
			                                     : S("");
			json_append(value, key, build(b));
		}
	}
	return value;
}

/* Reads the next value, or sets c->problem. */
static Json *read_value(Checker *c, int depth, Arena *nodes, Arena *texts)
{
	const char *start = c->p;
	c->tokens = 0;
	if (!check_value(c, depth))
		return NULL;
	jsmn_parser parser;
	jsmntok_t *tokens = NEW(nodes, jsmntok_t, c->tokens);
	jsmn_init(&parser);
	if (c->p - start > INT_MAX ||
	    jsmn_parse(&parser, start, (size_t)(c->p - start), tokens, (unsigned)c->tokens) < 1) {
		c->problem = "a value too large to read";
		return NULL;
	}
	return build(&(Builder){ nodes, texts, start, tokens });
}

static Checker checker_for(Str text, bool loose)
{
	text = str_or(text, S(""));
	return (Checker){ text.p, text.p + text.n, .loose = loose };
}

static bool finished(Checker *c)
{
	if (c->problem)
		return false;
	skip_blanks(c);
	return c->p == c->end || refuse(c, "more text after the JSON value");
}

static const Fault *verdict(Arena *a, Source source, Checker *c)
{
	if (finished(c))
		return NULL;
	const Fault *f = fault_at(a, source, c->p, "%s", c->problem);
	return c->problem == too_deep ? fault_as(a, FAULT_LIMIT, f) : f;
}

const Fault *json_parse(Arena *a, Source source, Json **value)
{
	Checker c = checker_for(source.text, false);
	*value = read_value(&c, 0, a, a);
	return verdict(a, source, &c);
}

const Fault *json_parse_loose(Arena *a, Source source, Json **value)
{
	Checker c = checker_for(source.text, true);
	*value = read_value(&c, 0, a, a);
	return verdict(a, source, &c);
}

Json *json_try(Arena *a, Str text)
{
	Checker c = checker_for(text, true);
	Json *value = read_value(&c, 0, a, a);
	return finished(&c) ? value : NULL;
}

Json *json_take(Arena *a, Str *text)
{
	Checker c = checker_for(*text, true);
	Json *value = read_value(&c, 0, a, a);
	if (value)
		*text = unread(&c);
	return value;
}

bool json_take_ascii(Arena *a, Str *text, Str *string)
{
	Checker c = { text->p, text->p + text->n, .only_ascii = true };
	if (!take_byte(&c, '"') || !check_string(&c))
		return false;
	*string = str_between(text->p + 1, c.p - 1);
	*string = c.saw_escape ? unescape(a, *string) : *string;
	*text = unread(&c);
	return true;
}

const Fault *json_each_item(Arena *a, Source source, JsonVisit *visit, void *context)
{
	Checker c = checker_for(source.text, true);
	Arena nodes = { 0 };
	if (!take_mark(&c, '['))
		refuse(&c, "expected a list");
	for (bool more = !c.problem && !take_mark(&c, ']'); more; arena_clear(&nodes)) {
		const Json *item = read_value(&c, 1, &nodes, a);
		if (item)
			visit(context, item);
		more = item && take_mark(&c, ',');
		if (item && !more)
			check_end(&c, ']');
	}
	arena_free(&nodes);
	return verdict(a, source, &c);
}

/* ---- Trees ---- */

Json *json_member(const Json *object, Str key)
{
	Json *found = NULL;
	for (Json *m = json_is(object, JSON_OBJECT) ? object->first : NULL; m; m = m->next)
		if (str_eq(m->key, key))
			found = m;
	return found;
}

Json *json_get(const Json *object, const char *key)
{
	return json_member(object, str_c(key));
}

Json *json_first(const Json *container)
{
	return container ? container->first : NULL;
}

bool json_is(const Json *value, JsonKind kind)
{
	return value && value->kind == kind;
}

bool json_present(const Json *value)
{
	return value && value->kind != JSON_NULL;
}

Str json_str(const Json *value)
{
	return json_is(value, JSON_STRING) ? value->text : S("");
}

Str json_text(const Json *object, const char *key)
{
	return json_str(json_get(object, key));
}

bool json_true(const Json *object, const char *key)
{
	return json_is(json_get(object, key), JSON_TRUE);
}

int64_t json_int(const Json *value, int64_t otherwise)
{
	Str whole, fraction;
	int64_t n;
	if (!json_is(value, JSON_NUMBER))
		return otherwise;
	str_cut(value->text, ".", &whole, &fraction);
	while (str_eat(&fraction, "0"))
		;
	return !fraction.n && str_to_int(whole, &n) ? n : otherwise;
}

Json *json_new(Arena *a, JsonKind kind, Str text)
{
	Json *value = NEW(a, Json, 1);
	*value = (Json){ kind, .text = text };
	return value;
}

Json *json_object(Arena *a)
{
	return json_new(a, JSON_OBJECT, S(""));
}

Json *json_alias(Arena *a, const Json *value)
{
	Json *alias = NEW(a, Json, 1);
	*alias = *value;
	return alias;
}

void json_append(Json *container, Str key, Json *value)
{
	value->key = key;
	value->next = NULL;
	*(container->last ? &container->last->next : &container->first) = value;
	container->last = value;
	container->count++;
}

void json_append_all(Arena *a, Json *container, const Json *from)
{
	JSON_EACH (item, from)
		json_append(container, item->key, json_alias(a, item));
}

/* ---- Writing ---- */

static void add_unicode_escape(Buf *out, uint32_t character)
{
	if (character > 0xFFFF) {
		add_unicode_escape(out, 0xD800 + ((character - 0x10000) >> 10));
		character = 0xDC00 + (character & 0x3FF);
	}
	buf_add(out, S("\\u"));
	for (int shift = 12; shift >= 0; shift -= 4)
		buf_byte(out, "0123456789abcdef"[character >> shift & 15]);
}

static void add_escape(Buf *out, uint32_t character)
{
	if (character > 0x7F || !char_in((char)character, escape_meanings)) {
		add_unicode_escape(out, character);
		return;
	}
	buf_byte(out, '\\');
	buf_byte(out, escape_letters[strchr(escape_meanings, (int)character) - escape_meanings]);
}

/* Controls of both ranges and the line separators are escaped: the line is safe on a terminal. */
static void add_string(Buf *out, Str s)
{
	buf_reserve(out, s.n + 2);
	buf_byte(out, '"');
	for (;;) {
		size_t plain = plain_run(s);
		buf_add(out, str_head(s, plain));
		s = str_skip(s, plain);
		if (!s.n)
			break;
		uint32_t c;
		utf8_next(&s, &c);
		if (c < 0xA0 || c == 0x2028 || c == 0x2029)
			add_escape(out, c);
		else
			utf8_add(out, c);
	}
	buf_byte(out, '"');
}

static void begin_value(JsonWriter *w, const char *key)
{
	if (key)
		json_key(w, str_c(key));
	if (w->needs_comma)
		buf_byte(&w->out, ',');
	w->needs_comma = true;
}

void json_key(JsonWriter *w, Str key)
{
	json_put_str(w, NULL, key);
	buf_byte(&w->out, ':');
	w->needs_comma = false;
}

void json_open(JsonWriter *w, const char *key, char bracket)
{
	begin_value(w, key);
	buf_byte(&w->out, bracket);
	w->needs_comma = false;
}

void json_close(JsonWriter *w, char bracket)
{
	buf_byte(&w->out, bracket);
	w->needs_comma = true;
}

void json_put_str(JsonWriter *w, const char *key, Str s)
{
	begin_value(w, key);
	add_string(&w->out, s);
}

void json_put_c(JsonWriter *w, const char *key, const char *z)
{
	json_put_str(w, key, str_c(z));
}

void json_put_int(JsonWriter *w, const char *key, int64_t n)
{
	begin_value(w, key);
	buf_fmt(&w->out, "%lld", (long long)n);
}

void json_put_bool(JsonWriter *w, const char *key, bool b)
{
	json_put_raw(w, key, b ? S("true") : S("false"));
}

void json_put_raw(JsonWriter *w, const char *key, Str json)
{
	begin_value(w, key);
	buf_add(&w->out, json);
}

/* Copies a pattern up to its next value. This is the inner loop of a long history. */
static const char *add_literal(Buf *out, const char *pattern)
{
	char *start = buf_reserve(out, strlen(pattern)), *to = start;
	for (char c; (c = *pattern) && c != '%'; pattern++)
		*to++ = (char)(c == '\'' ? '"' : c);
	out->n += (size_t)(to - start);
	return pattern;
}

void json_add(JsonWriter *w, const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	if (*pattern != ']' && *pattern != '}')
		begin_value(w, NULL);
	const char *p = pattern;
	for (; *(p = add_literal(&w->out, p)); p++) {
		if (*++p == 'd')
			buf_fmt(&w->out, "%lld", (long long)va_arg(args, int64_t));
		else if (*p == 'j')
			buf_add(&w->out, va_arg(args, Str));
		else
			add_string(&w->out, *p == 's' ? va_arg(args, Str)
			                              : str_c(va_arg(args, const char *)));
	}
	w->needs_comma = !char_in(p[-1], "[{:");
	va_end(args);
}

static void put_container(JsonWriter *w, const char *key, const Json *container)
{
	bool object = container->kind == JSON_OBJECT;
	json_open(w, key, object ? '{' : '[');
	JSON_EACH (item, container) {
		if (object)
			json_key(w, item->key);
		json_put(w, NULL, item);
	}
	json_close(w, object ? '}' : ']');
}

void json_put(JsonWriter *w, const char *key, const Json *value)
{
	if (!value)
		return;
	if (value->kind == JSON_ARRAY || value->kind == JSON_OBJECT)
		put_container(w, key, value);
	else if (value->kind == JSON_STRING)
		json_put_str(w, key, value->text);
	else if (value->kind == JSON_NUMBER)
		json_put_raw(w, key, value->text);
	else if (value->kind == JSON_NULL)
		json_put_raw(w, key, S("null"));
	else
		json_put_bool(w, key, value->kind == JSON_TRUE);
}

Str json_plain(Arena *a, const Json *value)
{
	return json_is(value, JSON_STRING) ? value->text : json_dump(a, value);
}

Str json_dump(Arena *a, const Json *value)
{
	JsonWriter w = { .out.a = a };
	json_put(&w, NULL, value);
	return buf_str(&w.out);
}

/* ---- Python's layout ---- */

static void new_line(JsonLayout *l)
{
	size_t n = 1 + 2 * l->depth;
	char *line = buf_reserve(&l->out, n);
	memset(line, ' ', n);
	line[0] = '\n';
	l->out.n += n;
}

/* Copies a string token, escaping what Python would have. Bytes that are not UTF-8 are kept. */
static void lay_out_string(Buf *out, Str *s, bool keep_unicode)
{
	for (size_t n = 1;; n = 0) {
		while ((n += plain_run(str_skip(*s, n))) < s->n && s->p[n] == '\\')
			n += 2;
		bool ends = n >= s->n || s->p[n] == '"';
		buf_add(out, str_head(*s, n + ends));
		*s = str_skip(*s, n + ends);
		if (ends)
			return;
		const char *start = s->p;
		uint32_t character;
		if (utf8_next(s, &character) && !keep_unicode)
			add_escape(out, character);
		else
			buf_add(out, str_between(start, s->p));
	}
}

static void lay_out_token(JsonLayout *l, Str *text)
{
	char c = text->p[0];
	bool opens = c == '[' || c == '{', closes = c == ']' || c == '}';
	l->depth -= closes;
	if (closes != l->just_opened) /* So an empty container stays on one line. */
		new_line(l);
	l->just_opened = opens;
	l->depth += opens;
	if (c == '"') {
		lay_out_string(&l->out, text, l->keep_unicode);
		return;
	}
	buf_byte(&l->out, c);
	*text = str_skip(*text, 1);
	if (c == ':')
		buf_byte(&l->out, ' ');
	if (c == ',')
		new_line(l);
}

void json_lay_out(JsonLayout *l, Str *text, size_t enough)
{
	while (text->n && l->out.n < enough) {
		if (is_blank(text->p[0]))
			*text = (Str){ text->p + 1, text->n - 1 };
		else
			lay_out_token(l, text);
	}
}

Str json_pretty(Arena *a, const Json *value)
{
	JsonLayout l = { .out.a = a, .keep_unicode = true };
	Str compact = json_dump(a, value);
	json_lay_out(&l, &compact, SIZE_MAX);
	return buf_str(&l.out);
}
