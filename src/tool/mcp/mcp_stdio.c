/*
 * No job is set aside for reading. Each call in flight polls the pipes, and whichever wakes first
 * moves the bytes and hands every reply to its owner.
 */
#include "tool/mcp/mcp_stdio.h"

#include <errno.h>
#include <signal.h>

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"

#define CHUNK (64 * KIB)     /* A full pipe. */
#define STRAY_KEPT (4 * KIB) /* More than is shown, so that no key is cut before it is hidden. */
#define STRAY_SHOWN 600
#define LOOK_MS 250 /* Between looks at whether a silent server is still there. */

typedef struct McpCall {
	Arena *a;
	McpRequest *request;
	bool waiting;
	const Fault *fault;
	struct McpCall *next;
} Call;

/* Adds what the pipe holds now. At its end the pipe is closed. */
static void receive(int *fd, Buf *b)
{
	ssize_t n = read(*fd, buf_reserve(b, CHUNK), CHUNK);
	if (n > 0)
		b->n += (size_t)n;
	else if (!n || (errno != EAGAIN && errno != EINTR))
		file_close(fd);
}

/* What has gone is dropped only once it outweighs the rest, so the cost stays linear. */
static void flush(McpStdio *s)
{
	Str rest = str_skip(buf_str(&s->unsent), s->sent);
	ssize_t n = rest.n ? write(s->child.input, rest.p, rest.n) : 0;
	/* If it has closed its input, its output will tell why. */
	s->sent += n >= 0 ? (size_t)n : errno == EAGAIN ? 0 : rest.n;
	if (s->sent > s->unsent.n / 2) {
		buf_drop(&s->unsent, s->sent);
		s->sent = 0;
	}
}

static void post(McpStdio *s, Str message)
{
	buf_add(&s->unsent, message);
	if (message.n)
		buf_byte(&s->unsent, '\n');
	flush(s);
}

static const Fault *with_stray_output(Arena *a, const McpStdio *s, const Fault *f)
{
	Str stray_output =
		str_trim(utf8_tail(secret_scrub(a, buf_str(&s->stray_output)), STRAY_SHOWN));
	stray_output = utf8_clean(a, stray_output);
	return stray_output.n ? fault(a, f->kind, "%.*s; it last printed: %.*s", FMT(f->text),
	                              FMT(stray_output))
	                      : f;
}

static void end(McpStdio *s, const char *why)
{
	for (Call *call = s->calls; call; call = call->next)
		if (call->waiting) {
			call->fault = with_stray_output(call->a, s,
			                                fault(call->a, FAULT_TOOL, "%s", why));
			call->waiting = false;
		}
	s->running = false;
	child_kill(&s->child);
}

static void deliver(Arena *scratch, McpStdio *s, Str line)
{
	/* A banner with no line end of its own may stand before a message. */
	Str text = str_skip(line, str_find(line, S("{")));
	const Json *message = json_try(scratch, text);
	int64_t id = mcp_rpc_replies_to(message);
	Str answer = mcp_rpc_answer(scratch, message);
	if (answer.n)
		post(s, answer);
	else if (!id && !json_get(message, "method"))
		buf_add(&s->stray_output, (Str){ line.p, line.n + 1 });
	for (Call *call = s->calls; call; call = call->next)
		if (call->request->id == id && call->waiting) {
			call->request->reply = json_try(call->a, str_copy(call->a, text));
			call->waiting = false;
		}
}

static void deliver_lines(McpStdio *s, size_t searched)
{
	Str rest = buf_str(&s->unfinished), line, after;
	if (!str_has(str_skip(rest, searched), "\n"))
		return;
	Arena scratch = { 0 };
	for (; str_cut(rest, "\n", &line, &after); rest = after) {
		deliver(&scratch, s, line);
		arena_clear(&scratch);
	}
	arena_free(&scratch);
	buf_drop(&s->unfinished, s->unfinished.n - rest.n);
}

/* Moves what can be moved without waiting. */
static void pump(McpStdio *s)
{
	size_t searched = s->unfinished.n;
	/* A helper that it started may hold the pipe open after its death. */
	bool dead = kill(s->child.pid, 0) && errno == ESRCH;
	flush(s);
	receive(&s->child.output, &s->unfinished);
	if (dead && s->unfinished.n == searched)
		file_close(&s->child.output);
	receive(&s->child.errors, &s->stray_output);
	if (s->child.output < 0)
		buf_byte(&s->unfinished, '\n');
	deliver_lines(s, searched);
	buf_drop(&s->stray_output, s->stray_output.n - MIN(s->stray_output.n, STRAY_KEPT));
	if (s->child.output < 0)
		end(s, "it ended without replying");
	else if (s->unfinished.n > MCP_MAX_MESSAGE)
		end(s, "its message is over the limit of 32 MiB");
	else if (s->unsent.n - s->sent > MCP_MAX_MESSAGE)
		end(s, "it does not read its input");
}

static const Fault *await(McpStdio *s, Call *call)
{
	Deadline deadline = call->request->deadline;
	while (call->waiting) {
		TRY(wait_check(call->a, deadline));
		struct pollfd fds[] = { { s->child.output, POLLIN, 0 },
			                { s->child.errors, POLLIN, 0 },
			                { s->unsent.n ? s->child.input : -1, POLLOUT, 0 } };
		const Fault *f = wait_poll_while(call->a, fds, COUNT(fds), &call->waiting,
		                                 deadline_in(LOOK_MS, deadline));
		if (fault_is(f, FAULT_LIMIT))
			return f;
		if (call->waiting)
			pump(s);
	}
	return call->fault;
}

const Fault *mcp_stdio_start(Arena *a, McpStdio *s, const ChildSpec *spec, Deadline deadline)
{
	s->unsent.a = s->unfinished.a = s->stray_output.a = &s->memory;
	TRY(child_start(a, spec, deadline, &s->child));
	s->running = true;
	return NULL;
}

bool mcp_stdio_alive(McpStdio *s)
{
	/* Its last words may stand before the end of the pipe. */
	for (int i = 0; i < 2 && s->running; i++)
		pump(s);
	return s->running;
}

const Fault *mcp_stdio_exchange(Arena *a, McpStdio *s, McpRequest *request)
{
	if (!s->running)
		return with_stray_output(a, s, fault(a, FAULT_TOOL, "it has ended"));
	Call call = { a, request, .waiting = request->id, .next = s->calls }, **link = &s->calls;
	s->calls = &call;
	post(s, request->text);
	const Fault *f = await(s, &call);
	while (*link != &call)
		link = &(*link)->next;
	*link = call.next;
	if (call.waiting)
		post(s, mcp_rpc_cancellation(a, request));
	return fault_is(f, FAULT_TIMEOUT) ? with_stray_output(a, s, f) : f;
}

void mcp_stdio_stop(McpStdio *s)
{
	if (s->running) {
		int status;
		Deadline deadline = deadline_in(MCP_PARTING_MS, DEADLINE_NEVER);
		file_close(&s->child.input);
		if (child_wait(&s->memory, &s->child, deadline_in(MCP_PARTING_MS / 2, deadline),
		               &status) &&
		    s->running && kill(s->child.pid, SIGTERM) == 0)
			(void)!child_wait(&s->memory, &s->child, deadline, &status);
		end(s, "it was stopped");
	}
	arena_free(&s->memory);
	*s = (McpStdio){ .calls = s->calls }; /* They unlink themselves as they wake. */
}
