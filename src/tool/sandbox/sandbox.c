/* In order: Landlock's rules, root's capabilities, the environment, and the seccomp filter. */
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
#include "tool/sandbox/fd_passing.h"
#include "tool/sandbox/kernel.h"
#include "tool/sandbox/seccomp_filter.h"
#include "tool/sandbox/tmpdir.h"

/* Landlock's rights. */
enum {
	EXECUTE = 1 << 0,
	WRITE_FILE = 1 << 1,
	READ_FILE = 1 << 2,
	READ_FOLDER = 1 << 3,
	REMOVE_FOLDER = 1 << 4,
	REMOVE_FILE = 1 << 5,
	MAKE_CHARACTER_DEVICE = 1 << 6,
	MAKE_FOLDER = 1 << 7,
	MAKE_FILE = 1 << 8,
	MAKE_SOCKET = 1 << 9,
	MAKE_FIFO = 1 << 10,
	MAKE_BLOCK_DEVICE = 1 << 11,
	MAKE_LINK = 1 << 12,
	REFER = 1 << 13, /* Renaming and linking across folders. */
	TRUNCATE = 1 << 14,

	READING = EXECUTE | READ_FILE | READ_FOLDER,
	CHANGING_ENTRIES = REMOVE_FOLDER | REMOVE_FILE | MAKE_FOLDER | MAKE_FILE | MAKE_SOCKET |
	                   MAKE_FIFO | MAKE_LINK,
	MAKING_DEVICES = MAKE_CHARACTER_DEVICE | MAKE_BLOCK_DEVICE, /* Never granted. */
	WRITING = READING | WRITE_FILE | CHANGING_ENTRIES | REFER | TRUNCATE,
	FIRST_ABI_RIGHTS = READING | WRITE_FILE | CHANGING_ENTRIES | MAKING_DEVICES,
	/* The only ones that a rule for a single file may name. */
	FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,
};

/* What Landlock can keep from leaving the sandbox. */
enum { SCOPE_ABSTRACT_SOCKETS = 1 << 0, SCOPE_SIGNALS = 1 << 1 };

#define LANDLOCK_CREATE_RULESET_VERSION 1
#define LANDLOCK_RULE_PATH_BENEATH 1

/* landlock_ruleset_attr */
typedef struct {
	uint64_t handled_files, handled_network, scopes;
} RulesetAttributes;

/* landlock_path_beneath_attr */
typedef struct __attribute__((packed)) {
	uint64_t rights;
	int32_t fd;
} PathRule;

typedef struct {
	int fd, abi;
	uint64_t handled; /* The rights that this kernel knows, and forbids unless granted. */
} Ruleset;

/* What `workdir` may read besides its grants. resolv.conf is often a link into /run. */
static const char *const system_paths[] = {
	"/usr",      "/bin",        "/sbin",        "/lib", "/lib32", "/lib64", "/libx32",
	"/etc",      "/opt",        "/snap",        "/nix", "/proc",  "/sys",   "/etc/resolv.conf",
	"/dev/zero", "/dev/random", "/dev/urandom",
};

enum {
	CAP_CHOWN = 0,
	CAP_DAC_OVERRIDE = 1,
	CAP_DAC_READ_SEARCH = 2,
	CAP_FOWNER = 3,
	CAP_FSETID = 4,
	CAP_SYSLOG = 34,
};

/* Root keeps the capabilities to reach any file that Landlock allows, and to read dmesg. */
static const int kept_capabilities[] = {
	CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER, CAP_FSETID, CAP_SYSLOG,
};

/* The arguments of capget and capset. A set has 64 bits, which come in two words. */
#define CAPABILITIES_VERSION_3 0x20080522
#define CAPABILITY_WORDS 2

typedef struct {
	uint32_t version;
	int32_t pid;
} CapabilityHeader;

typedef struct {
	uint32_t effective, permitted, inheritable;
} CapabilityWord;

/* Below 1 there is no Landlock, and errno says why. Tests can play an older kernel. */
static int landlock_abi(void)
{
	long abi = syscall(CALL_LANDLOCK_CREATE_RULESET, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	int64_t pretended;
	if (abi < 1 || !str_to_int(env_get("CREW_LANDLOCK_ABI"), &pretended))
		return (int)abi;
	if (pretended < 1) {
		errno = ENOSYS;
		return 0;
	}
	return (int)MIN(abi, pretended);
}

/* NULL if the sandbox can be had. */
static const char *why_unavailable(void)
{
	if (!OUR_ABI)
		return "it has not been written for this processor";
	if (landlock_abi() < 1) {
		if (errno == EOPNOTSUPP)
			return "Landlock is switched off; add it to the kernel's lsm= boot option";
		return "Landlock is missing; it needs Linux 5.13, and a container must let its "
		       "system calls through";
	}
	/* With no filter this installs nothing. A kernel that has filters objects to the NULL. */
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) != 0 && errno != EFAULT)
		return "the kernel has no seccomp filters";
	return NULL;
}

const Fault *sandbox_check(Arena *a)
{
	const char *why = why_unavailable();
	if (why)
		return fault(a, FAULT_CONFIG, "the sandbox cannot be enforced: %s", why);
	return NULL;
}

