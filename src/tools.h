/* What an agent can do besides talk: the table of tools, and running a reply's calls. */
#ifndef TOOLS_H
#define TOOLS_H

#include "base/clock.h"
#include "http.h"
#include "json.h"

#define TOOL_MAX_RESULT (32 * KIB)
#define TOOL_NO_PARAMETERS "{\"type\":\"object\",\"properties\":{}}"

typedef enum { SANDBOX_OFF, SANDBOX_READ_ONLY, SANDBOX_WORKDIR } SandboxMode;

/* What the operator allows. One serves the whole run. */
typedef struct {
	SandboxMode sandbox;
	bool allow_net;     /* In a sandbox: IPv4 and IPv6 for commands, and the web tools. */
	bool allow_private; /* fetch_url may reach loopback, link-local and private addresses. */
	StrList allow_read, allow_write;
	int64_t timeout_ms; /* For one call. */
	HttpSettings http;
	/* If set, asked before each call that may write or run something. It may wait. */
	const Fault *(*approve)(Arena *a, Str tool, const Json *arguments, bool *approved);
} ToolPolicy;

enum {
	MAY_READ = 1 << 0,
	MAY_WRITE = 1 << 1, /* A batch that holds such a call runs in order. */
	MAY_EXEC = 1 << 2,
	MAY_NET = 1 << 3,
	NO_TOOL_TIMEOUT =
		1 << 4, /* Bound by the run's deadline alone: a coworker, not a command. */
	CHECKS_OWN_ARGUMENTS = 1 << 5, /* Any object will do: the tool checks its own arguments. */
};

typedef struct {
	void *context;         /* The tool's own. */
	const Json *arguments; /* An object, checked against the tool's parameters. */
	const ToolPolicy *policy;
	Deadline deadline;
} ToolUse;

typedef struct {
	const char *name, *description;
	const char *parameters; /* A JSON Schema of type object, as valid JSON text. */
	unsigned may;
	/* A fault's text goes to the model as the result, followed by any *result. */
	const Fault *(*run)(Arena *a, const ToolUse *use, Str *result);
	void *context;
} Tool;

typedef LIST(Tool) Toolset;

typedef struct {
	Str id, name;
	Str arguments; /* A JSON object, as valid text. */
	Str result;    /* If `failed` is set beforehand, the call is not run and this is kept. */
	bool failed;
} ToolCall;

/* Checks that the sandbox can be enforced. Costs nothing when it is off. Call it first. */
MUST_CHECK const Fault *tools_prepare(Arena *a, const ToolPolicy *policy);
/* Ends what tools left running and removes the private temporary folder. They can be used again. */
void tools_clean_up(void);

/* FAULT_CONFIG for an unknown name (listing the known), or a tool that could not work here. */
MUST_CHECK const Fault *tools_add_builtin(Arena *a, const ToolPolicy *policy, Toolset *set,
                                          Str name);
MUST_CHECK const Fault *tools_add_command(Arena *a, Toolset *set, Str file, Deadline deadline);
const Tool *tools_find(const Toolset *set, Str name);

/*
 * Runs the calls, side by side if they may, and fills in each result: valid UTF-8, never empty,
 * free of keys, and cut to TOOL_MAX_RESULT. What goes wrong with a call is its result. Only the
 * deadline, a signal or a trace that cannot be written is a fault.
 */
MUST_CHECK const Fault *tools_run(Arena *a, const ToolPolicy *policy, const Toolset *set,
                                  ToolCall *calls, size_t count, Deadline deadline);
size_t tools_calls_started(void); /* By this process, so far. */

#endif
