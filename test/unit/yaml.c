/*
 * test/e2e/test_yaml.py compares with PyYAML; here are the messages, the limits and what differs.
 */
#include "format/yaml.h"
#include "check.h"

static const Fault *parse(Arena *a, Str text, Json **value)
{
	return yaml_parse(a, (Source){ S("f"), text }, value);
}

TEST(yaml_reads_each_style)
{
	static const char *const cases[][2] = {
		{ "", "null" },
		{ "a: >\n  x\n  y\n\n  z\n    deep\n  w\n\nb: >\n  end",
		  "{\"a\":\"x y\\nz\\n  deep\\nw\\n\",\"b\":\"end\"}" },
		{ "- |+\n x\n\n- |-2\n   y\n", "[\"x\\n\\n\",\" y\"]" },
		{ "---\na: one\n  two # c\nb:\n- 'it''s'\n- \"\\ud83d\\ude00\\\n  !\"\n...\n",
		  "{\"a\":\"one two\",\"b\":[\"it's\",\"😀!\"]}" },
		{ "[no, ~, 010, 1:30, .5, 1e3, 2024-01-02, {a}]",
		  "[false,null,8,90,0.5,\"1e3\",\"2024-01-02\",{\"a\":null}]" },
		{ "a: 1\nb: 2\na: 3", "{\"a\":3,\"b\":2}" },
		{ "- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {c: 3, <<: [*x, *y]}\n- *x",
		  "[{\"a\":1,\"b\":1},{\"b\":2,\"c\":2},{\"b\":1,\"c\":3,\"a\":1},{\"a\":1,\"b\":1}]" },
		{ "a:\tx\ty\t\n\t\nb: 1", "{\"a\":\"x\\ty\",\"b\":1}" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Json *value;
		CHECK_OK(parse(a, str_c(cases[i][0]), &value));
		CHECK_STR(json_dump(a, value), cases[i][1]);
	}
}

TEST(yaml_refuses_with_line_and_caret)
{
	static const char *const cases[][2] = {
		{ "a:\n  goal: Do this: now",
		  "f:2:16: a key cannot stand here: put text that holds ': ' in quotes\n    goal: Do this: now\n                 ^" },
		{ "a:\n\tb: 1", "f:2:1: a tab in the indentation" },
		{ "a:\n    b: 1\n  c: 2", "f:3:3: this line's indentation" },
		{ "a: {topic} expert", "f:1:12: more text after the value" },
		{ "a: 'x", "f:1:4: this quote is never closed" },
		{ "a: [x,\n", "f:1:4: this bracket is never closed" },
		{ "a: \"C:\\dir\"", "f:1:7: a bad escape" },
		{ "a: !!str 1", "f:1:4: tags are not read" },
		{ "? a\n: b", "f:1:1: keys marked" },
		{ "a: .inf", "out of range" },
		{ "a: 0xFFFFFFFFFFFFFFFFF", "out of range" },
		{ "a: 1\n---\nb: 2", "f:2:1: only one document" },
		{ "a: &x [*x]", "f:1:8: no anchor" },
		{ "a: x\xe2\x80\xa8y", "f:1:5: an invisible" },
		{ "a:\n\xc2\xa0 b: 1", "f:2:1: a no-break space in the indentation" },
		{ "a: 1\nb:\xc2\xa0x", "a no-break space follows" },
		{ "<<: 1", "only mappings can be merged" },
	};
	Json *value;
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_FAULT(parse(a, str_c(cases[i][0]), &value), FAULT_CONFIG, cases[i][1]);
}

TEST(yaml_bounds_nesting_and_aliases)
{
	Buf brackets = { .a = a }, dashes = { .a = a }, doubling = { .a = a }, chain = { .a = a };
	Json *value;
	buf_add_c(&doubling, "- &a0 x\n");
	buf_add_c(&chain, "- &a0 x\n");
	for (int i = 0; i < 200; i++) {
		buf_byte(&brackets, '[');
		buf_add_c(&dashes, "- ");
		buf_fmt(&doubling, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
		buf_fmt(&chain, "- &a%d [*a%d]\n", i + 1, i);
	}
	CHECK_FAULT(parse(a, buf_str(&brackets), &value), FAULT_LIMIT, "128 levels");
	CHECK_FAULT(parse(a, buf_str(&dashes), &value), FAULT_LIMIT, "128 levels");
	CHECK_FAULT(parse(a, buf_str(&chain), &value), FAULT_LIMIT, "128 levels");
	CHECK_FAULT(parse(a, buf_str(&doubling), &value), FAULT_LIMIT, "16 MiB");
}
