#include "net/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/wait.h"

#define BUFFER_SIZE (16 * KIB)
#define HEAD_START 250 /* Milliseconds that an address has before the next joins in (RFC 8305). */

static const Fault *receive(Arena *a, Stream *self)
{
	Socket *s = (Socket *)self;
	for (;; s->drained = true) {
		TRY(s->drained ? wait_fd(a, s->fd, POLLIN, s->deadline)
		               : wait_check(a, s->deadline));
		ssize_t got = recv(s->fd, s->buffer, BUFFER_SIZE, 0);
		if (got >= 0) {
			s->drained = (size_t)got < BUFFER_SIZE;
			self->unread = (Str){ s->buffer, (size_t)got };
			return NULL;
		}
		if (errno != EAGAIN && errno != EINTR) {
			s->was_reset = true;
			return fault_errno(a, FAULT_NETWORK, "the connection broke");
		}
	}
}

static const Fault *transmit(Arena *a, Link *self, Str parts[2], bool stop_if_answered, bool *done)
{
	Socket *s = (Socket *)self;
	for (;;) {
		struct iovec pieces[] = { { (void *)parts[0].p, parts[0].n },
			                  { (void *)parts[1].p, parts[1].n } };
		struct msghdr message = { .msg_iov = pieces, .msg_iovlen = 2 };
		ssize_t result = sendmsg(s->fd, &message, MSG_NOSIGNAL);
		size_t sent = (size_t)MAX(result, 0);
		parts[1] = str_skip(parts[1], sent - MIN(sent, parts[0].n));
		parts[0] = str_skip(parts[0], sent);
		*done = !parts[0].n && !parts[1].n;
		/* A peer that has hung up may have said why. */
		if (*done || (result < 0 && (errno == EPIPE || errno == ECONNRESET)))
			return NULL;
		if (result < 0 && errno != EAGAIN && errno != EINTR)
			return fault_errno(a, FAULT_NETWORK, "cannot send");
		struct pollfd ready = { s->fd, stop_if_answered ? POLLOUT | POLLIN : POLLOUT, 0 };
		TRY(wait_poll(a, &ready, 1, s->deadline));
		if (ready.revents & POLLIN)
			return NULL;
	}
}

/* Starts connecting, or asks how that went. Gives 0 or an errno. */
static int dial(int fd, const Address *address, int port)
{
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = v4.sin_port };
	memcpy(&v4.sin_addr, address->bytes, 4);
	memcpy(&v6.sin6_addr, address->bytes, 16);
	int result = address->size == 4 ? connect(fd, (struct sockaddr *)&v4, sizeof v4)
	                                : connect(fd, (struct sockaddr *)&v6, sizeof v6);
	return result == 0 || errno == EISCONN ? 0 : errno == EALREADY ? EINPROGRESS : errno;
}

static int new_socket(const Address *address, int type)
{
	return socket(address->size == 4 ? AF_INET : AF_INET6, type | SOCK_NONBLOCK | SOCK_CLOEXEC,
	              0);
}

int socket_for_datagrams(const Address *address, int port)
{
	int fd = new_socket(address, SOCK_DGRAM);
	if (fd < 0 || !dial(fd, address, port))
		return fd;
	close(fd);
	return -1;
}

/* Attempts that overlap, so that an address which swallows packets costs only its head start. */
typedef struct {
	const Addresses *addresses;
	int port;
	struct pollfd attempts[ADDRESSES_MAX];
	size_t started, pending;
	size_t last; /* The attempt that won, or whose error is most worth telling. */
	int error;
} Race;

/* True if this attempt has won. */
static bool race_note(Race *race, size_t i, int error)
{
	if (error == EINPROGRESS)
		return false;
	if (!error || !race->error || race->error == ENETUNREACH || race->error == EAFNOSUPPORT) {
		race->last = i;
		race->error = error;
	}
	if (error) {
		close(race->attempts[i].fd);
		race->attempts[i].fd = -1;
		race->pending--;
	}
	return !error;
}

