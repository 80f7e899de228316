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
	/* Linux 6.7's futex_requeue. Later ones set attributes, among others. */
	CALL_LAST_REVIEWED = 456,
};

/* utimensat, with 64-bit times. */
#ifdef __LP64__
#define CALL_UTIMENSAT_64 SYS_utimensat
#else
#define CALL_UTIMENSAT_64 412
#endif

#ifdef __arm__
enum {
	CALL_SEMTIMEDOP_64 = 420,
	CALL_ARM_CACHEFLUSH = 0xF0002,
	CALL_ARM_SET_TLS = 0xF0005,
	CALL_ARM_GET_TLS = 0xF0006,
};
#endif

/* The first versions of Landlock that cover these. */
#define LANDLOCK_ABI_REFER 2
#define LANDLOCK_ABI_TRUNCATE 3
#define LANDLOCK_ABI_SCOPES 6

/* seccomp's operations, modes and flags. */
#define SECCOMP_SET_MODE_FILTER 1
#define SECCOMP_MODE_FILTER 2
#define SECCOMP_FILTER_FLAG_NEW_LISTENER 8

/* The name that seccomp gives our own system-call ABI; 0 where the filter has not been written. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#define OUR_ABI 0u
#elif defined(__x86_64__) && defined(__LP64__)
#define OUR_ABI 0xC000003Eu /* AUDIT_ARCH_X86_64 */
#elif defined(__aarch64__) && defined(__LP64__)
#define OUR_ABI 0xC00000B7u /* AUDIT_ARCH_AARCH64 */
#elif defined(__riscv) && defined(__LP64__)
#define OUR_ABI 0xC00000F3u /* AUDIT_ARCH_RISCV64 */
#elif defined(__ARM_EABI__)
#define OUR_ABI 0x40000028u /* AUDIT_ARCH_ARM */
#else
#define OUR_ABI 0u
#endif

#define MAX_CALL_ARGUMENTS 6

/* seccomp_data */
typedef struct {
	int32_t number;
	uint32_t abi;
	uint64_t instruction;
	uint64_t args[MAX_CALL_ARGUMENTS];
} SystemCall;

#endif
