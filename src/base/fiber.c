/*
 * musl has no makecontext, and assembly would differ by processor. POSIX offers one other way
 * onto a new stack: a signal handler. Ours notes its place there with setjmp and returns; a
 * longjmp to that place later starts the fiber.
 */
#undef _FORTIFY_SOURCE /* Its longjmp refuses to change stacks. */

#include "base/fiber.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

#include "base/sanitizer.h"
#include "base/str.h"

#define STACK (ADDRESS_SANITIZER ? 4 * MIB : 512 * KIB)
#define GUARD (64 * KIB)

struct Fiber {
	jmp_buf context;
	void (*body)(void);
	const void *stack;
	size_t size;
};

static Fiber main_fiber;
static Fiber *current = &main_fiber;
static Fiber *starting; /* The one being made: a signal handler takes no arguments. */

/* AddressSanitizer must be told of each change of stack. */
#if ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>

static Fiber *previous;

static void before_switch(Fiber *to, void **saved)
{
	previous = current;
	__sanitizer_start_switch_fiber(saved, to->stack, to->size);
}

static void after_switch(void *saved)
{
	__sanitizer_finish_switch_fiber(saved, &previous->stack, &previous->size);
}
#else
#define before_switch(to, saved) ((void)0)
#define after_switch(saved) ((void)(saved))
#endif

Fiber *fiber_current(void)
{
	return current;
}

__attribute__((no_sanitize_address)) static void on_new_stack(int signal_number)
{
	(void)signal_number;
	if (setjmp(starting->context)) {
		after_switch(NULL);
		current->body();
	}
}

/* Runs on_new_stack there once, and leaves the signal settings as they were. */
static void run_handler_on(stack_t stack)
{
	struct sigaction action = { .sa_handler = on_new_stack, .sa_flags = SA_ONSTACK };
	struct sigaction old_action;
	sigset_t others, old_mask;
	stack_t old_stack;
	sigfillset(&others);
	sigdelset(&others, SIGUSR1);
	sigprocmask(SIG_SETMASK, &others, &old_mask);
	sigaltstack(&stack, &old_stack);
	sigaction(SIGUSR1, &action, &old_action);
	(void)raise(SIGUSR1);
	sigaction(SIGUSR1, &old_action, NULL);
	sigaltstack(&old_stack, NULL);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
}

/* From low to high addresses: a guard, the stack, and the Fiber itself. */
Fiber *fiber_new(void (*body)(void))
{
	void *memory = mmap(NULL, GUARD + STACK + sizeof(Fiber), PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	if (mprotect(memory, GUARD, PROT_NONE)) {
		munmap(memory, GUARD + STACK + sizeof(Fiber));
		return NULL;
	}
	char *stack = (char *)memory + GUARD;
	starting = (void *)(stack + STACK);
	*starting = (Fiber){ .body = body, .stack = stack, .size = STACK };
	run_handler_on((stack_t){ .ss_sp = stack, .ss_size = STACK });
	return starting;
}

void fiber_switch(Fiber *to)
{
	void *saved = NULL;
	if (to == current)
		return;
	if (!setjmp(current->context)) {
		before_switch(to, &saved);
		current = to;
		longjmp(to->context, 1);
	}
	after_switch(saved);
}
