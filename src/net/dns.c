#include "net/dns.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wait.h"
#include "net/dns_packet.h"
#include "net/socket.h"

#define PORT 53
#define MAX_SERVERS 3
#define MAX_FILE (32 * MIB)
#define MAX_PACKET 4096
#define STRAGGLER 300 /* Milliseconds for one family's answer, once the other has addresses. */

typedef struct {
	Arena *a;
	Deadline deadline;
	Addresses servers;
	Str search;
	int64_t ndots, timeout, attempts;
	Addresses found[2]; /* IPv4 and IPv6. */
	Str questions[2];   /* Each is emptied by its answer. */
} Resolver;

/* ---- The system's files ---- */

static Str text_of(const Resolver *r, Str path)
{
	Source file;
	return file_read_text(r->a, path, MAX_FILE, r->deadline, &file) ? S("") : file.text;
}

/* False at the end of the line, or at a comment. */
static bool next_word(Str *line, Str *word)
{
	size_t n = 0;
	*line = str_trim(*line);
	while (n < line->n && !char_is_space(line->p[n]) && !char_in(line->p[n], "#;"))
		n++;
	*word = str_head(*line, n);
	*line = str_skip(*line, n);
	return n;
}

static bool has_addresses(const Resolver *r)
{
	return r->found[0].n || r->found[1].n;
}

static void read_hosts(Resolver *r, Str host)
{
	Str text = text_of(r, S("/etc/hosts"));
	for (Str line, number, name; str_next(&text, '\n', &line);) {
		Address address;
		for (next_word(&line, &number); next_word(&line, &name);) {
			if (!str_eq_nocase(name, host) || !address_parse(number, &address))
				continue;
			Addresses *family = &r->found[address.size == 16];
			if (family->n < ADDRESSES_MAX)
				family->at[family->n++] = address;
		}
	}
}

static void read_option(Resolver *r, Str option)
{
	int64_t *setting = str_eat(&option, "ndots:")      ? &r->ndots
	                   : str_eat(&option, "timeout:")  ? &r->timeout
	                   : str_eat(&option, "attempts:") ? &r->attempts
	                                                   : NULL;
	if (setting && str_to_int(option, setting))
		*setting = MIN(MAX(*setting, setting != &r->ndots), 15);
}

static void read_settings(Resolver *r)
{
	Str text = text_of(r, S("/etc/resolv.conf"));
	for (Str line, keyword, word; str_next(&text, '\n', &line);) {
		next_word(&line, &keyword);
		if (str_among(keyword, "search domain"))
			r->search = line;
		while (next_word(&line, &word)) {
			if (str_is(keyword, "options"))
				read_option(r, word);
			if (str_is(keyword, "nameserver") && r->servers.n < MAX_SERVERS)
				r->servers.n += address_parse(word, &r->servers.at[r->servers.n]);
		}
	}
	if (!r->servers.n)
		address_known(S("127.0.0.1"), &r->servers);
}

/* ---- Asking ---- */

/* Over TCP, each message follows its length. */
static const Fault *read_framed(Arena *a, Socket *s, Str question, Str *answer)
{
	Str parts[] = { str_fmt(a, "%c%c", (int)(question.n >> 8), (int)question.n), question },
	    piece;
	Buf got = { .a = a };
	bool sent;
	TRY(s->link.write(a, &s->link, parts, false, &sent));
	do {
		TRY(stream_take(a, &s->link.in, SIZE_MAX, &piece));
		buf_add(&got, piece);
	} while (piece.n &&
	         (got.n < 2 || got.n - 2 < (size_t)((uint8_t)got.p[0] << 8 | (uint8_t)got.p[1])));
	*answer = str_skip(buf_str(&got), 2);
	return NULL;
}

static Str ask_over_tcp(Resolver *r, const Address *server, Str question)
{
	Socket s = { 0 };
	Str answer = { 0 };
	Deadline limit = deadline_in(SECONDS(r->timeout), r->deadline);
	bool failed = socket_connect(r->a, r->a, &(Addresses){ { *server }, 1 }, PORT, limit, &s) ||
	              read_framed(r->a, &s, question, &answer);
	socket_close(&s);
	return failed ? S("") : answer;
}

