/* Whatever is taken from a reply must be strict JSON that is valid under the schema. */
#include "agent/answer_json.h"
#include "base/utf8.h"
#include "format/schema.h"
#include "fuzz.h"

#define SCHEMA "{\"type\":[\"object\",\"array\"],\"properties\":{\"n\":{\"type\":\"integer\"}}}"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	const Json *schema = json_try(&a, S(SCHEMA));
	Str reply = utf8_clean(&a, (Str){ (const char *)data, size });
	Source taken = { .path = S("taken") };
	Json *value;
	if (!answer_json(&a, reply, schema, size % 2, &taken.text) &&
	    (json_parse(&a, taken, &value) || schema_check(&a, schema, value)))
		abort();
	arena_free(&a);
	return 0;
}
