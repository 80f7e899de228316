/* An answer to a fixed question; and the same bytes as a name, and as an address. */
#include "fuzz.h"
#include "net/dns_packet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str input = { (const char *)data, size };
	Addresses found = { 0 };
	Address address, again;
	dns_read_answer(S("id\1\0\0\1\0\0\0\0\0\0\1x\0\0\1\0\1"), input, &found);
	dns_question(&a, input, true);
	if (address_parse(input, &address) &&
	    (!address_parse(address_text(&a, &address), &again) ||
	     !address_within(&address, &again, 8 * (size_t)again.size)))
		abort();
	arena_free(&a);
	return 0;
}
