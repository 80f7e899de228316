/* TLS 1.2. BearSSL's engine does no I/O: this moves records between it and the link below. */
#include <string.h>

#include "base/random.h"
#include "net/tls/alert.h"
#include "net/tls/ciphers.h"
#include "net/tls/client_auth12.h"
#include "net/tls/curves.h"
#include "net/tls/verify.h"

/* How a server that has TLS 1.3 ends its random when it speaks 1.2 (RFC 8446, section 4.1.3). */
#define DOWNGRADE_MARK "DOWNGRD\x01"

/* Stands in for BearSSL's validator, to see the chain whole before judging it. */
typedef struct {
	const br_x509_class *vtable;
	Arena *a;
	Verification verification;
	Buf der; /* The certificate that is arriving. */
	size_t total;
	Str random_after_fallback; /* The server's, if TLS 1.3 was tried first. */
	const Fault *fault;
	br_x509_minimal_context minimal;
} ChainCollector;

typedef struct {
	Tls tls;
	Link *under;
	br_ssl_client_context client;
	br_ec_impl curves;
	ChainCollector collector;
	ClientAuth12 auth;
} Tls12;

/* --- The chain */

static void start_chain(const br_x509_class **self, const char *name)
{
	(void)self;
	(void)name;
}

static void start_certificate(const br_x509_class **self, uint32_t length)
{
	ChainCollector *collector = (ChainCollector *)self;
	collector->der = buf_new(collector->a);
	collector->total += length;
	if (collector->total > CERTIFICATE_MAX ||
	    collector->verification.chain.n == VERIFY_MAX_CHAIN)
		collector->fault = fault(collector->a, FAULT_TLS, CHAIN_TOO_LONG);
}

static void append(const br_x509_class **self, const unsigned char *bytes, size_t n)
{
	ChainCollector *collector = (ChainCollector *)self;
	if (!collector->fault)
		buf_add(&collector->der, (Str){ (const char *)bytes, n });
}

static void end_certificate(const br_x509_class **self)
{
	ChainCollector *collector = (ChainCollector *)self;
	Certificate c;
	if (collector->fault)
		return;
	if (certificate_parse(buf_str(&collector->der), &c))
		PUSH(collector->a, &collector->verification.chain, c);
	else if (!collector->verification.chain.n) /* Any but the server's own may be a stray. */
		collector->fault = fault(collector->a, FAULT_TLS, NO_CERTIFICATE);
}

static unsigned end_chain(const br_x509_class **self)
{
	ChainCollector *collector = (ChainCollector *)self;
	if (str_ends(collector->random_after_fallback, DOWNGRADE_MARK))
		collector->fault = fault(collector->a, FAULT_NETWORK,
		                         "the server has TLS 1.3, yet that handshake failed, so "
		                         "something on the way may be forcing 1.2; --tls 1.3 shows "
		                         "the failure, and --tls 1.2 accepts the older version");
	if (!collector->fault && !collector->verification.chain.n)
		collector->fault = fault(collector->a, FAULT_TLS, NO_CERTIFICATE);
	if (!collector->fault)
		collector->fault =
			verify_chain(collector->a, &collector->verification, &collector->minimal);
	if (collector->fault)
		return BR_ERR_X509_NOT_TRUSTED;
	return BR_ERR_OK;
}

static const br_x509_pkey *get_key(const br_x509_class *const *self, unsigned *usages)
{
	const br_x509_minimal_context *minimal = &((const ChainCollector *)self)->minimal;
	return minimal->vtable->get_pkey(&minimal->vtable, usages);
}

static const br_x509_class collector_class = {
	.context_size = sizeof(ChainCollector),
	.start_chain = start_chain,
	.start_cert = start_certificate,
	.append = append,
	.end_cert = end_certificate,
	.end_chain = end_chain,
	.get_pkey = get_key,
};

/* --- Failures */

static const char *explain(int error, ClientProof proof)
{
	if (error >= BR_ERR_RECV_FATAL_ALERT && error < BR_ERR_SEND_FATAL_ALERT)
		return alert_explain_12(error - BR_ERR_RECV_FATAL_ALERT, proof);
	switch (error) {
	case BR_ERR_UNSUPPORTED_VERSION:
	case BR_ERR_BAD_VERSION:
	case BR_ERR_UNKNOWN_TYPE:
		return "the server does not speak TLS 1.2 (check the port, and https:// against "
		       "http://)";
	case BR_ERR_BAD_MAC:
		return DATA_ALTERED;
	case BR_ERR_BAD_SIGNATURE:
	case BR_ERR_WRONG_KEY_USAGE:
		return KEY_NOT_PROVED;
	case BR_ERR_INVALID_ALGORITHM:
		return "the server sent a key share that is not valid, or chose what was not offered";
	default:
		return "the server broke the protocol";
	}
}

