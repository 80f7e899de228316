#include "tool/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/kernel.h"
#include "tool/sandbox/seccomp_broker.h"
#include "tool/sandbox/seccomp_filter.h"
#include "tool/sandbox/tmpdir.h"

/* Landlock's rights. The others up to REFER make and remove entries of a folder. */
enum {
	EXECUTE = 1 << 0,
	WRITE_FILE = 1 << 1,
	READ_FILE = 1 << 2,
	READ_FOLDER = 1 << 3,
	MAKE_CHARACTER_DEVICE = 1 << 6,
	MAKE_BLOCK_DEVICE = 1 << 11,
	REFER = 1 << 13,    /* From ABI 2 */
	TRUNCATE = 1 << 14, /* From ABI 3 */

	FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,
	READING = EXECUTE | READ_FILE | READ_FOLDER,
	WRITING = (2 * TRUNCATE - 1) & ~(MAKE_CHARACTER_DEVICE | MAKE_BLOCK_DEVICE),
};
#define SCOPE_SOCKETS_AND_SIGNALS 3 /* From ABI 6 */

/* What `workdir` may read besides its grants. resolv.conf is often a link into /run. */
static const char system_paths[] =
	"/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /nix "
	"/proc /sys /etc/resolv.conf /dev/zero /dev/random /dev/urandom";

/* Root keeps the capabilities to reach any file that Landlock allows, and to read dmesg. */
#define CAPABILITIES_VERSION 0x20080522
#define KEPT_FILE_CAPABILITIES 0x1F /* CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, FSETID */
#define KEPT_SYSLOG_CAPABILITY (1 << (34 - 32))

typedef struct {
	int fd, abi;
	uint64_t handled;
} Ruleset;

/* Below 1 there is no Landlock, and errno says why. Tests can play an older kernel. */
static int landlock_abi(void)
{
	int64_t most, abi = syscall(CALL_LANDLOCK_CREATE_RULESET, NULL, 0, 1);
	if (abi < 1 || !str_to_int(env_get("CREW_LANDLOCK_ABI"), &most))
		return (int)abi;
	errno = ENOSYS;
	return (int)MAX(MIN(abi, most), 0);
}

const Fault *sandbox_check(Arena *a)
{
	const char *why = NULL;
	if (!OUR_ABI)
		why = "it has not been written for this processor";
	else if (landlock_abi() < 1)
		why = errno == EOPNOTSUPP
		              ? "Landlock is switched off; add it to the kernel's lsm= boot option"
		              : "Landlock is missing; it needs Linux 5.13, and a container must "
		                "let its "
		                "system calls through";
	else if (prctl(PR_SET_SECCOMP, 2, NULL) && errno != EFAULT) /* Installs nothing. */
		why = "the kernel has no seccomp filters";
	return why ? fault(a, FAULT_CONFIG, "the sandbox cannot be enforced: %s", why) : NULL;
}

const Fault *sandbox_describe(Arena *a, Str *words)
{
	TRY(sandbox_check(a));
	int abi = landlock_abi();
	*words = str_fmt(
		a, "Landlock ABI %d and seccomp confine files and the network%s%s%s", abi,
		abi < 6 ? "; signals to other processes are not (Linux 6.12)" : ", and signals",
		abi < 2 ? "; renames across folders fail (Linux 5.19)" : "",
		file_exists(a, S("/proc/self")) ? "" : "; without /proc, chmod and touch fail");
	return NULL;
}

static Ruleset new_ruleset(void)
{
	int abi = landlock_abi();
	uint64_t handled = (abi >= 3 ? 2 * TRUNCATE : abi == 2 ? TRUNCATE : REFER) - 1;
	uint64_t attributes[] = { handled, 0, abi >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0 };
	long fd = syscall(CALL_LANDLOCK_CREATE_RULESET, attributes, sizeof attributes, 0);
	return (Ruleset){ (int)fd, abi, handled };
}

/* Takes the descriptor. What is missing or cannot be granted simply stays forbidden. */
static void allow(const Ruleset *rules, int fd, uint64_t rights)
{
	struct stat info;
	if (fd < 0)
		return;
	if (fstat(fd, &info) || !S_ISDIR(info.st_mode))
		rights &= FILE_RIGHTS;
	struct __attribute__((packed)) {
		uint64_t rights;
		int32_t fd;
	} beneath = { rights & rules->handled, fd };
	syscall(CALL_LANDLOCK_ADD_RULE, rules->fd, 1, &beneath, 0);
	close(fd);
}

