/*
 * Names to addresses, by /etc/hosts and the servers of /etc/resolv.conf. getaddrinfo would
 * obey neither a deadline nor a cancellation, and would hold up every other job.
 */
#ifndef NET_DNS_H
#define NET_DNS_H

#include "net/address.h"

/*
 * At least one address, with the families taking turns. Faults are FAULT_NETWORK, FAULT_SHORTAGE
 * and those of wait.h.
 */
MUST_CHECK const Fault *dns_look_up(Arena *a, Str host, Deadline deadline, Addresses *found);

#endif
