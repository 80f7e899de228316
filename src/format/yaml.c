/* The half of the YAML reader that knows structure: collections, anchors and the document. */
#include "format/yaml.h"

#include "base/utf8.h"
#include "format/yaml_scalar.h"

static Json *block_value(Yaml *y, ptrdiff_t indent, bool after_key);
static Json *flow_value(Yaml *y);

static Json *nothing(Yaml *y)
{
	return yaml_value(y, JSON_NULL, S("null"), y->p);
}

static void refuse_limit(Yaml *y, const char *at, const char *why)
{
	bool first = !y->fault;
	yaml_refuse(y, at, why);
	if (first)
		y->fault = fault_as(y->a, FAULT_LIMIT, y->fault);
}

static bool too_deep(Yaml *y, const char *at, int depth)
{
	if (depth > JSON_MAX_DEPTH)
		refuse_limit(y, at, "nesting is over the limit of 128 levels");
	return depth > JSON_MAX_DEPTH;
}

static Json *open_collection(Yaml *y, JsonKind kind, const char *at)
{
	too_deep(y, at, ++y->depth);
	return yaml_value(y, kind, S(""), at);
}

/* ---- Anchors ---- */

/* At '&' or '*'. */
static Str take_name(Yaml *y)
{
	const char *start = ++y->p;
	while (y->p < y->end && str_made_of((Str){ y->p, 1 }, "-_"))
		y->p++;
	Str name = str_between(start, y->p);
	if (!name.n || (y->p < y->end && !char_in(*y->p, " \t\n,]}:")))
		yaml_refuse(y, start - 1, "text that starts with '*' or '&' needs quotes");
	return name;
}

static Str take_anchor(Yaml *y)
{
	if (yaml_peek(y) != '&')
		return (Str){ 0 };
	Str name = take_name(y);
	yaml_skip(y);
	if (yaml_peek(y) == '*')
		yaml_refuse_here(y, "an alias cannot have an anchor");
	return name;
}

/* An anchor is known only once its value is complete, so nothing can contain itself. */
static Json *anchored(Yaml *y, Str name, Json *value)
{
	if (!name.n)
		return value;
	void **slot = index_slot(y->a, &y->anchors, name);
	if (*slot)
		yaml_refuse(y, name.p, "this anchor is defined twice");
	*slot = json_alias(y->a, value);
	return value;
}

/* Counts what an alias adds, for those who will walk the result as a tree. */
static void weigh(Yaml *y, const Json *value, int depth, const char *at)
{
	y->aliased += 16 + value->key.n + value->text.n;
	if (y->aliased > YAML_MAX_ALIASED)
		refuse_limit(y, at, "what aliases repeat is over the limit of 16 MiB");
	if (value->kind < JSON_ARRAY || too_deep(y, at, depth + 1))
		return;
	for (const Json *item = value->first; item && !y->fault; item = item->next)
		weigh(y, item, depth + 1, at);
}

static Json *alias(Yaml *y)
{
	const char *at = y->p;
	const Json *value = index_get(y->anchors, take_name(y));
	if (!value) {
		yaml_refuse(y, at, "no anchor of this name comes before");
		return nothing(y);
	}
	weigh(y, value, y->depth, at);
	return json_alias(y->a, value);
}

/* ---- Mappings of either style ---- */

typedef struct {
	Json *object; /* What merge keys brought, and in the end everything. */
	Index *members;
	Json own;
} Mapping;

static void put_all(Yaml *y, Mapping *m, const Json *object, bool shared)
{
	for (Json *member = object->first, *next; member; member = next) {
		next = member->next;
		void **slot = index_slot(y->a, &m->members, member->key);
		Json *earlier = *slot;
		if (earlier) {
			Json *after = earlier->next;
			*earlier = *member;
			earlier->next = after;
		} else {
			*slot = shared ? json_alias(y->a, member) : member;
			json_append(m->object, member->key, *slot);
		}
	}
}

