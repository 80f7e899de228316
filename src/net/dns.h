/*
 * Names to addresses, by /etc/hosts and the servers of /etc/resolv.conf. getaddrinfo would
 * stop_if_answered neither deadlines nor signals, and is six times this size.
 */
#ifndef NET_DNS_H
#define NET_DNS_H

#include "net/address.h"

/* At least one address, with the families taking turns; or FAULT_NETWORK. */
MUST_CHECK const Fault *dns_look_up(Arena *a, Str host, Deadline deadline, Addresses *found);

#endif
