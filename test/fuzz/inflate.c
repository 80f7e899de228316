/* A compressed body. */
#include "net/inflate.h"
#include "net.h"

static void read_inflated(Arena *a, Stream *in, Buf *seen)
{
	drain(a, inflate_open(a, in, 200 * KIB), seen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return same_however_split(data, size, read_inflated);
}
