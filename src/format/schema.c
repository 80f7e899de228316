/*
 * A refusal is always certain. A pass may rest on a keyword that is not checked; each such is
 * counted as a doubt, so that `not` and `oneOf` never turn a guess into a refusal.
 */
#include "format/schema.h"

#include "base/utf8.h"
#include "format/decimal.h"
#include "format/index.h"

#define MAX_NESTING 512 /* Of schemas in use at once: four for each level of the deepest value. */

/* A value and the way to it. */
typedef struct Place {
	const Json *value;
	const struct Place *parent;
	size_t position;
} Place;

typedef struct {
	Arena *a;
	const Json *root;
	const Fault *fault;
	size_t doubts, steps, max_steps;
	int nesting;
	int trials; /* While a schema is only being tried, refusals are not put into words. */
	bool exhausted;
} Checker;

static bool check(Checker *c, const Json *schema, const Place *place);

/* ---- Putting a refusal into words ---- */

static void add_path(Buf *out, const Place *place)
{
	if (!place->parent) {
		buf_byte(out, '$');
		return;
	}
	add_path(out, place->parent);
	if (place->parent->value->kind == JSON_ARRAY)
		buf_fmt(out, "[%zu]", place->position);
	else
		buf_join(out, ".", utf8_head(place->value->key, 80));
}

static void add_sample(Buf *out, const Json *value, size_t most)
{
	Str text = json_dump(out->a, value);
	buf_add(out, utf8_head(text, most));
	buf_add_c(out, text.n > most ? "..." : "");
}

/* In `words`, '#' stands for `detail` and '@' for the value. */
static bool refuse(Checker *c, const Place *place, const char *words, const Json *detail)
{
	if (c->trials)
		return false;
	Buf out = buf_new(c->a);
	add_path(&out, place);
	buf_add_c(&out, ": ");
	for (; *words; words++) {
		if (*words == '#')
			add_sample(&out, detail, 400);
		else if (*words == '@')
			add_sample(&out, place->value, 60);
		else
			buf_byte(&out, *words);
	}
	c->fault = fault_of(FAULT_TASK, &out);
	return false;
}

static bool doubt(Checker *c)
{
	c->doubts++;
	return true;
}

/* ---- Types and values ---- */

static const char type_names[][8] = {
	[JSON_NULL] = "null",     [JSON_FALSE] = "boolean", [JSON_TRUE] = "boolean",
	[JSON_NUMBER] = "number", [JSON_STRING] = "string", [JSON_ARRAY] = "array",
	[JSON_OBJECT] = "object",
};

static bool has_type(Checker *c, const Json *value, Str type)
{
	if (str_is(type, "integer"))
		return value->kind == JSON_NUMBER && decimal_is_whole(value->text);
	return str_is(type, type_names[value->kind]) ||
	       (!str_among(type, "null boolean number string array object") && doubt(c));
}

static bool check_type(Checker *c, const Json *type, const Place *place)
{
	if (type->kind == JSON_ARRAY) {
		JSON_EACH (one, type)
			if (has_type(c, place->value, json_str(one)))
				return true;
		return refuse(c, place, "expected one of the types #, not @", type);
	}
	Str name = json_str(type);
	if (has_type(c, place->value, name))
		return true;
	if (c->trials)
		return false;
	const char *article = str_is(name, "null") ? "" : char_in(name.p[0], "aio") ? "an " : "a ";
	return refuse(c, place, str_fmt(c->a, "expected %s%.*s, not @", article, FMT(name)).p,
	              NULL);
}

static bool equal(const Json *x, const Json *y)
{
	if (!y || x->kind != y->kind || x->count != y->count)
		return false;
	if (x->kind == JSON_NUMBER)
		return decimal_compare(x->text, y->text) == 0;
	const Json *twin = y->first;
	JSON_EACH (item, x) {
		if (!equal(item, x->kind == JSON_OBJECT ? json_member(y, item->key) : twin))
			return false;
		twin = twin->next;
	}
	return x->kind != JSON_STRING || str_eq(x->text, y->text);
}

static bool check_enum(Checker *c, const Json *choices, const Place *place)
{
	JSON_EACH (choice, choices)
		if (equal(choice, place->value))
			return true;
	return refuse(c, place, "expected one of #, not @", choices);
}

typedef struct {
	char keyword[17];
	uint8_t kind;
	int8_t wrong_side; /* Of the bound. */
	bool exclusive;
} Bound;

