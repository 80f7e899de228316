/*
 * No job is set aside for reading. Each call in flight polls the pipes, and whichever wakes first
 * moves the bytes and hands every reply to its owner.
 *
 * Ending the program waits, and meanwhile another job may start the next one. So whoever ends it
 * first takes it out of the McpStdio, and touches nothing there afterwards.
 */
#include "tool/mcp/mcp_stdio.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"

#define READ_SIZE (64 * KIB) /* A full pipe. */
#define LOG_KEPT (4 * KIB)   /* More than is shown, so that no key is cut before it is hidden. */
#define LOG_SHOWN 600
#define CHECK_MS 250 /* Between checks of whether a silent server is still there. */

typedef struct McpCall {
	Arena *a;
	McpRequest *request;
	bool waiting; /* Never beyond the life of the program that it was sent to. */
	const Fault *fault;
	struct McpCall *next;
} Call;

/* ---- Sending ---- */

/* Writes what the pipe has room for. */
static void flush(McpStdio *s)
{
	Str unsent = str_skip(buf_str(&s->outgoing), s->sent);
	if (!unsent.n)
		return;
	ssize_t written = write(s->child.input, unsent.p, unsent.n);
	if (written >= 0)
		s->sent += (size_t)written;
	else if (errno != EAGAIN) /* It has closed its input, and its output will tell why. */
		s->sent += unsent.n;
	/* What has gone is dropped only once it outweighs the rest, so the cost stays linear. */
	if (s->sent > s->outgoing.n / 2) {
		buf_drop(&s->outgoing, s->sent);
		s->sent = 0;
	}
}

static void send_message(McpStdio *s, Str message)
{
	buf_add(&s->outgoing, message);
	buf_byte(&s->outgoing, '\n');
	flush(s);
}

/* ---- Ending ---- */

static const Fault *with_log(Arena *a, const McpStdio *s, const Fault *f)
{
	Str log = secret_scrub(a, buf_str(&s->log));
	log = utf8_clean(a, str_trim(utf8_tail(log, LOG_SHOWN)));
	if (!log.n)
		return f;
	return fault(a, f->kind, "%.*s; it last printed: %.*s", FMT(f->text), FMT(log));
}

/* Fails the calls in flight, and gives the program for the caller to end. It does not wait. */
static Child detach(McpStdio *s, const char *why)
{
	for (Call *call = s->calls; call; call = call->next) {
		if (!call->waiting)
			continue;
		call->fault = with_log(call->a, s, fault(call->a, FAULT_TOOL, "%s", why));
		call->waiting = false;
	}
	s->running = false;
	return s->child;
}

static void kill_server(McpStdio *s, const char *why)
{
	Child child = detach(s, why);
	child_kill(&child);
}

static bool ends_by(Child *child, Deadline deadline)
{
	Arena scratch = { 0 };
	int status;
	bool ended = child_wait(&scratch, child, deadline, &status) == NULL;
	arena_free(&scratch);
	return ended;
}

static void end_gently(Child *child)
{
	Deadline deadline = deadline_in(MCP_CLEANUP_MS, DEADLINE_NEVER);
	file_close(&child->input);
	if (!ends_by(child, deadline_in(MCP_CLEANUP_MS / 2, deadline))) {
		kill(child->pid, SIGTERM);
		ends_by(child, deadline);
	}
	child_kill(child);
}

/* ---- Receiving ---- */

/* Adds what the pipe holds now. At its end the pipe is closed. */
static void receive(int *fd, Buf *into)
{
	char *room = buf_reserve(into, READ_SIZE);
	ssize_t got = read(*fd, room, READ_SIZE);
	if (got > 0)
		into->n += (size_t)got;
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		file_close(fd);
}

static void deliver_reply(McpStdio *s, int64_t id, Str text)
{
	for (Call *call = s->calls; call; call = call->next) {
		if (!call->waiting || call->request->id != id)
			continue;
		call->request->reply = json_try(call->a, str_copy(call->a, text));
		call->waiting = false;
	}
}

static void handle_line(Arena *scratch, McpStdio *s, Str line)
{
	/* A banner with no line end of its own may stand before a message. */
	Str text = str_skip(line, str_find(line, S("{")));
	const Json *message = json_try(scratch, text);
	int64_t id = mcp_rpc_replies_to(message);
	Str answer = mcp_rpc_answer(scratch, message);
	if (id) {
		deliver_reply(s, id, text);
	} else if (answer.n) {
		send_message(s, answer);
	} else if (!json_get(message, "method")) { /* Notifications are of no use to us. */
		buf_add(&s->log, line);
		buf_byte(&s->log, '\n');
	}
}

