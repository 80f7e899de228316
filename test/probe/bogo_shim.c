/*
 * The client that BoGo's runner starts for each case. It shakes hands with the product's TLS 1.3,
 * certificate checks included, and sends back what it reads with the bits inverted.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "net/socket.h"
#include "net/tls/tls.h"

#define EXIT_UNKNOWN_FLAG 89

/* They choose among BoringSSL's ways of being called, of which we have one. */
#define STYLE_FLAGS                                                                       \
	"-async -implicit-handshake -peek-then-read -no-op-extra-handshake -verify-peer " \
	"-use-custom-verify-callback -use-old-client-cert-callback"
/* They hold of every connection of ours, or the runner's own settings force them. */
#define IMPLIED_FLAGS \
	"-no-tls1 -no-tls11 -no-tls12 -expect-verify-result -expect-hrr -check-close-notify"
#define IMPLIED_OPTIONS                                                                    \
	"-min-version -max-version -curves -verify-prefs -signing-prefs -expect-curve-id " \
	"-expect-peer-signature-algorithm -expect-early-data-reason"

typedef struct {
	TlsPeer peer;
	int64_t port;
	Str certificate_file, key_file;
	bool writes_first, shuts_down;
} Shim;

static bool set_flag(Shim *s, Str name)
{
	if (str_is(name, "-verify-fail"))
		s->peer.ca_file = S("");
	else if (str_among(name, "-shim-writes-first -read-with-unfinished-write"))
		s->writes_first = true;
	else if (str_is(name, "-shim-shuts-down"))
		s->shuts_down = true;
	else
		return str_among(name, STYLE_FLAGS " " IMPLIED_FLAGS);
	return true;
}

static bool set_option(Shim *s, Str name, Str value)
{
	if (str_is(name, "-port"))
		return str_to_int(value, &s->port);
	if (str_is(name, "-ca-file"))
		s->peer.ca_file = value;
	else if (str_is(name, "-host-name"))
		s->peer.host = value;
	else if (str_is(name, "-cert-file"))
		s->certificate_file = value;
	else if (str_is(name, "-key-file"))
		s->key_file = value;
	else
		return str_among(name, IMPLIED_OPTIONS);
	return true;
}

static const Fault *say(Arena *a, Link *link, Str text)
{
	Str parts[] = { text, S("") };
	bool done;
	return link->write(a, link, parts, false, &done);
}

static const Fault *echo(Arena *a, Link *link)
{
	for (;;) {
		Str piece;
		TRY(stream_take(a, &link->in, SIZE_MAX, &piece));
		if (!piece.n)
			return NULL;
		Buf inverted = buf_new(a);
		for (size_t i = 0; i < piece.n; i++)
			buf_byte(&inverted, (char)~piece.p[i]);
		TRY(say(a, link, buf_str(&inverted)));
	}
}

static const Fault *converse(Arena *a, Shim *s, Socket *socket, Tls **tls)
{
	Addresses loopback = { 0 };
	address_known(S("localhost"), &loopback);
	TRY(socket_connect(a, a, &loopback, (int)s->port, s->peer.deadline, socket));
	socket_send_promptly(socket);
	if (s->certificate_file.n) {
		Identity *identity = NEW(a, Identity, 1);
		TRY(identity_load(a, s->certificate_file, s->key_file, s->peer.deadline, identity));
		s->peer.identity = identity;
	}
	TRY(tls13_start(a, a, &s->peer, &socket->link, tls));
	if (s->writes_first)
		TRY(say(a, &(*tls)->link, S("hello")));
	if (s->shuts_down)
		return NULL;
	return echo(a, &(*tls)->link);
}

/* A close with something unread is a reset, which may overtake the alert that the runner awaits. */
static void close_gently(Arena *a, Socket *socket)
{
	shutdown(socket->fd, SHUT_WR);
	for (Str piece = S("more"); piece.n;)
		if (stream_take(a, &socket->link.in, SIZE_MAX, &piece))
			break;
	socket_close(socket);
}

int main(int argc, char **argv)
{
	/* An address for a host, so that no name is sent unless a case asks for one. */
	Shim s = { .peer.host = S("127.0.0.1") };
	s.peer.deadline = deadline_in(SECONDS(60), DEADLINE_NEVER);
	for (int i = 1; i < argc; i++) {
		Str name = str_c(argv[i]);
		if (str_is(name, "-is-handshaker-supported"))
			return puts("No") == EOF;
		if (!set_flag(&s, name) && !set_option(&s, name, str_c(argv[++i])))
			return EXIT_UNKNOWN_FLAG;
	}
	Arena a = { 0 };
	Socket socket = { 0 };
	Tls *tls = NULL;
	const Fault *f = converse(&a, &s, &socket, &tls);
	if (tls) {
		tls->end(tls);
		close_gently(&a, &socket);
	}
	if (f)
		fprintf(stderr, "%.*s\n", FMT(f->text));
	/* The runner fails a case for whatever comes after this. */
	fputs("--- DONE ---\n", stderr);
	arena_free(&a);
	return f ? EXIT_FAILURE : EXIT_SUCCESS;
}
