#include "base/wait.h"

#include <signal.h>
#include <time.h>

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;

static Waiter *queue; /* Oldest first, which makes turns fair. */
static Arena poll_memory;
static LIST(struct pollfd) polled;

Deadline (*wait_idle)(void);

static void on_signal(int number)
{
	caught = number;
}

void wait_catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal }, before;
	for (size_t i = 0; i < COUNT(stop_signals); i++) {
		sigaction(stop_signals[i], &action, &before);
		if (stop_signals[i] == SIGHUP && before.sa_handler == SIG_IGN) /* nohup */
			sigaction(SIGHUP, &before, NULL);
	}
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
}

int wait_signal(void)
{
	return caught;
}

void wait_forget_signal(void)
{
	caught = 0;
}

void wait_after_fork(void)
{
	sigset_t none;
	queue = NULL;
	wait_idle = NULL;
	caught = 0;
	for (int number = 1; number < 32; number++)
		(void)signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool is_due(const Waiter *w, int64_t now)
{
	return w->ready || (w->busy && !*w->busy) || now >= w->deadline ||
	       (caught && !w->ignores_signals);
}

/* Signals are blocked from the last look at `caught` until ppoll sleeps, so none is missed. */
static void poll_until(Deadline deadline, int seen)
{
	int64_t ms = MIN(MAX(deadline - clock_now(), 0), SECONDS(3600));
	struct timespec span = { .tv_sec = (time_t)(ms / 1000),
		                 .tv_nsec = (long)(ms % 1000) * 1000000 };
	sigset_t stops, usual;
	sigemptyset(&stops);
	for (size_t i = 0; i < COUNT(stop_signals); i++)
		sigaddset(&stops, stop_signals[i]);
	sigprocmask(SIG_BLOCK, &stops, &usual);
	sigset_t open = usual; /* Even if whoever started us had them blocked. */
	for (size_t i = 0; i < COUNT(stop_signals); i++)
		sigdelset(&open, stop_signals[i]);
	if (caught == seen)
		ppoll(polled.at, (nfds_t)polled.n, &span, &open);
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

static void poll_for_all(int seen)
{
	Deadline first = wait_idle ? wait_idle() : DEADLINE_NEVER;
	polled.n = 0;
	for (Waiter *w = queue; w; w = w->next) {
		first = MIN(first, w->deadline);
		for (size_t i = 0; i < w->count; i++)
			PUSH(&poll_memory, &polled,
			     (struct pollfd){ w->fds[i].fd, w->fds[i].events, 0 });
	}
	poll_until(first, seen);
	size_t at = 0;
	for (Waiter *w = queue; w; w = w->next)
		for (size_t i = 0; i < w->count; i++) {
			w->fds[i].revents = polled.at[at++].revents;
			w->ready |= w->fds[i].revents != 0;
		}
}

void wait_enqueue(Waiter *waiter)
{
	Waiter **end = &queue;
	while (*end)
		end = &(*end)->next;
	waiter->next = NULL;
	*end = waiter;
}

void wait_yield(void)
{
	for (;;) {
		int seen = caught;
		int64_t now = clock_now();
		for (Waiter **link = &queue; *link; link = &(*link)->next) {
			Waiter *w = *link;
			if (is_due(w, now)) {
				*link = w->next;
				fiber_switch(w->fiber);
				return;
			}
		}
		poll_for_all(seen);
	}
}

const Fault *wait_check(Arena *a, Deadline deadline)
{
	if (caught)
		return fault(a, FAULT_INTERRUPTED, "interrupted by %s",
		             caught == SIGINT   ? "SIGINT"
		             : caught == SIGHUP ? "SIGHUP"
		                                : "SIGTERM");
	return clock_now() >= deadline ? fault(a, FAULT_TIMEOUT, "timed out") : NULL;
}

static void block(Waiter *w)
{
	w->fiber = fiber_current();
	wait_enqueue(w);
	wait_yield();
}

const Fault *wait_poll(Arena *a, struct pollfd *fds, size_t count, Deadline deadline)
{
	Waiter w = { .fds = fds, .count = count, .deadline = deadline };
	for (size_t i = 0; i < count; i++)
		fds[i].revents = 0;
	while (!w.ready) {
		TRY(wait_check(a, deadline));
		block(&w);
	}
	return NULL;
}

const Fault *wait_fd(Arena *a, int fd, short events, Deadline deadline)
{
	return wait_poll(a, &(struct pollfd){ fd, events, 0 }, 1, deadline);
}

const Fault *wait_sleep(Arena *a, int64_t ms, Deadline deadline)
{
	block(&(Waiter){ .deadline = deadline_in(ms, deadline) });
	return wait_check(a, deadline);
}

const Fault *wait_while(Arena *a, const bool *busy, Deadline deadline)
{
	while (*busy) {
		TRY(wait_check(a, deadline));
		block(&(Waiter){ .busy = busy, .deadline = deadline });
	}
	return NULL;
}