/* Of a list of mappings, the first wins: so it is merged last. */
static void merge(Yaml *y, Mapping *m, const Json *value, const char *at)
{
	LIST(const Json *) parts = { 0 };
	bool several = value->kind == JSON_ARRAY;
	for (const Json *part = several ? value->first : value; part;
	     part = several ? part->next : NULL)
		PUSH(y->a, &parts, part);
	while (parts.n--) {
		if (parts.at[parts.n]->kind != JSON_OBJECT)
			yaml_refuse(y, at, "only mappings can be merged");
		put_all(y, m, parts.at[parts.n], true);
	}
}

static void add_pair(Yaml *y, Mapping *m, const Json *key, Json *value)
{
	if (key->kind >= JSON_ARRAY)
		yaml_refuse(y, key->at, "a key cannot be a list or a mapping");
	else if (key->text.p == key->at && str_is(key->text, "<<"))
		merge(y, m, value, key->at);
	else
		json_append(&m->own, key->text, value);
}

static Json *close_mapping(Yaml *y, Mapping *m)
{
	put_all(y, m, &m->own, false);
	y->depth--;
	return m->object;
}

/* Takes the ':' that makes a key of what began at `start`, if there is one. */
static bool take_colon(Yaml *y, const char *start)
{
	yaml_skip_blanks(y);
	if (y->flow ? yaml_peek(y) != ':' : !yaml_at_sign(y, ':'))
		return false;
	if (start < y->line)
		yaml_refuse_here(
			y, "unexpected ':': check the indentation, or put the text in quotes");
	else
		y->p++;
	return true;
}

/* ---- Flow style ---- */

static Json *flow_value_or_nothing(Yaml *y)
{
	yaml_skip(y);
	return yaml_at(y, ",]}") ? nothing(y) : flow_value(y);
}

static void flow_entry(Yaml *y, Mapping *m)
{
	const char *start = y->p;
	Json *first = flow_value(y);
	bool paired = take_colon(y, start);
	if (m->object->kind == JSON_OBJECT) {
		add_pair(y, m, first, paired ? flow_value_or_nothing(y) : nothing(y));
		return;
	}
	if (paired) {
		Mapping pair = { open_collection(y, JSON_OBJECT, start) };
		add_pair(y, &pair, first, flow_value_or_nothing(y));
		first = close_mapping(y, &pair);
	}
	json_append(m->object, S(""), first);
}

static Json *flow_collection(Yaml *y)
{
	const char *start = y->p++;
	char closer = *start == '[' ? ']' : '}';
	Mapping m = { open_collection(y, closer == ']' ? JSON_ARRAY : JSON_OBJECT, start) };
	y->flow++;
	for (yaml_skip(y); yaml_peek(y) != closer && !yaml_at_boundary(y); yaml_skip(y)) {
		flow_entry(y, &m);
		yaml_skip(y);
		if (yaml_peek(y) == ',')
			y->p++;
		else if (yaml_peek(y) != closer && !yaml_at_boundary(y))
			yaml_refuse_here(y, "expected ',' or the closing bracket");
	}
	if (yaml_at_boundary(y))
		yaml_refuse(y, start, "this bracket is never closed");
	else
		y->p++;
	y->flow--;
	return close_mapping(y, &m);
}

/* A value that needs no lines of its own. */
static Json *inline_value(Yaml *y, ptrdiff_t indent)
{
	if (yaml_peek(y) == '*')
		return alias(y);
	if (yaml_at(y, "[{"))
		return flow_collection(y);
	return yaml_at(y, "'\"") ? yaml_quoted(y) : yaml_plain(y, indent);
}

static Json *flow_value(Yaml *y)
{
	Str anchor = take_anchor(y);
	if (yaml_at_boundary(y))
		return nothing(y);
	return anchored(y, anchor, inline_value(y, -1));
}

/* ---- Block style ---- */

