/* Values too long to be tokenized at once or searched member by member, and deep unions. */
#include "check.h"
#include "format/jsonc.h"
#include "format/schema.h"
#include "format/yaml.h"
#include "samples.h"
#include "json/members.h"

/* `count` pieces with commas between; in each, # is its number. Single quotes become double. */
static const char *listed(Arena *a, const char *before, const char *piece, int count,
                          const char *after)
{
	Buf out = buf_new(a);
	buf_add_c(&out, before);
	for (int i = 0; i < count; i++) {
		if (i)
			buf_byte(&out, ',');
		for (const char *p = piece; *p; p++) {
			if (*p == '#')
				buf_fmt(&out, "%d", i);
			else
				buf_byte(&out, *p);
		}
	}
	buf_add_c(&out, after);
	return quoted(a, str_z(a, buf_str(&out)));
}

static Source source_of(const char *text)
{
	return (Source){ S("test"), str_c(text) };
}

TEST(json_of_any_length_is_written_back_as_it_was_read)
{
	for (int count = 0; count < 300; count++) {
		const char *list = listed(a, "[", "#", count, "]");
		CHECK_STR(json_dump(a, parse_quoted(a, list)), list);
		const char *object = listed(a, "{", "'\\n#':[[],{},'',null,'\\t']", count, "}");
		CHECK_STR(json_dump(a, parse_quoted(a, object)), object);
	}
}

