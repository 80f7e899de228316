/* JSON Schema, and the exact decimals that it compares. */
#include "format/schema.h"
#include "check.h"
#include "format/decimal.h"
#include "samples.h"

static const struct {
	const char *schema, *good, *bad, *words;
} cases[] = {
	{ "{'type':'string'}", "'a'", "7", "$: expected a string, not 7" },
	{ "{'type':'integer'}", "1.5e1", "1.55e1", "$: expected an integer, not 1.55e1" },
	{ "{'type':['null','boolean']}", "false", "0", "one of the types [\"null\",\"boolean\"]" },
	{ "{'type':'string','nullable':true}", "null", "1", "a string" },
	{ "{'enum':[1,{'a':1,'b':[2]}]}", "{'b':[2.0],'a':1}", "true", "expected one of [1," },
	{ "{'const':'a'}", "'a'", "'b'", "expected \"a\", not \"b\"" },
	{ "{'minimum':0.1}", "1e-1", "0.09999999999999999999", "at least 0.1" },
	{ "{'exclusiveMaximum':-2}", "-2.01", "-2.0", "less than -2" },
	{ "{'maxLength':2}", "'éé'", "'abc'", "at most 2 characters" },
	{ "{'minItems':1}", "'no array'", "[]", "at least 1 items" },
	{ "{'uniqueItems':true}", "[1,'1']", "[1,2,1]", "the item 1 is there twice" },
	{ "{'required':['a']}", "{'a':null}", "{'b':1}", "property \"a\" is missing" },
	{ "{'properties':{'a':{}},'additionalProperties':false}", "{'a':1}", "{'b':1}",
	  "$.b: not allowed" },
	{ "{'prefixItems':[{'const':1}],'items':{'const':2}}", "[1,2,2]", "[1,2,1]", "$[2]: " },
	{ "{'items':[{'const':1}],'additionalItems':false}", "[1]", "[1,1]", "$[1]: " },
	{ "{'anyOf':[{'type':'null'},{'type':'number','maximum':3}]}", "null", "4", "at most 3" },
	{ "{'oneOf':[{'minimum':2},{'maximum':4}]}", "5", "3", "more than one" },
	{ "{'allOf':[{'minimum':2},{'maximum':4}]}", "3", "5", "at most 4" },
	{ "{'not':{'type':'null'}}", "1", "null", "must not fit" },
	{ "{'$defs':{'a/b c':{'const':1}},'$ref':'#/$defs/a~1b%20c'}", "1", "2", "expected 1" },
	{ "{'anyOf':[{'const':1},{'type':'array','items':{'$ref':'#/anyOf/0'}}]}", "[1]", "[2]",
	  "$[0]" },
	{ "{'properties':{'id':{'type':'string'},'items':{'items':{'$ref':'#'}}}}",
	  "{'items':[{'id':'a'}]}", "{'items':[{},{},{'id':7}]}",
	  "$.items[2].id: expected a string, not 7" },
};

TEST(schema_keywords_pass_the_good_and_explain_the_bad)
{
	for (size_t i = 0; i < COUNT(cases); i++) {
		const Json *schema = parse_quoted(a, cases[i].schema);
		CHECK_OK(schema_check(a, schema, parse_quoted(a, cases[i].good)));
		CHECK_FAULT(schema_check(a, schema, parse_quoted(a, cases[i].bad)), FAULT_TASK,
		            cases[i].words);
	}
}

TEST(schema_never_refuses_over_what_it_does_not_check)
{
	static const char *const schemas[] = {
		"{'properties':{'x1':{'not':{'pattern':'^b'}}}}",
		"{'properties':{'x1':{'oneOf':[{'pattern':'^a'},{'pattern':'^b'}]}}}",
		"{'patternProperties':{'^x':{}},'additionalProperties':false}",
		"{'not':{'$ref':'other.json'}}",
		"{'type':'dict','required':true,'minProperties':'two'}",
	};
	for (size_t i = 0; i < COUNT(schemas); i++)
		CHECK_OK(schema_check(a, parse_quoted(a, schemas[i]),
		                      parse_quoted(a, "{'x1':'a'}")));
}

TEST(schema_stops_at_circles_and_follows_multiplying_references_once)
{
	CHECK_FAULT(schema_check(a, parse_quoted(a, "{'$ref':'#'}"), parse_quoted(a, "1")),
	            FAULT_LIMIT, "itself");
	Buf text = { .a = a };
	buf_add_c(&text, "{'$ref':'#/0','60':{}");
	for (int i = 0; i < 60; i++)
		buf_fmt(&text, ",'%d':{'allOf':[{'$ref':'#/%d'},{'$ref':'#/%d'}]}", i, i + 1,
		        i + 1);
	buf_byte(&text, '}');
	const Json *schema = parse_quoted(a, str_z(a, buf_str(&text)));
	CHECK_OK(schema_check(a, schema, parse_quoted(a, "1")));
}

TEST(decimals_compare_exactly)
{
	static const char *const rising[] = { "-1e400", "-10",  "-9.5",
		                              "-1E-7",  "0",    "0.001",
		                              "0.01",   "1",    "1.0000000000000000001",
		                              "99",     "1e+2", "1e99999999999999999999" };
	for (size_t i = 0; i < COUNT(rising); i++)
		for (size_t j = 0; j < COUNT(rising); j++)
			CHECK_INT(decimal_compare(str_c(rising[i]), str_c(rising[j])),
			          (i > j) - (i < j));
	CHECK_INT(decimal_compare(S("-0.0"), S("0e5")), 0);
	CHECK_INT(decimal_compare(S("120.50"), S("0.1205e3")), 0);
}