static void allow_path(Arena *a, const Ruleset *rules, Str path, uint64_t rights)
{
	allow(rules, open(path_z(a, path), O_PATH | O_CLOEXEC), rights);
}

/* Replacing one file atomically takes a second beside it, which only our own code may make. */
static void allow_grants(Arena *a, const Ruleset *rules, const Grants *grants, bool replacing)
{

	for (size_t i = 0; i < grants->n; i++) {
		Grant grant = grants->at[i];
		bool beside = replacing && grant.writable &&
		              !str_eq(grant.path, path_working_folder(a)) &&
		              !file_is_folder(a, grant.path);
		allow(rules,
		      path_open_real(a, beside ? path_folder(grant.path) : grant.path, false),
		      grant.writable ? WRITING : READING);
	}
}

/* With no new privileges allowed, running a program cannot bring the rest back. */
static bool drop_capabilities(void)
{
	uint32_t header[] = { CAPABILITIES_VERSION, 0 }, sets[2][3];
	if (syscall(SYS_capget, header, sets))
		return false;
	for (size_t i = 0; i < 3; i++) {
		sets[0][i] &= KEPT_FILE_CAPABILITIES;
		sets[1][i] &= KEPT_SYSLOG_CAPABILITY;
	}
	return !syscall(SYS_capset, header, sets);
}

static const Fault *enforce(Arena *a, const Ruleset *rules)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || !drop_capabilities() ||
	    syscall(CALL_LANDLOCK_RESTRICT_SELF, rules->fd, 0))
		return fault_errno(a, FAULT_TOOL, "cannot enter the sandbox");
	return NULL;
}

const Fault *sandbox_enter_for_files(Arena *a, const Grants *grants)
{
	Ruleset rules = new_ruleset();
	allow_grants(a, &rules, grants, true);
	return enforce(a, &rules);
}

static bool is_forbidden(Arena *a, Str path)
{
	int fd = open(path_z(a, path), O_RDONLY | O_NONBLOCK);
	if (fd >= 0)
		close(fd);
	return fd < 0 && errno == EACCES;
}

static void set_variable(Arena *a, const char *name, Str value)
{
	if (value.n)
		setenv(name, str_z(a, value), 1);
}

/*
 * Landlock hides nothing from stat, so programs find files that they then cannot open. A shell
 * would give up at such a program on PATH, and git at such a settings file.
 */
static void adapt_environment(Arena *a, Str tmpdir)
{
	Str folders = str_c(getenv("PATH")), home = str_c(getenv("HOME"));
	Buf usable = { .a = a };
	for (Str folder; str_next(&folders, ':', &folder);)
		if (!is_forbidden(a, folder))
			buf_join(&usable, ":", str_or(folder, S(".")));
	set_variable(a, "PATH", buf_str(&usable));
	Str settings = path_join(a, home, S(".gitconfig"));
	if (is_forbidden(a, settings))
		settings = S("/dev/null");
	if (is_forbidden(a, home) && !getenv("GIT_CONFIG_GLOBAL"))
		set_variable(a, "GIT_CONFIG_GLOBAL", settings);
	set_variable(a, "TMPDIR", tmpdir);
}

const Fault *sandbox_enter(Arena *a, const ToolUse *use, Str program, int handover)
{
	const ToolPolicy *policy = use->policy;
	Grants grants = allowed_paths_list(a, use);
	Ruleset rules = new_ruleset();
	Str readable = str_c(policy->sandbox == SANDBOX_READ_ONLY ? "/" : system_paths);
	for (Str path; str_next(&readable, ' ', &path);)
		allow_path(a, &rules, path, READING);
	allow_path(a, &rules, S("/dev/null"), READ_FILE | WRITE_FILE | TRUNCATE);
	allow_grants(a, &rules, &grants, false);
	/* The operator chose it. But where a command may write, it could have become any link. */
	Str folder;
	if (str_starts(program, "/") && !path_resolve(a, path_folder(program), &folder) &&
	    !allowed_paths_include(&grants, folder, true))
		allow_path(a, &rules, program, EXECUTE | READ_FILE);
	TRY(enforce(a, &rules));
	adapt_environment(a, tmpdir_path(use->run));
	int requests;
	TRY(seccomp_filter_install(a, rules.abi, policy->allow_net, &requests));
	if (requests >= 0 && !seccomp_broker_send_listener(handover, requests))
		return fault_errno(a, FAULT_TOOL, "cannot enter the sandbox");
	return NULL;
}