TEST(json_errors_are_the_same_in_long_containers)
{
	static const struct {
		bool in_object;
		const char *end, *error;
	} cases[] = {
		{ false, ",]", "expected a value" },
		{ false, " 1]", "expected ',' or ']'" },
		{ false, "}", "expected ',' or ']'" },
		{ false, "", "ends too early" },
		{ true, ",}", "expected a name in double quotes" },
		{ true, ",1:1}", "expected a name in double quotes" },
		{ true, ",'a' 1}", "expected ':'" },
		{ true, ",'a':}", "expected a value" },
		{ true, ",'\\q':1}", "a bad escape" },
		{ true, "]", "expected ',' or '}'" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		for (int count = 1; count <= 1000; count *= 1000) {
			const char *text = listed(a, "[", "#", count, cases[i].end);
			if (cases[i].in_object)
				text = listed(a, "{", "'#':0", count, cases[i].end);
			Json *value;
			CHECK_FAULT(json_parse(a, source_of(text), &value), FAULT_CONFIG,
			            cases[i].error);
		}
	}
}

TEST(items_of_lists_know_their_places_in_every_format)
{
	const char *text = quoted(a, "[7, 'a', null, [ ], [ [1]], { 'k': true}, '\\n']");
	static const int offsets[] = { 1, 4, 9, 15, 20, 28, 42 };
	const Fault *(*readers[])(Arena *, Source, Json **) = { json_parse, jsonc_parse,
		                                                yaml_parse };
	for (size_t i = 0; i < COUNT(readers); i++) {
		Json *list;
		CHECK_OK(readers[i](a, source_of(text), &list));
		CHECK_INT(list->count, COUNT(offsets));
		const int *offset = offsets;
		JSON_EACH (item, list) {
			CHECK_INT(json_place(item) - text, *offset);
			CHECK_INT(json_place(json_alias(a, item)) - text, *offset);
			offset++;
		}
	}
}

TEST(yaml_members_keep_their_names_and_places_however_far_apart)
{
	for (int gap = 1; gap < 300; gap++) {
		for (int length = 1; length < 40; length++) {
			Str name = str_fmt(a, "k%0*d", length, 0);
			Str text = str_fmt(a, "[{%s:%*s.5,'': [{b}]}]", name.p, gap, "");
			Json *list;
			CHECK_OK(yaml_parse(a, source_of(text.p), &list));
			const Json *member = json_first(json_first(list));
			CHECK(json_name(member).p == text.p + 2);
			CHECK(json_place(member) == text.p + 3 + name.n + gap);
			CHECK_STR(json_name(json_alias(a, member)), name.p);
			Str expected = str_fmt(a, "[{'%s':0.5,'':[{'b':null}]}]", name.p);
			CHECK_STR(json_dump(a, list), quoted(a, expected.p));
		}
	}
}

TEST(the_densest_yaml_is_read_into_short_values)
{
	Json *list;
	CHECK_OK(yaml_parse(a, source_of("[.5,1.,{a,b},c:,d:[e:]]"), &list));
	CHECK_STR(json_dump(a, list),
	          quoted(a, "[0.5,1.0,{'a':null,'b':null},{'c':null},{'d':[{'e':null}]}]"));
	JSON_EACH (item, list) {
		CHECK(item->is_short);
		JSON_EACH (member, item)
			CHECK(member->is_short);
	}
}

TEST(a_long_yaml_mapping_keeps_first_places_and_last_values)
{
	const char *merged = listed(a, "{k7: own, <<: {", "k#: #", 500, ", k400: last}}");
	Json *object;
	CHECK_OK(yaml_parse(a, source_of(merged), &object));
	CHECK_INT(object->count, 500);
	CHECK_STR(json_name(json_first(object)), "k0");
	CHECK_STR(json_name(json_last(object)), "k499");
	CHECK_STR(json_text(object, "k7"), "own");
	CHECK_STR(json_text(object, "k400"), "last");
}

TEST(merging_objects_leaves_both_as_they_were)
{
	const char *long_text = listed(a, "{", "'k#':#", 100, "}");
	const Json *base = parse_quoted(a, "{'k5':'old','mine':1}");
	const Json *overriding = parse_quoted(a, long_text);
	const Json *merged = json_merge(a, base, overriding);
	CHECK_STR(json_dump(a, merged), listed(a, "{'mine':1,", "'k#':#", 100, "}"));
	CHECK_INT(merged->count, 101);
	CHECK_STR(json_dump(a, base), quoted(a, "{'k5':'old','mine':1}"));
	CHECK_STR(json_dump(a, overriding), long_text);
	CHECK_STR(json_dump(a, json_merge(a, NULL, NULL)), "{}");
}

static const Fault *validate(Arena *a, const char *schema, const char *value)
{
	return schema_check(a, parse_quoted(a, schema), parse_quoted(a, value));
}

TEST(schema_finds_members_and_choices_among_thousands)
{
	const char *properties = listed(a, "{'properties':{", "'k#':{'const':#}", 2000, "}}");
	const char *required = listed(a, "{'required':[", "'k#'", 2000, "]}");
	const char *all = listed(a, "{", "'k#':#", 2000, "}");
	CHECK_OK(validate(a, properties, all));
	CHECK_OK(validate(a, required, all));
	CHECK_FAULT(validate(a, properties, "{'k1999':0}"), FAULT_TASK, "$.k1999: expected 1999");
	CHECK_FAULT(validate(a, required, listed(a, "{", "'k#':#", 1999, "}")), FAULT_TASK,
	            "\"k1999\" is missing");

	const char *choices = listed(a, "{'items':{'enum':[", "#,{'a':#,'b':'#'}", 2000, "]}}");
	CHECK_OK(validate(a, choices, "[-0.0,1.999e3,{'b':'7','a':7.0}]"));
	CHECK_FAULT(validate(a, choices, "[1,{'b':'7','a':8}]"), FAULT_TASK, "$[1]: expected one");
	CHECK_OK(validate(a, listed(a, "{'items':{'oneOf':[", "{'const':#}", 1500, "]}}"),
	                  listed(a, "[", "#", 200, "]")));
}

TEST(schema_takes_equal_values_for_repeats_however_they_are_written)
{
	const char *unique = "{'uniqueItems':true}";
	CHECK_OK(validate(a, unique, listed(a, "[", "#,'#',[#],{'a':#}", 500, ",false,null]")));
	CHECK_OK(validate(a, unique, "[[1,2],[2,1],{'a':1,'b':2},{'a':2,'b':1}]"));
	CHECK_FAULT(validate(a, unique, "[10,1e1]"), FAULT_TASK, "1e1 is there twice");
	CHECK_FAULT(validate(a, unique, "[{'a':1,'b':2},{'b':2,'a':1}]"), FAULT_TASK, "twice");
}

/* As pydantic writes a recursive union, with the member that tells the choices apart last. */
TEST(schema_checks_a_union_that_nests_as_deep_as_json_may)
{
	Buf choices = buf_new(a);
	for (int op = 0; op < 4; op++)
		buf_join(&choices, ",",
		         str_fmt(a,
		                 "{'type':'object','properties':{'op':{'const':%d},"
		                 "'arg':{'anyOf':[{'$ref':'#/$defs/E'},{'type':'null'}]}}}",
		                 op));
	const char *schema =
		str_z(a, str_fmt(a, "{'$ref':'#/$defs/E','$defs':{'E':{'oneOf':[%.*s]}}}",
	                         FMT(buf_str(&choices))));
	Str good = S("null");
	Str bad = S("7.5");
	for (int depth = 0; depth < JSON_MAX_DEPTH; depth++) {
		good = str_fmt(a, "{'arg':%.*s,'op':3}", FMT(good));
		bad = str_fmt(a, "{'arg':%.*s,'op':3}", FMT(bad));
	}
	CHECK_OK(validate(a, schema, str_z(a, good)));
	CHECK_FAULT(validate(a, schema, str_z(a, bad)), FAULT_TASK, ".arg.arg: ");
}

TEST(a_part_of_a_schema_may_refer_to_the_whole)
{
	const Json *root =
		parse_quoted(a, "{'properties':{'n':{'type':'number'},'parent':{'$ref':'#'},"
	                        "'m':{'$ref':'#/properties/n'}}}");
	const Json *properties = json_get(root, "properties");
	const Json *given = parse_quoted(a, "{'parent':{'n':1,'parent':{}},'m':'text'}");
	Schema s = { .root = root };
	CHECK(schema_fits(&s, json_get(properties, "parent"), json_get(given, "parent")));
	CHECK(!schema_fits(&s, json_get(properties, "m"), json_get(given, "m")));
	CHECK_FAULT(schema_check_member(a, &s, json_get(properties, "m"), json_get(given, "m")),
	            FAULT_TASK, "$.m: expected a number");
	schema_free(&s);
}
