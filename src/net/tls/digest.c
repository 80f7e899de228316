/* BearSSL's hashes, behind a header that does not show BearSSL. */
#include "net/tls/digest.h"

#include <bearssl.h>

void digest_sha256(Str bytes, unsigned char sum[32])
{
	br_sha256_context context;
	br_sha256_init(&context);
	br_sha256_update(&context, bytes.p, bytes.n);
	br_sha256_out(&context, sum);
}
