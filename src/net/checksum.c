/* As in RFC 1952, section 8, and RFC 1950, section 9. */
#include "net/checksum.h"

#define CRC_POLYNOMIAL 0xEDB88320u
#define ADLER_MODULUS 65521

static uint32_t crc_of_byte(uint32_t crc)
{
	for (int bit = 0; bit < 8; bit++) {
		if (crc & 1)
			crc = (crc >> 1) ^ CRC_POLYNOMIAL;
		else
			crc >>= 1;
	}
	return crc;
}

uint32_t checksum_crc32(uint32_t crc, Str bytes)
{
	static uint32_t table[256];
	static bool table_made;
	if (!table_made) {
		for (uint32_t i = 0; i < COUNT(table); i++)
			table[i] = crc_of_byte(i);
		table_made = true;
	}
	crc = ~crc;
	for (size_t i = 0; i < bytes.n; i++)
		crc = table[(crc ^ (uint8_t)bytes.p[i]) & 0xFF] ^ (crc >> 8);
	return ~crc;
}

/* The sums are wide enough to be reduced only once, at the end. */
uint32_t checksum_adler32(uint32_t adler, Str bytes)
{
	uint64_t low = adler & 0xFFFF;
	uint64_t high = adler >> 16;
	for (size_t i = 0; i < bytes.n; i++) {
		low += (uint8_t)bytes.p[i];
		high += low;
	}
	return (uint32_t)((high % ADLER_MODULUS) << 16 | (low % ADLER_MODULUS));
}
