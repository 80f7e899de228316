/* The second half of the handshake (RFC 8446, sections 4.3 and 4.4): each proves who it is. */
#include <string.h>

#include "base/random.h"
#include "net/tls/handshake.h"
#include "net/tls/signature.h"
#include "net/tls/verify.h"

#define SIGNED_PADDING 64

/* What `side` signs: "server" or "client". */
static Str text_to_sign(const Handshake *h, const char *side)
{
	uint8_t sum[HASH_MAX];
	Buf text = buf_new(h->a);
	buf_fmt(&text, "%*sTLS 1.3, %s CertificateVerify", SIGNED_PADDING, "", side);
	buf_byte(&text, 0);
	buf_add(&text, schedule_transcript(&h->schedule, sum));
	return buf_str(&text);
}

/* --- The server's messages */

/* Puts the message, which has passed, in the transcript, and reads the next in its place. */
static const Fault *advance(Handshake *h, HandshakeMessage *message)
{
	schedule_note(&h->schedule, message->whole);
	return handshake_read(h, message);
}

static const Fault *check_encrypted_extensions(Handshake *h, const HandshakeMessage *message)
{
	Extensions extensions;
	TRY(handshake_expect(h, message, MESSAGE_ENCRYPTED_EXTENSIONS));
	Wire w = wire_of(message->body);
	if (!wire_extensions(wire_vector(&w, 2), &extensions) || !wire_ended(&w))
		return handshake_malformed(h);
	TRY(handshake_check_extensions(h, &extensions, MESSAGE_ENCRYPTED_EXTENSIONS));
	const Str *name = wire_find_extension(&extensions, EXTENSION_SERVER_NAME);
	if (name && name->n)
		return handshake_malformed(h);
	return NULL;
}

/* Gives the signature schemes that the server accepts, which are never none. */
static const Fault *read_request(Handshake *h, const HandshakeMessage *message, Str *schemes)
{
	Extensions extensions;
	Wire w = wire_of(message->body);
	Str context = wire_vector(&w, 1);
	if (!wire_extensions(wire_vector(&w, 2), &extensions) || !wire_ended(&w) || context.n)
		return handshake_malformed(h);
	TRY(handshake_check_places(h->a, h->records, &extensions, MESSAGE_CERTIFICATE_REQUEST));
	const Str *data = wire_find_extension(&extensions, EXTENSION_SIGNATURE_ALGORITHMS);
	if (!data)
		return records_refuse(h->a, h->records, ALERT_MISSING_EXTENSION,
		                      "asked for a certificate and named no signatures");
	w = wire_of(*data);
	*schemes = wire_vector(&w, 2);
	if (!wire_ended(&w) || !schemes->n || schemes->n % 2)
		return handshake_malformed(h);
	return NULL;
}

static const Fault *read_chain(Handshake *h, const HandshakeMessage *message, Certificates *chain)
{
	TRY(handshake_expect(h, message, MESSAGE_CERTIFICATE));
	Wire w = wire_of(message->body);
	Str context = wire_vector(&w, 1);
	Wire entries = wire_of(wire_vector(&w, 3));
	if (!wire_ended(&w) || context.n || !entries.rest.n)
		return handshake_malformed(h);
	for (size_t total = 0; entries.rest.n;) {
		Extensions extensions;
		Certificate c;
		Str der = wire_vector(&entries, 3);
		if (!wire_extensions(wire_vector(&entries, 2), &extensions) || entries.overrun ||
		    !der.n)
			return handshake_malformed(h);
		TRY(handshake_check_extensions(h, &extensions, MESSAGE_CERTIFICATE));
		total += der.n;
		if (total > CERTIFICATE_MAX || chain->n == VERIFY_MAX_CHAIN)
			return handshake_fail(h, ALERT_BAD_CERTIFICATE, CHAIN_TOO_LONG);
		if (certificate_parse(der, &c) && c.der.n == der.n)
			PUSH(h->a, chain, c);
		else if (!chain->n) /* Any but the server's own may be a stray. */
			return handshake_fail(h, ALERT_BAD_CERTIFICATE, NO_CERTIFICATE);
	}
	return NULL;
}

static const Fault *check_chain(Handshake *h, const HandshakeMessage *message, Certificate *server)
{
	Verification v = verify_for(h->peer);
	TRY(read_chain(h, message, &v.chain));
	const Fault *f = verify_signer(h->a, &v);
	if (f)
		return records_fail(h->a, h->records, ALERT_BAD_CERTIFICATE, f);
	if (h->peer->summary)
		*h->peer->summary =
			str_fmt(h->a, "%s; TLS 1.3 with %s", str_z(h->a, verify_describe(h->a, &v)),
		                h->schedule.suite->name);
	*server = v.chain.at[0];
	return NULL;
}

static const Fault *check_signature(Handshake *h, const HandshakeMessage *message,
                                    const Certificate *server)
{
	TRY(handshake_expect(h, message, MESSAGE_CERTIFICATE_VERIFY));
	Wire w = wire_of(message->body);
	const Scheme *scheme = signature_find_scheme(wire_number(&w, 2), server);
	Str signature = wire_vector(&w, 2);
	if (!wire_ended(&w))
		return handshake_malformed(h);
	if (!scheme)
		return handshake_illegal(h, "signed in a way that was not offered for its key");
	if (!signature_verify(scheme, server, text_to_sign(h, "server"), signature))
		return handshake_fail(h, ALERT_DECRYPT_ERROR, KEY_NOT_PROVED);
	return NULL;
}

