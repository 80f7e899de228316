/* The checksums of gzip and zlib. Each takes the sum so far, and gives it with more bytes. */
#ifndef NET_CHECKSUM_H
#define NET_CHECKSUM_H

#include "base/str.h"

#define CHECKSUM_CRC32_START 0
#define CHECKSUM_ADLER32_START 1

uint32_t checksum_crc32(uint32_t crc, Str bytes);
uint32_t checksum_adler32(uint32_t adler, Str bytes); /* At most 1 MiB at a time. */

#endif
