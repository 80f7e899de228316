/* DNS messages (RFC 1035): a question for a name's addresses, and the reading of its answer. */
#ifndef NET_DNS_PACKET_H
#define NET_DNS_PACKET_H

#include "net/address.h"

typedef enum {
	DNS_STRAY,    /* Not the answer to this question. */
	DNS_ANSWERED, /* Perhaps with no address. */
	DNS_FAILED,
	DNS_TRUNCATED,
} DnsVerdict;

Str dns_question(Arena *a, Str name, bool v6); /* Empty if it cannot be a name. */
DnsVerdict dns_read_answer(Str question, Str answer, Addresses *found); /* Adds to `found`. */

#endif
