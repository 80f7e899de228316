/* Whom to trust: the given CA file, one that the environment names, the system's, or our own. */
#ifndef NET_TRUST_H
#define NET_TRUST_H

#include "base/clock.h"
#include "base/fault.h"
#include "net/tls/certificate.h"

#define TRUST_MAX_FILE (16 * MIB)

typedef LIST(Certificate) Certificates;

/*
 * Finds the trusted certificates that the chain mentions, and says where it looked. A built-in
 * root has only a subject and a key. A file that was asked for by name, and cannot be read or
 * holds no certificate, is FAULT_CONFIG. With no descriptor to read one, it is FAULT_SHORTAGE.
 */
MUST_CHECK const Fault *trust_find(Arena *a, Str ca_file, Deadline deadline,
                                   const Certificates *chain, Certificates *anchors, Str *source);

void trust_find_built_in(Arena *a, Str name, Certificates *anchors);

#endif
