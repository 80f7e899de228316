/* The filter is a list of rules in classic BPF, put together for this kernel and this policy. */
#include "tool/sandbox/seccomp_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tool/sandbox/kernel.h"
#include "tool/sandbox/seccomp_broker.h"

/* What a filter can say of a call. */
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

/* sock_fprog */
typedef struct {
	unsigned short length;
	const Instruction *code;
} Program;

typedef struct {
	Arena *a;
	LIST(Instruction) code;
} Filter;

#define SOCKET_TYPE_MASK 0xF /* Leaves out SOCK_CLOEXEC and SOCK_NONBLOCK. */
#define ACCESS_MODE_MASK 3   /* musl's O_ACCMODE has O_PATH in it too. */
#define O_NO_ACCESS 3        /* Linux's mode for neither reading nor writing. */
#define SYSLOG_READ_ALL 3
#define SYSLOG_SIZE_BUFFER 10

/* These have the same numbers on every processor that has an OUR_ABI. */
#define IOCTL_TCGETS 0x5401
#define IOCTL_TCGETS2 0x802C542A
#define IOCTL_TIOCGPGRP 0x540F
#define IOCTL_TIOCGWINSZ 0x5413
#define IOCTL_TIOCOUTQ 0x5411
#define IOCTL_FIONREAD 0x541B
#define IOCTL_FIONBIO 0x5421
#define IOCTL_FIONCLEX 0x5450
#define IOCTL_FIOCLEX 0x5451
#define IOCTL_FS_GETFLAGS_64 0x80086601
#define IOCTL_FS_GETFLAGS_32 0x80046601
#define IOCTL_FS_FSGETXATTR 0x801C581F
#define IOCTL_FS_FIEMAP 0xC020660B
#define IOCTL_FICLONE 0x40049409
#define IOCTL_SOCKET_GROUP 0x8900 /* SIOCGIFCONF and the like. */
#define IOCTL_GROUP_MASK 0xFFFFFF00

/* Ways to other processes and to the kernel's state that pass no file. */
static const uint32_t forbidden[] = {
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
	CALL_SEMTIMEDOP_64,
#endif
	/* What the rules before these did not allow. */
	SYS_socket,
	SYS_socketpair,
	SYS_syslog,
};

/* Told that the file system has no attributes, cp, mv and sed fall back on chmod. */
static const uint32_t attribute_setters[] = {
	SYS_setxattr,    SYS_lsetxattr,    SYS_fsetxattr,
	SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
};

/* Many a request changes a file through a descriptor opened for reading, so only these pass. */
static const uint32_t harmless_ioctls[] = {
	IOCTL_TCGETS,    IOCTL_TCGETS2,        IOCTL_TIOCGPGRP,      IOCTL_TIOCGWINSZ,
	IOCTL_TIOCOUTQ,  IOCTL_FIONREAD,       IOCTL_FIONBIO,        IOCTL_FIONCLEX,
	IOCTL_FIOCLEX,   IOCTL_FS_GETFLAGS_64, IOCTL_FS_GETFLAGS_32, IOCTL_FS_FSGETXATTR,
	IOCTL_FS_FIEMAP, IOCTL_FICLONE,
};

/* Each takes a process first, where 0 is the caller. */
static const uint32_t process_setters[] = {
	SYS_prlimit64,      SYS_sched_setaffinity, SYS_sched_setscheduler,
	SYS_sched_setparam, SYS_sched_setattr,
};

static void emit(Filter *f, uint16_t operation, uint32_t operand, uint8_t if_true, uint8_t if_false)
{
	Instruction instruction = {
		.operation = operation,
		.if_true = if_true,
		.if_false = if_false,
		.operand = operand,
	};
	PUSH(f->a, &f->code, instruction);
}

/* The first rule that fits decides. Between rules, the call's number is loaded. */
static void rule(Filter *f, uint32_t call, uint32_t verdict)
{
	emit(f, IF_EQUAL, call, 0, 1);
	emit(f, RETURN, verdict, 0, 0);
}

static void rules(Filter *f, const uint32_t *calls, size_t count, uint32_t verdict)
{
	for (size_t i = 0; i < count; i++)
		rule(f, calls[i], verdict);
}