const Fault *sandbox_describe(Arena *a, Str *words)
{
	TRY(sandbox_check(a));
	int abi = landlock_abi();
	Buf text = buf_new(a);
	buf_fmt(&text, "Landlock ABI %d and seccomp confine files and the network", abi);
	if (abi >= LANDLOCK_ABI_SCOPES)
		buf_add_c(&text, ", and signals");
	else
		buf_add_c(&text, "; signals to other processes are not (Linux 6.12)");
	if (abi < LANDLOCK_ABI_REFER)
		buf_add_c(&text, "; renames across folders fail (Linux 5.19)");
	if (!file_exists(a, S("/proc/self")))
		buf_add_c(&text, "; without /proc, chmod and touch fail");
	*words = buf_str(&text);
	return NULL;
}

/* If this fails, so does enforcing it. */
static Ruleset new_ruleset(void)
{
	int abi = landlock_abi();
	RulesetAttributes attributes = { .handled_files = FIRST_ABI_RIGHTS };
	if (abi >= LANDLOCK_ABI_REFER)
		attributes.handled_files |= REFER;
	if (abi >= LANDLOCK_ABI_TRUNCATE)
		attributes.handled_files |= TRUNCATE;
	if (abi >= LANDLOCK_ABI_SCOPES)
		attributes.scopes = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS;
	long fd = syscall(CALL_LANDLOCK_CREATE_RULESET, &attributes, sizeof attributes, 0);
	return (Ruleset){ .fd = (int)fd, .abi = abi, .handled = attributes.handled_files };
}

/* Takes the descriptor. What is missing or cannot be granted simply stays forbidden. */
static void allow(const Ruleset *rules, int fd, uint64_t rights)
{
	struct stat info;
	if (fd < 0)
		return;
	if (fstat(fd, &info) != 0 || !S_ISDIR(info.st_mode))
		rights &= FILE_RIGHTS;
	PathRule rule = { .rights = rights & rules->handled, .fd = fd };
	syscall(CALL_LANDLOCK_ADD_RULE, rules->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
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
		Str path = grant.path;
		bool needs_its_folder = replacing && grant.writable &&
		                        !str_eq(path, path_working_folder(a)) &&
		                        !file_is_folder(a, path);
		if (needs_its_folder)
			path = path_folder(path);
		int fd = path_open_real(a, path, false);
		allow(rules, fd, grant.writable ? WRITING : READING);
	}
}

static void allow_system(Arena *a, const Ruleset *rules, SandboxMode mode)
{
	if (mode == SANDBOX_READ_ONLY) {
		allow_path(a, rules, S("/"), READING);
	} else {
		for (size_t i = 0; i < COUNT(system_paths); i++)
			allow_path(a, rules, str_c(system_paths[i]), READING);
	}
	allow_path(a, rules, S("/dev/null"), READ_FILE | WRITE_FILE | TRUNCATE);
}

/* The operator chose it. But where a command may write, it could have become any link. */
static void allow_program(Arena *a, const Ruleset *rules, const Grants *grants, Str program)
{
	if (!str_starts(program, "/"))
		return;
	Str folder;
	const Fault *f = path_resolve(a, path_folder(program), &folder);
	if (!f && !allowed_paths_include(grants, folder, true))
		allow_path(a, rules, program, EXECUTE | READ_FILE);
}

/* With no new privileges allowed, running a program cannot bring the rest back. */
static bool drop_capabilities(void)
{
	uint32_t kept[CAPABILITY_WORDS] = { 0 };
	for (size_t i = 0; i < COUNT(kept_capabilities); i++)
		kept[kept_capabilities[i] / 32] |= 1u << (kept_capabilities[i] % 32);

	CapabilityHeader header = { .version = CAPABILITIES_VERSION_3 };
	CapabilityWord words[CAPABILITY_WORDS];
	if (syscall(SYS_capget, &header, words) != 0)
		return false;
	for (size_t i = 0; i < CAPABILITY_WORDS; i++) {
		words[i].effective &= kept[i];
		words[i].permitted &= kept[i];
		words[i].inheritable &= kept[i];
	}
	return syscall(SYS_capset, &header, words) == 0;
}

static const Fault *cannot_enter(Arena *a)
{
	return fault_errno(a, FAULT_TOOL, "cannot enter the sandbox");
}

static const Fault *enforce(Arena *a, const Ruleset *rules)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return cannot_enter(a);
	if (!drop_capabilities())
		return cannot_enter(a);
	if (syscall(CALL_LANDLOCK_RESTRICT_SELF, rules->fd, 0) != 0)
		return cannot_enter(a);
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
	if (fd < 0)
		return errno == EACCES;
	close(fd);
	return false;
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
	Str folders = str_c(getenv("PATH"));
	Buf usable = buf_new(a);
	for (Str folder; str_next(&folders, ':', &folder);)
		if (!is_forbidden(a, folder))
			buf_join(&usable, ":", str_or(folder, S(".")));
	set_variable(a, "PATH", buf_str(&usable));

	Str home = str_c(getenv("HOME"));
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
	allow_system(a, &rules, policy->sandbox);
	allow_grants(a, &rules, &grants, false);
	allow_program(a, &rules, &grants, program);
	TRY(enforce(a, &rules));
	adapt_environment(a, tmpdir_path(use->run));

	int listener;
	TRY(seccomp_filter_install(a, rules.abi, policy->allow_net, &listener));
	if (listener >= 0 && !fd_send(handover, listener))
		return cannot_enter(a);
	return NULL;
}
