/*
 * jsmn finds the tokens, but it accepts much that is not JSON and is quadratic in depth. So a
 * value is first checked against the grammar, which also counts the tokens that jsmn will need.
 */
#include "json.h"

#include <limits.h>
#include <string.h>

#include "base/utf8.h"
#include "json/characters.h"

#define JSMN_STATIC
#define JSMN_PARENT_LINKS /* Without it, closing a bracket searches all earlier tokens. */
#include <jsmn.h>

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
	while (c->p < c->end && json_is_blank(*c->p))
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
		c->p += json_plain_run(unread(c));
		if (take_byte(c, '"'))
			return true;
		Str rest = unread(c);
		uint32_t character;
		if (!rest.n || !rest.p[0] || ((unsigned char)rest.p[0] < ' ' && !c->loose))
			return refuse(c, "a control character inside a string");
		if (rest.p[0] == '\\') {
			if (unicode_escape(rest) < 0 &&
			    (rest.n < 2 || !char_in(rest.p[1], json_escape_letters)))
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
		char meaning = json_escape_meanings[strchr(json_escape_letters, s->p[1]) -
		                                    json_escape_letters];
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
