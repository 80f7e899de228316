/* JSON, read strictly and loosely. */
#include "formats.h"

/* Goes through the layout too, which must change nothing but white space and escapes. */
static const Fault *read_laid_out(Arena *a, Source source, Json **value)
{
	Json *first;
	TRY(json_parse(a, source, &first));
	if (json_parse(a, (Source){ S("pretty"), json_pretty(a, first) }, value) ||
	    !str_eq(json_dump(a, first), json_dump(a, *value)))
		abort();
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(read_laid_out, false, data, size);
	return fuzz_reader(json_parse_loose, false, data, size);
}