static const Bound bounds[] = {
	{ "minimum", JSON_NUMBER, -1 },
	{ "maximum", JSON_NUMBER, 1 },
	{ "exclusiveMinimum", JSON_NUMBER, -1, true },
	{ "exclusiveMaximum", JSON_NUMBER, 1, true },
	{ "minLength", JSON_STRING, -1 },
	{ "maxLength", JSON_STRING, 1 },
	{ "minItems", JSON_ARRAY, -1 },
	{ "maxItems", JSON_ARRAY, 1 },
	{ "minProperties", JSON_OBJECT, -1 },
	{ "maxProperties", JSON_OBJECT, 1 },
};

static const char *bound_in_words(Arena *a, const Bound *bound)
{
	static const char sides[2][2][10] = { { "at least", "at most" },
		                              { "more than", "less than" } };
	static const char units[][12] = { ", not @", " characters", " items", " properties" };
	return str_fmt(a, "expected %s #%s", sides[bound->exclusive][bound->wrong_side > 0],
	               units[bound->kind - JSON_NUMBER])
	        .p;
}

static bool check_bound(Checker *c, const Bound *bound, const Json *limit, const Place *place)
{
	const Json *value = place->value;
	if (value->kind != bound->kind)
		return true;
	int64_t count = json_int(limit, -1);
	if (value->kind == JSON_NUMBER ? limit->kind != JSON_NUMBER : count < 0)
		return doubt(c);
	int64_t size = value->kind == JSON_STRING ? (int64_t)utf8_count(value->text) : value->count;
	int side = value->kind == JSON_NUMBER ? decimal_compare(value->text, limit->text)
	                                      : (size > count) - (size < count);
	return (side != bound->wrong_side && (side || !bound->exclusive)) ||
	       (!c->trials && refuse(c, place, bound_in_words(c->a, bound), limit));
}

/* ---- Arrays and objects ---- */

static bool check_items(Checker *c, const Json *schema, const Place *place)
{
	const Json *rest = json_get(schema, "items"), *leading = json_get(schema, "prefixItems");
	if (json_is(rest, JSON_ARRAY)) { /* The spelling of draft 7. */
		leading = rest;
		rest = json_get(schema, "additionalItems");
	}
	const Json *own = json_first(leading);
	size_t position = 0;
	JSON_EACH (item, place->value) {
		if (!check(c, own ? own : rest, &(Place){ item, place, position++ }))
			return false;
		own = own ? own->next : NULL;
	}
	return true;
}

/* Items are compared as written, so 1 and 1.0 pass as different: hence the doubt. */
static bool check_unique(Checker *c, const Place *place)
{
	Arena scratch = { 0 };
	Index *seen = NULL;
	const Json *item = place->value->first;
	while (item && index_add(&scratch, &seen, json_dump(&scratch, item)))
		item = item->next;
	arena_free(&scratch);
	c->steps += place->value->count;
	return item ? refuse(c, place, "the item # is there twice", item) : doubt(c);
}

static bool check_members(Checker *c, const Json *schema, const Place *place)
{
	const Json *properties = json_get(schema, "properties");
	const Json *others = json_get(schema, "patternProperties")
	                             ? NULL
	                             : json_get(schema, "additionalProperties");
	JSON_EACH (member, place->value) {
		const Json *own = json_member(properties, member->key);
		if (!check(c, own ? own : others, &(Place){ member, place }))
			return false;
	}
	JSON_EACH (name, json_get(schema, "required"))
		if (name->kind == JSON_STRING && !json_member(place->value, name->text))
			return refuse(c, place, "the required property # is missing", name);
	return true;
}

/* ---- Schemas made of schemas ---- */

typedef enum { FAILS, MAY_PASS, PASSES } Outcome;

static Outcome attempt(Checker *c, const Json *schema, const Place *place)
{
	size_t doubts = c->doubts;
	c->trials++;
	bool passed = check(c, schema, place);
	c->trials--;
	return !passed ? FAILS : c->doubts > doubts ? MAY_PASS : PASSES;
}

/* If none fits, the choice that got furthest is taken for the one that was meant. */
static bool check_choices(Checker *c, const Json *choices, bool only_one, const Place *place)
{
	const Json *nearest = NULL;
	size_t furthest = 0, outcomes[3] = { 0 };
	JSON_EACH (choice, choices) {
		size_t start = c->steps;
		outcomes[attempt(c, choice, place)]++;
		if (outcomes[PASSES] && !only_one)
			return true;
		if (c->steps - start > furthest) {
			furthest = c->steps - start;
			nearest = choice;
		}
	}
	if (outcomes[PASSES] > 1)
		return refuse(c, place, "@ fits more than one choice of oneOf", NULL);
	if (outcomes[PASSES] || outcomes[MAY_PASS] || !nearest)
		return true;
	return !c->trials && check(c, nearest, place);
}

