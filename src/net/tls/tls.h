/* TLS 1.2 over any link: ECDHE and AEAD only, with full verification. */
#ifndef NET_TLS_H
#define NET_TLS_H

#include "base/clock.h"
#include "net/stream.h"

typedef struct {
	Str host, ca_file;
	int64_t date;      /* When certificates must be valid; 0 for the clock. */
	Deadline deadline; /* For a CA file that is a pipe. */
	Str *summary;      /* Optional: set to the issuer, the dates and the source of trust. */
} TlsPeer;

/*
 * Shakes hands over *link, and replaces it with the secure link, whose memory comes from `lasting`.
 * A hang-up is FAULT_NETWORK; every other failure of TLS is FAULT_TLS, in words.
 */
MUST_CHECK const Fault *tls_start(Arena *a, Arena *lasting, const TlsPeer *peer, Link **link);

#endif
