/* What an agent can do besides talk: tools, what the operator allows them, and running calls. */
#ifndef TOOLS_H
#define TOOLS_H

#include "base/message.h"
#include "base/run.h"
#include "http.h"
#include "json.h"

#define TOOL_MAX_RESULT (32 * KIB)
#define TOOL_NO_PARAMETERS "{\"type\":\"object\",\"properties\":{}}"

typedef enum { SANDBOX_OFF, SANDBOX_READ_ONLY, SANDBOX_WORKDIR } SandboxMode;

typedef struct {
	Str path; /* Real, as it was when granted: a command cannot bend it with a link. */
	bool writable;
} Grant;

typedef LIST(Grant) Grants;

typedef LIST(struct Rule) Rules;

/* A question for a person, and then the answer. */
typedef struct {
	Str tool;
	const Json *arguments;
	StrList rules; /* What "always" would allow, beside this very call. */
	bool granted, always;
	Str reason; /* For a refusal; or empty. */
} Approval;

/* A project's code, around each call. Either may wait, and a fault ends the agent's work. */
typedef struct ToolHooks ToolHooks;
struct Tool;
struct ToolHooks {
	/* It may change the arguments. The operator's rules then judge them. */
	const Fault *(*before)(Arena *a, const ToolHooks *hooks, const struct Tool *tool,
	                       const Json **arguments, bool *blocked);
	/* It is given what the model would be told, and sets *other to replace that. */
	const Fault *(*after)(Arena *a, const ToolHooks *hooks, const struct Tool *tool,
	                      const Json *arguments, Str result, const Json **other);
};

/* What the operator allows. Any number of runs can share one. */
typedef struct {
	SandboxMode sandbox;
	bool allow_net;     /* In a sandbox: IPv4 and IPv6 for commands, and the web tools. */
	bool allow_private; /* fetch_url may reach loopback, link-local and private addresses. */
	bool mcp_optional;  /* Every MCP server is as if its entry said "optional". */
	StrList allow_read, allow_write;
	Grants grants;      /* Those two, as tools_prepare resolved them. */
	int64_t timeout_ms; /* For one call. */
	HttpSettings http;
	const Json *
		web_keys; /* A project's variables, for keys that the environment lacks; or NULL. */
	StrList allow_call, deny_call;
	Rules allowed, denied; /* Those two, as rules_prepare read them. */
	bool insists;          /* With nobody to ask, what needs approval is refused. */
	/* If set, asked about calls that may write or run something. It may wait. */
	const Fault *(*approve)(Arena *a, Run *run, Approval *approval);
	const ToolHooks *hooks; /* Only in an agent's own copy. Its calls then run in order. */
} ToolPolicy;

enum {
	MAY_READ = 1 << 0,
	MAY_WRITE = 1 << 1, /* A batch that holds such a call runs in order. */
	MAY_EXEC = 1 << 2,
	MAY_NET = 1 << 3,
	NO_TOOL_TIMEOUT = 1 << 4, /* A coworker, not a command: only the run's deadline binds it. */
	CHECKS_OWN_ARGUMENTS = 1 << 5, /* Slips are mended, but the tool judges the values. */
	SANDBOXED = 1 << 6, /* A command. It runs in order, unless the sandbox forbids writing. */
	RUNS_IN_ORDER = 1 << 7,    /* As if it wrote. */
	RESULT_IS_ANSWER = 1 << 8, /* Once it succeeds, no later call of the batch runs. */
	PROJECT_CODE = 1 << 12,    /* Whoever let it run has approved it, unless there are rules. */
	READS_TREES = 1 << 13,     /* All the files below its path. */
};

/* One call, as its tool sees it. */
typedef struct {
	const struct Tool *tool;
	void *context;         /* The tool's own. */
	const Json *arguments; /* An object, checked against the tool's parameters. */
	const ToolPolicy *policy;
	Run *run;
	Deadline deadline;
	Attachments *images; /* For any that the model should see with the result; or NULL. */
} ToolUse;

/*
 * A fault's text goes to the model as the result, followed by any *result. But after a
 * FAULT_SHORTAGE the call is made again, so it must have done nothing yet.
 */
typedef const Fault *ToolFunction(Arena *a, const ToolUse *use, Str *result);

/* A parameter of one of our own tools, with what its schema does not tell. */
typedef struct {
	const char *name; /* NULL ends a list. */
	const char *type; /* As JSON Schema names it. */
	bool optional;
	const char *aliases; /* What other agents call it, with spaces between; or NULL. */
	bool unlisted;       /* Optional, and not offered: models bring it from other agents. */
	const char *only;    /* If it is unlisted: the one value that can be obeyed, as JSON. */
	bool is_path;        /* It may start with ~. */
} ToolParameter;

/* For rules, where the arguments alone do not tell what a call acts on: gives some that do. */
typedef struct {
	const Json *(*find)(Arena *a, const void *context, const Json *arguments);
	const void *context;
} ToolTarget;

typedef struct Tool {
	const char *name, *description;
	const char *parameters; /* A JSON Schema of type object, as valid JSON text. */
	unsigned may;
	ToolFunction *run;
	void *context;
	const ToolParameter *declared; /* Or NULL. */
	const char *aliases;           /* As a parameter's. */
	const struct ToolSpec *spec;   /* What a project says of it; or NULL. */
	const char *first_name;        /* Before a project or a clash renamed it; or NULL. */
	ToolTarget target;             /* Or cleared. */
} Tool;

typedef LIST(Tool) Toolset;

typedef struct {
	Str id, name;
	Str arguments; /* A JSON object, as valid text. */
	Str result;    /* If `failed` is set beforehand, the call is not run and this is kept. */
	bool failed;
	Str answer; /* With RESULT_IS_ANSWER: the result, uncut. */
	Attachments images;
} ToolCall;

/* Resolves the allowed paths, and checks that the sandbox can be enforced. Call it first. */
MUST_CHECK const Fault *tools_prepare(Arena *a, ToolPolicy *policy);

Json *tools_one_argument(Arena *a, const char *name, Str value); /* For a ToolTarget. */

const Tool *tools_find(const Toolset *set, Str name);
/* A tool that the set has is left out. Another of the same name gets a number. */
void tools_merge(Arena *a, Toolset *set, Toolset more);
MUST_CHECK NEVER_NULL const Fault *tools_unknown(Arena *a, Str name, const StrList *known);
MUST_CHECK NEVER_NULL const Fault *tools_timed_out(Arena *a, int64_t ms);

/*
 * Runs the calls, side by side if they may, and fills in each result: valid UTF-8, never empty,
 * free of keys, and cut to TOOL_MAX_RESULT. What goes wrong with a call is its result. The faults
 * are the deadline's, a trace that cannot be written, and a system with no room for even one call.
 */
MUST_CHECK const Fault *tools_run(Arena *a, Run *run, const ToolPolicy *policy, const Toolset *set,
                                  ToolCall *calls, size_t count, Deadline deadline);

/* Kills what the run's commands left running, and removes its temporary folder. It may wait. */
void tools_end_run(Run *run);

#endif
