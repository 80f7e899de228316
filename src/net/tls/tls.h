/* TLS over any link: ECDHE and AEAD only, with full verification. */
#ifndef NET_TLS_H
#define NET_TLS_H

#include "base/clock.h"
#include "net/stream.h"
#include "net/tls/identity.h"

typedef struct {
	Str host, ca_file;
	int64_t date;             /* When certificates must be valid; 0 for the clock. */
	Deadline deadline;        /* For a CA file that is a pipe. */
	const Identity *identity; /* Optional: shown if the server asks for a certificate. */
	bool fell_back;           /* TLS 1.3 was tried first, and seemed not to be spoken. */
	Str *summary; /* Optional: set to the issuer, the dates and the source of trust. */
} TlsPeer;

typedef enum { CLIENT_NOT_ASKED, CLIENT_SHOWED_NONE, CLIENT_SHOWED_CERTIFICATE } ClientProof;

typedef struct Tls {
	Link link;
	ClientProof proof;
	bool version_refused; /* The server turned down the first hello of TLS 1.3. */
	/* Wipes the secrets. It may first write a farewell, within the lower link's deadline. */
	void (*end)(struct Tls *self);
} Tls;

/*
 * Each shakes hands over `under`. Whatever the outcome it sets *tls, which lives in `lasting` and
 * must be ended. A hang-up is FAULT_NETWORK; every other failure of TLS is FAULT_TLS, in words.
 * Version 1.2 is BearSSL's own engine, and 1.3 is ours.
 */
MUST_CHECK const Fault *tls12_start(Arena *a, Arena *lasting, const TlsPeer *peer, Link *under,
                                    Tls **tls);
MUST_CHECK const Fault *tls13_start(Arena *a, Arena *lasting, const TlsPeer *peer, Link *under,
                                    Tls **tls);

#endif