/* Moves to the next entry of the collection at this column, if it has another. */
static bool next_entry(Yaml *y, ptrdiff_t column)
{
	yaml_skip(y);
	if (yaml_at_boundary(y))
		return false;
	if (y->p != y->first)
		yaml_refuse_here(y, "more text after the value: put all of it in quotes");
	else if (yaml_column(y) > column)
		yaml_refuse_here(y, "this line's indentation matches nothing above it");
	return !y->fault && yaml_column(y) == column;
}

static Json *block_sequence(Yaml *y)
{
	ptrdiff_t column = yaml_column(y);
	Json *list = open_collection(y, JSON_ARRAY, y->p);
	for (bool more = !y->fault; more; more = next_entry(y, column) && yaml_at_sign(y, '-')) {
		y->p++;
		json_append(list, S(""), block_value(y, column, false));
	}
	y->depth--;
	return list;
}

/* After the first key's colon. */
static Json *block_mapping(Yaml *y, ptrdiff_t column, const Json *key)
{
	Mapping m = { open_collection(y, JSON_OBJECT, key->at) };
	for (;;) {
		add_pair(y, &m, key, block_value(y, column, true));
		if (!next_entry(y, column))
			return close_mapping(y, &m);
		const char *start = y->p;
		key = inline_value(y, column);
		if (!take_colon(y, start))
			yaml_refuse(y, start, "expected 'key: value' at this indentation");
	}
}

/* Has the text moved on to what follows the value? A list may stand right below its key. */
static bool value_is_over(const Yaml *y, ptrdiff_t indent, bool after_key)
{
	ptrdiff_t least = indent + !(after_key && yaml_at_sign(y, '-'));
	return yaml_at_boundary(y) || (y->p == y->first && yaml_column(y) < least);
}

static Json *block_content(Yaml *y, ptrdiff_t indent, bool may_open)
{
	const char *start = y->p;
	ptrdiff_t column = yaml_column(y);
	if (may_open && yaml_at_sign(y, '-'))
		return block_sequence(y);
	if (char_in(*start, "|>"))
		return yaml_block(y, indent);
	Json *value = inline_value(y, indent);
	if (!take_colon(y, start))
		return value;
	if (!may_open)
		yaml_refuse(y, y->p - 1,
		            "a key cannot stand here: put text that holds ': ' in quotes");
	return block_mapping(y, column, value);
}

static Json *block_value(Yaml *y, ptrdiff_t indent, bool after_key)
{
	const char *start = y->p;
	yaml_skip(y);
	Str anchor = value_is_over(y, indent, after_key) ? S("") : take_anchor(y);
	if (value_is_over(y, indent, after_key))
		return anchored(y, anchor, yaml_value(y, JSON_NULL, S("null"), start));
	bool may_open = y->p == y->first || (!after_key && !anchor.n);
	return anchored(y, anchor, block_content(y, indent, may_open));
}

/* ---- The document ---- */

/* To YAML 1.1, U+0085, U+2028 and U+2029 break lines, though no editor shows them so. */
static void check_characters(Yaml *y)
{
	for (Str rest = y->source.text; rest.n && !y->fault;) {
		const char *at = rest.p;
		uint32_t c;
		if (!utf8_next(&rest, &c))
			yaml_refuse(y, at, "bytes that are not UTF-8");
		else if ((c < ' ' && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0) ||
		         (c | 1) == 0x2029 || (c | 1) == 0xFFFF)
			yaml_refuse(y, at, "an invisible control character");
	}
}

static void skip_marker(Yaml *y, char mark)
{
	if (yaml_at_boundary(y) && yaml_peek(y) == mark) {
		y->p += 3;
		yaml_skip(y);
	}
}

const Fault *yaml_parse(Arena *a, Source source, Json **value)
{
	source.text = str_or(source.text, S(""));
	Yaml y = { a, source, source.text.p, source.text.p + source.text.n, source.text.p };
	check_characters(&y);
	yaml_skip(&y);
	skip_marker(&y, '-');
	*value = block_value(&y, -1, true);
	next_entry(&y, -1);
	skip_marker(&y, '.');
	if (y.p < y.end)
		yaml_refuse(&y, y.p, "only one document is read");
	return y.fault;
}
