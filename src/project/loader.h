/* What the parts of project_load share. Both formats become JSON objects, which are read alike. */
#ifndef PROJECT_LOADER_H
#define PROJECT_LOADER_H

#include "base/clock.h"
#include "format/index.h"
#include "project/project.h"

#define SEE_EXPORTER "contrib/export_crew.py converts the crew"
/* Keys of an `llm` that go into the request as they are. */
#define LLM_BODY_FIELDS \
	"top_p seed stop frequency_penalty presence_penalty logit_bias response_format"

typedef enum { ENTITY_AGENT, ENTITY_TASK, ENTITY_CREW, ENTITY_LLM } Entity;

typedef struct {
	Arena *a;
	Project *project;
	Deadline deadline; /* For a file that turns out to be a pipe. */
	StrList problems;
	bool over_limit;
	bool classic; /* YAML, where an unknown key is no error. */
	Str package;  /* Of a classic project: the folder of crew.py. */
	/* Keys and values. `agents` and `tasks` hold one such object each, with its name as key. */
	Json *crew, *agents, *tasks;
	LIST(Source) sources;
	Index *agent_names, *task_names, *tool_files;
	size_t untold; /* Problems beyond those listed. */
} Loader;

/* ---- report.c. Reading goes on after a problem, so that one run shows them all. ---- */

/* `at` points into any file that was read, which also tells the file. */
PRINTF(3) void report_problem(Loader *l, const char *at, const char *fmt, ...);
PRINTF(3) void report_warning(Loader *l, const char *at, const char *fmt, ...);
void report_must_be(Loader *l, const Json *value, const char *name, const char *wanted);
void report_lack(Loader *l, const Json *object, const char *what);
bool report_fault(Loader *l, const Fault *f); /* True if there is none. */
const Fault *report_verdict(Loader *l);

/* Reads a file and remembers it for places. False: reported. */
bool report_read(Loader *l, Str path, Source *source);
/* Reads an object from JSONC or YAML, by the file's name, into the fingerprint. NULL: reported. */
Json *report_read_object(Loader *l, Str path);
uint64_t report_hash(uint64_t hash, const Json *value);

/* ---- keys.c ---- */

typedef enum {
	KEY_USED,
	KEY_IDLE,    /* Changes nothing about the result. */
	KEY_LACKING, /* The crew runs without it, with a warning. */
	KEY_FATAL,   /* Without it the result would be wrong. */
	KEY_UNKNOWN,
} KeyKind;

KeyKind keys_kind(Entity entity, Str key);
bool keys_has_required(Entity entity, const Json *object);
bool keys_is_set(const Json *value); /* As Python's truth. */
/* keys_check; then the plain keys go into an AgentSpec, TaskSpec or LlmSpec, over its defaults. */
void keys_read(Loader *l, Entity entity, const Json *object, void *spec);
void keys_check(Loader *l, Entity entity, const Json *object);
void keys_warn_lacking(Loader *l, const char *at, Str key);
const char *keys_place(const Json *member); /* Of its key, if that is known; else of its value. */

/* These report a value of the wrong type, and give the default for it, for null and for none. */
const Json *keys_value(Loader *l, const Json *object, const char *key, JsonKind kind);
Str keys_text(Loader *l, const Json *object, const char *key); /* Without outer white space. */

bool keys_switch(Loader *l, const Json *object, const char *key, bool otherwise);
int64_t keys_count(Loader *l, const Json *object, const char *key); /* From 1; the default is 0. */
/* The first of a list's strings. One string alone counts as a list of it. */
const Json *keys_strings(Loader *l, const Json *object, const char *key);

/* ---- agent.c, task.c, python.c ---- */

void spec_read_agent(Loader *l, Json *object, AgentSpec *agent);
void spec_read_llm(Loader *l, const Json *object, const char *key, LlmSpec *llm);
void spec_read_tools(Loader *l, const Json *object, ToolSpecs *tools);
void spec_read_tasks(Loader *l); /* After the agents and the manager. */
/* Takes a crew.py's plain settings into the objects, and reports whatever else it changes. */
void python_scan(Loader *l, Str text);

/* ---- fill.c ---- */

bool fill_has_placeholder(Str text);
bool fill_stays_inside(Str path); /* Does it name a file below the working folder? */

#endif
