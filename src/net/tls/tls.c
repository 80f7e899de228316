/* BearSSL's engine does no I/O. This moves records between it and the link underneath. */
#include "net/tls/tls.h"

#include <string.h>

#include "base/random.h"
#include "net/address.h"
#include "net/tls/curves.h"
#include "net/tls/verify.h"

#define ALERT_UNRECOGNIZED_NAME 112 /* BearSSL has no name for it. */

/* Stands in for BearSSL's validator, to see the chain whole before judging it. */
typedef struct {
	const br_x509_class *vtable;
	Arena *a;
	Verification verification;
	Buf der; /* The certificate that is arriving. */
	size_t total;
	const Fault *fault;
	br_x509_minimal_context minimal;
} ChainCollector;

typedef struct {
	Link link;
	Link *under;
	br_ssl_client_context client;
	ChainCollector collector;
} Tls;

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
		collector->fault = fault(collector->a, FAULT_TLS,
		                         "the chain is over 64 KiB or 16 certificates");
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
	if (!collector->fault && certificate_parse(buf_str(&collector->der), &c))
		PUSH(collector->a, &collector->verification.chain, c);
}

static unsigned end_chain(const br_x509_class **self)
{
	ChainCollector *collector = (ChainCollector *)self;
	if (!collector->fault && !collector->verification.chain.n)
		collector->fault =
			fault(collector->a, FAULT_TLS, "the server sent no readable certificate");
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

static const char *explain_alert(int alert)
{
	switch (alert) {
	case BR_ALERT_PROTOCOL_VERSION:
		return "this server needs TLS 1.3, and BearSSL speaks only TLS 1.2";
	case BR_ALERT_HANDSHAKE_FAILURE:
	case BR_ALERT_INSUFFICIENT_SECURITY:
		return "the server refused the handshake: it needs a client certificate, TLS 1.3, "
		       "RSA-PSS, extended master secret, or a cipher that is not ECDHE "
		       "with AEAD";
	case ALERT_UNRECOGNIZED_NAME:
		return "the server does not serve this host name";
	default:
		return "the server broke off with an alert";
	}
}

static const char *explain(int error)
{
	if (error >= BR_ERR_RECV_FATAL_ALERT && error < BR_ERR_SEND_FATAL_ALERT)
		return explain_alert(error - BR_ERR_RECV_FATAL_ALERT);
	switch (error) {
	case BR_ERR_UNSUPPORTED_VERSION:
	case BR_ERR_BAD_VERSION:
	case BR_ERR_UNKNOWN_TYPE:
		return "the server does not speak TLS 1.2 (check the port, and https:// against "
		       "http://)";
	case BR_ERR_BAD_MAC:
		return "data was altered on the way";
	case BR_ERR_BAD_SIGNATURE:
	case BR_ERR_WRONG_KEY_USAGE:
		return "the server did not prove that the certificate is its own";
	default:
		return "the server broke the protocol";
	}
}

static const Fault *failure(Arena *a, const Tls *t)
{
	int error = br_ssl_engine_last_error(&t->client.eng);
	if (t->collector.fault)
		return fault_keep(a, t->collector.fault);
	if (!error)
		return fault(a, FAULT_NETWORK, "the connection closed during the handshake");
	return fault(a, FAULT_TLS, "%s (BearSSL error %d)", explain(error), error);
}

/* --- Records */

static bool engine_is(const Tls *t, unsigned any_of_states)
{
	return (br_ssl_engine_current_state(&t->client.eng) & any_of_states) != 0;
}

/* Sends all that the engine has ready. *done is as for Link's write. */
static const Fault *send_records(Arena *a, Tls *t, bool stop_if_answered, bool *done)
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
static const Fault *run_until(Arena *a, Tls *t, unsigned goal)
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
	Tls *t = (Tls *)self;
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
	Tls *t = (Tls *)self;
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

/* One portable, constant-time implementation of each: the faster ones are not worth their size. */
static void choose_algorithms(br_ssl_engine_context *engine)
{
	static const uint16_t suites[] = {
		BR_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
		BR_TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
		BR_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
		BR_TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
		BR_TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
		BR_TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	};
	br_ssl_engine_set_versions(engine, BR_TLS12, BR_TLS12);
	br_ssl_engine_set_suites(engine, suites, COUNT(suites));
	br_ssl_engine_add_flags(engine, BR_OPT_NO_RENEGOTIATION);
	br_ssl_engine_set_hash(engine, br_sha256_ID, &br_sha256_vtable);
	br_ssl_engine_set_hash(engine, br_sha384_ID, &br_sha384_vtable);
	br_ssl_engine_set_hash(engine, br_sha512_ID, &br_sha512_vtable);
	br_ssl_engine_set_prf_sha256(engine, br_tls12_sha256_prf);
	br_ssl_engine_set_prf_sha384(engine, br_tls12_sha384_prf);
	br_ssl_engine_set_ec(engine, curves_all());
	br_ssl_engine_set_ecdsa(engine, br_ecdsa_i31_vrfy_asn1);
	br_ssl_engine_set_rsavrfy(engine, br_rsa_i31_pkcs1_vrfy);
	br_ssl_engine_set_gcm(engine, &br_sslrec_in_gcm_vtable, &br_sslrec_out_gcm_vtable);
	br_ssl_engine_set_aes_ctr(engine, &br_aes_ct_ctr_vtable);
	br_ssl_engine_set_ghash(engine, br_ghash_ctmul64);
	br_ssl_engine_set_chapol(engine, &br_sslrec_in_chapol_vtable, &br_sslrec_out_chapol_vtable);
	br_ssl_engine_set_chacha20(engine, br_chacha20_ct_run);
	br_ssl_engine_set_poly1305(engine, br_poly1305_ctmul_run);
}

/* SNI carries names alone, and without a final dot. */
static const char *server_name(Arena *a, Str host)
{
	Address address;
	if (address_parse(host, &address))
		return NULL;
	return str_z(a, str_without_suffix(host, "."));
}

static const Fault *handshake(Arena *a, Tls *t, const TlsPeer *peer)
{
	uint8_t seed[32];
	if (!random_fill(seed, sizeof seed))
		return fault(a, FAULT_TLS, "the kernel gives no random numbers");
	br_ssl_engine_inject_entropy(&t->client.eng, seed, sizeof seed);
	br_ssl_client_reset(&t->client, server_name(a, peer->host), 0);
	TRY(run_until(a, t, BR_SSL_SENDAPP));
	if (!engine_is(t, BR_SSL_SENDAPP))
		return failure(a, t);
	if (peer->summary)
		*peer->summary = verify_describe(a, &t->collector.verification);
	return NULL;
}

const Fault *tls_start(Arena *a, Arena *lasting, const TlsPeer *peer, Link **link)
{
	Tls *t = NEW(lasting, Tls, 1);
	t->link = (Link){ .in.fill = receive, .write = transmit };
	t->under = *link;
	t->collector.vtable = &collector_class;
	t->collector.a = a;
	t->collector.verification = (Verification){
		.host = peer->host,
		.ca_file = peer->ca_file,
		.date = peer->date,
		.deadline = peer->deadline,
	};
	br_ssl_client_zero(&t->client);
	choose_algorithms(&t->client.eng);
	br_ssl_engine_set_x509(&t->client.eng, &t->collector.vtable);
	br_ssl_engine_set_buffer(&t->client.eng, arena_bytes(lasting, BR_SSL_BUFSIZE_BIDI),
	                         BR_SSL_BUFSIZE_BIDI, 1);
	*link = &t->link;
	return fault_in(a, handshake(a, t, peer), "TLS with %.*s", FMT(peer->host));
}
