/* Reading JSON: where errors are placed, above all in text that jsmn accepts or gives up on. */
#include <string.h>

#include "check.h"
#include "json.h"
#include "samples.h"
#include "json/characters.h"

static const Fault *parse(Arena *a, Str text)
{
	Json *value;
	return json_parse(a, (Source){ S("f"), text }, &value);
}

TEST(json_reports_the_first_error)
{
	static const struct {
		const char *text, *error;
	} cases[] = {
		/* jsmn accepts these. */
		{ "[1 2]", "f:1:4: expected ',' or ']'" },
		{ "[1,]", "f:1:4: expected a value" },
		{ "[[]:1]", "f:1:4: expected ',' or ']'" },
		{ "[truer]", "f:1:6: expected ',' or ']'" },
		{ "[1.]", "f:1:4: expected a digit" },
		{ "[NaN]", "f:1:2: expected a value" },
		{ "{a:1}", "f:1:2: expected a name in double quotes" },
		{ "{\"a\"}", "f:1:5: expected ':'" },
		{ "{\"a\":1,}", "f:1:8: expected a name in double quotes" },
		{ "[\"\t\"]", "f:1:3: a control character inside a string" },
		{ "[\"\xFF\"]", "f:1:3: bytes that are not UTF-8" },
		/* jsmn gives up on these. */
		{ "[\"a\\x\"]", "f:1:4: a bad escape" },
		{ "[1 2, \"\\x\"]", "f:1:4: expected ',' or ']'" },
		{ "[true\xFF]", "f:1:6: expected ',' or ']'" },
		{ "{\"a\":1]", "f:1:7: expected ',' or '}'" },
		{ "{\"a", "f:1:4: the JSON ends too early" },
		{ "[1,", "f:1:4: the JSON ends too early" },
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_FAULT(parse(a, str_c(cases[i].text)), FAULT_CONFIG, cases[i].error);
	CHECK_FAULT(parse(a, repeated(a, "[", 1000)), FAULT_LIMIT, "f:1:130: nesting is over");
}

TEST(json_take_reads_no_further_than_its_value)
{
	static const char *const units[] = { "null", "0", "{}", "\"\\\\\"" };
	for (size_t i = 0; i < COUNT(units); i++) {
		Str text = repeated(a, units[i], 50000);
		size_t count = 0;
		while (json_take(a, &text))
			count++;
		CHECK_INT(count, 50000);
	}
}

TEST(a_plain_run_ends_at_the_first_byte_that_is_not)
{
	for (size_t size = 1; size <= 50; size++) {
		char *text = arena_bytes(a, size), *copy = arena_bytes(a, size);
		for (size_t at = 0; at < size; at++) {
			for (int c = 0; c < 256; c++) {
				memset(text, 'x', size);
				text[at] = (char)c;
				bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
				memset(copy, 0, size);
				size_t run = json_copy_plain_run((Str){ text, size }, copy);
				CHECK_INT(run, is_plain ? size : at);
				CHECK(!memcmp(copy, text, run));
			}
		}
	}
}
