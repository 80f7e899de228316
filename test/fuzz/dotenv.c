/* A .env file, as it is and as an editor may have encoded it. */
#include "format/dotenv.h"
#include "formats.h"

static const Fault *read_values(Arena *a, Source source, Json **values)
{
	Str warning;
	return dotenv_parse(a, source, values, &warning);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(read_values, false, data, size);
	return fuzz_reader(read_values, true, data, size);
}
