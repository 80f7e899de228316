/*
 * The built-in roots, which scripts/roots.c writes. They are plain bytes, so they need no
 * relocation and no page of them is touched unless they are searched. Each record is:
 *	4 bytes: roots_name_hash of its subject    1 byte: its TLS curve number, or 0 for RSA
 *	3 bytes: the RSA exponent                  2 bytes: the key's length, and then the key
 * Numbers are big-endian. A hash only picks candidates; it is the key that must verify.
 */
#ifndef NET_ROOTS_H
#define NET_ROOTS_H

#include <stddef.h>
#include <stdint.h>

#define ROOTS_HEADER 10

extern const unsigned char roots_table[];
extern const size_t roots_size;

static inline uint32_t roots_name_hash(uint32_t so_far, const unsigned char *name, size_t n)
{
	for (size_t i = 0; i < n; i++)
		so_far = (so_far ^ name[i]) * 16777619u; /* FNV-1a */
	return so_far;
}

#endif
