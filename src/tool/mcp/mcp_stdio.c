/*
 * No job is set aside for reading. Each call in flight polls the pipes, and whichever wakes first
 * moves the bytes and hands every reply to its owner.
 */
#include "tool/mcp/mcp_stdio.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"

#define CHUNK (64 * KIB)     /* A full pipe. */
#define NOISE_KEPT (4 * KIB) /* More than is shown, so that no key is cut before it is hidden. */
#define NOISE_SHOWN 600
#define LOOK_MS 250 /* Between looks at whether a silent server is still there. */

typedef struct McpCall {
	Arena *a;
	int64_t id;
	bool waiting;
	const Json *reply;
	const Fault *fault;
	struct McpCall *next;
} Call;

static void drop_front(Buf *b, size_t n)
{
	if (n)
		memmove(b->p, b->p + n, b->n -= n);
}

static void hang_up(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Adds what the pipe holds now. At its end the pipe is closed. */
static void receive(int *fd, Buf *b)
{
	ssize_t n = read(*fd, buf_reserve(b, CHUNK), CHUNK);
	if (n > 0)
		b->n += (size_t)n;
	else if (!n || (errno != EAGAIN && errno != EINTR))
		hang_up(fd);
}

static void flush(McpStdio *s)
{
	ssize_t n = s->unsent.n ? write(s->child.input, s->unsent.p, s->unsent.n) : 0;
	/* If it has closed its input, its output will tell why. */
	drop_front(&s->unsent, n >= 0 ? (size_t)n : errno == EAGAIN ? 0 : s->unsent.n);
}

static void post(McpStdio *s, McpMessage message)
{
	buf_add(&s->unsent, message.text);
	buf_byte(&s->unsent, '\n');
	flush(s);
}

static const Fault *with_noise(Arena *a, const McpStdio *s, const Fault *f)
{
	Str noise = str_trim(utf8_tail(secret_scrub(a, buf_str(&s->noise)), NOISE_SHOWN));
	noise = utf8_clean(a, noise);
	return noise.n ? fault(a, f->kind, "%.*s; it last printed: %.*s", FMT(f->text), FMT(noise))
	               : f;
}

static void end(McpStdio *s, const char *why)
{
	for (Call *call = s->calls; call; call = call->next)
		if (call->waiting) {
			call->fault = with_noise(call->a, s, fault(call->a, FAULT_TOOL, "%s", why));
			call->waiting = false;
		}
	child_kill(&s->child);
	s->running = false;
}

static void deliver(Arena *scratch, McpStdio *s, Str line)
{
	/* A banner with no line end of its own may stand before a message. */
	Str text = str_skip(line, str_find(line, S("{")));
	const Json *message = json_try(scratch, text);
	int64_t id = mcp_rpc_replies_to(message);
	McpMessage answer = mcp_rpc_answer(scratch, message);
	if (answer.text.n)
		post(s, answer);
	else if (!id && !json_get(message, "method"))
		buf_add(&s->noise, (Str){ line.p, line.n + 1 });
	for (Call *call = s->calls; call; call = call->next)
		if (call->id == id && call->waiting) {
			call->reply = json_try(call->a, str_copy(call->a, text));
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
	drop_front(&s->unfinished, s->unfinished.n - rest.n);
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
		hang_up(&s->child.output);
	receive(&s->child.errors, &s->noise);
	if (s->child.output < 0)
		buf_byte(&s->unfinished, '\n');
	deliver_lines(s, searched);
	drop_front(&s->noise, s->noise.n - MIN(s->noise.n, NOISE_KEPT));
	if (s->child.output < 0)
		end(s, "it ended without replying");
	else if (s->unfinished.n > MCP_MAX_MESSAGE)
		end(s, "its message is over the limit of 32 MiB");
	else if (s->unsent.n > MCP_MAX_MESSAGE)
		end(s, "it does not read its input");
}

static const Fault *await(McpStdio *s, Call *call, Deadline deadline)
{
	while (call->waiting) {
		TRY(wait_check(call->a, deadline));
		struct pollfd fds[] = { { s->child.output, POLLIN, 0 },
			                { s->child.errors, POLLIN, 0 },
			                { s->unsent.n ? s->child.input : -1, POLLOUT, 0 } };
		Waiter waiter = { fiber_current(), fds, COUNT(fds), &call->waiting,
			          deadline_in(LOOK_MS, deadline) };
		wait_enqueue(&waiter);
		wait_yield();
		if (call->waiting)
			pump(s);
	}
	return call->fault;
}

const Fault *mcp_stdio_start(Arena *a, McpStdio *s, const ChildPlan *plan)
{
	arena_free(&s->memory);
	s->unsent = s->unfinished = s->noise = (Buf){ .a = &s->memory };
	TRY(child_start(a, plan, &s->child));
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

const Fault *mcp_stdio_exchange(Arena *a, McpStdio *s, const McpMessage *message, Deadline deadline,
                                const Json **reply)
{
	if (!s->running)
		return with_noise(a, s, fault(a, FAULT_TOOL, "it has ended"));
	Call call = { a, message->id, .waiting = message->id, .next = s->calls },
	     **link = &s->calls;
	s->calls = &call;
	post(s, *message);
	const Fault *f = await(s, &call, deadline);
	while (*link != &call)
		link = &(*link)->next;
	*link = call.next;
	*reply = call.reply;
	if (call.waiting && str_is(str_c(message->method), "tools/call"))
		post(s, mcp_rpc_cancellation(a, call.id));
	return fault_is(f, FAULT_TIMEOUT) ? with_noise(a, s, f) : f;
}

void mcp_stdio_stop(McpStdio *s)
{
	if (s->running) {
		int status;
		Deadline deadline = clock_now() + MCP_PARTING_MS;
		hang_up(&s->child.input);
		if (child_wait(&s->memory, &s->child, deadline - MCP_PARTING_MS / 2, &status) &&
		    kill(s->child.pid, SIGTERM) == 0)
			(void)!child_wait(&s->memory, &s->child, deadline, &status);
		end(s, "it was stopped");
	}
	arena_free(&s->memory);
	s->noise.n = 0;
}