/* The first `searched` bytes are known to hold no line end. */
static void handle_lines(McpStdio *s, size_t searched)
{
	Str rest = buf_str(&s->incoming);
	if (!str_has(str_skip(rest, searched), "\n"))
		return;
	Arena scratch = { 0 };
	Str line, after;
	while (str_cut(rest, "\n", &line, &after)) {
		handle_line(&scratch, s, line);
		arena_clear(&scratch);
		rest = after;
	}
	arena_free(&scratch);
	buf_drop(&s->incoming, s->incoming.n - rest.n);
}

static bool is_gone(pid_t pid)
{
	return kill(pid, 0) != 0 && errno == ESRCH;
}

/* Moves what can be moved at once. It waits only if it then has to kill the server. */
static void pump(McpStdio *s)
{
	size_t had = s->incoming.n;
	bool was_gone = is_gone(s->child.pid);
	flush(s);
	receive(&s->child.output, &s->incoming);
	/* A helper that it started may hold the pipe open after its death. */
	if (was_gone && s->incoming.n == had)
		file_close(&s->child.output);
	receive(&s->child.errors, &s->log);

	bool output_ended = s->child.output < 0;
	if (output_ended) /* Its last line may lack an end. */
		buf_byte(&s->incoming, '\n');
	handle_lines(s, had);
	if (s->log.n > LOG_KEPT)
		buf_drop(&s->log, s->log.n - LOG_KEPT);

	if (output_ended)
		kill_server(s, "it ended without replying");
	else if (s->incoming.n > MCP_MAX_MESSAGE)
		kill_server(s, "its message is over the limit of 32 MiB");
	else if (s->outgoing.n - s->sent > MCP_MAX_MESSAGE)
		kill_server(s, "it does not read its input");
}

static const Fault *await_reply(McpStdio *s, Call *call)
{
	Deadline deadline = call->request->deadline;
	while (call->waiting) {
		TRY(wait_check(call->a, deadline));
		struct pollfd fds[] = {
			{ .fd = s->child.output, .events = POLLIN },
			{ .fd = s->child.errors, .events = POLLIN },
			{ .fd = s->outgoing.n ? s->child.input : -1, .events = POLLOUT },
		};
		const Fault *f = wait_poll_while(call->a, fds, COUNT(fds), &call->waiting,
		                                 deadline_in(CHECK_MS, deadline));
		/* Any other fault is the time for a check, or is found again by wait_check. */
		if (fault_is(f, FAULT_LIMIT))
			return f;
		if (call->waiting)
			pump(s);
	}
	return call->fault;
}

/* ---- The transport ---- */

const Fault *mcp_stdio_start(Arena *a, McpStdio *s, const ChildSpec *spec, Deadline deadline)
{
	s->outgoing = buf_new(&s->memory);
	s->sent = 0;
	s->incoming = buf_new(&s->memory);
	s->log = buf_new(&s->memory);
	TRY(child_start(a, spec, deadline, &s->child));
	s->running = true;
	return NULL;
}

bool mcp_stdio_alive(McpStdio *s)
{
	/* Twice, since its last output may stand before the end of the pipe. */
	if (s->running)
		pump(s);
	if (s->running)
		pump(s);
	return s->running;
}

static void unlink_call(McpStdio *s, const Call *call)
{
	Call **link = &s->calls;
	while (*link != call)
		link = &(*link)->next;
	*link = call->next;
}

const Fault *mcp_stdio_exchange(Arena *a, McpStdio *s, McpRequest *request)
{
	if (!s->running)
		return with_log(a, s, fault(a, FAULT_TOOL, "it has ended"));
	Call call = { .a = a, .request = request, .waiting = request->id != 0, .next = s->calls };
	s->calls = &call;
	send_message(s, request->text);
	const Fault *f = await_reply(s, &call);
	unlink_call(s, &call);

	if (call.waiting) {
		Str cancellation = mcp_rpc_cancellation(a, request);
		if (cancellation.n)
			send_message(s, cancellation);
	}
	if (fault_is(f, FAULT_TIMEOUT))
		return with_log(a, s, f);
	return f;
}

void mcp_stdio_stop(McpStdio *s)
{
	bool was_running = s->running;
	Child child = detach(s, "it was stopped");
	arena_free(&s->memory);
	*s = (McpStdio){ .calls = s->calls }; /* They unlink themselves as they wake. */
	if (was_running)
		end_gently(&child);
}