static const Fault *failure(Arena *a, const Tls12 *t)
{
	int error = br_ssl_engine_last_error(&t->client.eng);
	if (t->collector.fault)
		return fault_keep(a, t->collector.fault);
	if (t->auth.failure)
		return fault(a, FAULT_TLS, "%s", t->auth.failure);
	if (!error)
		return alert_missing(a, t->tls.proof);
	return fault(a, FAULT_TLS, "%s (BearSSL error %d)", explain(error, t->tls.proof), error);
}

/* --- Records */

static bool engine_is(const Tls12 *t, unsigned any_of_states)
{
	return (br_ssl_engine_current_state(&t->client.eng) & any_of_states) != 0;
}

/* Sends all that the engine has ready. *done is as for Link's write. */
static const Fault *send_records(Arena *a, Tls12 *t, bool stop_if_answered, bool *done)
{
	*done = true;
	while (*done) {
		size_t n;
		const uint8_t *record = br_ssl_engine_sendrec_buf(&t->client.eng, &n);
		if (!record)
			break;
		Str parts[] = { { (const char *)record, n }, S("") };
		TRY(t->under->write(a, t->under, parts, stop_if_answered, done));
		size_t sent = n - parts[0].n;
		if (sent)
			br_ssl_engine_sendrec_ack(&t->client.eng, sent);
	}
	return NULL;
}

/* Runs the engine until it reaches `goal`, or fails, or the link under it ends. */
static const Fault *run_until(Arena *a, Tls12 *t, unsigned goal)
{
	br_ssl_engine_context *engine = &t->client.eng;
	while (!engine_is(t, goal | BR_SSL_CLOSED)) {
		bool sent;
		TRY(send_records(a, t, true, &sent));
		if (engine_is(t, goal))
			break;
		size_t room;
		uint8_t *to = br_ssl_engine_recvrec_buf(engine, &room);
		if (!to)
			break;
		Str piece;
		TRY(stream_take(a, &t->under->in, room, &piece));
		if (!piece.n)
			break;
		memcpy(to, piece.p, piece.n);
		br_ssl_engine_recvrec_ack(engine, piece.n);
	}
	return NULL;
}

/* Many servers end without close_notify, so it is HTTP's framing that detects a cut. */
static const Fault *receive(Arena *a, Stream *self)
{
	Tls12 *t = (Tls12 *)self;
	size_t n;
	TRY(run_until(a, t, BR_SSL_RECVAPP));
	if (br_ssl_engine_last_error(&t->client.eng))
		return failure(a, t);
	const uint8_t *plain = br_ssl_engine_recvapp_buf(&t->client.eng, &n);
	if (plain) { /* It stays where it is until the engine is fed again. */
		self->unread = (Str){ (const char *)plain, n };
		br_ssl_engine_recvapp_ack(&t->client.eng, n);
	}
	return NULL;
}

static const Fault *transmit(Arena *a, Link *self, Str parts[2], bool stop_if_answered, bool *done)
{
	Tls12 *t = (Tls12 *)self;
	for (;;) {
		Str *part = &parts[0];
		if (!part->n)
			part = &parts[1];
		if (!part->n)
			br_ssl_engine_flush(&t->client.eng, 0);
		TRY(send_records(a, t, stop_if_answered, done));
		size_t room;
		uint8_t *to = br_ssl_engine_sendapp_buf(&t->client.eng, &room);
		if (!to) /* The engine has closed. */
			*done = false;
		if (!*done || !part->n)
			return NULL;
		Str piece = str_take(part, room);
		memcpy(to, piece.p, piece.n);
		br_ssl_engine_sendapp_ack(&t->client.eng, piece.n);
	}
}

/* --- The handshake */

