/* BearSSL's portable mixture: code of their own for P-256 and X25519, general code for the rest. */
#include "net/tls/curves.h"

const br_ec_impl *curves_all(void)
{
	return &br_ec_all_m31;
}
