#include "tool/sandbox/seccomp_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tool/sandbox/kernel.h"
#include "tool/sandbox/seccomp_broker.h"

#define SET_MODE_FILTER 1
#define FLAG_NEW_LISTENER 8

#define KILL 0x80000000u
#define FAIL_WITH(error) (0x00050000u | (error))
#define ASK_THE_BROKER 0x7FC00000u
#define ALLOW 0x7FFF0000u

/* Classic BPF. A jump skips `if_true` or `if_false` instructions. */
enum { LOAD = 0x20, AND = 0x54, IF_EQUAL = 0x15, IF_ABOVE = 0x25, RETURN = 0x06 };
typedef struct {
	uint16_t operation;
	uint8_t if_true, if_false;
	uint32_t operand;
} Instruction;

typedef struct {
	Arena *a;
	LIST(Instruction) code;
} Filter;

/* Ways to other processes and to the kernel's state that pass no file. */
static const uint16_t forbidden[] = {
	SYS_shmget,
	SYS_shmat,
	SYS_shmctl,
	SYS_msgget,
	SYS_msgsnd,
	SYS_msgrcv,
	SYS_msgctl,
	SYS_semget,
	SYS_semop,
	SYS_semctl,
	SYS_semtimedop,
	SYS_mq_open,
	SYS_mq_unlink,
	SYS_add_key,
	SYS_request_key,
	SYS_keyctl,
	SYS_bpf,
	SYS_setns,
	SYS_perf_event_open,
	SYS_userfaultfd,
	SYS_open_by_handle_at,
	/* A detached mount would show the broker a false path. */
	CALL_OPEN_TREE,
	CALL_FSOPEN,
	CALL_FSPICK,
	CALL_IO_URING_SETUP, /* Its work is not filtered. */
#ifdef __arm__
	420, /* semtimedop_time64 */
#endif
	/* What the rules before these did not allow. */
	SYS_socket,
	SYS_socketpair,
	SYS_syslog,
};

/* Told that the file system has no attributes, cp, mv and sed fall back on chmod. */
static const uint16_t attribute_setters[] = {
	SYS_setxattr,    SYS_lsetxattr,    SYS_fsetxattr,
	SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
};

/* Many a request changes a file through a descriptor opened for reading, so only these pass. */
static const uint32_t harmless_ioctls[] = {
	0x5401,     0x802C542A, 0x540F,     0x5413, /* TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ */
	0x5411,     0x541B,     0x5421,             /* TIOCOUTQ, FIONREAD, FIONBIO */
	0x5450,     0x5451,                         /* FIONCLEX, FIOCLEX */
	0x80086601, 0x80046601, 0x801C581F,         /* FS_IOC_GETFLAGS in two widths, FSGETXATTR */
	0xC020660B, 0x40049409,                     /* FS_IOC_FIEMAP, FICLONE */
};

/* Each takes a process first, where 0 is the caller. */
static const uint16_t process_setters[] = {
	SYS_prlimit64,      SYS_sched_setaffinity, SYS_sched_setscheduler,
	SYS_sched_setparam, SYS_sched_setattr,
};

static void emit(Filter *f, uint16_t operation, uint32_t operand, uint8_t if_true, uint8_t if_false)
{
	PUSH(f->a, &f->code, (Instruction){ operation, if_true, if_false, operand });
}

/* The first rule that fits decides. Between rules, the call's number is loaded. */
static void rule(Filter *f, uint32_t call, uint32_t verdict)
{
	emit(f, IF_EQUAL, call, 0, 1);
	emit(f, RETURN, verdict, 0, 0);
}

static void rules(Filter *f, const uint16_t *calls, size_t count, uint32_t verdict)
{
	for (size_t i = 0; i < count; i++)
		rule(f, calls[i], verdict);
}

/* Every argument that we look at is an int to the kernel, so its low half is all of it. */
static void rule_if(Filter *f, uint32_t call, size_t arg, uint32_t mask, uint32_t value,
                    uint32_t verdict)
{
	emit(f, IF_EQUAL, call, 0, 5);
	emit(f, LOAD, (uint32_t)(offsetof(SystemCall, args) + 8 * arg), 0, 0);
	emit(f, AND, mask, 0, 0);
	rule(f, value, verdict);
	emit(f, LOAD, offsetof(SystemCall, number), 0, 0);
}

static void allow_if(Filter *f, uint32_t call, size_t arg, uint32_t value)
{
	rule_if(f, call, arg, UINT32_MAX, value, ALLOW);
}