/* Every argument that we look at is an int to the kernel, so its low half is all of it. */
static void rule_if(Filter *f, uint32_t call, size_t arg, uint32_t mask, uint32_t value,
                    uint32_t verdict)
{
	emit(f, IF_EQUAL, call, 0, 5); /* Or past the five instructions below. */
	emit(f, LOAD, (uint32_t)(offsetof(SystemCall, args) + arg * sizeof(uint64_t)), 0, 0);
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
	rule(f, CALL_ARM_CACHEFLUSH, ALLOW);
	rule(f, CALL_ARM_SET_TLS, ALLOW);
	rule(f, CALL_ARM_GET_TLS, ALLOW);
#endif
	emit(f, IF_ABOVE, CALL_LAST_REVIEWED, 0, 1); /* x32's numbers too. */
	emit(f, RETURN, FAIL_WITH(ENOSYS), 0, 0);
}

static void limit_sockets(Filter *f, bool allow_net)
{
	if (allow_net) {
		allow_if(f, SYS_socket, 0, AF_INET);
		allow_if(f, SYS_socket, 0, AF_INET6);
	}
	/* A datagram pair could be aimed at any socket on the machine. */
	rule_if(f, SYS_socketpair, 1, SOCKET_TYPE_MASK, SOCK_STREAM, ALLOW);
	rule_if(f, SYS_socketpair, 1, SOCKET_TYPE_MASK, SOCK_SEQPACKET, ALLOW);
}

static void limit_ioctls(Filter *f)
{
	for (size_t i = 0; i < COUNT(harmless_ioctls); i++)
		allow_if(f, SYS_ioctl, 1, harmless_ioctls[i]);
	/* Questions about network interfaces. Changes need a capability that is gone. */
	rule_if(f, SYS_ioctl, 1, IOCTL_GROUP_MASK, IOCTL_SOCKET_GROUP, ALLOW);
	rule(f, SYS_ioctl, FAIL_WITH(ENOTTY));
}

/* An older Landlock lets a file be emptied by an open that does not ask to write. */
static void no_truncating_open(Filter *f, uint32_t call, size_t flags_arg)
{
	uint32_t mask = O_TRUNC | ACCESS_MODE_MASK;
	rule_if(f, call, flags_arg, mask, O_TRUNC | O_RDONLY, FAIL_WITH(EACCES));
	rule_if(f, call, flags_arg, mask, O_TRUNC | O_NO_ACCESS, FAIL_WITH(EACCES));
}

/* `brokered` is the verdict on the calls that are the broker's. */
static Program build(Arena *a, int landlock_abi, bool allow_net, uint32_t brokered)
{
	Filter f = { .a = a };
	only_known_calls(&f);
	limit_sockets(&f, allow_net);
	limit_ioctls(&f);
	/* For dmesg. */
	allow_if(&f, SYS_syslog, 0, SYSLOG_READ_ALL);
	allow_if(&f, SYS_syslog, 0, SYSLOG_SIZE_BUFFER);
	/* Once the broker has gone, a listener of the command's own could answer in its place. */
	rule_if(&f, SYS_seccomp, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER,
	        SECCOMP_FILTER_FLAG_NEW_LISTENER, FAIL_WITH(EBUSY));
	rules(&f, forbidden, COUNT(forbidden), FAIL_WITH(EPERM));
	rules(&f, attribute_setters, COUNT(attribute_setters), FAIL_WITH(EOPNOTSUPP));
	if (landlock_abi < LANDLOCK_ABI_TRUNCATE) {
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
			rule(&f, call, brokered);
	emit(&f, RETURN, ALLOW, 0, 0);
	return (Program){ .length = (unsigned short)f.code.n, .code = f.code.at };
}

const Fault *seccomp_filter_install(Arena *a, int landlock_abi, bool allow_net, int *listener)
{
	Program program = build(a, landlock_abi, allow_net, ASK_THE_BROKER);
	*listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	                         SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (*listener >= 0)
		return NULL;

	program = build(a, landlock_abi, allow_net, FAIL_WITH(EPERM));
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		return fault_errno(a, FAULT_TOOL, "cannot install the sandbox's seccomp filter");
	return NULL;
}