static bool race_start_next(Race *race)
{
	size_t i = race->started++;
	const Address *address = &race->addresses->at[i];
	int fd = new_socket(address, SOCK_STREAM);
	int error = fd < 0 ? errno : dial(fd, address, race->port);
	if (error == EINPROGRESS) /* On loopback it is settled already, which saves a wait. */
		error = dial(fd, address, race->port);
	race->attempts[i] = (struct pollfd){ fd, POLLOUT, 0 };
	race->pending++;
	return race_note(race, i, error);
}

/* Afterwards, race->error says whether anyone won. */
static const Fault *race_run(Arena *a, Race *race, Deadline deadline)
{
	for (Deadline limit = deadline;;) {
		TRY(wait_check(a, deadline));
		if (race->started < race->addresses->n) {
			if (race_start_next(race))
				return NULL;
			limit = deadline_in(SOCKET_CONNECT_LIMIT, deadline);
		}
		bool more = race->started < race->addresses->n;
		if (!race->pending && more)
			continue;
		if (!race->pending || deadline_passed(limit)) {
			race->error = race->error ? race->error : ETIMEDOUT;
			return NULL;
		}
		Deadline next_try = more ? deadline_in(HEAD_START, limit) : limit;
		const Fault *f = wait_poll(a, race->attempts, race->started, next_try);
		if (f && f->kind != FAULT_TIMEOUT)
			return f;
		for (size_t i = 0; i < race->started; i++) {
			int fd = race->attempts[i].fd;
			if (race->attempts[i].revents &&
			    race_note(race, i, dial(fd, &race->addresses->at[i], race->port)))
				return NULL;
		}
	}
}

static void set_option(const Socket *s, int level, int name, int value)
{
	setsockopt(s->fd, level, name, &value, sizeof value);
}

const Fault *socket_connect(Arena *a, Arena *home, const Addresses *addresses, int port,
                            Deadline deadline, Socket *s)
{
	Race race = { .addresses = addresses, .port = port };
	const Fault *f = race_run(a, &race, deadline);
	bool lost = f || race.error;
	for (size_t i = 0; i < race.started; i++)
		if (race.attempts[i].fd >= 0 && (lost || i != race.last))
			close(race.attempts[i].fd);
	if (lost) {
		Str where = address_with_port(a, &addresses->at[race.last], port);
		const char *doing = str_fmt(a, "connect %.*s", FMT(where)).p;
		errno = race.error;
		return f ? fault_in(a, f, "%s", doing) : fault_resource(a, FAULT_NETWORK, doing);
	}
	*s = (Socket){ .link = { .in.fill = receive, .write = transmit },
		       .fd = race.attempts[race.last].fd,
		       .peer = addresses->at[race.last],
		       .deadline = deadline,
		       .drained = true,
		       .buffer = arena_bytes(home, BUFFER_SIZE) };
	if (!address_is_loopback(&s->peer)) {
		/* A model can think for longer than a NAT remembers a silent connection. */
		set_option(s, SOL_SOCKET, SO_KEEPALIVE, 1);
		set_option(s, IPPROTO_TCP, TCP_KEEPIDLE, 45);
		set_option(s, IPPROTO_TCP, TCP_KEEPINTVL, 15);
	}
	return NULL;
}

void socket_send_promptly(const Socket *s)
{
	set_option(s, IPPROTO_TCP, TCP_NODELAY, 1);
}

bool socket_is_quiet(const Socket *s)
{
	char byte;
	return !s->link.in.unread.n && recv(s->fd, &byte, 1, MSG_PEEK) < 0 && errno == EAGAIN;
}

/* A FIN acknowledges all that had arrived before it. A reset acknowledges nothing. */
bool socket_left_undelivered(const Socket *s)
{
	int unacknowledged = 0;
	return !s->was_reset && ioctl(s->fd, TIOCOUTQ, &unacknowledged) == 0 && unacknowledged > 0;
}

void socket_close(Socket *s)
{
	if (s->buffer)
		close(s->fd);
	s->buffer = NULL;
}