static void only_known_calls(Filter *f)
{
	emit(f, LOAD, offsetof(SystemCall, abi), 0, 0);
	emit(f, IF_EQUAL, OUR_ABI, 1, 0);
	emit(f, RETURN, KILL, 0, 0);
	emit(f, LOAD, offsetof(SystemCall, number), 0, 0);
#ifdef __arm__
	rule(f, 0xF0002, ALLOW); /* cacheflush */
	rule(f, 0xF0005, ALLOW); /* set_tls */
	rule(f, 0xF0006, ALLOW); /* get_tls */
#endif
	emit(f, IF_ABOVE, CALL_LAST_REVIEWED, 0, 1); /* x32's numbers too. */
	emit(f, RETURN, FAIL_WITH(ENOSYS), 0, 0);
}

static void sockets(Filter *f, bool allow_net)
{
	if (allow_net) {
		allow_if(f, SYS_socket, 0, AF_INET);
		allow_if(f, SYS_socket, 0, AF_INET6);
	}
	/* A datagram pair could be aimed at any socket on the machine. */
	rule_if(f, SYS_socketpair, 1, 0xF, SOCK_STREAM, ALLOW);
	rule_if(f, SYS_socketpair, 1, 0xF, SOCK_SEQPACKET, ALLOW);
}

static void ioctls(Filter *f)
{
	for (size_t i = 0; i < COUNT(harmless_ioctls); i++)
		allow_if(f, SYS_ioctl, 1, harmless_ioctls[i]);
	/* Questions about network interfaces. Changes need a capability that is gone. */
	rule_if(f, SYS_ioctl, 1, ~0xFFu, 0x8900, ALLOW);
	rule(f, SYS_ioctl, FAIL_WITH(ENOTTY));
}

/* Before ABI 3, Landlock lets a file be emptied by opening it without the wish to write. */
static void no_truncating_open(Filter *f, uint32_t call, size_t flags)
{
	rule_if(f, call, flags, O_TRUNC | 3, O_TRUNC | O_RDONLY, FAIL_WITH(EACCES));
	rule_if(f, call, flags, O_TRUNC | 3, O_TRUNC | 3, FAIL_WITH(EACCES));
}

static bool install(Arena *a, int landlock_abi, bool allow_net, bool listen, int *requests)
{
	Filter f = { a };
	only_known_calls(&f);
	sockets(&f, allow_net);
	ioctls(&f);
	allow_if(&f, SYS_syslog, 0, 3);  /* dmesg may read the kernel's log */
	allow_if(&f, SYS_syslog, 0, 10); /* and ask for its size. */
	/* Once the broker has gone, a listener of the command's own could answer in its place. */
	rule_if(&f, SYS_seccomp, 1, FLAG_NEW_LISTENER, FLAG_NEW_LISTENER, FAIL_WITH(EBUSY));
	rules(&f, forbidden, COUNT(forbidden), FAIL_WITH(EPERM));
	rules(&f, attribute_setters, COUNT(attribute_setters), FAIL_WITH(EOPNOTSUPP));
	if (landlock_abi < 3) {
		rule(&f, CALL_OPENAT2, FAIL_WITH(ENOSYS)); /* Its flags are out of our sight. */
		no_truncating_open(&f, SYS_openat, 2);
#ifdef SYS_open
		no_truncating_open(&f, SYS_open, 1);
#endif
	}
	for (size_t i = 0; i < COUNT(process_setters); i++)
		allow_if(&f, process_setters[i], 0, 0);
	for (uint32_t call = 0; call <= CALL_LAST_REVIEWED; call++)
		if (seccomp_broker_handles(call, landlock_abi))
			rule(&f, call, listen ? ASK_THE_BROKER : FAIL_WITH(EPERM));
	emit(&f, RETURN, ALLOW, 0, 0);
	struct {
		unsigned short length;
		Instruction *code;
	} program = { (unsigned short)f.code.n, f.code.at };
	long result =
		syscall(SYS_seccomp, SET_MODE_FILTER, listen ? FLAG_NEW_LISTENER : 0, &program);
	*requests = listen ? (int)result : -1;
	return result >= 0;
}

const Fault *seccomp_filter_install(Arena *a, int landlock_abi, bool allow_net, int *requests)
{
	if (install(a, landlock_abi, allow_net, true, requests) ||
	    install(a, landlock_abi, allow_net, false, requests))
		return NULL;
	return fault_errno(a, FAULT_TOOL, "cannot install the sandbox's seccomp filter");
}
