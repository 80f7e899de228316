/*
 * BearSSL's general code, with its faster one for P-256. Its own such mixture adds X25519, which
 * is 4 KiB for a millisecond: servers that have it offer P-256 beside it.
 */
#include "net/tls/curves.h"

static const br_ec_impl *best(int curve)
{
	return curve == BR_EC_secp256r1 ? &br_ec_p256_m31 : &br_ec_prime_i31;
}

static uint32_t multiply(unsigned char *point, size_t size, const unsigned char *x, size_t x_size,
                         int curve)
{
	return best(curve)->mul(point, size, x, x_size, curve);
}

static size_t multiply_generator(unsigned char *point, const unsigned char *x, size_t x_size,
                                 int curve)
{
	return best(curve)->mulgen(point, x, x_size, curve);
}

static uint32_t multiply_and_add(unsigned char *p, const unsigned char *q, size_t size,
                                 const unsigned char *x, size_t x_size, const unsigned char *y,
                                 size_t y_size, int curve)
{
	return best(curve)->muladd(p, q, size, x, x_size, y, y_size, curve);
}

const br_ec_impl *curves_all(void)
{
	static br_ec_impl all;
	all = br_ec_prime_i31;
	all.mul = multiply;
	all.mulgen = multiply_generator;
	all.muladd = multiply_and_add;
	return &all;
}
