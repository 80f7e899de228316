/* Turns the signals that mean "stop" into a cancellation. */
#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

static const struct {
	int number;
	const char *name;
} stop_signals[] = { { SIGINT, "SIGINT" }, { SIGTERM, "SIGTERM" }, { SIGHUP, "SIGHUP" } };

static volatile sig_atomic_t caught;
static Cancellation cancellation;

static void on_signal(int number)
{
	caught = number;
	for (size_t i = 0; i < COUNT(stop_signals); i++)
		if (stop_signals[i].number == number)
			cancellation.by = stop_signals[i].name;
}

void signals_catch(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	for (size_t i = 0; i < COUNT(stop_signals); i++) {
		struct sigaction before;
		sigaction(stop_signals[i].number, &action, &before);
		bool under_nohup = stop_signals[i].number == SIGHUP && before.sa_handler == SIG_IGN;
		if (under_nohup)
			sigaction(SIGHUP, &before, NULL);
	}
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
}

int signals_caught(void)
{
	return caught;
}

void signals_forget(void)
{
	caught = 0;
	cancellation.by = NULL;
}

void signals_reset(void)
{
	sigset_t none;
	signals_forget();
	for (int number = 1; number < 32; number++)
		(void)signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

Deadline signals_deadline(void)
{
	Deadline deadline = DEADLINE_NEVER;
	deadline.cancellation = &cancellation;
	return deadline;
}

/* The signals are blocked from the last look at `caught` until ppoll sleeps. */
int signals_poll(struct pollfd *fds, size_t count, int64_t ms, int seen)
{
	struct timespec span = { .tv_sec = (time_t)(ms / 1000),
		                 .tv_nsec = (long)(ms % 1000) * 1000000 };
	sigset_t stops, usual;
	sigemptyset(&stops);
	for (size_t i = 0; i < COUNT(stop_signals); i++)
		sigaddset(&stops, stop_signals[i].number);
	sigprocmask(SIG_BLOCK, &stops, &usual);

	sigset_t while_asleep = usual; /* Whoever started us may have had them blocked. */
	for (size_t i = 0; i < COUNT(stop_signals); i++)
		sigdelset(&while_asleep, stop_signals[i].number);
	int ready = 0;
	if (caught == seen)
		ready = ppoll(fds, (nfds_t)count, &span, &while_asleep);

	int error = errno;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	errno = error;
	return ready;
}
