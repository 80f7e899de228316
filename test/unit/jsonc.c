/* JSON with comments and trailing commas. */
#include "format/jsonc.h"
#include "check.h"

static const Fault *refusal(Arena *a, const char *text)
{
	Json *value;
	return jsonc_parse(a, (Source){ S("f"), str_c(text) }, &value);
}

TEST(jsonc_drops_comments_and_trailing_commas_but_keeps_places)
{
	Source source = {
		S("f"), S("// a\n{ /* b\n*/ \"u\": \"http://x/*\\\",]\",\n\"l\": [1, // c\n],}//")
	};
	Json *value;
	CHECK_OK(jsonc_parse(a, source, &value));
	CHECK_STR(json_dump(a, value), "{\"u\":\"http://x/*\\\",]\",\"l\":[1]}");
	CHECK_INT(source_line(source, json_place(json_get(value, "l"))), 4);
	CHECK_INT(source_line(source, json_name(json_get(value, "u")).p), 3);
}

TEST(jsonc_is_otherwise_strict)
{
	CHECK_FAULT(refusal(a, "[,]"), FAULT_CONFIG, "f:1:2: expected a value");
	CHECK_FAULT(refusal(a, "[1,,]"), FAULT_CONFIG, "expected a value");
	CHECK_FAULT(refusal(a, "[1/**/2]"), FAULT_CONFIG, "f:1:7: expected ','");
	CHECK_FAULT(refusal(a, "[1]\n/*/"), FAULT_CONFIG, "f:2:1: this comment never ends");
	CHECK_FAULT(refusal(a, "\"a\\"), FAULT_CONFIG, "f:1:");
}