static const Fault *check_finished(Handshake *h, const HandshakeMessage *message)
{
	uint8_t sum[HASH_MAX];
	TRY(handshake_expect(h, message, MESSAGE_FINISHED));
	Str expected = schedule_finished(&h->schedule, &h->records->reading, sum);
	if (!primitive_equal(message->body, expected))
		return handshake_fail(h, ALERT_DECRYPT_ERROR,
		                      "the handshake was altered on the way");
	return records_expect_boundary(h->a, h->records);
}

/* Up to its Finished. *schemes stays empty unless it asks for our certificate. */
static const Fault *hear_server(Handshake *h, Str *schemes)
{
	HandshakeMessage message;
	Certificate server = { 0 };
	TRY(handshake_read(h, &message));
	TRY(check_encrypted_extensions(h, &message));
	TRY(advance(h, &message));
	if (message.type == MESSAGE_CERTIFICATE_REQUEST) {
		TRY(read_request(h, &message, schemes));
		TRY(advance(h, &message));
	}
	TRY(check_chain(h, &message, &server));
	TRY(advance(h, &message));
	TRY(check_signature(h, &message, &server));
	TRY(advance(h, &message));
	TRY(check_finished(h, &message));
	schedule_note(&h->schedule, message.whole);
	return NULL;
}

/* --- Ours */

static void queue_message(Handshake *h, MessageType type, Str body)
{
	Buf message = buf_new(h->a);
	wire_put_number(&message, 1, type);
	wire_put_vector(&message, 3, body);
	schedule_note(&h->schedule, buf_str(&message));
	records_queue_all(h->records, RECORD_HANDSHAKE, buf_str(&message));
}

static void queue_chain(Handshake *h, const Certificates *chain)
{
	Buf body = buf_new(h->a);
	wire_put_vector(&body, 1, S("")); /* The request's context. */
	OpenVector entries = wire_open(&body, 3);
	for (size_t i = 0; i < chain->n; i++) {
		wire_put_vector(&body, 3, chain->at[i].der);
		wire_put_vector(&body, 2, S("")); /* Its extensions. */
	}
	wire_close(&body, entries);
	queue_message(h, MESSAGE_CERTIFICATE, buf_str(&body));
}

static const Fault *queue_signature(Handshake *h, const Scheme *scheme)
{
	uint8_t salt[HASH_MAX], signature[SIGNATURE_MAX];
	if (!random_fill(salt, sizeof salt))
		return handshake_fail(h, ALERT_INTERNAL_ERROR, NO_RANDOMNESS);
	Str text = text_to_sign(h, "client");
	size_t size = signature_make(scheme, h->peer->identity, text, salt, signature);
	if (!size)
		return handshake_fail(h, ALERT_INTERNAL_ERROR, CLIENT_KEY_DAMAGED);
	Buf body = buf_new(h->a);
	wire_put_number(&body, 2, scheme->id);
	wire_put_vector(&body, 2, BYTES(signature, size));
	queue_message(h, MESSAGE_CERTIFICATE_VERIFY, buf_str(&body));
	return NULL;
}

static const Fault *answer_request(Handshake *h, Str schemes)
{
	const Identity *identity = h->peer->identity;
	if (!identity) {
		h->tls->proof = CLIENT_SHOWED_NONE;
		queue_chain(h, &(Certificates){ 0 });
		return NULL;
	}
	const Scheme *scheme = NULL;
	for (Wire w = wire_of(schemes); w.rest.n && !scheme;)
		scheme = signature_find_scheme(wire_number(&w, 2), &identity->chain.at[0]);
	if (!scheme)
		return handshake_fail(h, ALERT_HANDSHAKE_FAILURE, CLIENT_KEY_UNFIT);
	h->tls->proof = CLIENT_SHOWED_CERTIFICATE;
	queue_chain(h, &identity->chain);
	return queue_signature(h, scheme);
}

static const Fault *answer_server(Handshake *h, Str schemes)
{
	uint8_t sum[HASH_MAX];
	if (schemes.n)
		TRY(answer_request(h, schemes));
	queue_message(h, MESSAGE_FINISHED,
	              schedule_finished(&h->schedule, &h->records->writing, sum));
	return handshake_send(h);
}

const Fault *handshake_authenticate(Handshake *h)
{
	Str schemes = S("");
	TRY(hear_server(h, &schemes));

	/* Both sets of keys come from the transcript so far, but ours wait for our Finished. */
	TrafficKeys ours;
	schedule_enter_application(&h->schedule);
	schedule_keys(&h->schedule, "s ap traffic", &h->records->reading);
	schedule_keys(&h->schedule, "c ap traffic", &ours);
	const Fault *f = answer_server(h, schemes);
	if (!f) {
		h->records->writing = ours;
		h->records->established = true;
		h->records->idle = 0;
	}
	explicit_bzero(&ours, sizeof ours);
	return f;
}
