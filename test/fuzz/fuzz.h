/* What every target has: libFuzzer's entry, and a check whose failure is a finding. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void insist(bool condition)
{
	if (!condition)
		abort();
}

#endif
