/* roots CERT.crt... > roots.c: writes the table that src/net/tls/roots.h describes. */
#include <bearssl.h>
#include <stdio.h>
#include <stdlib.h>

#include "net/tls/roots.h"

/* 1 December 2026 in BearSSL's days. Not the clock, so that two builds give the same bytes. */
#define EXPIRED_BEFORE 740316

static _Noreturn void give_up(const char *path, const char *why)
{
	(void)fprintf(stderr, "%s: %s\n", path, why);
	exit(EXIT_FAILURE);
}

static void on_name(void *hash, const void *bytes, size_t n)
{
	*(uint32_t *)hash = roots_name_hash(*(uint32_t *)hash, bytes, n);
}

static void on_der(void *decoder, const void *bytes, size_t n)
{
	if (br_x509_decoder_last_error(decoder) == BR_ERR_X509_TRUNCATED) /* So far, so good. */
		br_x509_decoder_push(decoder, bytes, n);
}

static void decode(const char *path, br_x509_decoder_context *decoder)
{
	FILE *file = fopen(path, "rb");
	if (!file)
		give_up(path, "cannot be read");
	br_pem_decoder_context pem;
	br_pem_decoder_init(&pem);
	br_pem_decoder_setdest(&pem, on_der, decoder);
	for (int c, event = 0; event <= BR_PEM_BEGIN_OBJ && (c = getc(file)) != EOF;) {
		br_pem_decoder_push(&pem, &(unsigned char){ (unsigned char)c }, 1);
		event = br_pem_decoder_event(&pem);
	}
	(void)fclose(file);
}

static void put_number(size_t number, int bytes)
{
	while (bytes--)
		printf("%zu,", number >> 8 * bytes & 0xFF);
}

static void put_root(const char *path)
{
	uint32_t name = 0;
	br_x509_decoder_context decoder;
	br_x509_decoder_init(&decoder, on_name, &name);
	decode(path, &decoder);
	const br_x509_pkey *key = br_x509_decoder_get_pkey(&decoder);
	if (!key || (key->key_type == BR_KEYTYPE_RSA && key->key.rsa.elen > 3))
		give_up(path, "is not a PEM certificate with a usual RSA or EC key");
	if (decoder.notafter_days < EXPIRED_BEFORE)
		return;
	int rsa = key->key_type == BR_KEYTYPE_RSA;
	const unsigned char *bytes = rsa ? key->key.rsa.n : key->key.ec.q;
	size_t length = rsa ? key->key.rsa.nlen : key->key.ec.qlen, exponent = 0;
	for (size_t i = 0; rsa && i < key->key.rsa.elen; i++)
		exponent = exponent << 8 | key->key.rsa.e[i];
	put_number(name, 4);
	put_number(rsa ? 0 : (size_t)key->key.ec.curve, 1);
	put_number(exponent, 3);
	put_number(length, 2);
	for (size_t i = 0; i < length; i++)
		put_number(bytes[i], 1);
	putchar('\n');
}

int main(int argc, char **argv)
{
	puts("#include \"net/tls/roots.h\"\nconst unsigned char roots_table[] = {");
	for (int i = 1; i < argc; i++)
		put_root(argv[i]);
	puts("};\nconst size_t roots_size = sizeof roots_table;");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