/* Is this step of a JSON pointer, with its ~ and % escapes, that name? */
static bool step_is(Str step, Str name)
{
	for (size_t i = 0; i < name.n; i++) {
		char c = name.p[i];
		bool escaped = step.n > 2 && step.p[0] == '%' &&
		               char_hex(step.p[1]) * 16 + char_hex(step.p[2]) == (unsigned char)c;
		if (escaped || (step.n && step.p[0] == c && c != '~'))
			str_take(&step, escaped ? 3 : 1);
		else if (!char_in(c, "~/") || !str_eat(&step, c == '~' ? "~0" : "~1"))
			return false;
	}
	return !step.n;
}

static const Json *resolve(const Json *node, Str pointer)
{
	if (!str_eat(&pointer, "#/"))
		return str_is(pointer, "#") ? node : NULL;
	for (Str step; node && str_next(&pointer, '/', &step);) {
		int64_t position = -1;
		bool counted = node->kind == JSON_ARRAY && str_to_int(step, &position);
		for (node = node->first;
		     node && (counted ? position-- : !step_is(step, node->key));)
			node = node->next;
	}
	return node;
}

static bool is(const Json *rule, const char *keywords)
{
	return str_among(rule->key, keywords);
}

static bool check_keyword(Checker *c, const Json *rule, const Place *place)
{
	if (is(rule, "const"))
		return equal(rule, place->value) || refuse(c, place, "expected #, not @", rule);
	if (is(rule, "enum") && rule->kind == JSON_ARRAY)
		return check_enum(c, rule, place);
	if (is(rule, "$ref")) {
		const Json *target = resolve(c->root, json_str(rule));
		return target ? check(c, target, place) : doubt(c);
	}
	if (is(rule, "anyOf oneOf"))
		return check_choices(c, rule, rule->key.p[0] == 'o', place);
	if (is(rule, "allOf")) {
		JSON_EACH (part, rule)
			if (!check(c, part, place))
				return false;
		return true;
	}
	if (is(rule, "not"))
		return attempt(c, rule, place) != PASSES ||
		       refuse(c, place, "@ must not fit #", rule);
	if (is(rule, "uniqueItems"))
		return rule->kind != JSON_TRUE || place->value->kind != JSON_ARRAY ||
		       check_unique(c, place);
	for (const Bound *bound = bounds; bound < bounds + COUNT(bounds); bound++)
		if (is(rule, bound->keyword))
			return check_bound(c, bound, rule, place);
	return is(rule, "type title description default properties required items $defs "
	                "prefixItems additionalProperties") ||
	       doubt(c);
}

static bool check_keywords(Checker *c, const Json *schema, const Place *place)
{
	const Json *type = json_get(schema, "type");
	JsonKind kind = place->value->kind;
	if (kind == JSON_NULL && json_true(schema, "nullable"))
		return doubt(c); /* OpenAPI's way of allowing null. */
	if (type && !check_type(c, type, place))
		return false;
	c->steps++; /* Having the right type counts as getting further. */
	JSON_EACH (rule, schema)
		if (!check_keyword(c, rule, place))
			return false;
	return kind == JSON_ARRAY ? check_items(c, schema, place)
	                          : kind != JSON_OBJECT || check_members(c, schema, place);
}

static bool check(Checker *c, const Json *schema, const Place *place)
{
	c->exhausted |= ++c->steps > c->max_steps || c->nesting == MAX_NESTING;
	if (c->exhausted)
		return false;
	if (json_is(schema, JSON_FALSE))
		return refuse(c, place, "not allowed: leave it out", NULL);
	if (!json_is(schema, JSON_OBJECT))
		return true;
	c->nesting++;
	bool passed = check_keywords(c, schema, place);
	c->nesting--;
	return passed;
}

static size_t count_values(const Json *value)
{
	size_t n = 1;
	JSON_EACH (item, value)
		n += count_values(item);
	return n;
}

const Fault *schema_check(Arena *a, const Json *schema, const Json *value)
{
	Checker c = { a, schema, .max_steps = 200000 + 1000 * count_values(value) };
	if (check(&c, schema, &(Place){ value }) && !c.exhausted)
		return NULL;
	return c.exhausted ? fault(a, FAULT_LIMIT,
	                           "the schema refers to itself too often to be checked")
	                   : c.fault;
}
