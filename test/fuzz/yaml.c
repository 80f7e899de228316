/* A YAML file, as it is and as an editor may have encoded it. */
#include "format/yaml.h"
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(yaml_parse, false, data, size);
	return fuzz_reader(yaml_parse, true, data, size);
}
