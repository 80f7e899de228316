/* What the sandbox needs of Linux's interface, so that it builds without the kernel's headers. */
#ifndef TOOL_KERNEL_H
#define TOOL_KERNEL_H

#include <stdint.h>
#include <sys/syscall.h>

/* Since Linux 5.1, a new call has one number on all the processors below. */
enum {
	CALL_IO_URING_SETUP = 425,
	CALL_OPEN_TREE = 428,
	CALL_FSOPEN = 430,
	CALL_FSPICK = 433,
	CALL_OPENAT2 = 437,
	CALL_LANDLOCK_CREATE_RULESET = 444,
	CALL_LANDLOCK_ADD_RULE = 445,
	CALL_LANDLOCK_RESTRICT_SELF = 446,
	CALL_FCHMODAT2 = 452,
	CALL_LAST_REVIEWED =
		456, /* Linux 6.7's futex_requeue. Later ones set attributes, among others. */
};

/* utimensat, with 64-bit times. */
#define CALL_UTIMENSAT_64 (sizeof(long) == 8 ? SYS_utimensat : 412)

/* The name that seccomp gives our own system-call ABI; 0 where the filter has not been written. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#define OUR_ABI 0u
#elif defined(__x86_64__) && defined(__LP64__)
#define OUR_ABI 0xC000003Eu
#elif defined(__aarch64__) && defined(__LP64__)
#define OUR_ABI 0xC00000B7u
#elif defined(__riscv) && defined(__LP64__)
#define OUR_ABI 0xC00000F3u
#elif defined(__ARM_EABI__)
#define OUR_ABI 0x40000028u
#else
#define OUR_ABI 0u
#endif

/* seccomp_data */
typedef struct {
	int32_t number;
	uint32_t abi;
	uint64_t instruction, args[6];
} SystemCall;

#endif
