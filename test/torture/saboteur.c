/*
 * saboteur LOG PROCESS CALL FIRST LAST HARM NUMBER PROGRAM...
 *
 * Runs PROGRAM under ptrace, with every process that it forks until that one runs another program.
 * They count from 0, in order of birth. When PROCESS makes system call number CALL for the FIRST
 * to the LAST time, HARM is done:
 *	fail	the call is not made, and gives the error NUMBER
 *	signal	process 0 is sent the signal NUMBER
 *	self	PROCESS is
 * LOG gets a line for each call: process, call, first argument, result, and whether it was harmed.
 * The exit status is PROGRAM's, or 200 + the signal that ended it.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__

#define MAX_PROCESSES 64
#define OPTIONS                                                                                  \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_EXITKILL)

typedef struct {
	pid_t pid;
	bool in_call, harmed;
	long call, argument;
} Process;

static Process processes[MAX_PROCESSES];
static struct {
	long process, call, first, last, number, seen;
	const char *harm;
} plan;
static FILE *log_file;

static Process *process_of(pid_t pid)
{
	Process *p = processes;
	while (p->pid && p->pid != pid)
		if (++p == processes + MAX_PROCESSES)
			abort();
	p->pid = pid;
	return p;
}

static void record(const Process *p, long result)
{
	(void)fprintf(log_file, "%td %ld %ld %ld %d\n", p - processes, p->call, p->argument, result,
	              p->harmed);
}

static void on_entry(Process *p, struct user_regs_struct *registers)
{
	p->call = (long)registers->orig_rax;
	p->argument = (long)registers->rdi;
	p->harmed = p - processes == plan.process && p->call == plan.call &&
	            ++plan.seen >= plan.first && plan.seen <= plan.last;
	if (p->harmed && !strcmp(plan.harm, "fail")) {
		registers->orig_rax = -1ULL;
		registers->rax = (unsigned long long)-plan.number;
		ptrace(PTRACE_SETREGS, p->pid, 0, registers);
	} else if (p->harmed) {
		kill(strcmp(plan.harm, "self") ? processes[0].pid : p->pid, (int)plan.number);
	}
}

static void on_call(Process *p)
{
	struct user_regs_struct registers;
	if (ptrace(PTRACE_GETREGS, p->pid, 0, &registers))
		return;
	p->in_call = !p->in_call;
	if (p->in_call)
		on_entry(p, &registers);
	else
		record(p, (long)registers.rax);
}

static int follow(void)
{
	int status, ending = 0;
	for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
		Process *p = process_of(pid);
		long signal_number = WSTOPSIG(status), event = status >> 16;
		if (!WIFSTOPPED(status)) {
			if (p->in_call)
				record(p, 0);
			if (p == processes)
				ending = WIFEXITED(status) ? WEXITSTATUS(status)
				                           : 200 + WTERMSIG(status);
			continue;
		}
		if (signal_number == (SIGTRAP | 0x80))
			on_call(p);
		if (event == PTRACE_EVENT_EXEC)
			record(p, 0);
		bool ours = (signal_number & 0x7F) == SIGTRAP || signal_number == SIGSTOP;
		ptrace(event == PTRACE_EVENT_EXEC ? PTRACE_DETACH : PTRACE_SYSCALL, pid, 0,
		       ours ? 0 : signal_number);
	}
	return ending;
}

int main(int argc, char **argv)
{
	if (argc < 9 || !(log_file = fopen(argv[1], "we")))
		return 125;
	long *numbers[] = {
		&plan.process, &plan.call, &plan.first, &plan.last, NULL, &plan.number
	};
	for (int i = 0; i < 6; i++)
		if (numbers[i])
			*numbers[i] = strtol(argv[2 + i], NULL, 10);
	plan.harm = argv[6];
	pid_t pid = processes[0].pid = fork();
	if (pid == 0) {
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execv(argv[8], argv + 8);
		perror("saboteur");
		_exit(125);
	}
	if (waitpid(pid, NULL, 0) < 0 || ptrace(PTRACE_SETOPTIONS, pid, 0, OPTIONS) ||
	    ptrace(PTRACE_SYSCALL, pid, 0, 0))
		return 125;
	return follow();
}

#else

int main(void)
{
	(void)fputs("saboteur knows only the registers of x86-64\n", stderr);
	return 125;
}

#endif
