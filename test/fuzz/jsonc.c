/* A JSONC file, as it is and as an editor may have encoded it. */
#include "format/jsonc.h"
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(jsonc_parse, false, data, size);
	return fuzz_reader(jsonc_parse, true, data, size);
}
