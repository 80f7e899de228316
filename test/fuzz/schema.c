/* The input is a schema, then a value. */
#include "format/schema.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str text = { (const char *)data, size };
	const Json *schema = json_take(&a, &text), *value = json_take(&a, &text);
	const Fault *f = value ? schema_check(&a, schema, value) : NULL;
	if (f && f->kind != FAULT_LIMIT && !str_starts(f->text, "$"))
		abort();
	arena_free(&a);
	return 0;
}
