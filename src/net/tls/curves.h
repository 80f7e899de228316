/* The elliptic curves that we speak: X25519, P-256, P-384 and P-521. */
#ifndef NET_CURVES_H
#define NET_CURVES_H

#include <bearssl.h>

const br_ec_impl *curves_all(void);

#endif
