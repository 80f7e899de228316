/* gzip, zlib and bare deflate data (RFC 1950 to 1952), inflated as it arrives. */
#ifndef NET_INFLATE_H
#define NET_INFLATE_H

#include "net/stream.h"

/*
 * The wrapping is told from the first bytes. Each block is given as soon as it is whole, so a
 * compressed event stream stays live. Damage is FAULT_ROUTE, an early end FAULT_NETWORK, and
 * output past `limit` FAULT_LIMIT.
 */
Stream *inflate_open(Arena *a, Stream *in, size_t limit);

#endif
