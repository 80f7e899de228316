/* Hashes, for those above net/ who must match another program's. */
#ifndef NET_DIGEST_H
#define NET_DIGEST_H

#include "base/str.h"

void digest_sha256(Str bytes, unsigned char sum[32]);

#endif
