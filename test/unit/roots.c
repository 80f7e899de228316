/* The generated table of built-in roots. */
#include "net/tls/roots.h"

#include "check.h"

TEST(the_built_in_roots_are_whole_and_hold_isrg_root_x1)
{
	Str rest = { (const char *)roots_table, roots_size };
	size_t count = 0, isrg = 0;
	for (; rest.n > ROOTS_HEADER; count++) {
		const unsigned char *header =
			(const unsigned char *)str_take(&rest, ROOTS_HEADER).p;
		size_t length = (size_t)(header[8] << 8 | header[9]);
		Str key = str_take(&rest, length);
		CHECK(key.n == length && length >= (header[4] ? 65 : 256));
		isrg += str_starts(key, "\xad\xe8\x24\x73\xf4\x14\x37\xf3");
	}
	CHECK(!rest.n && count > 50 && isrg == 1);
}