/* False if the server says that it cannot help. */
static bool take_answer(Resolver *r, const Address *server, Str answer, size_t family)
{
	Str *question = &r->questions[family];
	DnsVerdict verdict =
		question->n ? dns_read_answer(*question, answer, &r->found[family]) : DNS_STRAY;
	if (verdict == DNS_TRUNCATED)
		verdict = dns_read_answer(*question, ask_over_tcp(r, server, *question),
		                          &r->found[family]);
	if (verdict == DNS_ANSWERED)
		question->n = 0;
	return verdict != DNS_FAILED;
}

static void ask_server(Resolver *r, const Address *server)
{
	int fd = socket_for_datagrams(server, PORT);
	char *packet = arena_bytes(r->a, MAX_PACKET);
	bool sent = true;
	if (fd < 0)
		return;
	for (size_t i = 0; i < 2; i++)
		sent &= !r->questions[i].n || send(fd, r->questions[i].p, r->questions[i].n, 0) > 0;
	Deadline limit = deadline_in(SECONDS(r->timeout), r->deadline);
	for (int failures = 0; sent && !wait_fd(r->a, fd, POLLIN, limit);) {
		ssize_t n = recv(fd, packet, MAX_PACKET, 0);
		if (n < 0 && errno != EAGAIN)
			break;
		for (size_t i = 0; i < 2 && n > 0; i++)
			failures += !take_answer(r, server, (Str){ packet, (size_t)n }, i);
		if (failures >= (r->questions[0].n > 0) + (r->questions[1].n > 0))
			break;
		if (has_addresses(r))
			limit = deadline_in(STRAGGLER, limit);
	}
	close(fd);
}

/* Servers are asked in their order. False if none would say whether the name exists. */
static bool ask_about(Resolver *r, Str name)
{
	for (size_t i = 0; i < 2; i++)
		r->questions[i] = dns_question(r->a, name, i);
	for (size_t i = 0; i < r->servers.n * (size_t)r->attempts; i++) {
		if (has_addresses(r) || (!r->questions[0].n && !r->questions[1].n))
			break;
		ask_server(r, &r->servers.at[i % r->servers.n]);
	}
	return has_addresses(r) || !r->questions[0].n;
}

/* The name as it stands comes first if it has enough dots, and else after the search list. */
static bool search(Resolver *r, Str host, bool absolute)
{
	int64_t dots = 0;
	for (size_t i = 0; i < host.n; i++)
		dots += host.p[i] == '.';
	bool first = absolute || dots >= r->ndots, answered = true;
	if (first)
		answered = ask_about(r, host);
	for (Str domain;
	     answered && !absolute && !has_addresses(r) && next_word(&r->search, &domain);)
		answered = ask_about(r, str_fmt(r->a, "%.*s.%.*s", FMT(host), FMT(domain)));
	return first || has_addresses(r) ? answered : ask_about(r, host);
}

const Fault *dns_look_up(Arena *a, Str host, Deadline deadline, Addresses *found)
{
	if (address_known(host, found))
		return NULL;
	Arena scratch = { 0 };
	Resolver r = { &scratch, deadline, .ndots = 1, .timeout = 5, .attempts = 2 };
	bool absolute = str_ends(host, "."), answered = true;
	Str name = str_head(host, host.n - absolute);
	read_hosts(&r, name);
	if (!has_addresses(&r)) {
		read_settings(&r);
		answered = search(&r, name, absolute);
	}
	arena_free(&scratch);
	for (size_t i = 0; found->n < ADDRESSES_MAX && i < 2 * (size_t)ADDRESSES_MAX; i++)
		if (i / 2 < r.found[i % 2].n)
			found->at[found->n++] = r.found[i % 2].at[i / 2];
	if (found->n)
		return NULL;
	TRY(fault_in(a, wait_check(a, deadline), "looking up %.*s", FMT(host)));
	return fault(a, FAULT_NETWORK, "looking up %.*s: %s", FMT(host),
	             answered ? "there is no such host" : "no name server gave an answer");
}