static void offer_suites(br_ssl_engine_context *engine, bool aes_first)
{
	static const uint16_t chacha20[] = {
		BR_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
		BR_TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	};
	static const uint16_t aes[] = {
		BR_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
		BR_TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
		BR_TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
		BR_TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	};
	uint16_t suites[COUNT(chacha20) + COUNT(aes)];
	if (aes_first) {
		memcpy(suites, aes, sizeof aes);
		memcpy(suites + COUNT(aes), chacha20, sizeof chacha20);
	} else {
		memcpy(suites, chacha20, sizeof chacha20);
		memcpy(suites + COUNT(chacha20), aes, sizeof aes);
	}
	br_ssl_engine_set_suites(engine, suites, COUNT(suites));
}

static void choose_algorithms(br_ssl_engine_context *engine, const br_ec_impl *curves)
{
	AesGcm gcm = ciphers_aes_gcm();
	br_ssl_engine_set_versions(engine, BR_TLS12, BR_TLS12);
	offer_suites(engine, gcm.in_hardware);
	br_ssl_engine_add_flags(engine, BR_OPT_NO_RENEGOTIATION);
	br_ssl_engine_set_hash(engine, br_sha256_ID, &br_sha256_vtable);
	br_ssl_engine_set_hash(engine, br_sha384_ID, &br_sha384_vtable);
	br_ssl_engine_set_hash(engine, br_sha512_ID, &br_sha512_vtable);
	br_ssl_engine_set_prf_sha256(engine, br_tls12_sha256_prf);
	br_ssl_engine_set_prf_sha384(engine, br_tls12_sha384_prf);
	br_ssl_engine_set_ec(engine, curves);
	br_ssl_engine_set_ecdsa(engine, br_ecdsa_i31_vrfy_asn1);
	br_ssl_engine_set_rsavrfy(engine, br_rsa_i31_pkcs1_vrfy);
	br_ssl_engine_set_gcm(engine, &br_sslrec_in_gcm_vtable, &br_sslrec_out_gcm_vtable);
	br_ssl_engine_set_aes_ctr(engine, gcm.aes);
	br_ssl_engine_set_ghash(engine, gcm.ghash);
	br_ssl_engine_set_chapol(engine, &br_sslrec_in_chapol_vtable, &br_sslrec_out_chapol_vtable);
	br_ssl_engine_set_chacha20(engine, br_chacha20_ct_run);
	br_ssl_engine_set_poly1305(engine, br_poly1305_ctmul_run);
}

static const Fault *handshake(Arena *a, Tls12 *t, const TlsPeer *peer)
{
	uint8_t seed[32];
	if (!random_fill(seed, sizeof seed))
		return fault(a, FAULT_TLS, NO_RANDOMNESS);
	br_ssl_engine_inject_entropy(&t->client.eng, seed, sizeof seed);
	explicit_bzero(seed, sizeof seed);
	br_ssl_client_reset(&t->client, str_z(a, certificate_server_name(peer->host)), 0);
	TRY(run_until(a, t, BR_SSL_SENDAPP));
	if (!engine_is(t, BR_SSL_SENDAPP) || t->auth.failure)
		return failure(a, t);
	if (peer->summary)
		*peer->summary = str_fmt(a, "%s; TLS 1.2",
		                         str_z(a, verify_describe(a, &t->collector.verification)));
	return NULL;
}

static void end(Tls *self)
{
	explicit_bzero(self, sizeof(Tls12));
}

const Fault *tls12_start(Arena *a, Arena *lasting, const TlsPeer *peer, Link *under, Tls **tls)
{
	Tls12 *t = NEW(lasting, Tls12, 1);
	br_ssl_engine_context *engine = &t->client.eng;
	t->tls = (Tls){ .link = { .in.fill = receive, .write = transmit }, .end = end };
	t->under = under;
	t->curves = curves_for_exchange();
	t->collector.vtable = &collector_class;
	t->collector.a = a;
	t->collector.verification = verify_for(peer);
	if (peer->fell_back)
		t->collector.random_after_fallback =
			(Str){ (const char *)engine->server_random, sizeof engine->server_random };
	br_ssl_client_zero(&t->client);
	choose_algorithms(engine, &t->curves);
	br_ssl_engine_set_x509(engine, &t->collector.vtable);
	client_auth12_attach(a, &t->auth, &t->client, peer->identity, &t->tls.proof);
	br_ssl_engine_set_buffer(engine, arena_bytes(lasting, BR_SSL_BUFSIZE_BIDI),
	                         BR_SSL_BUFSIZE_BIDI, 1);
	*tls = &t->tls;
	return handshake(a, t, peer);
}
